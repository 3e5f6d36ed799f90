# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which file was mapped where and when, from frames in any order. The files are gone, so a frame shows `file+0x…`."""
import random

import pytest

from support import syscap
from support.tools import capsym, folded, table_names

MS = 10**6


def play(events, shuffle=False):
    """Events are (kind, time, pid, …). Returns the leaf of each sample, each of which needs a time of its own."""
    samples = [event for event in events if event[0] == "sample"]
    with syscap.Writer("c") as out:
        for event in random.Random(1).sample(events, len(events)) if shuffle else events:
            kind, time, pid, *rest = event
            if kind == "sample":
                # An outer frame in a file of its own tells the samples apart.
                mark = 0x900000 + samples.index(event) * 0x1000
                out.map(time * MS, pid, mark, mark + 0x1000, 0, f"/gone/{samples.index(event)}")
                out.sample(time * MS, pid, [rest[0], mark + 1], *rest[1:])
            elif kind == "map":
                out.map(time * MS, pid, rest[0], rest[1], 0, "/gone/" + rest[2] if rest[2][0] != "[" else rest[2])
            elif kind == "gap":
                out.note(time * MS, pid, kind, duration_ns=(rest[0] - time) * MS)
            elif kind in ("exec", "in-exec"):
                out.note(time * MS, pid, kind)
            else:
                getattr(out, kind)(time * MS, pid, *rest)
    capsym("bundle", "c")
    leaves = dict(stack.split(";")[1:] for stack in folded("c"))
    return [leaves.get(f"{n}+0x0") or leaves["(unknown)"] for n in range(len(samples))]


A = ("map", 100, 7, 0x1000, 0x4000, "a")
CASES = {
    "a new map splits an old one from its time on": (
        [A, ("map", 300, 7, 0x2000, 0x3000, "b"), ("sample", 200, 7, 0x2010), ("sample", 400, 7, 0x1010),
         ("sample", 401, 7, 0x2010), ("sample", 402, 7, 0x3010)],
        ["a+0x1010", "a+0x10", "b+0x10", "a+0x2010"]),
    "a later map does not reach back": (
        [A, ("sample", 200, 7, 0x8010), ("map", 300, 7, 0x8000, 0x9000, "b")], ["(unknown)"]),
    "a fork inherits what was there, and no more": (
        [A, ("fork", 200, 7, 8), ("map", 300, 7, 0x1000, 0x2000, "b"), ("fork", 350, 8, 9),
         ("sample", 400, 8, 0x1010), ("sample", 401, 9, 0x1010), ("sample", 402, 7, 0x1010)],
        ["a+0x10", "a+0x10", "b+0x10"]),
    "a reused pid starts afresh": (
        [A, ("map", 100, 5, 0x1000, 0x2000, "b"), ("sample", 150, 7, 0x1010), ("exit", 200, 7), ("fork", 300, 5, 7),
         ("sample", 400, 7, 0x1010), ("sample", 401, 7, 0x3010)],
        ["a+0x10", "b+0x10", "(unknown)"]),
    "a reused pid starts afresh without a fork frame": (
        [A, ("exit", 200, 7), ("process", 300, 7, "next"), ("map", 310, 7, 0x1000, 0x2000, "b"),
         ("sample", 400, 7, 0x1010), ("sample", 401, 7, 0x3010)],
        ["b+0x10", "(unknown)"]),
    "an exec starts afresh": (
        [A, ("exec", 200, 7), ("map", 210, 7, 0x1000, 0x2000, "b"), ("sample", 150, 7, 0x1010),
         ("sample", 400, 7, 0x1010), ("sample", 401, 7, 0x3010)],
        ["a+0x10", "b+0x10", "(unknown)"]),
    "a sample inside execve is of the program before": (
        [A, ("map", 100, 7, 0x900000, 0x901000, "0"), ("exec", 200, 7), ("map", 210, 7, 0x1000, 0x2000, "b"),
         ("in-exec", 220, 7), ("sample", 220, 7, 0x1010), ("sample", 230, 7, 0x1010)],
        ["a+0x10", "b+0x10"]),
    "a stock process frame may be a rename, and loses nothing": (
        [A, ("process", 200, 7, "renamed"), ("sample", 400, 7, 0x1010)], ["a+0x10"]),
    "the main thread's exit loses nothing": (
        [A, ("exit", 200, 7), ("process", 300, 7, "worker"), ("sample", 400, 7, 0x1010, 8)], ["a+0x10"]),
    "a thread's fork frame is no process, and a thread forks its process": (
        [A, ("fork", 200, 7, 8), ("fork", 210, 8, 9), ("map", 300, 7, 0x1000, 0x2000, "b"), ("fork", 310, 9, 10),
         ("sample", 400, 7, 0x1010, 8), ("sample", 401, 10, 0x1010)],
        ["b+0x10", "b+0x10"]),
    "no map is believed across a gap": (
        [A, ("sample", 150, 7, 0x1010), ("gap", 200, -1, 300), ("map", 250, 7, 0x2000, 0x3000, "b"),
         ("fork", 350, 7, 8), ("sample", 400, 7, 0x1010), ("sample", 401, 7, 0x2010), ("sample", 402, 8, 0x1010),
         ("map", 500, 7, 0x1000, 0x2000, "c"), ("sample", 600, 7, 0x1010)],
        ["a+0x10", "(unknown)", "(unknown)", "(unknown)", "c+0x10"]),
    "a gap within a gap does not end it": (
        [("gap", 50, -1, 300), ("gap", 60, -1, 70), A, ("sample", 150, 7, 0x1010), ("sample", 400, 7, 0x1010)],
        ["(unknown)", "(unknown)"]),
    "a thread that was already running forks its process": (
        [A, ("sample", 200, 7, 0x1010, 8), ("fork", 300, 8, 9), ("sample", 400, 9, 0x1020)], ["a+0x10", "a+0x20"]),
}


