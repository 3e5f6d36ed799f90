# SPDX-License-Identifier: LGPL-2.1-or-later
"""The library's reading side, from Python."""
import json
import os
import re
import sys
import textwrap

import pytest

from support import machine, profiles, syscap, timed, tools

GIR = tools.BUILD / "src/Capsym-1.gir"
PRELUDE = """import json, sys, gi
gi.require_version("Capsym", "1")
from gi.repository import Capsym, GLib, GObject
def result(value): print(json.dumps(value))
"""


def python(*argv, **options):
    machine.need(str(GIR))
    return tools.run(sys.executable, *argv, **options,
                     env=os.environ | {"GI_TYPELIB_PATH": str(GIR.parent), "LD_LIBRARY_PATH": str(GIR.parent)})


def evaluate(script):
    return json.loads(python("-", input=PRELUDE + textwrap.dedent(script)).stdout)


@pytest.fixture
def known():
    return profiles.known()


def test_the_threads_example(known):
    assert python(tools.TOP / "examples/threads.py", known[0]).stdout.splitlines() == [
        "10 prog 65", "11 prog 30", "20 other 4", "30 kworker 1"]


def test_samples_with_their_frames(known):
    stacks = evaluate("""
        import collections
        capture = Capsym.Capture.open("known.syscap", None)
        profile, stacks = Capsym.Profile.open(capture, None), collections.Counter()
        samples = list(iter(Capsym.SampleReader.new(capture).next, None))
        for sample in samples:
            names = [frame.get_name() for frame in reversed(profile.list_frames(sample))]
            stacks[";".join([profile.dup_thread_name(sample), *names])] += sample.get_weight()
        result(stacks)""")
    assert stacks == profiles.STACKS


def test_a_sample_with_inlined_frames(known):
    sample, frames = evaluate("""
        capture, inlines = Capsym.Capture.open("known.syscap", None), Capsym.Filter()
        inlines.set_inlines(True)
        sample = next(s for s in iter(Capsym.SampleReader.new(capture).next, None) if s.get_tid() == 11)
        result([[sample.get_time(), sample.get_pid(), sample.get_event().get_name(), sample.get_addresses()],
                [[f.get_name(), f.get_line()] for f in Capsym.Profile.open(capture, inlines).list_frames(sample)]])""")
    assert sample == [2 * profiles.SECOND, 10, "samples", [known[1]["in_helper"], known[1]["after_main"]]]
    assert frames == [["helper", 3], ["leaf", 7], ["main", 14]]


@pytest.mark.parametrize("grouping", ["function", "module", "process", "thread", "line"])
def test_totals_are_those_of_the_report(known, grouping):
    totals = evaluate(f"""
        profile = Capsym.Profile.open(Capsym.Capture.open("known.syscap", None), None)
        result([[e.get_name(), e.get_self(), e.get_total()]
                for e in profile.list_totals(Capsym.Grouping.{grouping.upper()}, None)])""")
    assert totals == [[row["name"], row["self"], row["total"]]
                      for row in profiles.report(known[0], "--by", grouping)["rows"]]
    assert sum(weight for _, weight, _ in totals) == 100


def test_processes_threads_and_maps_outlive_the_profile():
    with syscap.Writer("c.syscap") as out:
        out.process(1, 10, "/bin/shell -c run")
        out.map(1, 10, 0x1000, 0x2000, 0, "/bin/shell")
        out.fork(10, 10, 20)
        out.note(20, 20, "exec")
        out.process(20, 20, "server")
        out.map(21, 20, 0x5000, 0x6000, 0x1000, "/bin/server", build_id="abcd")
        out.note(30, 20, "thread", tid=21, creator=20)
        out.note(40, 20, "thread", tid=21, name="pool")
        out.sample(50, 20, [0x5010], tid=22)
    assert evaluate("""
        processes = Capsym.Profile.open(Capsym.Capture.open("c.syscap", None), None).list_processes()
        maps = [process.list_maps() for process in processes]
        rows = [[p.get_pid(), p.get_parent_pid(), p.get_name(), p.get_command_line(),
                 [[t.get_tid(), t.get_name()] for t in p.list_threads()]] for p in processes]
        del processes
        result([row + [[[m.start, m.path, m.build_id] for m in own]] for row, own in zip(rows, maps)])""") == [
        [10, 0, "shell", "/bin/shell -c run", [[10, "shell"]], [[0x1000, "/bin/shell", None]]],
        [20, 10, "shell", None, [[20, "shell"]], [[0x1000, "/bin/shell", None]]],
        [20, 10, "server", "server", [[20, "server"], [21, "server"], [21, "pool"], [22, "server"]],
         [[0x5000, "/bin/server", "abcd"]]]]


