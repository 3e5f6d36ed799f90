# SPDX-License-Identifier: LGPL-2.1-or-later
"""Weights and several events in each format of `export`, and what an export says it is of."""
import os
import re
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from urllib.parse import quote

import pytest
from support import machine, profiles, syscap, tools
from support.exports import SVG, annotate_columns, export, flames, gprof, pprof, pprof_top
from support.tools import Elf, capsym, run

COMMAND = "./prog '<b>&\n' " + "long " * 200


def write_events():
    """By its samples `walk` has most page faults, and by their weights `leaf` has."""
    elf = profiles.build_program()
    leaf, walk = ([elf[label], elf["after_main"]] for label in ("in_leaf", "in_walk"))
    with syscap.Writer("a.syscap") as out:
        out.note(1, -1, "recording", command=quote(COMMAND))
        out.event(0, "cpu-clock", "nanoseconds", frequency=100, period=10**7)
        out.event(1, "page-faults", frequency=100)
        out.event(2, "sched:sched_switch", period=5)
        out.process(1, 10, "prog")
        elf.map(out, 1, 10)
        for count, stack, event, weight in [(30, leaf, 0, None), (10, walk, 0, None), (1, leaf, 1, 900),
                                            (4, walk, 1, 25), (2, walk, 2, None)]:
            for _ in range(count):
                out.sample(5, 10, stack, event=event, weight=weight)
    return profiles.bundle("a.syscap"), elf


def write_one_event(name, unit, weights, **rate):
    elf = profiles.build_program()
    with syscap.Writer("a.syscap") as out:
        out.event(0, name, unit, **rate)
        elf.map(out, 1, 10)
        for label, weight in weights:
            out.sample(5, 10, [elf[label]], weight=weight)
    return profiles.bundle("a.syscap"), elf


def sample_types(path):
    return re.search(r"^Samples:\n(.*)", pprof(path, "-raw"), re.M)[1].split()


def test_pprof_has_a_column_for_each_event():
    capture, _ = write_events()
    assert sample_types(export(capture, "pprof")) == [
        "samples/count", "cpu-clock/nanoseconds[dflt]", "page-faults/count", "sched:sched_switch/count"]
    assert "400ms total" in pprof("pprof", "-top")
    assert pprof_top("pprof", "-sample_index=samples") == {"leaf": (30, 30), "walk": (10, 10), "main": (0, 40)}
    assert pprof_top("pprof", "-sample_index=page-faults") == {"leaf": (900, 900), "walk": (100, 100),
                                                               "main": (0, 1000)}
    assert pprof_top("pprof", "-sample_index=3")["walk"] == (10, 10)
    assert "PeriodType: cpu-clock nanoseconds\nPeriod: 10000000\n" in pprof("pprof", "-raw")


@pytest.mark.parametrize("options, types, walk", [
    ("--event=cpu-clock", "samples/count", 10),
    ("--event=page-faults", "samples/count page-faults/count", 100),
    ("--event=page-faults,page-faults", "samples/count page-faults/count", 100),
    ("--event=page-faults --weight=samples", "samples/count", 4),
    ("--event=sched_switch --weight=events", "samples/count sched:sched_switch/count", 10),
    ("--event=page-faults,cpu-clock", "samples/count page-faults/count[dflt] cpu-clock/nanoseconds", 100),
    ("--weight=samples", "samples/count[dflt] page-faults_samples/count sched:sched_switch_samples/count", 10),
])
def test_pprof_shows_the_first_event_that_was_chosen(options, types, walk):
    path = export(write_events()[0], "pprof", *options.split())
    assert (sample_types(path), pprof_top(path)["walk"][0]) == (types.split(), walk)


def test_callgrind_has_a_column_for_each_event():
    capture, _ = write_events()
    assert "\nevents: Samples cpu_clock_ns page_faults sched_sched_switch\n" in export(capture, "callgrind").read_text()
    total = [40, 4 * 10**8, 1000, 10]
    assert annotate_columns("callgrind", "--inclusive=yes") == {
        "TOTALS": total, "[prog]": total, "main": total, "leaf": [30, 3 * 10**8, 900, 0], "walk": [10, 10**8, 100, 10]}
    assert annotate_columns(export(capture, "callgrind", "--event=page-faults"))["leaf"] == [900]
    assert "\nevents: Samples\n" in export(capture, "callgrind", "--event=cpu-clock").read_text()


