# SPDX-License-Identifier: LGPL-2.1-or-later
"""Real programs, side by side with perf and llvm-symbolizer."""
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import Iterator

import inputs
from measure import Command, Row, compare, versus

CXX_UNITS = 12
CXX_SOURCE = """#include <map>
#include <regex>
#include <sstream>
#include <unordered_map>
namespace UNIT {
template <int N> struct Key { int n; bool operator<(const Key &other) const { return n < other.n; } };
template <int N> long work(const std::string &text) {
  std::map<Key<N>, std::vector<std::string>> groups;
  std::vector<Key<N>> keys;
  std::regex pattern(text);
  for (std::sregex_iterator i(text.begin(), text.end(), pattern), end; i != end; ++i) {
    keys.push_back({(int)i->position()});
    groups[keys.back()].push_back(i->str());
  }
  std::stable_sort(keys.begin(), keys.end());
  if constexpr (N > 0) return groups.size() + keys.size() + work<N - 1>(text); else return 0;
}
long run(const std::string &text) { return work<30>(text); }
}
"""

# Prints how long its work took, and the time at its very end.
WORKER = r"""#include <stdio.h>
#include <stdlib.h>
#include <time.h>
static double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + t.tv_nsec / 1e9; }
static int order(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
int main(int argc, char **argv) {
  static int numbers[10000];
  double start = now();
  for (int round = 0; round < atoi(argv[1]) || now() - start < atoi(argv[2]); round++) {
    for (int i = 0; i < 10000; i++) numbers[i] = rand() / 2;
    qsort(numbers, 10000, sizeof *numbers, order);
  }
  printf("%f %f\n", now() - start, now());
}
"""


def build_cxx_program(cache: Path) -> Path:
    program, source = cache / "large-cxx", cache / "unit.cc"
    if not program.exists() or source.read_text() != CXX_SOURCE:
        source.write_text(CXX_SOURCE)
        objects = [cache / f"unit{n}.o" for n in range(CXX_UNITS)]
        for path in objects:
            subprocess.run(["g++", "-std=c++17", "-O2", "-g", "-fPIC", f"-DUNIT={path.stem}", "-c", source, "-o", path],
                           check=True)
        subprocess.run(["g++", "-shared", *objects, "-o", program], check=True)
    return program


def lines_rows(capsym: Path, scratch: Path, cache: Path) -> Iterator[Row]:
    program, capture, out = build_cxx_program(cache), scratch / "addresses.syscap", scratch / "out"

    # GNU ld gives a shared object's code addresses that equal its file offsets.
    addresses = scratch / "addresses"
    addresses.write_text("".join(f"{offset:#x}\n" for offset in inputs.write_addresses(capture, program, 100000)))
    ours, theirs = compare(out, [capsym, "bundle", capture, "-o", out],
                           ["sh", "-c", 'llvm-symbolizer --obj="$0" < "$1" > "$2"', program, addresses, out])
    size_mb = program.stat().st_size / 1e6
    yield versus(f"Lines and inlines for 100,000 addresses in {size_mb:.0f} MB of C++", ours, "llvm-symbolizer", theirs)


def import_rows(capsym: Path, scratch: Path) -> Iterator[Row]:
    source, data, out = scratch / "unit.cc", scratch / "perf.data", scratch / "out"
    source.write_text(CXX_SOURCE)
    compiler = f"g++ -std=c++17 -O2 -DUNIT=unit -c {source} -o {os.devnull}"
    for title, frequency, work in [("a C++ compile", 4000, compiler),
                                   ("ten times the samples", 20000, f"{compiler} & {compiler}; wait")]:
        subprocess.run(["perf", "record", "-q", "-g", "-F", str(frequency), "--no-buildid-cache", "-o", data, "--",
                        "sh", "-c", work], check=True)
        ours, theirs = compare(out, ["sh", "-c", '"$0" import "$1" -o "$2" && "$0" export --format=folded "$2"',
                                     capsym, data, out], ["perf", "script", "-i", data], runs=11)
        yield versus(f"`import` and `export --format=folded` of {title}", ours, "perf script", theirs)


def run_worker(recorder: Command, worker: Path, rounds: int, seconds: int) -> tuple[float, float]:
    """How long the work took, and how long from the worker's end to the recorder's."""
    output = subprocess.check_output([*recorder, worker, str(rounds), str(seconds)], stderr=subprocess.DEVNULL,
                                     env=os.environ | {"HOME": str(worker.parent)})
    work_seconds, end = map(float, output.split())
    return work_seconds, time.monotonic() - end


def overhead_rows(capsym: Path, scratch: Path) -> Iterator[Row]:
    worker, out = scratch / "worker", scratch / "out"
    subprocess.run(["cc", "-O2", "-g", "-fno-omit-frame-pointer", "-xc", "-", "-o", worker], input=WORKER, text=True,
                   check=True)
    ours: Command = [capsym, "record", "-f", "--frequency=1000", "--unwind=fp", out, "--"]
    theirs: Command = ["perf", "record", "-g", "-F", "1000", "-o", out, "--"]

    runs = [[run_worker(recorder, worker, 1000, 0)[0] for recorder in ([], ours, theirs)] for _ in range(21)]
    alone, with_ours, with_theirs = (statistics.median(run[i] for run in runs) for i in range(3))
    yield ("The program's slowdown at 1 kHz", f"{with_ours / alone - 1:+.1%}",
           f"perf record -g: {with_theirs / alone - 1:+.1%}", f"{with_ours / with_theirs:.3f} of its time under perf")

    our_wait, their_wait = (run_worker(recorder, worker, 0, 30)[1] for recorder in (ours, theirs))
    yield ("From the program's exit to the finished file, after 30 s", f"{our_wait:.2f} s, with names and lines",
           f"perf record -g: {their_wait:.2f} s", f"{their_wait / our_wait:.1f} times as fast")
