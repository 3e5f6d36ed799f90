# SPDX-License-Identifier: LGPL-2.1-or-later
"""Captures with running, ready and blocked time, through reports, exports, bundling and merging."""
import collections
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from support import exports, machine, profiles, syscap, tools
from support.syscap import KERNEL, USER

MS = 10**6
RUNNING, READY, WAIT = 1, 2, 3
KERNEL_NAMES = ["_text", "perf_trace_sched_switch", "__schedule", "schedule", "schedule_timeout.part.0", "pipe_read",
                "sys_read", "_etext"]
KALLSYMS = "".join(f"{profiles.KERNEL + 0x100 * i:x} T {name}\n" for i, name in enumerate(KERNEL_NAMES))
SWITCH = [KERNEL, *(profiles.KERNEL + 0x100 * i + 8 for i in range(1, 7))]

# Folded, in milliseconds. Thread 10 lives for a second; 11 and 12 never run.
WALL = {
    "prog;main;leaf": 200,
    "prog;(running)": 10,
    "prog;main;leaf;(ready)": 50,
    "prog;(ready)": 20,
    "prog;main;walk;sys_read;pipe_read": 400,
    "prog;main;walk;pipe_read": 300,
    "prog;(blocked)": 20,
    "prog;futex_wait": 2000,
}


def describe_events(out):
    out.event(0, "cpu-clock", "nanoseconds", period=100 * MS)
    for number, name in enumerate(["running", "ready", "wait"], 1):
        out.event(number, name, "nanoseconds")


def write(path="waits.syscap", bundles=True):
    elf = profiles.build_program()
    leaf, walk = ([USER, elf[name], elf["after_main"]] for name in ("in_leaf", "in_walk"))
    with syscap.Writer(path, begin=0, end=1000 * MS) as out:
        describe_events(out)
        out.process(0, 10, "prog")
        elf.map(out, 0, 10)
        pipe_read, futex_wait = profiles.write_names(out, [b"pipe_read", b"futex_wait"])
        for time in 0, 100 * MS:
            out.sample(time, 10, leaf, end="whole")
            out.sample(time, 10, leaf, event=RUNNING, weight=100 * MS, end="whole")
        for event, start, length, stack in [
            (RUNNING, 200, 10, []), (READY, 210, 50, SWITCH + leaf), (READY, 260, 20, []), (WAIT, 280, 20, []),
            (WAIT, 300, 400, SWITCH + walk), (WAIT, 700, 300, [KERNEL, pipe_read, *walk]),
        ]:
            out.sample(start * MS, 10, stack, event=event, weight=length * MS, duration=length * MS,
                       end="whole" if stack else "unknown")
        for tid in 11, 12:
            out.sample(0, 10, [KERNEL, futex_wait], tid, event=WAIT, weight=1000 * MS, duration=1000 * MS)
            out.note(5 * MS, 10, "thread", tid=tid, name=f"pool-{tid}")
    Path("kallsyms").write_text(KALLSYMS)
    if bundles:
        tools.capsym("bundle", "--kallsyms", "kallsyms", path)
    return path


def folded_ms(capture, *options):
    return {stack: ns / MS for stack, ns in tools.folded(capture, *options).items()}


def total_ms(capture, *options):
    return profiles.report(capture, *options)["total"] / MS


def test_wall_is_the_sum_of_the_three_states():
    capture = write()
    assert folded_ms(capture, "--event=wall") == WALL
    assert [total_ms(capture, f"--event={name}") for name in ("running", "ready", "wait")] == [210, 70, 2720]
    assert tools.folded(capture) == {"prog;main;leaf": 2}

    info = tools.info(capture)
    assert [(event["name"], event["weight"] / MS, "derived" in event) for event in info["events"]] == [
        ("cpu-clock", 200, False), ("running", 210, False), ("ready", 70, False), ("wait", 2720, False),
        ("wall", 3000, True)]
    assert (info["samples"], info["stacks"]["whole"], info["warnings"]) == (2, 2, [])
    assert "wall: 3.000 s" in tools.capsym("info", capture).stdout
    assert "ready, wait, wall" in tools.capsym("report", "--event=nope", capture, status=1).stderr


def test_every_view_shows_wall():
    capture = write()
    for view in "function", "module", "process", "thread", "line":
        assert sum(row["self"] for row in profiles.report(capture, "--event=wall", "--by", view)["rows"]) == 3000 * MS
    assert profiles.column(capture, "total", "--event=wall", "--tid=10", "--tree")["walk"] == 700 * MS
    assert profiles.column(capture, "total", "--event=wall", "--callers=(ready)")["leaf"] == 50 * MS

    rows = {row["name"]: [cell["total"] / MS for cell in row["columns"]]
            for row in profiles.report(capture, "--event=wall,wait")["rows"]}
    assert (rows["main"], rows["leaf"], rows["pipe_read"]) == ([950, 700], [250, 0], [700, 700])
    assert not [name for name in rows if "sched" in name]


