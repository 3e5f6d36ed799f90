# SPDX-License-Identifier: LGPL-2.1-or-later
"""capsym-app in a real window."""
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import machine, syscap, tools

pytest.importorskip("gi")
from support.app_fixtures import SPIN, desktop, record, save_as, start  # noqa: E402, F401

ENDLESS = 'KEEP void spin (void) { BURN (120); } int main (void) { for (;;) { spin (); creat ("ran", 0600); } }'
MARKUP = "<b>x&y"


def write_capture(path, program):
    """100 samples: 60 in main;parse;scan, 30 in main;draw;scan and 10 in a function whose name is markup."""
    elf = tools.Elf(program)
    with syscap.Writer(path) as out:
        out.process(1, 7, f"{MARKUP}-process")
        elf.map(out, 2, 7)
        for count, stack in [(60, "scan parse main"), (30, "scan draw main"), (10, f"{MARKUP} main")]:
            for _ in range(count):
                out.sample(3, 7, [elf[name] + 1 for name in stack.split()])


@pytest.fixture
def program():
    tools.build("plain", "HOT (scan) HOT (parse) HOT (draw) HOT (odd) int main (void) { return 0; }")
    tools.run("objcopy", f"--redefine-sym=odd={MARKUP}", "plain", f"{MARKUP}.bin")
    os.unlink("plain")
    return Path(f"{MARKUP}.bin").absolute()


@pytest.fixture
def known(program):
    write_capture("known.syscap", program)
    tools.capsym("bundle", "known.syscap")
    program.unlink()
    return Path("known.syscap").absolute()


@pytest.mark.parametrize("embed", [True, False], ids=["on", "off"])
def test_the_switch_decides_whether_the_saved_file_has_symbols(start, embed):
    program = tools.build("program", SPIN)
    app = start()
    if not embed:
        app.toggle("Embed Symbols")
    record(app, "./program")
    app.find("Unsaved ·")
    program.rename("moved")
    app.press("Save…")
    save_as(app, "saved.syscap")
    app.focus(r"^saved\.syscap$")
    app.keys("ctrl+q")
    app.wait_for_exit()

    assert Path("saved.syscap").stat().st_mode & 0o777 == 0o600
    assert list(Path(".state/capsym/unsaved").iterdir()) == []
    assert tools.info("saved.syscap")["bundled"] == embed
    assert ("spin" in {name for stack in tools.table_names("saved.syscap") for name in stack}) == embed
    assert (tools.count_ending(tools.folded("saved.syscap"), "spin") > 0) == embed
    if not embed:
        Path("moved").rename(program)
        tools.capsym("bundle", "saved.syscap")
        assert tools.count_ending(tools.folded("saved.syscap"), "spin") > 0


def test_the_form_sets_the_folder_the_sources_and_the_unwinding(start):
    os.mkdir("elsewhere")
    tools.build("elsewhere/program", SPIN)
    app = start()
    app.focus("^Capsym$")
    app.fill("Working Folder", "~/elsewhere")
    for counter in ("CPU", "Disks", "Network"):
        app.toggle(counter)
    app.pick("Unwinding", "alt+u", 2, "DWARF")
    record(app, "./program && exit 3")
    app.find("The command exited with status 3")

    draft, = app.drafts()
    assert tools.info(draft)["unwind"] == "dwarf"
    assert tools.count_ending(tools.folded(draft), "spin") > 0
    assert b"Memory\0" in draft.read_bytes() and b"CPU Percent\0" not in draft.read_bytes()


def test_stacks_that_are_cut_short_get_a_hint(start):
    machine.need("x86-64")
    # The stack frame is larger than what --unwind=fp copies.
    tools.build("program", 'int main (void) { volatile char room[1024] = { 1 }; FOR_MS (300) { long n = 500000; '
                '__asm__ volatile ("xor %%ebp, %%ebp; 1: dec %0; jnz 1b" : "+r" (n) : : "rbp"); } }',
                "-fomit-frame-pointer")
    app = start()
    app.focus("^Capsym$")
    app.pick("Unwinding", "alt+u", 1, "Frame Pointers")
    record(app, "./program")
    app.find("record with --unwind=auto")
    app.press("Record Again with Automatic Unwinding")
    app.answer("Save the Recording?", "Discard")
    app.wait(lambda: any(text.startswith("Unsaved ·") for text in app.texts()) and app.drafts()
             and not any("--unwind=auto" in text for text in app.texts()), "a recording without the hint")
    assert tools.info(app.drafts()[0])["unwind"] == "auto"


