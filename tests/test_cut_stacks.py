# SPDX-License-Identifier: LGPL-2.1-or-later
"""How a stack's end is stored, and how each output shows the stacks that are cut."""
import collections
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from support import exports, machine, profiles, syscap, tools
from support.tools import capsym

ENDS = {"whole": 50, "joined": 10, "cut": 35, "unknown": 5}
FOLDED = {"prog;main;leaf": 65, "prog;(cut);walk;leaf": 20, "prog;(cut);main;leaf": 10, "other;(cut);sys_read": 5}


def write(path="a.syscap", order="<", **origin):
    """`main;leaf` ends in each of the four ways. Of the page faults, one sample in four is cut, with 90% of them."""
    elf = profiles.build_program()
    from_main, from_walk = ([elf["in_leaf"], elf[label]] for label in ("after_main", "after_walk"))
    with syscap.Writer(path, order) as out:
        out.note(1, -1, "recording", **origin)
        out.event(0, "cpu-clock", "nanoseconds", frequency=100, period=10**7)
        out.event(1, "page-faults")
        out.process(1, 10, "prog")
        out.process(1, 20, "other")
        elf.map(out, 1, 10)
        for count, pid, stack, end in [(50, 10, from_main, "whole"), (10, 10, from_main, "joined"),
                                       (5, 10, from_main, "unknown"), (10, 10, from_main, "cut"),
                                       (20, 10, from_walk, "cut"),
                                       (5, 20, [syscap.KERNEL, profiles.KERNEL + 0x110], "cut")]:
            for _ in range(count):
                out.sample(5, pid, stack, end=end)
        for weight, end in (90, "cut"), (5, "whole"), (3, "whole"), (2, "joined"):
            out.sample(5, 10, from_main, event=1, weight=weight, end=end)
    return profiles.bundle(path)


def write_simple(ends, stack=(0x1000,), **origin):
    with syscap.Writer("simple.syscap") as out:
        out.note(1, -1, "recording", **origin)
        out.process(1, 10, "prog")
        for end in ends:
            out.sample(5, 10, stack, end=end)
    return "simple.syscap"


@pytest.mark.parametrize("order", "<>")
def test_cut_stacks_hang_under_one_frame(order):
    capture = write(order=order)
    assert tools.folded(capture) == FOLDED
    assert tools.folded(capture, "--event=page-faults") == {"prog;(cut);main;leaf": 90, "prog;main;leaf": 10}

    info = tools.info(capture)
    assert info["stacks"] == ENDS
    assert [event["stacks"] for event in info["events"]] == [ENDS, {"whole": 2, "joined": 1, "cut": 1, "unknown": 0}]
    assert info["named_frames"] == info["frames"] == 2 * 99 + 5
    assert "[cut]" not in [module["path"] for module in info["modules"]]
    line = "Stacks     50 whole (50.0%), 10 joined (completed from earlier samples), 35 cut, 5 unknown\n"
    assert line in capsym("info", capture).stdout


def test_each_report_has_the_frame_and_the_counts():
    capture = write()
    assert profiles.column(capture, "total") == {"leaf": 95, "main": 75, "walk": 20, "sys_read": 5, "(cut)": 35}
    assert profiles.column(capture, "self")["(cut)"] == 0
    assert profiles.column(capture, "total", "--by=module")["[cut]"] == 35
    assert profiles.column(capture, "total", "--by=line")["(cut)"] == 35
    assert profiles.column(capture, "total", "--by=process") == {"prog": 95, "other": 5}
    assert profiles.column(capture, "total", "--callers=walk") == {"walk": 20, "(cut)": 20}
    assert [(row["depth"], row["total"]) for row in profiles.report(capture, "--tree")["rows"]
            if row["name"] == "(cut)"] == [(1, 30), (1, 5)]
    for view in "--by=function", "--by=thread", "--tree", "--callers=walk":
        assert profiles.report(capture, view)["stacks"] == ENDS

    both = profiles.report(capture, "--event=cpu-clock,page-faults")
    assert both["columns"][1]["stacks"] == {"whole": 8, "joined": 2, "cut": 90, "unknown": 0}
    assert [text.split(" of ")[0] for text in both["warnings"]] == ["cpu-clock: 35%", "page-faults: 90%"]


def test_the_counts_are_of_the_stacks_that_pass_the_filters():
    capture = write()
    assert tools.folded(capture, "--no-kernel") == {stack: n for stack, n in FOLDED.items() if "prog" in stack}
    for view in "--by=function", "--tree":
        assert profiles.report(capture, view, "--no-kernel")["stacks"] == ENDS | {"cut": 30}
    assert profiles.report(capture, "--pid=20")["stacks"] == {"whole": 0, "joined": 0, "cut": 5, "unknown": 0}
    assert "100% of the call stacks" in capsym("report", "--pid=20", capture).stderr