def test_callgrind_lists_a_function_once_in_its_source_folder():
    path = export(profiles.known()[0], "callgrind")
    machine.need("callgrind_annotate")
    listed = run("callgrind_annotate", "--auto=no", "--threshold=100", "--inclusive=yes", path).stdout
    assert [listed.count(f"prog.c:{name}") for name in ("leaf", "walk")] == [1, 1]


def test_gmon_has_a_file_for_each_event():
    capture, elf = write_events()
    assert {path.name: (gprof(elf.path, path), dimension(path)) for path in export(capture, "gmon").iterdir()} == {
        "gmon.prog.out": ({"leaf": 0.3, "walk": 0.1}, "seconds"),
        "gmon.prog.page-faults.out": ({"leaf": 900, "walk": 100}, "page-faults"),
        "gmon.prog.sched_sched_switch.out": ({"walk": 10}, "sched_sched_sw")}


def dimension(path):
    return syscap.c_string(path.read_bytes()[45:60], 0)


@pytest.mark.parametrize("name, unit, rate, weights, expected, shown", [
    ("cycles", "count", {"frequency": 999}, [7 * 10**9, 10**6], [7 * 10**6, 1000], "k cycles"),
    ("cpu-clock", "nanoseconds", {}, [25 * 10**8, 10**7], [2.5, 0.01], "seconds"),
    ("cpu-clock", "nanoseconds", {}, [10**13, 10**9], [10**4, 1], "seconds"),
    ("cpu-clock", "nanoseconds", {"period": 3 * 10**7}, [None, None], [0.03, 0.03], "seconds"),
    ("page-faults", "count", {"frequency": 100, "unweighted": 1}, [None, None], [1, 1], "samples"),
    ("cycles", "count", {"frequency": 100, "unweighted": 1}, [None, None], [0.01, 0.01], "seconds"),
])
def test_gmon_units(name, unit, rate, weights, expected, shown):
    capture, elf = write_one_event(name, unit, zip(["in_leaf", "in_walk"], weights), **rate)
    path = export(capture, "gmon") / "gmon.prog.out"
    assert (gprof(elf.path, path), dimension(path)) == (dict(zip(["leaf", "walk"], expected)), shown)


def test_formats_of_one_event():
    capture, _ = write_events()
    assert export(capture, "folded", "--event=page-faults").read_text() == "prog;main;leaf 900\nprog;main;walk 100\n"
    assert dict(flames(export(capture, "svg", "--event=page-faults")))["leaf"].get("data-weight") == "900"
    for form in "folded", "svg":
        assert "shows one event" in capsym("export", "--format", form, "--event=cpu-clock,page-faults", capture,
                                           status=2).stderr


def test_each_export_says_what_it_is_of():
    capture, _ = write_events()
    with capture.open("ab") as file:
        file.write(b"\xff" * 8)
    options = "--event=page-faults", "--pid=10", "--no-kernel"
    svg = ElementTree.parse(export(capture, "svg", *options))
    lines = svg.find(SVG + "desc").text.splitlines()
    assert lines[:3] == ["Event: page-faults (count)", "Command: " + COMMAND.replace("\n", r"\x0a"),
                         "Filters: --pid 10 --no-kernel"]
    assert re.match("Warning: .* damaged", lines[3])

    drawn = [text.text for text in svg.iter(SVG + "text") if text.get("class") in ("fact", "warning")]
    assert drawn[0] == lines[0] and drawn[3].endswith("…") and drawn[4:] == lines[2:] and max(map(len, drawn)) < 135
    assert re.findall("^desc: (.*)", export(capture, "callgrind", *options).read_text(), re.M)[:4] == lines
    assert re.findall("^Comment: (.*)", pprof(export(capture, "pprof", *options), "-raw"), re.M) == lines


