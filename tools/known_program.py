# SPDX-License-Identifier: LGPL-2.1-or-later
"""capsym's main job on another system: record known-program.c, delete it, and read the capture."""
import re
from pathlib import Path

from commands import TOP, run

# A shell script for that system. It takes the program, and then options for `record`.
JOB = """set -e
cd "$(mktemp -d)"
cp "$1" known; shift
capsym record "$@" known.syscap -- ./known 2>&1
rm known
capsym report -n 10 known.syscap
capsym info known.syscap
echo STACKS
capsym export --format=folded --weight=samples known.syscap
"""

# What each stack has between the C library's start code and the sampled address.
STACKS = ["main;repeat;middle;leaf$", "main;repeat;sort;.*compare;leaf$", "main;repeat;read_clock;.*clock_gettime",
          "thread_main;repeat;middle;leaf$"]
KERNEL_STACK = "main;repeat;read_random;.*;vfs_read;.*random"
GLIBC_START = "known;(_start|[^;]*(clone|thread_start|libc.so)[^;]*);([^;]+;){1,2}"


def install(root: Path, name: str, *compiler: str) -> None:
    """Puts the program into `root` as /opt/NAME, and the job as /opt/job."""
    (root / "opt").mkdir(parents=True, exist_ok=True)
    (root / "opt/job").write_text(JOB)
    run(*compiler, "-O2", "-g", "-fno-optimize-sibling-calls", "-pthread", TOP / "tools/known-program.c", "-o",
        root / "opt" / name)


def check(title: str, output: str, with_kernel: bool = False, start: str = GLIBC_START) -> None:
    """Asserts that what the job printed has each stack, and that nearly all samples in `leaf` have a whole one."""
    report, _, folded = output.partition("STACKS\n")
    rows = [(stack, int(count)) for stack, count in re.findall(r"(?m)^(.*) (\d+)$", folded)]

    def count(pattern: str) -> int:
        return sum(samples for stack, samples in rows if re.match(pattern, stack))

    assert re.search(r"\d% .* known +leaf\n", report), f"{title}: the report lacks leaf\n{output}"
    for stack in STACKS + [KERNEL_STACK] * with_kernel:
        assert count(start + stack) >= 20, f"{title}: too few samples in {stack}\n{output}"
    whole, in_leaf = sum(count(start + stack) for stack in STACKS if "leaf" in stack), count(".*;leaf$")
    assert whole >= 0.98 * in_leaf, f"{title}: only {whole} of {in_leaf} stacks are right\n{output}"
    print(f"{title}: {count('')} samples; {whole} of the {in_leaf} in leaf() have the right stack")
