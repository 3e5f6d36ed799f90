# SPDX-License-Identifier: LGPL-2.1-or-later
"""Python's functions in a profile, against what the script measures of itself and beside py-spy."""
import os
import re
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import Iterator

from measure import Command, Row
from stacks import Bench

N_ROUNDS = 9

# Two functions take turns every 100 µs or so, each in a native function of its own. It prints the time of the work,
# and the first function's share of it.
SCRIPT = """import time, zlib
data = bytes(range(256)) * 400
def checks(): zlib.crc32(data); zlib.crc32(data)
def sums(): zlib.adler32(data)
def handler():
    first, start = 0, time.perf_counter()
    for _ in range(12000):
        before = time.perf_counter(); checks(); first += time.perf_counter() - before; sums()
    total = time.perf_counter() - start
    print(total, first / total)
handler()
"""


def count(folded: str, pattern: str) -> int:
    return sum(int(line.rpartition(" ")[2]) for line in folded.splitlines() if re.search(pattern, line))


def describe(folded: str, true_share: float) -> str:
    right, wrong = (count(folded, f"checks.*{a}") + count(folded, f"sums.*{b}")
                    for a, b in (("crc32", "adler32"), ("adler32", "crc32")))
    scripted = count(folded, "handler")
    return (f"{scripted / count(folded, ''):.1%} with Python frames, {wrong / max(right + wrong, 1):.1%} under the "
            f"wrong one, share off by {100 * (count(folded, 'checks') / scripted - true_share):+.1f} points")


def python_rows(bench: Bench, python: str, spy: str | None) -> Iterator[Row]:
    command: Command = [python, "turns.py"]
    version = bench.run([python, "-V"]).output.strip()
    bench.capture.unlink(missing_ok=True)
    recorders: list[Command] = [[], [bench.capsym, "record", "-f", "--no-runtimes", "native.syscap", "--"],
                                [bench.capsym, "record", "-f", bench.capture, "--"]]
    if spy:
        recorders.append([spy, "record", "--native", "--rate=999", "--format=raw", "--output=spy.txt", "--"])

    def measure(recorder: Command) -> list[float]:
        # py-spy may fail to wait for a child that it has traced.
        output = bench.run(["sh", "-c", '"$@"; true', "sh", *recorder, *command]).output
        return [float(word) for word in re.findall(r"(?m)^([\d.]+) ([\d.]+)$", output)[0]]

    rounds = [[measure(recorder) for recorder in recorders] for _ in range(N_ROUNDS)]
    slowdowns = [statistics.median(runs[i][0] / runs[0][0] for runs in rounds) - 1 for i in range(len(recorders))]
    ours = describe(bench.run([bench.capsym, "export", "--format=folded", bench.capture]).output, rounds[-1][2][1])
    yield (f"{version}: two functions in turn", ours,
           f"py-spy --native: {describe((bench.folder / 'spy.txt').read_text(), rounds[-1][3][1])}" if spy else "", "")
    yield (f"{version}: slowdown at 999 Hz", f"{slowdowns[2]:+.1%}",
           f"py-spy --native: {slowdowns[3]:+.1%}" if spy else "", f"with `--no-runtimes`: {slowdowns[1]:+.1%}")


def rows(capsym: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory(prefix="capsym-bench-") as folder:
        bench = Bench(capsym, Path(folder))
        (bench.folder / "turns.py").write_text(SCRIPT)
        for python in ["/usr/bin/python3", *filter(None, os.environ.get("CAPSYM_PYTHONS", "").split(":"))]:
            yield from python_rows(bench, python, shutil.which("py-spy"))