@pytest.mark.parametrize("shuffle", [False, True], ids=["in-order", "shuffled"])
@pytest.mark.parametrize("case", CASES)
def test_address_space(case, shuffle):
    events, expected = CASES[case]
    assert play(events, shuffle) == expected


def test_the_first_snapshot_covers_the_samples_just_before_it_and_a_dlopen_does_not():
    with syscap.Writer("c") as out:
        out.sample(1 * MS, 7, [0x1010, 0x5011, 0x9011])
        out.fork(2 * MS, 7, 8)
        out.sample(3 * MS, 8, [0x1010])
        out.process(5 * MS, 7, "prog")
        out.map(5 * MS + 1000, 7, 0x1000, 0x2000, 0, "/gone/a")
        out.map(5 * MS + 2000, 7, 0x5000, 0x6000, 0, "/gone/b")
        out.map(900 * MS, 7, 0x9000, 0xA000, 0, "/gone/late")
    capsym("bundle", "c")
    assert table_names("c") == [["a+0x10", "b+0x10", "(unknown)"], ["a+0x10"]]


def test_what_an_exec_maps_does_not_name_the_time_after_the_fork():
    with syscap.Writer("c") as out:
        out.fork(1 * MS, 6, 7)
        out.sample(2 * MS, 7, [0x1010])
        out.process(3 * MS, 7, "prog")
        out.map(4 * MS, 7, 0x1000, 0x2000, 0, "/gone/a")
    capsym("bundle", "c")
    assert table_names("c") == [["(unknown)"]]


def test_a_long_line_of_forks_inherits_what_was_there_at_the_first():
    with syscap.Writer("c") as out:
        out.map(1, 7, 0x1000, 0x2000, 0, "/gone/a")
        out.map(100 * MS, 7, 0x1000, 0x2000, 0, "/gone/b")
        for pid in range(7, 20007):
            out.fork(pid * MS, pid, pid + 1)
            out.sample(pid * MS + 1, pid + 1, [0x1010])
    capsym("bundle", "c")
    assert {stack.rpartition(";")[2] for stack in folded("c")} == {"a+0x10"}


def test_inheritance_ends_after_1024_generations_that_each_map_something():
    with syscap.Writer("c") as out:
        out.map(1, 7, 0x1000, 0x2000, 0, "/gone/a")
        for pid in range(7, 20007):
            out.fork(pid * MS, pid, pid + 1)
            out.map(pid * MS + 1, pid + 1, 0x5000, 0x6000, 0, "/gone/own")
            out.sample(pid * MS + 2, pid + 1, [0x1010])
    capsym("bundle", "c")
    assert table_names("c") == [["a+0x10"]] * 1024 + [["(unknown)"]] * (20000 - 1024)
