# SPDX-License-Identifier: LGPL-2.1-or-later
"""A trimmed capture reports what its filter did, and has nothing of the rest in its bytes."""
import gzip
import json
import os
import random
import struct
from pathlib import Path

import pytest

from support import machine, syscap
from support.syscap import KERNEL, USER
from support.tools import CAPTURES, Elf, build, capsym, folded, info, record, stock_names, table_names

TEXT, BPF, JIT, MS = 0xFFFFFFFF81000000, 0xFFFFFFFFC0000000, 0xE000000000000000, 10**6
RUNNING, READY, WAIT, FAULTS = 1, 2, 3, 4


def trim(capture, *options, **run_options):
    return capsym("trim", "-f", capture, "-o", "part", *options, **run_options)


def all_bytes(capture):
    """With the index unpacked."""
    return Path(capture).read_bytes() + gzip.decompress(syscap.Capture(capture).files()["__symbols_detail__"][0])


def describe(capture, *options):
    """What the outputs that tell processes, threads, inlined calls and lines apart have to say.

    Lines of one function that have equal weights come in no set order."""
    reports = [json.loads(capsym("report", "--json", f"--by={by}", *options, capture).stdout or "{}")
               for by in ("thread", "line")]
    return folded(capture, "--inlines", *options), [sorted(map(str, report.get("rows", []))) for report in reports]


def script_line(out, number, name, file):
    out.frame(syscap.JITMAP, 1, -1, struct.pack(out.order + "IQ", 1, JIT + number) + f"{name}\0".encode()
              + b"\xC3src" + struct.pack("<II", 3, 1) + f"{file}\0".encode())


def write_family(order="<"):
    """Pid 8 is to be sent. Its parent, its sibling and all that only they have are called SECRET."""
    lib = Elf(build("lib.so", "void shared(void) {} void SECRET_function(void) {}", "-shared", "-g"))
    other = Elf(build("SECRET.so", "void SECRET_other(void) {}", "-shared", "-g"), base=0x7E0000000000)
    with syscap.Writer("c", order, begin=1, end=1000) as out:
        out.note(1, -1, "recording", recorder="capsym", command="/bin/app --SECRET-argument")
        out.event(0, "cpu-clock", "nanoseconds", period=10)
        out.note(1, -1, "counted", event=0, count=50)
        out.embed(1, "/proc/kallsyms", f"{TEXT:x} T entry\n{TEXT + 64:x} T SECRET_call\n{TEXT + 128:x} T z\n".encode())
        for path in ("/proc/mounts", "/proc/7/mountinfo", "/proc/cpuinfo", "/SECRET", "__embedded_source__"):
            out.embed(1, path, b"SECRET text")
        out.note(2, -1, "kernel-symbol", start=BPF, end=BPF + 64, name="SECRET_bpf", module="bpf")
        out.note(32, -1, "kernel-symbol", start=BPF, end=BPF + 64, name="SECRET_bpf", module="bpf", gone=1)
        out.note(33, -1, "kernel-symbol", start=BPF, end=BPF + 64, name="filter", module="bpf")
        out.note(2, -1, "kernel-map", start=BPF + 4096, end=BPF + 8192, name="SECRET_module")
        out.note(2, -1, "interpreter", problem="refused", path=other.path)
        out.note(2, 8, "future", text="SECRET")
        out.process(2, 7, "/bin/app --SECRET-argument")
        lib.map(out, 3, 7)
        other.map(out, 3, 7)
        out.note(4, 7, "thread", tid=7, name="SECRET-earlier")
        out.note(5, 7, "thread", tid=7, name="app")
        out.note(5, 7, "thread", tid=70, name="SECRET-thread")
        out.note(5, 7, "thread", tid=71, name="spawner")
        out.fork(6, 7, 8)
        out.note(6, 8, "thread", tid=8, creator=71)
        out.note(7, 8, "thread", tid=80, name="worker")
        out.note(7, 8, "thread", tid=81, name="SECRET-idle")
        out.fork(6, 7, 9)
        out.note(7, 9, "exec")
        out.process(7, 9, "SECRET-sibling")
        script_line(out, 1, "SECRET_script", "/SECRET.py")
        script_line(out, 2, "handle", "/handler.py")
        out.frame(syscap.JITMAP, 1, 8, struct.pack(order + "IQ10sQ4s", 2, JIT + 3, b"SECRET_js", JIT + 4, b"js"))
        for pid, text in ((7, b"SECRET"), (-1, b"SECRET"), (8, b"own\0SECRET")):
            out.mark(20, pid, 3, *[text.decode()] * 3)
        out.frame(syscap.LOG, 20, 7, struct.pack(order + "H6x32s", 1, b"SECRET") + b"SECRET\0")
        out.frame(syscap.METADATA, 20, -1, struct.pack("40s", b"SECRET") + b"SECRET\0")
        out.frame(syscap.CTRDEF, 20, 7, struct.pack(order + "H6x32s96x", 1, b"SECRET"))
        out.frame(syscap.OVERLAY, 20, 7, struct.pack(order + "4xHH", 7, 1) + b"/SECRET\0/\0")
        for kind in (syscap.DBUS_MESSAGE, 99):
            out.frame(kind, 20, 8, b"SECRET")
        out.sample(30, 7, [KERNEL, BPF + 4, TEXT + 68, USER, other["SECRET_other"], JIT + 1, JIT + 3], tid=70)
        out.sample(31, 7, [lib["SECRET_function"]])
        out.sample(32, 9, [4096])
        out.sample(33, 8, [KERNEL, BPF + 4, TEXT + 4, USER, lib["shared"]], end="cut")
        out.sample(34, 8, [lib["shared"], JIT + 2, JIT + 4], tid=80, end="whole")
        out.exit(40, 8)
    capsym("bundle", "c")