def test_a_running_process_is_recorded_until_stop(start):
    machine.need("perf_event")
    with subprocess.Popen([tools.build("program", ENDLESS)]) as process:
        try:
            app = start()
            app.focus("^Capsym$")
            app.pick("What to Record", "alt+w", 1, "Running Process")
            app.press("Choose…")
            app.focus("Choose a Process")
            app.fill("Search Processes", f"{process.pid} {Path.cwd()}/program")
            app.find(f"{process.pid} {Path.cwd()}/program", "label")
            app.keys("Return")
            app.press("Record")
            app.wait(lambda: any(" samples · " in text and text[0] != "0" for text in app.texts()), "samples")
            app.press("Stop")
            app.find("Unsaved ·")
            assert process.poll() is None
        finally:
            process.kill()
    assert tools.count_ending(tools.folded(app.drafts()[0]), "spin") > 0


def test_closing_asks_before_a_recording_is_lost(start):
    tools.build("program", SPIN)
    app = start()
    record(app, "./program")
    app.find("Unsaved ·")
    app.press("New Recording")
    app.answer("Save the Recording?", "Cancel")
    assert len(app.drafts()) == 1
    app.press("New Recording")
    app.answer("Save the Recording?", "Discard")
    app.find("Embed Symbols")
    assert app.drafts() == []

    app.press("Record")
    app.find("Unsaved ·")
    app.press("Close")
    app.answer("Save the Recording?", "Save…")
    app.choose("Save the Recording", Path("kept.syscap").absolute())
    app.wait_for_exit()
    assert tools.count_ending(tools.folded("kept.syscap"), "spin") > 0
    assert app.drafts() == []


def test_closing_during_a_recording_asks_and_leaves_nothing(start):
    tools.build("program", ENDLESS)
    app = start()
    record(app, "./program")
    app.find("Stop", "button")
    app.press("Close")
    app.answer("Discard the Recording?", "Discard")
    app.wait_for_exit()
    assert list(Path(".state/capsym/unsaved").iterdir()) == []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["term", "kill"])
def test_a_recording_outlives_the_app(start, number):
    tools.build("program", SPIN)
    app = start()
    record(app, "./program")
    app.find("Unsaved ·")
    beside = start()
    beside.find("Embed Symbols")
    assert "Unsaved Recordings" not in beside.texts()
    app.process.send_signal(number)
    app.process.wait()

    app = start()
    app.press("Recover")
    app.find("Unsaved ·")
    app.focus(r"\.syscap$")
    app.keys("alt+2")
    app.find("spin", "label")


@pytest.mark.parametrize("command, message", [("./absent", "Cannot run “./absent”"), ("'open", "quote")])
def test_a_command_that_cannot_start_is_explained(start, command, message):
    app = start()
    record(app, command)
    app.find("Could Not Record")
    app.find(message, "label")
    assert list(Path().glob(".state/capsym/unsaved/*")) == []


def test_a_refusal_by_the_kernel_comes_with_its_remedy(start):
    machine.need("strace")
    app = start(prefix=["strace", "-Df", "--seccomp-bpf", "-o/dev/null", "-etrace=perf_event_open",
                        "-einject=perf_event_open:error=EACCES"])
    record(app, "true")
    assert any(remedy in app.find("Cannot sample", "label").name for remedy in ("sudo sysctl", "CAP_PERFMON"))
    assert app.drafts() == []


