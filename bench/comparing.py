# SPDX-License-Identifier: LGPL-2.1-or-later
"""How often `capsym diff` is wrong about a real program: zlib and qsort, with three runs a side."""
import json
import math
import random
import shutil
import subprocess
from pathlib import Path
from typing import Any, Iterator

from measure import Row

N_RUNS = 3
N_POOLED = 30
N_TRIES = 200
SPREADS = {"as they come": 0.0, "whole runs varied by a tenth more": 0.1}

SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define N_WORDS 4000
static char words[N_WORDS][12], text[N_WORDS * 12];
static unsigned char packed[2 * sizeof text], unpacked[sizeof text];
volatile unsigned sink;

static int compare(const void *a, const void *b) { return strcmp(a, b); }

__attribute__((noinline)) void checksum(int n) {
  unsigned sum = 0;
  for (int i = 0; i < n; i++) sum = sum * 31 + (sum >> 7) + text[i & 0x7fff];
  sink = sum;
}

int main(int argc, char **argv) {
  for (int round = 0; round < atoi(argv[1]); round++) {
    uLongf size = sizeof packed, whole = sizeof text;
    char *end = text;
    for (int i = 0; i < N_WORDS; i++) end += sprintf(end, "%x ", rand() % 50000);
    for (int i = 0; i < N_WORDS; i++) sprintf(words[i], "%d", rand());
    qsort(words, N_WORDS, sizeof *words, compare);
    compress(packed, &size, (unsigned char *)text, end - text);
    uncompress(unpacked, &whole, packed, size);
    checksum(atoi(argv[2]));
  }
}
"""


class Program:
    def __init__(self, capsym: Path, scratch: Path) -> None:
        self.capsym, self.scratch, self.n_runs = capsym, scratch, 0
        self.rounds, self.length = 200.0, 200000.0
        subprocess.run(["cc", "-O2", "-x", "c", "-", "-lz", "-o", scratch / "program"], input=SOURCE, text=True,
                       check=True)

    def record(self, speed: float = 1, growth: float = 1) -> Path:
        self.n_runs += 1
        capture = self.scratch / f"{self.n_runs}.syscap"
        subprocess.run([self.capsym, "record", "--no-lines", capture, "--", self.scratch / "program",
                        str(round(self.rounds * speed)), str(round(self.length * growth))],
                       check=True, capture_output=True)
        return capture

    def diff(self, old: list[Path], new: list[Path]) -> Any:
        for name, runs in ("old", old), ("new", new):
            shutil.rmtree(self.scratch / name, ignore_errors=True)
            (self.scratch / name).mkdir()
            for run in runs:
                (self.scratch / name / run.name).hardlink_to(run)
        return json.loads(subprocess.run([self.capsym, "diff", "--json", "old", "new"], cwd=self.scratch, check=True,
                                         capture_output=True).stdout)

    def measure(self, runs: list[Path]) -> tuple[float, float]:
        """The seconds of a run, and the share of `checksum`."""
        result = self.diff(runs, runs)
        own = next(row["old"] for row in result["rows"] if row["name"] == "checksum")
        return result["total"]["old"] / 1e9, own / result["total"]["old"]

    def calibrate(self) -> None:
        """Makes a run take a second, a tenth of it in `checksum`."""
        seconds, share = self.measure([self.record() for _ in range(N_RUNS)])
        self.length *= (0.1 / 0.9) / (share / (1 - share))
        self.rounds *= 0.9 / (seconds * (1 - share))

    def find_first(self, old: list[Path], new: list[Path]) -> str | None:
        return next((row["name"] for row in self.diff(old, new)["rows"] if row["significant"]), None)


def rows(capsym: Path, scratch: Path) -> Iterator[Row]:
    """Each try draws its runs from pools that were recorded in turn."""
    program, draw = Program(capsym, scratch), random.Random(1)
    program.calibrate()
    for name, spread in SPREADS.items():
        pairs = [[program.record(math.exp(draw.gauss(0, spread)), growth) for growth in (1, 2)]
                 for _ in range(N_POOLED)]
        old, new = ([pair[side] for pair in pairs] for side in (0, 1))
        n_alarms = n_found = 0
        for _ in range(N_TRIES):
            drawn = draw.sample(old, 2 * N_RUNS)
            n_alarms += program.find_first(drawn[:N_RUNS], drawn[N_RUNS:]) is not None
            n_found += program.find_first(drawn[:N_RUNS], draw.sample(new, N_RUNS)) == "checksum"
        seconds, share = program.measure(old)
        yield (f"`diff` of {N_RUNS} runs a side of {seconds:.1f} s, {name}", f"{n_alarms / N_TRIES:.1%} false alarms",
               f"a function of {share:.0%} that doubles", f"found first in {n_found / N_TRIES:.1%}")
