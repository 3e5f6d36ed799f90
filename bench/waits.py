# SPDX-License-Identifier: LGPL-2.1-or-later
"""`record --waits` against what a program measures of itself, as root and as an ordinary user."""
import json
import os
import statistics
import tempfile
from pathlib import Path
from typing import Iterator

from measure import Command, Row
from stacks import N_ROUNDS, Bench

SOURCE = Path(__file__).resolve().parents[1] / "tests/support/waits.c"
MIXES = {
    "sleeps, locks, pipes and disk": ["computes", "sleeps", "locks", "pipes", "syncs"],
    "polls of 50 and 200 µs": ["computes", "polls", "polls_briefly", "polls_too"],
}


class Truth:
    """What the program prints."""

    def __init__(self, output: str) -> None:
        (_, self.tid, life), *rows = map(str.split, output.splitlines())
        self.life_ns = int(life)
        self.durations_ns = {way: int(duration) for way, _, duration in rows}
        self.calls_per_second = sum(int(calls) for _, calls, _ in rows) / self.life_ns * 1e9


def record(bench: Bench, as_root: bool, options: list[str], command: Command) -> Truth:
    bench.capture.unlink(missing_ok=True)
    return Truth(bench.run([bench.capsym, "record", *options, bench.capture, "--", *command], as_root).output)


def read_wall(bench: Bench, tid: str) -> list[tuple[list[str], int]]:
    lines = bench.run([bench.capsym, "export", "--format=folded", "--event=wall", "--tid", tid, bench.capture],
                      as_root=True).output.splitlines()
    return [(stack.split(";"), int(weight)) for stack, _, weight in (line.rpartition(" ") for line in lines)]


def share_row(bench: Bench, as_root: bool, who: str, mix: str) -> Row:
    truth = record(bench, as_root, ["--waits"], ["./waits", "4", *MIXES[mix]])
    stacks = read_wall(bench, truth.tid)
    total = sum(weight for _, weight in stacks)
    errors = {way: sum(weight for names, weight in stacks if way in names) / total - duration / truth.life_ns
              for way, duration in truth.durations_ns.items()}
    worst = max(errors, key=lambda way: abs(errors[way]))
    return (f"Wall shares of {mix}, {who}", f"{100 * errors[worst]:+.1f} points at worst, for `{worst}`",
            "the program's own clock", f"total {total / truth.life_ns - 1:+.1%} of the thread's life")


def switching_row(bench: Bench, as_root: bool, who: str) -> Row:
    """Each call makes 500 round trips, in which both threads block once."""
    command = ["./waits", "1", "switches"]
    rounds = [(Truth(bench.run(command).output), record(bench, as_root, [], command),
               record(bench, as_root, ["--waits"], command)) for _ in range(N_ROUNDS)]
    bare, plain, ours = (statistics.median(run.calls_per_second for run in runs) for runs in zip(*rounds))
    last = rounds[-1][-1]
    lost = json.loads(bench.run([bench.capsym, "info", "--json", bench.capture], as_root=True).output)["lost"]
    total = sum(weight for _, weight in read_wall(bench, last.tid))
    return (f"Two threads that switch {bare * 1000:,.0f} times a second, {who}",
            f"{bare / ours - 1:+.1%} slower, {bench.capture.stat().st_size / last.life_ns * 1e3:.2f} MB a second",
            f"without `--waits`: {bare / plain - 1:+.1%}",
            f"{lost} lost; total {total / last.life_ns - 1:+.1%} of the thread's life")


def rows(capsym: Path) -> Iterator[Row]:
    # Not on /dev/shm, so that syncing a file waits for a disk.
    with tempfile.TemporaryDirectory(prefix="capsym-bench-", dir="/var/tmp") as folder:
        bench = Bench(capsym, Path(folder))
        bench.run(["cc", "-O1", "-pthread", SOURCE, "-o", "waits"], as_root=True)
        for as_root in [True, False] if os.geteuid() == 0 else [False]:
            who = "as root" if as_root else "as an ordinary user"
            for mix in MIXES:
                yield share_row(bench, as_root, who, mix)
            yield switching_row(bench, as_root, who)
