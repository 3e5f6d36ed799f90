# SPDX-License-Identifier: LGPL-2.1-or-later
"""Slices of time, marks, and the filters by mark and by function."""
import json
import random
import sys

import pytest

from support import machine, profiles, syscap, timed, tools
from support.timed import MS
from support.tools import capsym, folded

STEADY, HICCUP = "prog;main;steady;scan", "prog;main;hiccup;scan"


def list_remarks(capture, *options):
    return [(row["from_ns"] // MS, row["to_ns"] // MS, row["remark"], row.get("unusual", {}).get("name"))
            for row in profiles.report(capture, "--by=time", *options)["rows"] if "remark" in row]


def test_a_spike_under_the_usual_leaf_is_pointed_out():
    capture = timed.write()
    assert list_remarks(capture) == [(1400, 1600, "different", "hiccup")]
    rows = profiles.report(capture, "--by=time")["rows"]
    assert [row["from_ns"] for row in rows] + [3000 * MS] == [0] + [row["to_ns"] for row in rows]
    assert sum(row["total"] for row in rows) == 3330 and len(rows) < 25
    text = capsym("report", "--by=time", "--tid=7", capture).stdout
    assert "1.400,1.600  200 samples  ██████████    100%  scan\n" in text and "100% in hiccup" in text


def write_load(seconds, rate_at):
    draw = random.Random(1)
    with syscap.Writer("load", begin=0, end=seconds * 1000 * MS) as out:
        out.event(0, "cpu-clock", "nanoseconds", frequency=1000, period=MS)
        names = profiles.write_names(out, [b"f%d" % i for i in range(30)])
        for ms in range(seconds * 1000):
            for tid in range(4):
                if draw.random() < rate_at(ms):
                    out.sample(ms * MS, 7, draw.sample(names, 3), tid=tid + 7)
    return "load"


@pytest.mark.parametrize("seconds, rate_at, expected", [
    (60, lambda ms: 0.1, []),
    (60, lambda ms: 1 if 30000 <= ms < 30200 else 0.1, [(30000, 30200, "busier", None)]),
    (600, lambda ms: 1 if 30000 <= ms < 30200 else 0.002, [(30000, 30200, "busier", None)]),
    (5, lambda ms: not 2000 <= ms < 2200, [(2000, 2200, "quieter", None)]),
    (5, lambda ms: 500 <= ms < 4500, []),
], ids=["noise", "burst", "long", "stall", "start and end"])
def test_only_what_chance_would_not_give_stands_apart(seconds, rate_at, expected):
    assert list_remarks(write_load(seconds, rate_at)) == expected


def test_slices_of_a_given_length_split_a_wait():
    rows = profiles.report(timed.write(waits=True), "--by=time", "--slice=1", "--event=wait", "--time=0.5,")["rows"]
    assert [(row["from_ns"] // MS, row["total"] // MS, row["heaviest"]["name"]) for row in rows] == [
        (500, 500, "nap"), (1000, 1000, "nap"), (2000, 1000, "nap")]


@pytest.mark.parametrize("options, status, message", [
    ("--slice=1", 2, "--slice needs --by time"), ("--by=time --slice=0", 2, "above 0"),
    ("--by=time --slice=1,5", 2, "above 0"), ("--by=time --slice=1e-7", 1, "over 100000 time slices"),
    ("--slowest=1", 2, "--slowest needs --mark"), ("--mark=frame --slowest=0", 2, "above 0"),
    ("--mark=a --mark=b", 2, "one name"), ("--mark=nothing", 1, "--by mark"), ("--mark=frame --pid=9", 1, "--by mark"),
    ("--by=time --pid=1", 0, "matches the filters"), ("--by=mark --time=2.5,", 0, "matches the filters"),
])
def test_mistakes_are_explained(options, status, message):
    result = capsym("report", *options.split(), timed.write(), status=status)
    assert message in result.stderr and result.stdout == ""


def test_marks_are_listed_and_counted():
    capture = timed.write()
    assert profiles.report(capture, "--by=mark")["rows"] == [
        {"group": "ui", "name": "frame", "count": 11, "total_ns": 200 * MS, "worst_ns": 100 * MS,
         "worst_at_ns": 1450 * MS, "worst_message": "at 1450"},
        {"group": "net", "name": "request", "count": 1, "total_ns": 150 * MS, "worst_ns": 150 * MS,
         "worst_at_ns": 2000 * MS, "worst_message": ""}]
    assert capsym("report", "--by=mark", "--time=,1", capture).stdout.splitlines()[1].split() == (
        "9 90.000 ms 10.000 ms 10.000 ms 0.100 s ui/frame".split())
    assert [tools.info(capture)[key] for key in ("marks", "logs", "counters")] == [12, 0, 0]


def test_a_mark_from_before_the_recording_counts_from_its_start_and_stays_text():
    with syscap.Writer("a", begin=5000 * MS, end=6000 * MS) as out:
        out.mark(0, 7, 5100 * MS, "g\x1b", "n\n")
    assert capsym("report", "--by=mark", "a").stdout.splitlines()[1].split() == (
        r"1 100.000 ms 100.000 ms 100.000 ms 0.000 s g\x1b/n\x0a".split())


FILTERS = [
    ("--mark=frame", {STEADY: 100, HICCUP: 100, "prog;work": 30}),
    ("--mark=ui/frame --slowest=1", {HICCUP: 100, "prog;work": 10}),
    ("--mark=frame --slowest=1 --time=,0.105", {STEADY: 5, "prog;work": 1}),
    ("--mark=request", {"other;generated": 2}),
    ("--mark=frame --event=wait", {"prog;work;nap": 180 * MS}),
    ("--focus=hic*", {HICCUP: 200}),
    ("--focus=prog --time=2,", {STEADY: 1000}),
    ("--hide=scan --hide=main --tid=7", {"prog;steady": 2800, "prog;hiccup": 200}),
    ("--hide=prog", {"other;generated": 30}),
    ("--focus=scan --hide=steady --time=1,1.5", {"prog;main;scan": 400, HICCUP: 100}),
]


@pytest.mark.parametrize("options, expected", FILTERS)
def test_filters_in_exports_reports_and_trimming(options, expected):
    capture, options = timed.write(waits=True), options.split()
    assert folded(capture, *options) == expected
    assert profiles.report(capture, *options)["total"] == sum(expected.values())
    capsym("trim", *options, capture, "-o", "part")
    assert folded("part") == expected


def test_marks_without_a_process_take_every_process_and_overlaps_count_once():
    with syscap.Writer("a", begin=0, end=100) as out:
        name = profiles.write_names(out, [b"f"])
        for time in range(100):
            out.sample(time, 7 + time % 2, name)
        for start, duration in (10, 20), (20, 20), (22, 1), (60, 0):
            out.mark(start, -1, duration, "", "m")
    assert profiles.report("a", "--mark=m")["total"] == 31


MARKING = """#include <sysprof-capture.h>
HOT (slow) HOT (other)
int main (void) {
  other ();
  int64_t start = SYSPROF_CAPTURE_CURRENT_TIME;
  slow ();
  sysprof_collector_mark (start, SYSPROF_CAPTURE_CURRENT_TIME - start, "app", "frame", "");
}"""


def build_marking():
    machine.need("pkg-config")
    return tools.build("marking", MARKING, *tools.run("pkg-config", "--cflags", "--libs", "--static",
                                                      "sysprof-capture-4").stdout.split())


def test_a_launched_programs_marks_are_recorded_by_default():
    capture = tools.record(build_marking())
    inside = folded(capture, "--mark=app/frame", "--no-kernel")
    assert tools.count_ending(inside, "slow") > 0 == tools.count_ending(inside, "other")
    assert tools.info(capture)["marks"] == 1 and tools.info(capture)["counters"] > 0
    assert tools.info(tools.record("./marking", options=["--no-marks"], capture="none"))["marks"] == 0


def test_a_descendant_without_the_descriptor_does_not_ask_a_socket_of_its_own():
    build_marking()
    script = """import json, os, socket, subprocess
os.close(int(os.environ["SYSPROF_CONTROL_FD"]))
pairs = [socket.socketpair() for _ in range(40)]
subprocess.run("./marking", pass_fds=[end.fileno() for pair in pairs for end in pair], timeout=60, check=True)
json.dump("done", open("result", "w"))"""
    tools.record(sys.executable, "-c", script)
    assert json.load(open("result")) == "done"