def test_a_map_that_a_source_keeps_stays_whole():
    machine.need("perf_event")
    program = tools.build("program", "int main(void) { }")
    assert str(program) in evaluate(f"""
        class Keeper(GObject.Object, Capsym.Source):
            maps = []
            def do_map_added(self, map):
                self.maps.append(map)

        recorder = Capsym.Recorder.new("c.syscap", Capsym.OutputFlags.NONE)
        recorder.set_command(Capsym.Spawn.new(["{program}"]))
        recorder.add_source(Capsym.SamplerSource())
        recorder.add_source(Keeper())
        recorder.run(None)
        del recorder
        result([map.path for map in Keeper.maps])""")


WRITE_OWN = """
    import os
    writer = Capsym.Writer.new_for_fd(os.open("own.syscap", os.O_RDWR | os.O_CREAT), "own.syscap")
    requests = writer.add_event("requests", Capsym.Unit.COUNT, 0, 1)
    sent = writer.add_event("sent", Capsym.Unit.BYTES, 0, 0)
    route, handler = writer.add_jitmap(1, "route"), writer.add_jitmap(1, "handler")
    writer.add_event_sample(requests, 1, 5, -1, 10, 10, [handler, route])
    writer.add_event_sample(sent, 1500, 6, -1, 10, 10, [route])
    writer.add_mark(8, 10, 3, "http", "GET", "/b\\n")
    writer.add_mark(4, 10, 2, "http", "GET", "/a")
    counters = Capsym.CounterWriter.new(writer)
    for time in (20, 10):
        counters.set_integer("Queue", "Length", "Waiting", -time)
        counters.set_double("Queue", "Load", "", time / 8)
        counters.commit(time)
    writer.flush()
    """


def test_what_a_source_of_ones_own_writes_is_read_back():
    events, marks, counters = evaluate(WRITE_OWN + """
    capture = Capsym.Capture.open("own.syscap", None)
    result([[[e.get_name(), e.get_unit().value_nick, e.get_n_samples(), e.get_weight()] for e in capture.list_events()],
            [[m.get_time(), m.get_duration(), m.get_pid(), m.get_group(), m.get_name(), m.get_message()]
             for m in capture.list_marks(None)],
            [[c.get_category(), c.get_name(), [[c.get_time(i), c.get_value(i)] for i in range(c.get_n_values())]]
             for c in capture.list_counters(None)]])""")
    assert events == [["requests", "count", 1, 1], ["sent", "bytes", 1, 1500]]
    assert marks == [[4, 2, 10, "http", "GET", "/a"], [8, 3, 10, "http", "GET", "/b\\x0a"]]
    assert counters == [["Queue", "Length", [[10, -10], [20, -20]]], ["Queue", "Load", [[10, 1.25], [20, 2.5]]]]

    assert syscap.Capture("own.syscap").counters() == [("Queue", "Length", [-20, -10]), ("Queue", "Load", [2.5, 1.25])]
    assert tools.folded("own.syscap") == {"pid-10;route;handler": 1}
    assert tools.folded("own.syscap", "--weight=bytes") == {"pid-10;route": 1500}
    assert [(pid, len(stack)) for pid, stack in tools.stock_names("own.syscap")] == [(10, 2)], "the first event alone"


def test_merging(known):
    summary, warnings, refusal = evaluate(WRITE_OWN + """
    merger, warnings = Capsym.Merger.new(), []
    merger.connect("warning", lambda _, message: warnings.append(message))
    merger.merge(["known.syscap", "own.syscap"], "both.syscap", Capsym.OutputFlags.NONE, None)
    summary = merger.dup_summary()
    try:
        merger.merge(["known.syscap"], "both.syscap", Capsym.OutputFlags.NONE, None)
    except GLib.Error as error:
        result([summary, warnings, error.message])""")
    assert summary.startswith("100 samples") and any("stay separate" in line for line in warnings)
    assert "exists" in refusal
    assert tools.folded("both.syscap") == profiles.STACKS
    assert list(tools.folded("both.syscap", "--event=sent").values()) == [1500]


def test_reasons_are_enums_beside_their_text(known):
    with syscap.Writer("gone.syscap") as out:
        out.map(1, 10, 0x1000, 0x2000, 0, "/no/such/file")
        out.sample(2, 10, [0x1010])
    tools.capsym("bundle", "gone.syscap")
    found, missing = evaluate("""
        result([[m.get_kind().value_nick, m.get_verification().value_nick, m.get_problem().value_nick, m.get_reason()]
                for path in ("known.syscap", "gone.syscap")
                for m in Capsym.Profile.open(Capsym.Capture.open(path, None), None).list_modules(None)[:1]])""")
    assert found == ["user", "build-id", "none", None]
    assert missing == ["user", "none", "file-missing", "the file was not found"]