def test_a_cut_stack_without_addresses_keeps_its_weight_out_of_the_frame():
    assert profiles.column(write_simple(["cut", "cut", "whole"], stack=()), "self") == {"(unknown)": 3, "(cut)": 0}


@pytest.mark.parametrize("origin, remedy", [
    ({"unwind": "fp"}, "--unwind=auto"),
    ({"unwind": "auto"}, "--stack-size, up to 65528"),
    ({"unwind": "dwarf"}, "--stack-size, up to 65528"),
    ({"recorder": "perf"}, "perf record --call-graph dwarf"),
])
def test_the_remedy_fits_the_recording(origin, remedy):
    capture = write_simple(["cut"] + ["whole"] * 19, **origin)
    for command in ["report"], ["info"], ["export", "--format=folded"]:
        result = capsym(*command, capture)
        line, = (line for line in result.stderr.splitlines() if "(cut)" in line)
        assert "5% of the call stacks" in line and remedy in line and remedy not in result.stdout


def test_a_few_cut_stacks_get_no_warning():
    capture = write_simple(["cut"] + ["whole"] * 20)
    assert "(cut)" not in capsym("report", capture).stderr
    assert profiles.column(capture, "total")["(cut)"] == 1


def test_the_picture_says_the_share():
    picture = exports.export(write(), "svg")
    assert {frame.get("data-weight") for name, frame in exports.flames(picture) if name == "(cut)"} == {"5", "30"}
    root = ElementTree.parse(picture).getroot()
    assert root.find(".//*[@id='heading']").text == "a.syscap: 100 samples, 35.0% in cut stacks"
    assert "Warning: cpu-clock: 35% of the call stacks" in root.find(exports.SVG + "desc").text


def test_pprof_and_callgrind_read_the_frame():
    capture = write()
    top = exports.pprof_top(exports.export(capture, "pprof"), "-sample_index=samples")
    assert (top["(cut)"], top["main"]) == ((0, 35), (0, 75))
    costs = exports.annotate(exports.export(capture, "callgrind"), "--inclusive=yes")
    assert (costs["(cut)"], costs["main"], costs["TOTALS"]) == (35, 75, 100)


@pytest.mark.parametrize("form", ["gmon", "perf-map"])
def test_formats_without_callers_do_not_change(form):
    capture = write()
    plain = bytearray(capture.read_bytes()[:syscap.HEADER_SIZE])
    for frame in syscap.Capture(capture).frames:
        plain += frame.raw[:20] + bytes(4) + frame.raw[24:]
    Path("plain.syscap").write_bytes(plain)

    files = []
    for path in capture, Path("plain.syscap"):
        assert "(cut)" not in capsym("export", "--format", form, "-o", path.stem, path).stderr
        files.append({file.name: file.read_bytes() for file in Path(path.stem).iterdir()})
    assert files[0] == files[1] != {}


@pytest.mark.parametrize("orders", ["<<", "<>", "><"])
def test_the_ends_survive_merging_and_bundling(orders):
    first, second = write("first.syscap", orders[0]), write("second.syscap", orders[1])
    stock = write_simple(["unknown"] * 7, event="cpu-clock", frequency=100)
    capsym("merge", "-o", "merged.syscap", first, second, stock)
    capsym("bundle", "--user-only", "merged.syscap")

    assert syscap.Capture("merged.syscap").stack_ends() == syscap.Capture(first).stack_ends() * 2 + ["unknown"] * 7
    assert tools.info("merged.syscap")["stacks"] == {"whole": 100, "joined": 20, "cut": 70, "unknown": 17}
    sizes = collections.Counter(len(frame.raw) for frame in syscap.Capture("merged.syscap").frames
                                if frame.type == syscap.SAMPLE)
    assert sizes == {48: 200, 40: 7}


def test_stale_padding_is_no_stack_end():
    with syscap.Writer("stale.syscap") as out:
        for byte in range(256):
            body = (0).to_bytes(2, "little") + bytes([byte] * 2) + (10).to_bytes(4, "little")
            out.frame(syscap.SAMPLE, 5, 10, body, padding=bytes([byte, byte, byte, 3]))
        out.frame(syscap.SAMPLE, 5, 10, body, padding=syscap.STACK_END_MAGIC + b"\4")
    assert tools.info("stale.syscap")["stacks"] == {"whole": 0, "joined": 0, "cut": 0, "unknown": 257}
    assert "Stacks" not in capsym("info", "stale.syscap").stdout


def test_sysprof_reads_the_stacks_as_they_are():
    machine.need(str(tools.STOCK_SYSPROF))
    stacks = collections.Counter(";".join(names) for pid, names in tools.stock_names(write()) if pid == 10)
    assert stacks == {"leaf;main": 75, "leaf;walk": 20}
