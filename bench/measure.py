# SPDX-License-Identifier: LGPL-2.1-or-later
"""Timing whole commands, in turn, so that a machine's moods fall on each alike."""
import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple, Sequence

Command = Sequence[str | Path]
Row = tuple[str, str, str, str]  # the work, capsym's figure, the peer's, and the ratio


class Cost(NamedTuple):
    seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_mb:.0f} MB"


def run_once(command: Command, output: Path) -> Cost:
    """`output` is removed first, so that no run pays for freeing the one before."""
    if output.is_dir():
        shutil.rmtree(output)
    output.unlink(missing_ok=True)
    report = output.with_name("peak")

    # A child of ours would inherit our own peak, so time(1) starts it.
    start = time.monotonic()
    subprocess.run(["time", "-f", "%M", "-o", report, *command], check=True, stdout=subprocess.DEVNULL,
                   stderr=subprocess.DEVNULL, env=os.environ | {"HOME": str(output.parent)})
    return Cost(time.monotonic() - start, int(report.read_text()) * 1024 / 1e6)


def compare(output: Path, *commands: Command, runs: int = 5) -> list[Cost]:
    """The median time and the highest peak of each command. One that takes over 10 s runs once."""
    costs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(runs):
        for command, so_far in zip(commands, costs):
            if not so_far or so_far[0].seconds < 10:
                so_far.append(run_once(command, output))
    return [Cost(statistics.median(c.seconds for c in each), max(c.peak_mb for c in each)) for each in costs]


def versus(work: str, ours: Cost, peer_name: str, theirs: Cost) -> Row:
    return work, str(ours), f"{peer_name}: {theirs}", f"{theirs.seconds / ours.seconds:.1f} times as fast"


def growth(work: str, small: Cost, large: Cost) -> Row:
    return (work, str(large), f"a tenth of it: {small}",
            f"{large.seconds / small.seconds:.1f} times the time, {large.peak_mb / small.peak_mb:.1f} times the memory")