def test_the_examples_of_the_manual(known):
    os.rename(known[0], "app.syscap")
    blocks = re.findall(r"```python\n(.*?)```", (tools.TOP / "docs/library.md").read_text("utf-8"), re.S)
    lines = python("-", input="\n".join(blocks)).stdout.splitlines()
    assert "10 prog [(10, 'prog'), (11, 'prog')]" in lines and lines[-1].startswith("100 samples")
    assert list(tools.folded("both.syscap", "--event=sent", "--weight=bytes").values()) == [1500]


def test_how_stacks_end():
    with syscap.Writer("ends.syscap") as out:
        out.event(0, "page-faults")
        for pid, weight, end in (7, 6, "whole"), (7, 1, "joined"), (7, 3, "cut"), (8, 50, "cut"), (8, 9, "unknown"):
            out.sample(5, pid, [0x1000], weight=weight, end=end)
    found = evaluate("""
        capture, only = Capsym.Capture.open("ends.syscap", None), Capsym.Filter.new()
        only.add_pid(7)
        profile = Capsym.Profile.new(capture, only, None)
        ends = [Capsym.StackEnd.WHOLE, Capsym.StackEnd.JOINED, Capsym.StackEnd.CUT, Capsym.StackEnd.UNKNOWN]
        result({
            "samples": [ends.index(sample.get_stack_end())
                        for sample in iter(Capsym.SampleReader.new(capture).next, None)],
            "event": [profile.get_event().get_n_stacks(end) for end in ends],
            "profile": [profile.get_stack_end_total(end) for end in ends],
            "functions": {entry.get_name(): entry.get_total() for entry in profile.list_functions()},
            "warning": profile.dup_cut_warning()[:3]})
        """)
    assert found == {"samples": [0, 1, 2, 2, 3], "event": [1, 1, 2, 1], "profile": [6, 1, 3, 0],
                     "functions": {"(unknown)": 10, "(cut)": 3}, "warning": "30%"}


def test_a_compressed_capture_is_trimmed(known):
    tools.run("gzip", known[0])
    assert evaluate(f"""
        only = Capsym.Filter.new()
        only.add_pid(20)
        trimmer = Capsym.Trimmer.new()
        trimmer.trim(Capsym.Capture.open("{known[0]}.gz", None), only, "part.gz", Capsym.OutputFlags.NONE, None)
        result(trimmer.dup_summary())
    """) == "4 of 100 samples, from 1 process"
    tools.run("gzip", "-d", "part.gz")
    assert tools.folded("part") == tools.folded(f"{known[0]}.gz", "--pid=20")


def test_kept_samples_give_what_reading_again_gives():
    timed.write(waits=True)
    assert evaluate("""
        def describe(profile):
            profile.read_tree(None, 0, None)
            nodes, pending = [], [0]
            while pending:
                node = pending.pop()
                nodes.append((profile.get_node_entry(node).get_name(), profile.get_node_self(node),
                              profile.get_node_total(node)))
                pending += filter(None, [profile.get_node_next_sibling(node), profile.get_node_first_child(node)])
            return nodes, [(f.get_name(), f.get_self(), f.get_total()) for f in profile.list_functions()]

        capture, totals = Capsym.Capture.open("timed.syscap", None), []
        for event in None, "wall":
            base = Capsym.Filter()
            base.set_event(event)
            kept = Capsym.Profile.open(capture, base)
            kept.keep_samples(None)
            for method, *args in [("set_time_range", 10**9, 15 * 10**8), ("add_tid", 8), ("add_comm", "other"),
                                  ("set_mark", "frame", 1), ("set_focus", "work"), ("add_hidden", "prog")]:
                only = base.copy()
                getattr(only, method)(*args)
                narrow = kept.refilter(only)
                assert describe(narrow) == describe(Capsym.Profile.open(capture, only)), method
                totals.append(narrow.get_total() // (10**6 if event else 1))
        result(totals)""") == [605, 300, 30, 110, 300, 30, 1000, 3000, 0, 200, 3000, 6000]


def test_the_timeline_has_each_threads_states():
    timed.write(waits=True)
    assert evaluate("""
        line = Capsym.Profile.open(Capsym.Capture.open("timed.syscap", None), None).read_timeline(None)
        result([[line.get_thread(i).get_tid(), *([round(rate, 3) for rate in line.list_rates(i, state, 0, 10**9, 2)]
                                                 for state in range(3))] for i in range(line.get_n_threads())])""") == [
        [7, [1, 1], [0, 0], [0, 0]], [8, [0.6, 0], [0, 0], [0.4, 1]]]
