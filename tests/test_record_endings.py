# SPDX-License-Identifier: LGPL-2.1-or-later
"""However a recording ends, what was recorded is kept."""
import os
import signal
import socket
from pathlib import Path

import pytest

from support import machine, syscap
from support.tools import CAPSYM, build, capsym, count_ending, folded, info, record, run, wait_until

ENDLESS = 'HOT(hot) int main(void) { hot(); printf("%d\\n", getpid()); fflush(stdout); for (;;) hot(); }'


def is_running(pid):
    return os.path.exists(f"/proc/{pid}")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_finishes_the_capture_and_ends_the_command(number, start):
    machine.need("perf_event")
    recorder = start("env", "--default-signal", CAPSYM, "record", "--", build("prog", ENDLESS), waits=False)
    pid = int(recorder.stdout.readline())
    recorder.send_signal(number)
    assert recorder.wait(60) == 0 and not is_running(pid)
    os.remove("prog")
    assert count_ending(folded("capture.syscap"), "main;hot") > 50


def test_duration_ends_the_command():
    capture = syscap.Capture(record("sh", "-c", "echo $$ >pid; exec sleep 999", options=["--duration=0.5"]))
    assert not is_running(int(Path("pid").read_text())) and "__symbols__" in capture.files()
    assert int.from_bytes(capture.header[80:88], "little") - int.from_bytes(capture.header[72:80], "little") >= 5e8


def test_a_second_ctrl_c_stops_resolving_and_bundle_completes_the_capture(start):
    machine.need("perf_event", "objcopy")
    program = build("prog", ENDLESS)
    os.mkdir("debug")
    run("objcopy", "--only-keep-debug", program, "debug/prog.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=debug/prog.debug", program)

    # A symbol server that never answers keeps the resolving going.
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        recorder = start("env", "no_proxy=*", f"DEBUGINFOD_URLS=http://127.0.0.1:{server.getsockname()[1]}",
                         CAPSYM, "record", "--", program)
        recorder.send_signal(signal.SIGINT)
        with server.accept()[0]:
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait(60) == 0
    capsym("bundle", "--debug-dir=debug", "capture.syscap")
    assert count_ending(folded("capture.syscap"), "main;hot") > 50


@pytest.mark.parametrize("unwind", ["fp", "dwarf"])
def test_after_sigkill_bundle_recovers_what_had_been_sampled(unwind, start):
    machine.need("perf_event")
    program = build("prog", 'HOT(hot) int main(void) { hot(); puts("done"); fflush(stdout); read(3, &(char){0}, 1); }')
    os.mkfifo("hold")
    with open("hold", "r+b", buffering=0):
        recorder = start("sh", "-c", f'exec "$0" record --unwind={unwind} -- "$1" 3<hold', CAPSYM, program)

        # Too little for any buffer to fill, and nothing follows that could push it out.
        wait_until(lambda: os.path.exists("capture.syscap") and len([*syscap.Capture("capture.syscap").stacks()]) > 70)
        recorder.kill()
        recorder.wait()
    assert not info("capture.syscap")["bundled"]
    capsym("bundle", "capture.syscap")
    assert count_ending(folded("capture.syscap"), "main;hot") > 50


def test_a_full_disk_ends_the_recording_and_bundle_recovers_it():
    machine.need("perf_event", "root", "namespaces")
    os.mkdir("small")
    result = run("unshare", "-m", "sh", "-c", """mount -t tmpfs -o size=$(($(wc -c </proc/cpuinfo) + 150000)) none small
      "$0" record --frequency=4000 small/out -- "$1"; echo $?; cp small/out .""", CAPSYM, build("prog", ENDLESS))
    assert result.stdout.split()[-1] == "1"
    assert "No space left on device; run “capsym bundle” on the capture" in result.stderr
    capsym("bundle", "out")
    assert count_ending(folded("out"), "main;hot") > 100


@pytest.mark.parametrize("command, cause", [("./absent", "No such file"), ("./text", "Permission denied")])
def test_a_command_that_cannot_start_leaves_no_file_and_replaces_none(command, cause):
    machine.need("perf_event")
    Path("plain").write_text("precious")
    Path("text").write_text("not executable")
    for capture in ("new", "plain"):
        said = capsym("record", "-f", capture, "--", command, status=1).stderr
        assert cause in said and said.count("\n") == 1
    assert sorted(os.listdir()) == ["plain", "text"] and Path("plain").read_text() == "precious"


def test_bundle_does_not_replace_a_capture_that_is_still_being_recorded(start):
    machine.need("perf_event")
    recorder = start(CAPSYM, "record", "--", build("prog", ENDLESS))
    wait_until(lambda: os.path.exists("capture.syscap"))

    # Stopped, it writes nothing that would give it away.
    recorder.send_signal(signal.SIGSTOP)
    os.waitpid(recorder.pid, os.WUNTRACED)
    try:
        assert "still writing" in capsym("bundle", "capture.syscap", status=1).stderr
        capsym("bundle", "capture.syscap", "-o", "so-far")
    finally:
        recorder.send_signal(signal.SIGCONT)
        recorder.terminate()
    assert recorder.wait(60) == 0 and count_ending(folded("capture.syscap"), "main;hot") > 50


def test_the_status_comes_through_and_the_command_ignores_what_the_caller_did():
    caller = ["env", "--default-signal", "--ignore-signal=CHLD,INT,PIPE,XFSZ"]
    show = ["grep", "SigIgn", "/proc/self/status"]
    recorder = [*caller, CAPSYM, "record", "-f", "--no-perf", "--"]
    assert run(*recorder, *show).stdout == run(*caller, *show).stdout != run("env", "--default-signal", *show).stdout
    run(*recorder, "sh", "-c", "exit 7", status=7)