def test_no_kernel_loses_no_time():
    assert folded_ms(write(), "--event=wall", "--no-kernel") == {
        "prog;main;leaf": 200, "prog;(running)": 10, "prog;main;leaf;(ready)": 50, "prog;(ready)": 20,
        "prog;main;walk": 700, "prog;(blocked)": 2020}


def test_equal_waits_are_still_shown_as_time():
    with syscap.Writer("equal.syscap") as out:
        describe_events(out)
        for time in 5, 6:
            out.sample(time, 10, [], event=WAIT, weight=7)
    for event, total in ("wait", 14), ("wall", 14), ("ready", 0):
        result = profiles.report("equal.syscap", "--event", event)
        assert (result["unit"], result["total"]) == ("nanoseconds", total)


@pytest.mark.parametrize("event", ["wait", "wall"])
def test_a_capture_without_waits_names_the_option(event):
    assert "record with --waits" in tools.capsym("report", "--event", event, profiles.known()[0], status=1).stderr


def test_says_how_much_blocked_time_has_no_user_stack():
    capture, warning = write(), "74% of the blocked time has no user-space call stack"
    for command in "report --event=wait", "report --event=wall,wait", "export --event=wall -o a.svg":
        assert tools.capsym(*command.split(), capture).stderr.count(warning) == 1
    assert warning in profiles.report(capture, "--event=wall")["warnings"][0]
    assert profiles.report(capture, "--event=wall", "--tid=10")["warnings"] == []
    assert profiles.report(capture)["warnings"] == []


@pytest.mark.parametrize("user_only, remedy", [(1, "record as root"), (0, "--unwind=auto")])
def test_cut_waits_have_their_own_share_and_remedy(user_only, remedy):
    with syscap.Writer("cut.syscap") as out:
        describe_events(out)
        out.note(1, -1, "counted", event=0, count=1, **{"user-only": user_only})
        out.sample(5, 10, [0x1000], end="whole")
        for end, weight in ("cut", 30), ("whole", 70):
            out.sample(5, 10, [0x1000], event=WAIT, weight=weight, end=end)
    said = tools.capsym("report", "--event=wall", "cut.syscap").stderr
    assert re.search(f"wall: 30% of the call stacks.*{remedy}", said)
    for command in "report", "info":
        assert "(cut)" not in tools.capsym(command, "cut.syscap").stderr


def test_time_takes_the_share_of_a_span():
    capture = write()
    assert folded_ms(capture, "--event=wall", "--tid=10", "--time=0.6,0.75") == {
        "prog;main;walk;sys_read;pipe_read": 100, "prog;main;walk;pipe_read": 50}
    assert sum(total_ms(capture, "--event=wall", "--time", part) for part in (",0.2345", "0.2345,0.7", "0.7,")) == 3000

    with syscap.Writer("sampled.syscap", begin=0) as out:
        describe_events(out)
        out.sample(100 * MS, 10, [], event=WAIT, weight=1000 * MS, duration=100 * MS)
    assert [total_ms("sampled.syscap", "--event=wait", "--time", part)
            for part in (",0.1", "0.125,0.15", "0.15,", "0.2,")] == [0, 250, 500, 0]
    assert profiles.report("sampled.syscap", "--event=wait", "--time=0.15,", "--weight=samples")["total"] == 1


def test_by_thread_shows_each_state():
    capture = write()
    assert [(row["tid"], row["name"], row["self"], row["running_ns"] / MS, row["ready_ns"] / MS, row["blocked_ns"] / MS)
            for row in profiles.report(capture, "--by=thread")["rows"]] == [
        (10, "prog", 2, 210, 70, 720), (11, "pool-11", 0, 0, 0, 1000), (12, "pool-12", 0, 0, 0, 1000)]
    assert tools.capsym("report", "--by=thread", "--comm=pool-12", capture).stdout.splitlines() == [
        "  Total  Samples  Running    Ready  Blocked  PID/TID  Thread",
        "   0.0%        0  0.000 s  0.000 s  1.000 s  10/12    pool-12"]
    assert "running_ns" not in profiles.report(capture, "--by=thread", "--event=cpu-clock")["rows"][0]


