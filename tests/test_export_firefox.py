# SPDX-License-Identifier: LGPL-2.1-or-later
"""The export for Firefox Profiler: its tables, and what the profiler's own importer makes of them."""
import collections
import gzip
import json
import os
import shutil
from pathlib import Path

import pytest

from support import profiles, syscap, timed, tools
from support.tools import capsym


def export(capture, *options):
    capsym("export", *options, capture, "-o", "out.json.gz")
    return json.loads(gzip.decompress(Path("out.json.gz").read_bytes()))


def list_frames(profile, stack):
    """(name, inline depth, line), outermost first."""
    shared = profile["shared"]
    frames, functions, stacks = shared["frameTable"], shared["funcTable"], shared["stackTable"]
    if stack is None:
        return []
    frame = stacks["frame"][stack]
    return list_frames(profile, stacks["prefix"][stack]) + [
        (shared["stringArray"][functions["name"][frames["func"][frame]]], frames["inlineDepth"][frame],
         frames["line"][frame])]


def fold(profile):
    folded = collections.Counter()
    for thread in profile["threads"]:
        samples = thread["samples"]
        assert samples["time"] == sorted(samples["time"])
        for stack, weight in zip(samples["stack"], samples["weight"] or [1] * samples["length"], strict=True):
            folded[";".join([thread["processName"], *(name for name, _, _ in list_frames(profile, stack))])] += weight
    return folded


def test_stacks_are_those_of_the_folded_export_with_inlined_frames():
    capture, _ = profiles.known()
    profile = export(capture)
    assert fold(profile) == tools.folded(capture, "--inlines")
    frames = {frame for stack in range(profile["shared"]["stackTable"]["length"])
              for frame in list_frames(profile, stack)}
    assert any(depth > 0 and line for _, depth, line in frames)
    for table in profile["shared"].values():
        assert isinstance(table, list) or {len(column) for column in table.values() if isinstance(column, list)} == {
            table["length"]}


def test_marks_and_waits_are_markers_and_wall_time_is_spread():
    capture = timed.write(waits=True)
    profile = export(capture)
    markers = {thread["tid"]: thread["markers"] for thread in profile["threads"]}
    assert list(zip(markers["7"]["startTime"], markers["7"]["endTime"])) == [(a, a + b) for a, b in timed.FRAMES]
    assert (markers["8"]["startTime"], markers["8"]["endTime"]) == ([300], [3000])
    assert [name for name, _, _ in list_frames(profile, markers["8"]["data"][0]["cause"]["stack"])] == ["work", "nap"]

    profile = export(capture, "--event=wall", "--tid=8")
    assert fold(profile) == {"prog;work": 300, "prog;work;nap": 2700}
    samples = profile["threads"][0]["samples"]
    assert max(samples["weight"]) < 10 and sum(samples["threadCPUDelta"]) == 300000


def test_names_stay_text():
    with syscap.Writer("a.syscap") as out:
        out.process(1, 1, 'p"\\\n')
        out.sample(5, 1, profiles.write_names(out, [b'"}]\\\xff\n']))
        out.mark(5, 2, 1, '"', "\\", "\x1b")
    assert fold(export("a.syscap")) == {r'p"\\x0a;"}]\\xff\x0a': 1}


@pytest.fixture
def ask(folder):
    if not shutil.which("profiler-cli"):
        pytest.skip("needs Firefox Profiler's profiler-cli, which Debian lacks; see ./dev viewers")
    environment = os.environ | {"HOME": str(folder), "PROFILER_CLI_SESSION_DIR": str(folder / "sessions")}

    def ask(*args):
        return tools.run("profiler-cli", *args, env=environment).stdout

    def load(capture, *options):
        export(capture, *options)
        ask("load", "out.json.gz", "--symbol-server", "file:///nonexistent")
        return ask

    yield load
    tools.run("profiler-cli", "stop", "--all", env=environment, status=None)


def test_the_importer_reads_threads_times_and_marks(ask):
    ask = ask(timed.write(waits=True))
    assert "3 threads across 2 processes" in ask("profile", "info")
    ask("thread", "select", "t-0")
    assert "hiccup - total: 200 (6.7%)" in ask("thread", "samples")
    assert "11 markers" in ask("thread", "markers")
    ask("zoom", "push", "1.4,1.6")
    assert "hiccup - total: 200 (100.0%)" in ask("thread", "samples")


def test_the_importer_reads_weights(ask):
    ask = ask(timed.write(waits=True), "--event=wall", "--tid=8")
    assert "(90.0%)" in next(line for line in ask("thread", "samples", "--include-idle").splitlines() if "!nap" in line)


def test_the_importer_reads_a_recording_with_lines_and_counters(ask):
    ask = ask(tools.record(tools.build("prog", '#line 40 "spinner.c"\nHOT (spin) int main (void) { spin (); }', "-g")))
    assert "CPU Percent: Combined" in ask("counter", "list")
    handle = next(line for line in ask("thread", "samples").splitlines() if "!spin" in line).split()[0].rstrip(".")
    assert "spinner.c" in ask("function", "annotate", handle)