def test_the_flame_graph_is_used_by_keyboard(start, known):
    app = start(known)
    app.focus(r"^known\.syscap$")
    graph = app.find("Call Tree")
    for keys, selected in [
        ("Down", f"{MARKUP}-process, 100 samples (100.0%)"),
        ("Down Down", "parse, 60 samples (60.0%)"),
        ("Left", "draw, 30 samples (30.0%)"),
        ("Left", f"{MARKUP}, 10 samples (10.0%)"),
        ("Right Return Right Down", "scan, 30 samples (30.0%)"),
        ("BackSpace", "main, 100 samples (100.0%)"),
        ("Escape", "All Processes, 100 samples (100.0%)"),
    ]:
        app.keys(*keys.split())
        app.wait(lambda: graph.description == selected, lambda: f"{selected}, not {graph.description}")

    app.keys("ctrl+f")
    app.type("SCAN")
    app.find("90.0% matched")
    app.fill("Search the Flame Graph", "^(parse|<b>x.y)$")
    app.find("70.0% matched")
    app.fill("Search the Flame Graph", "scan")
    app.find("90.0% matched")
    for key, selected in [("Return", "scan, 60"), ("ctrl+g", "scan, 30")]:
        app.keys(key)
        app.wait(lambda: graph.description.startswith(selected), selected)


def test_the_table_has_functions_with_their_callers_and_callees(start, known):
    app = start(known)
    app.focus(r"^known\.syscap$")
    app.keys("alt+2")
    app.wait_for_rows("Functions", [["90.0%", "90.0%", "scan"], ["10.0%", "10.0%", MARKUP], ["0.0%", "100.0%", "main"],
                                    ["0.0%", "60.0%", "parse"], ["0.0%", "30.0%", "draw"]])
    app.wait_for_rows("Callers", [["60.0%", "parse"], ["30.0%", "draw"]])
    app.click(next(w for w in app.find("Functions", "tree grid").walk() if w.name == "Total"))
    app.wait_for_rows("Functions", [["0.0%", "100.0%", "main"], ["90.0%", "90.0%", "scan"], ["0.0%", "60.0%", "parse"],
                                    ["0.0%", "30.0%", "draw"], ["10.0%", "10.0%", MARKUP]])
    app.fill("Filter Functions", "main")
    app.wait_for_rows("Callees", [["60.0%", "parse"], ["30.0%", "draw"], ["10.0%", MARKUP]])
    app.keys("alt+5")
    assert app.find(f"{MARKUP}.bin", "list item")
    app.keys("ctrl+w")
    app.wait_for_exit()


def test_bundling_with_a_debug_folder_leaves_the_open_file_alone(start, program):
    write_capture("bare.syscap", program)
    before = Path("bare.syscap").read_bytes()
    os.mkdir("debug")
    program.rename("debug/" + program.name)
    app = start("bare.syscap")
    app.focus(r"^bare\.syscap$")
    app.keys("alt+5")
    app.find("No Symbols Embedded")
    app.press("Choose…")
    app.choose("Choose a Folder of Debug Files", Path("debug").absolute())
    app.find("100.0% of Frames Named")
    app.find("290 of 290 stack frames have a name")
    app.press("Save…")
    save_as(app, "named.syscap")
    assert tools.count_ending(tools.folded("named.syscap"), "main;parse;scan") == 60
    assert Path("bare.syscap").read_bytes() == before


def test_export_writes_a_flame_graph_but_never_over_a_capture(start, known):
    before = known.read_bytes()
    app = start(known)
    app.focus(r"^known\.syscap$")
    app.keys("ctrl+e")
    app.choose("Export the Profile", Path(f"{MARKUP}.svg").absolute())
    app.find(f"Exported as “{MARKUP}.svg”")
    assert Path(f"{MARKUP}.svg").read_text() == tools.capsym("export", "--format=svg", known).stdout

    app.focus(r"^known\.syscap$")
    app.keys("ctrl+e")
    app.choose("Export the Profile", known, replace=True)
    app.find("Could Not Export")
    assert known.read_bytes() == before