@pytest.mark.parametrize("order", "<>")
def test_nothing_of_the_rest_is_in_the_bytes(order):
    write_family(order)
    assert "2 of 5 samples, from 1 process" in trim("c", "--pid=8").stderr
    assert b"SECRET" not in all_bytes("part") and b"/handler.py" in all_bytes("part")
    assert describe("part") == describe("c", "--pid=8")
    assert folded("part") == {"app;(cut);shared;entry;filter": 1, "app;js;handle;shared": 1}
    assert len(list(syscap.Capture("part").marks())) == 1
    assert capsym("report", "part").stderr.count("not sampled") == 0
    assert table_names("part")[0] == ["filter", "entry", "shared"] and os.stat("part").st_mode & 0o777 == 0o600
    if order == "<":
        assert stock_names("part", "shown") == [(8, ["filter", "entry", "shared"]), (8, ["shared", "handle", "js"])]

    os.remove("lib.so")
    capsym("bundle", "part")
    assert describe("part") == describe("c", "--pid=8")


@pytest.mark.parametrize("options, gone", [
    (["--tid=80"], [b"spawner", b"entry"]), (["--comm=worker"], [b"spawner", b"entry"]),
    (["--time=0.000000032,0.000000033"], [b"worker", b"handle"]),
    (["--pid=8", "--no-kernel"], [b"entry"]), (["--pid=8", "--no-native"], [b"entry", b"shared", b"lib.so"]),
])
def test_each_filter_takes_its_names_along(options, gone):
    write_family()
    trim("c", *options)
    assert describe("part") == describe("part", *options) == describe("c", *options)
    assert [name for name in gone if name in all_bytes("part")] == []


@pytest.mark.parametrize("options, warns", [
    (["--pid=7"], True), (["--pid=7", "--no-native"], True), (["--pid=9"], False)
])
def test_the_warning_about_an_interpreter_stays_with_its_processes(options, warns):
    write_family()
    trim("c", *options)
    assert ("are not shown" in capsym("report", "part").stderr) == warns


def test_arguments_and_embedded_files_are_a_choice():
    write_family()
    assert "--keep-embedded" in trim("c").stderr
    assert all_bytes("part").count(b"--SECRET-argument") == 2 and b"SECRET text" not in all_bytes("part")
    trim("c", "--no-arguments", "--keep-embedded")
    assert b"SECRET-argument" not in all_bytes("part") and describe("part") == describe("c")
    assert syscap.Capture("part").files()["__embedded_source__"] == [b"SECRET text"]

    with syscap.Writer("short") as out:
        out.process(1, 7, "cat SECRET")
        out.fork(2, 7, 8)
        out.sample(3, 8, [4096])
    trim("short", "--no-arguments")
    assert b"SECRET" not in all_bytes("part") and folded("part") == {"cat;(unknown)": 1}


def write_random(seed):
    """Processes that fork, execute, rename themselves and replace their code, while they run and wait."""
    rng = random.Random(seed)
    libs = [Elf(build(f"{name}.so", f"void f(void) {{}} void in_{name}(void) {{}}", "-shared", "-g")) for name in "ab"]
    pids = [7]
    with syscap.Writer("c", begin=0, end=400 * MS) as out:
        out.note(0, -1, "recording", recorder="capsym")
        out.event(0, "cpu-clock", "nanoseconds", period=MS)
        for event, name in ((RUNNING, "running"), (READY, "ready"), (WAIT, "wait")):
            out.event(event, name, "nanoseconds")
        out.event(FAULTS, "page-faults")
        out.process(0, 7, "/bin/first argument")
        libs[0].map(out, 0, 7)
        for time in range(MS, 300 * MS, MS):
            pid, action = rng.choice(pids), rng.randrange(30)
            tid = rng.choice([pid, pid + 100])
            if action == 0:
                pids.append(pids[-1] + 1)
                out.fork(time, pid, pids[-1])
                out.note(time, pids[-1], "thread", tid=pids[-1], creator=tid)
            elif action == 1:
                out.note(time, pid, "exec")
                out.process(time, pid, f"/bin/program{time // MS} argument")
                rng.choice(libs).map(out, time, pid)
            elif action == 2:
                rng.choice(libs).map(out, time, pid)
            elif action < 5:
                out.note(time, pid, "thread", tid=tid, name=rng.choice(["red", "green"]))
            else:
                event = rng.randrange(5)
                lasts = event in (RUNNING, READY, WAIT)
                stack = rng.choices([libs[0]["f"] + 1, libs[0]["in_a"] + 1, 4096], k=rng.randrange(3))
                out.sample(time, pid, stack, tid=tid, event=event, end=rng.choice(syscap.STACK_ENDS),
                           weight=rng.randrange(1, 99 * MS) if event else None,
                           duration=rng.randrange(1, 40 * MS) if lasts else None)
    capsym("bundle", "c")


