# SPDX-License-Identifier: LGPL-2.1-or-later
"""A flight recorder under a load that starts 100 processes a second. CAPSYM_BENCH_SECONDS sets how long it runs."""
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Iterator, NamedTuple

from measure import Row

KEEP_SECONDS = 60
SETTLING_SECONDS = 5

# Each child runs for a few milliseconds, so that it is sampled.
LOAD = """import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
due = time.monotonic()
while True:
    os.posix_spawnp("awk", ["awk", "BEGIN { for (i = 0; i < 30000; i++) n += i }"], {})
    due += 0.01
    time.sleep(max(due - time.monotonic(), 0))
"""


class Usage(NamedTuple):
    memory_mb: float
    descriptors: int
    disk_mb: float
    processor_seconds: float

    def __str__(self) -> str:
        return f"{self.memory_mb:.0f} MB of memory, {self.descriptors} descriptors, {self.disk_mb:.1f} MB of disk"


def read_usage(pid: int) -> Usage:
    """Its disk is that of the nameless files that it has open."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    descriptors, sizes = 0, {}
    for link in Path(f"/proc/{pid}/fd").iterdir():
        try:
            status = link.stat()
        except FileNotFoundError:
            continue
        descriptors += 1
        sizes[status.st_dev, status.st_ino] = status.st_blocks * 512 * (status.st_nlink == 0)
    return Usage(int(fields[21]) * os.sysconf("SC_PAGESIZE") / 1e6, descriptors, sum(sizes.values()) / 1e6,
                 (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"))


def take_snapshot(recorder: subprocess.Popen[bytes], path: Path) -> str:
    before, start = read_usage(recorder.pid), time.monotonic()
    recorder.send_signal(signal.SIGUSR2)
    while not path.exists():
        if recorder.poll() is not None:
            raise RuntimeError("The recorder has ended")
        time.sleep(0.005)
    seconds, after = time.monotonic() - start, read_usage(recorder.pid)
    return f"{seconds:.2f} s, {after.processor_seconds - before.processor_seconds:.2f} s of processor time"


def rows(capsym: Path, scratch: Path) -> Iterator[Row]:
    seconds = max(float(os.environ.get("CAPSYM_BENCH_SECONDS", 600)), KEEP_SECONDS + 2 * SETTLING_SECONDS)
    with subprocess.Popen([capsym, "record", f"--keep={KEEP_SECONDS}", scratch / "c.syscap", "--",
                           sys.executable, "-c", LOAD], stderr=subprocess.DEVNULL) as recorder:
        try:
            end = time.monotonic() + seconds
            time.sleep(KEEP_SECONDS + SETTLING_SECONDS)
            early = read_usage(recorder.pid)
            time.sleep(end - time.monotonic())
            late = read_usage(recorder.pid)
            first, second = (take_snapshot(recorder, scratch / f"c.{number}.syscap") for number in (1, 2))
        finally:
            recorder.terminate()

    snapshot = scratch / "c.2.syscap"
    facts = json.loads(subprocess.run([capsym, "info", "--json", snapshot], check=True, capture_output=True).stdout)
    yield (f"`--keep {KEEP_SECONDS}` after {seconds:.0f} s of 100 new processes a second", str(late),
           f"after the first minute: {early}", f"{late.memory_mb / early.memory_mb:.2f} times the memory")
    yield (f"Its snapshot of {facts['samples']:,} samples and {snapshot.stat().st_size / 1e6:.1f} MB", first,
           f"the next one: {second}", "")