def test_a_perf_data_file_opens_from_the_dialog(start):
    machine.need("perf", "perf_event")
    tools.run("perf", "record", "-qg", "--no-buildid-cache", "-o", "perf.data", tools.build("program", SPIN))
    app = start()
    app.press("Open…")
    app.choose("Open a Recording", Path("perf.data").absolute())
    app.focus(r"^perf\.data$")
    app.keys("alt+2")
    app.find("spin", "label")
    app.keys("ctrl+w")
    app.wait_for_exit()
    assert app.drafts() == []


def test_each_file_gets_a_window_and_a_bad_one_its_reason(start, known):
    shutil.copy(known, "second.syscap")
    Path("notes.txt").write_text("no capture")
    app = start(known, "second.syscap", "notes.txt")
    app.find("it is not a Sysprof capture")
    app.wait(lambda: {"known.syscap", "second.syscap"} <= {window.name for window in app.windows()}, "both titles")


def test_a_compressed_capture_opens_from_a_file_or_a_pipe(start, known):
    tools.run("gzip", "-k", known)
    app = start(f"{known}.gz", "-", prefix=["bash", "-c", f'exec "$@" < <(cat {known}.gz)', "bash"])
    app.wait(lambda: all(any(name in window.name for window in app.windows())
                         for name in ("known.syscap.gz", "received.syscap")), "both titles")


def test_each_event_is_shown_in_its_own_unit(start, program):
    elf = tools.Elf(program)
    with syscap.Writer("events.syscap") as out:
        out.event(0, "cpu-clock", "nanoseconds", frequency=1000, period=10**6)
        out.event(1, "page-faults")
        out.event(2, "sched:sched_switch", period=1)
        elf.map(out, 2, 7)
        for name, event, weight in [("scan", 0, None)] * 3 + [("scan", 1, 10), ("draw", 1, 190), ("parse", 2, None),
                                                              ("parse", 3, None)]:
            out.sample(3, 7, [elf[name] + 1], event=event, weight=weight)
    tools.capsym("bundle", "events.syscap")
    app = start("events.syscap")
    app.focus(r"^events\.syscap$")
    app.find("3 samples (100.0%)")
    app.keys("alt+2")
    for index, total, rows in [(1, "200 page-faults", [["95.0%", "95.0%", "draw"], ["5.0%", "5.0%", "scan"]]),
                               (2, "1 sample of sched:sched_switch", [["100.0%", "100.0%", "parse"]])]:
        app.click(app.find_event_chooser())
        app.keys("Down", "Home", *["Down"] * index, "Return")
        app.find(total, "label")
        app.wait_for_rows("Functions", rows)
        assert app.find("description of an event is damaged", "label").name.count("damaged") == 1


def test_cut_stacks_have_a_function_a_share_and_a_warning(start, program):
    elf = tools.Elf(program)
    with syscap.Writer("cut.syscap") as out:
        out.event(0, "cpu-clock", "nanoseconds", frequency=1000, period=10**6)
        out.event(1, "page-faults", period=1)
        elf.map(out, 2, 7)
        for event, end in [(0, "whole")] * 3 + [(0, "cut"), (1, "cut")]:
            out.sample(3, 7, [elf["scan"] + 1], event=event, end=end)
    tools.capsym("bundle", "cut.syscap")
    app = start("cut.syscap")
    app.focus(r"^cut\.syscap$")
    app.find("cpu-clock: 25% of the call stacks", "label")
    app.keys("alt+2")
    app.wait_for_rows("Functions", [["100.0%", "100.0%", "scan"], ["0.0%", "25.0%", "(cut)"]])
    app.keys("alt+5")
    app.find("75.0% whole, 25.0% cut")
    app.click(app.find_event_chooser())
    app.keys("Down", "Return")
    assert "cpu-clock" not in app.find("page-faults: 100% of the call stacks", "label").name


def test_waits_are_recorded_and_shown(start):
    tools.build("program", "HOT (spin) KEEP void naps (void) { usleep (400000); } "
                "int main (void) { spin (); naps (); }")
    app = start()
    app.toggle("Record Waits")
    record(app, "./program")
    app.find("Unsaved ·")
    app.keys("alt+2")
    app.click(app.find_event_chooser())
    app.keys("End", "Return")
    app.find("s of wall", "label")
    app.find("naps", "label")