# With these, threads are renamed during waits that the time cuts, and waits outlast an exec.
@pytest.mark.parametrize("seed", [4, 27, 34])
def test_every_event_reports_as_the_filter_did(seed):
    write_random(seed)
    for options in (["--time=0.1,0.2"], ["--tid=107,8", "--time=0.05,"], ["--comm=red", "--comm=first"]):
        trim("c", *options)
        for event in ("cpu-clock", "wall", "page-faults"):
            assert describe("part", f"--event={event}") == describe("c", f"--event={event}", *options), options


def test_chosen_events_stay_and_the_first_is_shown():
    write_random(0)
    trim("c", "--event=page-faults,wall")
    assert [event["name"] for event in info("part")["events"]] == ["page-faults", "running", "ready", "wait", "wall"]
    assert folded("part") == folded("c", "--event=page-faults")
    assert folded("part", "--event=wall") == folded("c", "--event=wall")


def test_a_part_counts_samples_or_weights_as_the_whole_did():
    with syscap.Writer("c") as out:
        out.event(0, "cpu-clock", "nanoseconds", period=1000)
        out.event(1, "page-faults")
        out.note(1, -1, "counted", event=0, count=10**6)
        for time in range(2, 300):
            out.sample(time, 7, [4096])
            out.sample(time, 7, [4096], event=1, weight=time)
        out.sample(5, 8, [4096], weight=2000)
        out.sample(5, 8, [4096], event=1, weight=50)
    trim("c", "--pid=8")
    assert (folded("part"), folded("part", "--event=page-faults")) == ({"pid-8;(unknown)": 1}, {"pid-8;(unknown)": 50})
    assert "not sampled" not in capsym("report", "part").stderr
    trim("c", "--event=cpu-clock")
    assert "not sampled" in capsym("report", "part").stderr


def test_allocations_keep_their_frees():
    with syscap.Writer("c") as out:
        for pid in (7, 8):
            out.allocation(2, pid, 64, 100 * pid, [KERNEL, TEXT, USER, 4096])
            out.allocation(3, pid, 64, 0, [])
    trim("c", "--pid=8", "--no-kernel")
    assert folded("part") == {"pid-8;(unknown)": 800}
    assert [frame.pid for frame in syscap.Capture("part").frames if frame.type == syscap.ALLOCATION] == [8, 8]


@pytest.mark.parametrize("capture", sorted(CAPTURES.glob("*.syscap*")), ids=lambda path: path.name)
def test_released_and_stock_captures(capture):
    trim(capture)
    assert describe("part") == describe(capture)


def test_a_real_recording_with_waits():
    app = build("app", """
        KEEP void SECRET_part(void) { BURN(100); }
        KEEP void second(void) { BURN(100); usleep(100000); }
        int main(void) { SECRET_part(); if (!fork()) printf("%d\\n", getpid()), second(); wait(NULL); }""", "-g")
    machine.need("perf_event")
    pid = capsym("record", "--waits", "c", "--", app, "SECRET").stdout.strip()
    os.remove(app)
    trim("c", "--pid", pid)
    assert b"SECRET" not in all_bytes("part") and any("second" in names for _, names in stock_names("part"))
    for event in ([], ["--event=wall"]):
        assert describe("part", *event) == describe("c", "--pid", pid, *event)


def test_a_real_python_recording():
    machine.need("/usr/bin/python3")
    Path("SECRET.py").write_text("def SECRET_part():\n    return sum(i * i for i in range(2000000))\n")
    Path("kept.py").write_text("def second():\n    return sum(i * i for i in range(2000000))\n")
    record("sh", "-c", "/usr/bin/python3 -c 'import SECRET; SECRET.SECRET_part()'; "
           "/usr/bin/python3 -c 'import kept; kept.second()' & echo $! >pid; wait", capture="c")
    options = ["--pid", Path("pid").read_text().strip(), "--no-native"]
    trim("c", *options)
    assert b"SECRET" not in all_bytes("part") and b"kept.py" in all_bytes("part")
    assert describe("part") == describe("c", *options)


def test_a_refusal_changes_no_file():
    write_family()
    before = Path("c").read_bytes()
    os.link("c", "link")
    assert "being trimmed" in capsym("trim", "-f", "c", "-o", "link", status=1).stderr
    assert "matches the filters" in trim("c", "--pid=1", status=1).stderr
    assert "choose from cpu-clock" in trim("c", "--event=cycles", status=1).stderr
    assert "-o" in capsym("trim", "c", status=2).stderr
    assert Path("c").read_bytes() == before and not Path("part").exists()
