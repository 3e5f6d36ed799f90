# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a recording keeps: samples under load, and short processes."""
import json
import re
import subprocess
from pathlib import Path
from typing import Iterator

from measure import Command, Row
from support import syscap

STACK_SIZE = 16384
N_COMPILED_FILES = 300

TWO_THREADS = """#include <pthread.h>
#include <time.h>
__attribute__((noinline)) void *spin(void *p) {
  for (struct timespec now = {0}; now.tv_sec < 3; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now))
    for (volatile int i = 0; i < 100000; i++);
  return p; }
int main(void) { pthread_t other; pthread_create(&other, 0, spin, 0); spin(0); pthread_join(other, 0); }"""

CXX_PROGRAM = """#include <algorithm>
#include <map>
#include <regex>
#include <string>
#include <thread>
#include <vector>
static void work() {
  std::map<std::string, int> seen;
  const std::regex pattern("([0-9]+)(1|3)+7");
  for (unsigned i = 0; i < 300000; i++) {
    const std::string text = std::to_string(i * 2654435761u);
    seen[text] = std::regex_search(text, pattern);
  }
  std::vector<std::pair<std::string, int>> all(seen.begin(), seen.end());
  std::stable_sort(all.begin(), all.end(), [](auto &a, auto &b) { return a.second < b.second; });
}
int main() { std::thread other(work); work(); other.join(); }"""

PYTHON_SCRIPT = """import ast, argparse, json
source = open(argparse.__file__).read()
for _ in range(12):
    json.loads(json.dumps(sorted(ast.dump(ast.parse(source)).split())))"""


def run(*command: str | Path, given: str | None = None) -> str:
    return subprocess.run(command, check=True, input=given, capture_output=True, text=True, errors="replace").stdout


def record(capsym: Path, capture: Path, options: list[str], command: Command) -> dict[str, int]:
    run(capsym, "record", "-f", *options, capture, "--", *command)
    figures: dict[str, int] = json.loads(run(capsym, "info", "--json", capture))
    return figures


def record_with_perf(data: Path, options: list[str], command: Command) -> None:
    data.unlink(missing_ok=True)
    run("perf", "--buildid-dir", data.with_name("cache"), "record", "-q", "-o", data, *options, "--", *command)


def describe_perfs_losses(data: Path) -> str:
    listing = run("perf", "script", "-i", data, "-G", "-F", "tid", "--show-lost-events")
    losses = re.findall(r"PERF_RECORD_LOST lost (\d+)", listing)
    return f"perf: {sum(map(int, losses)):,} lost of {len(listing.splitlines()) - len(losses):,}"


def loss_rows(capsym: Path, scratch: Path) -> Iterator[Row]:
    program, data = scratch / "two-threads", scratch / "perf.data"
    run("cc", "-O1", "-fno-omit-frame-pointer", "-pthread", "-xc", "-", "-o", program, given=TWO_THREADS)
    for rate, unwind, call_graph in [(4000, "fp", "fp"), (1000, "dwarf", f"dwarf,{STACK_SIZE}")]:
        ours = record(capsym, scratch / "out", [f"--frequency={rate}", f"--unwind={unwind}"], [program])
        record_with_perf(data, ["-F", str(rate), "--call-graph", call_graph], [program])
        yield (f"Two busy threads at {rate // 1000} kHz, `--unwind={unwind}`",
               f"{ours['lost']:,} lost of {ours['samples']:,}", describe_perfs_losses(data),
               "samples lost" if ours["lost"] else "none lost")


def build_row(capsym: Path, scratch: Path) -> Row:
    for n in range(N_COMPILED_FILES):
        (scratch / f"{n}.c").write_text(f"int f{n}(int x) {{ return x * {n}; }}\n")
    build = ["sh", "-c", 'cd "$0" && ls *.c | xargs -P "$(nproc)" -n 1 gcc -O2 -c', str(scratch)]

    ours = record(capsym, scratch / "out", ["--unwind=dwarf"], build)
    capture = syscap.Capture(scratch / "out")
    n_compilers = len({frame.pid for frame, *_, path, _ in capture.maps() if path.endswith("/cc1")})
    n_processes = len({frame.pid for frame in capture.frames if frame.type == syscap.PROCESS})
    record_with_perf(scratch / "perf.data", ["-F", "999", "--call-graph", f"dwarf,{STACK_SIZE}"], build)
    return (f"A build of {N_COMPILED_FILES} files, `--unwind=dwarf`",
            f"{ours['lost']:,} lost of {ours['samples']:,}; {n_processes:,} processes, {n_compilers} compilers",
            describe_perfs_losses(scratch / "perf.data"),
            "whole" if ours["lost"] == 0 and n_compilers == N_COMPILED_FILES else "not whole")


def rows(capsym: Path, scratch: Path) -> Iterator[Row]:
    yield from loss_rows(capsym, scratch)
    yield build_row(capsym, scratch)