def test_hundreds_of_events_with_names_that_look_alike():
    elf = profiles.build_program()
    with syscap.Writer("a.syscap") as out:
        elf.map(out, 1, 10)
        for event in range(300):
            out.event(event, f"9p/{event // 2}" if event % 2 else f"9p {event // 2}", period=event + 1)
            out.sample(5, 10, [elf["in_leaf"]], event=event)
    capture = profiles.bundle("a.syscap")
    names = re.search("^events: (.*)", export(capture, "callgrind").read_text(), re.M)[1].split()
    assert len(set(names)) == 301 and all(re.fullmatch(r"[A-Za-z]\w*", name) for name in names)
    assert annotate_columns("callgrind")["leaf"] == [1, *range(1, 301)]
    assert pprof_top(export(capture, "pprof"), "-sample_index=300")["leaf"] == (300, 300)
    assert len(list(export(capture, "gmon").iterdir())) == 300


def test_perf_map_has_the_functions_of_every_event():
    with syscap.Writer("a.syscap") as out:
        elf = profiles.build_program()
        elf.map(out, 1, 10)
        for event, label in enumerate(["in_leaf", "in_walk"]):
            out.event(event, label, period=1)
            out.sample(5, 10, [elf[label]], event=event)
    export(profiles.bundle("a.syscap"), "perf-map")
    assert [line.split()[2] for line in Path("perf-map/perf-10.map").read_text().splitlines()] == ["leaf", "walk"]


def test_pprof_mappings_are_the_real_maps():
    with syscap.Writer("a.syscap") as out:
        out.map(1, 10, 0x500000, 0x590000, 0x3000, "/absent/prog (deleted)")
        out.sample(5, 10, [0x543210])
    mapping = "\n1: 0x500000/0x590000/0x3000 /absent/prog"
    assert mapping in pprof(export("a.syscap", "pprof"), "-raw")
    assert mapping in pprof(export(profiles.bundle("a.syscap"), "pprof"), "-raw")


def test_pprof_has_the_line_at_which_each_function_starts():
    capture, _ = profiles.known()
    capsym("merge", capture, "-o", "merged.syscap")
    for path in capture, "merged.syscap":
        found = re.findall(r"(\w+) \S+prog\.c:[\d:]+ s=(\d+)", pprof(export(path, "pprof"), "-raw"))
        assert dict(found) == {"helper": "2", "leaf": "5", "walk": "10", "main": "13"}


def test_go_disassembles_a_function_far_into_its_map():
    machine.need("go", "x86-64")
    Path("main.go").write_text("package main\n\nfunc main() {\n\tprintln(1)\n}\n")
    run("go", "build", "-o", "prog", "main.go")
    elf = Elf("prog", base=0)
    with syscap.Writer("a.syscap") as out:
        elf.map(out, 1, 10)
        for _ in range(7):
            out.sample(5, 10, [elf["main.main"]])
    listing = pprof(export(profiles.bundle("a.syscap"), "pprof"), "-disasm=main.main")
    assert re.search(rf"^ +7 +7 +{elf['main.main']:x}: ", listing, re.M)


@pytest.mark.parametrize("event", [None, "page-faults"])
def test_the_library_writes_the_events_that_the_command_does(event):
    folder = tools.BUILD / "src"
    machine.need(str(folder / "Capsym-1.gir"))
    capture, _ = write_events()
    run(sys.executable, "-c", f"""if True:
        import gi
        gi.require_version("Capsym", "1")
        from gi.repository import Capsym
        chosen = Capsym.Filter.new()
        chosen.set_event({event!r})
        profile = Capsym.Profile.open(Capsym.Capture.open("{capture}", None), chosen)
        profile.export(Capsym.Format.CALLGRIND, "out", None)""",
        env=os.environ | {"GI_TYPELIB_PATH": str(folder), "LD_LIBRARY_PATH": str(folder)})
    assert Path("out").read_text() == export(capture, "callgrind", *[f"--event={event}"] * bool(event)).read_text()