def test_a_terminal_gets_seconds_and_a_pipe_nanoseconds():
    command = [tools.CAPSYM, "report", "--event=wall", "--limit=1", write()]
    assert re.search(r" 2000000000 .*futex_wait", tools.run(*command).stdout)
    ours, theirs = pty.openpty()
    subprocess.run(command, stdout=theirs, stderr=subprocess.DEVNULL, check=True)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        text = b""
        while text.count(b"\n") < 2:
            text += terminal.read(4096)
    assert re.search(rb" 2\.000 s .*futex_wait", text)


@pytest.mark.parametrize("steps", [[], ["bundle --kallsyms=hidden"], ["bundle", "bundle"], ["bundle --user-only"],
                                   ["bundle", "merge --user-only -f -o c.syscap"]])
def test_kernel_functions_known_only_by_name(steps):
    with syscap.Writer("c.syscap") as out:
        describe_events(out)
        out.process(1, 10, "prog")
        wchan, script = profiles.write_names(out, [b"do_nanosleep", b"script"])
        out.sample(5, 10, [USER, script])
        out.sample(5, 10, [KERNEL, wchan, USER, script], event=WAIT, weight=9)
    Path("hidden").write_text("0000000000000000 T _text\n")
    for step in steps:
        message = tools.capsym(*step.split(), "c.syscap").stderr
        assert "100.0% of frames named" in message and "Kernel" not in message
    rows = profiles.report("c.syscap", "--event=wait")["rows"]
    assert {row["name"]: (row["module"], row["kind"]) for row in rows} == {
        "do_nanosleep": ("[kernel]", "kernel"), "script": ("[jitmap]", "jit")}
    assert tools.folded("c.syscap", "--event=wait", "--no-kernel") == {"prog;script": 9}
    assert tools.info("c.syscap")["named_frames"] == 3
    assert syscap.Capture("c.syscap").records() == []


def test_stock_sysprof_sees_only_the_first_event():
    assert [names[-2:] for _, names in tools.stock_names(write())] == [["leaf", "main"]] * 2


def test_merging_keeps_durations_and_names():
    tools.capsym("merge", "-o", "both.syscap", write("a.syscap"), "a.syscap")
    assert folded_ms("both.syscap", "--event=wall") == {stack: 2 * ms for stack, ms in WALL.items()}
    durations = [collections.Counter(sample.duration for sample in syscap.Capture(path).extra_samples())
                 for path in ("a.syscap", "both.syscap")]
    assert durations[0] + durations[0] == durations[1] and durations[0][400 * MS] == 1


def test_merging_a_program_that_only_slept():
    with syscap.Writer("slept.syscap") as out:
        describe_events(out)
        out.sample(5, 10, [], event=WAIT, weight=7)
    tools.capsym("merge", "-o", "merged.syscap", "slept.syscap", "slept.syscap")
    assert profiles.report("merged.syscap")["event"] == "cpu-clock"
    assert profiles.report("merged.syscap", "--event=wall")["total"] == 14


def test_pprof_has_wait_and_wall_beside_processor_time():
    capture = write()
    raw = exports.pprof(exports.export(capture, "pprof"), "-raw")
    assert "samples/count cpu-clock/nanoseconds[dflt] wait/nanoseconds wall/nanoseconds\n" in raw
    for index, total in ("cpu-clock", 200), ("wait", 2720), ("wall", 3000):
        assert f"of {total}ms total" in exports.pprof("pprof", "-top", "-unit=ms", f"-sample_index={index}")


def test_the_other_exports_show_wall():
    capture = write()
    costs = exports.annotate_columns(exports.export(capture, "callgrind", "--event=wall,wait"))
    assert (costs["TOTALS"], costs["pipe_read"], costs["(ready)"]) == (
        [3000 * MS, 2720 * MS], [700 * MS, 700 * MS], [70 * MS, 0])
    assert "(ready)" in exports.export(capture, "svg", "--event=wall").read_text()

    names = (exports.export(capture, "perf-map", "--event=wall") / "perf-10.map").read_text().split()[2::3]
    assert sorted(names) == ["leaf", "main", "pipe_read", "sys_read", "walk"]
    machine.need("gprof")
    assert exports.gprof("prog", exports.export(capture, "gmon", "--event=wall") / "gmon.prog.out") == {
        "walk": 0.7, "leaf": 0.25}


def test_a_program_that_only_waited_is_not_summed_up_as_without_samples():
    with syscap.Writer("c", begin=0, end=1000 * MS) as out:
        describe_events(out)
        out.sample(0, 10, [USER, 0x1000], event=WAIT, weight=1000 * MS, duration=1000 * MS)
    assert "c: 0 samples of the first event and 1 of others, " in tools.capsym("bundle", "c").stderr
