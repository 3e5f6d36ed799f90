# SPDX-License-Identifier: LGPL-2.1-or-later
"""Captures of a few megabytes, which bundling copies, stores and counts in several steps."""
import os
import resource
from pathlib import Path

import pytest

from support import syscap
from support.syscap import USER
from support.tools import capsym, folded, table_names

CALLERS = [0x1101 + 16 * n for n in range(70)]
N_PIDS = 6000


def write_processes(out, pids):
    for pid in pids:
        out.map(1, pid, 0x1000, 0x4000, 0, "/gone/a")
        out.sample(pid, pid, [USER, 0x1010, *CALLERS[-pid % 70:]])


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_stack_that_repeats_across_a_remapping_is_named_by_its_time(jobs):
    """So many processes fill the store of stacks, and so the last samples are read a second time."""
    with syscap.Writer("c") as out:
        out.map(1, 7, 0x1000, 0x4000, 0, "/gone/old")
        out.map(10**9, 7, 0x1000, 0x4000, 0, "/gone/new")
        for time in (5, 10**9 + 5, 6):
            out.sample(time, 7, [USER, 0x1010, *CALLERS])
        write_processes(out, range(100, 100 + N_PIDS))
        out.sample(10**9 + 6, 7, [USER, 0x1020, *CALLERS])
    capsym("bundle", "c", f"--jobs={jobs}")

    def stack(name, leaf):
        callers = (f"{name}+{address - 0x1001:#x}" for address in reversed(CALLERS))
        return ";".join(["pid-7", *callers, f"{name}+{leaf}"])

    assert folded("c", "--pid=7") == {stack("old", "0x10"): 2, stack("new", "0x10"): 1, stack("new", "0x20"): 1}
    stacks = table_names("c")
    assert len(stacks) == N_PIDS + 4 and all(None not in names for names in stacks)


def test_old_symbols_are_left_out_wherever_they_lie():
    """The copy begins before it is known where they are."""
    for name, has_old in [("plain", False), ("bundled", True)]:
        with syscap.Writer(name) as out:
            write_processes(out, range(100, 200))
            if has_old:
                out.embed(2, "__symbols__", bytes(3 << 20))
            write_processes(out, range(200, 200 + N_PIDS))
        capsym("bundle", name, "-o", name + ".out")
    assert Path("plain.out").read_bytes()[256:] == Path("bundled.out").read_bytes()[256:]


def write_frames_of_all_sizes(order, garbage=b""):
    """Returns the samples' depths. The frames lie across the ends of the blocks that the copy reads."""
    largest = (65528 - 32) // 8 - 1
    depths = [largest if n % 3 else n * 997 % largest + 1 for n in range(90)]
    with syscap.Writer("c", order) as out:
        out.map(1, 7, 0x1000, 0x4000, 0, "/gone/a")
        for n, depth in enumerate(depths):
            out.sample(5 + n, 7, [USER, 0x2000 + n, *[0x1001 + n] * (depth - 1)])
        out.file.write(garbage)
    return depths


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("garbage", [b"", b"\x01" * (1 << 20)], ids=["whole", "damaged"])
def test_frames_of_all_sizes_are_copied_as_they_were_and_named(order, garbage):
    depths = write_frames_of_all_sizes(order, garbage)
    frames = Path("c").read_bytes()[256:].removesuffix(garbage)
    capsym("bundle", "c", "-o", "out")
    assert Path("out").read_bytes()[256:256 + len(frames)] == frames
    assert table_names("out") == [[f"a+{0x1000 + n:#x}", *[f"a+{n:#x}"] * (depth - 1)]
                                  for n, depth in enumerate(depths)]


def test_a_write_that_fails_in_the_middle_of_the_copy_leaves_the_input_whole():
    write_frames_of_all_sizes("<")
    before = Path("c").read_bytes()
    result = capsym("bundle", "c", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6,) * 2))
    assert "Cannot write" in result.stderr
    assert Path("c").read_bytes() == before and os.listdir() == ["c"]
