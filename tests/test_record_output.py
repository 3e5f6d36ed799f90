# SPDX-License-Identifier: LGPL-2.1-or-later
"""No command replaces a program or a live recording, and a recording survives the loss of its file."""
import os
import re
import shutil
from pathlib import Path

import pytest

from support import machine, perfdata, syscap
from support.tools import CAPSYM, build, capsym, count_ending, folded, info, run, wait_until

WRITERS = {
    "record": "record -f --no-perf {} -- true",
    "bundle": "bundle -f in.syscap -o {}",
    "merge": "merge -f in.syscap -o {}",
    "import": "import -f in.syscap -o {}",
    "export": "export --format=folded in.syscap -o {}",
}


@pytest.fixture
def write_to():
    """Runs each command with the given output, expects a failure, and returns the messages."""
    capsym("record", "--no-perf", "in.syscap", "--", "true")
    return lambda path: [capsym(*line.format(path).split(), status=1).stderr for line in WRITERS.values()]


@pytest.mark.parametrize("contents, mode", [(b"\x7fELF\2\1\1", 0o644), (b"#!/bin/sh\n", 0o644), (b"echo hi\n", 0o755)])
def test_no_command_replaces_a_program(write_to, contents, mode):
    Path("app").write_bytes(contents)
    os.chmod("app", mode)
    os.symlink("app", "link")
    for said in [*write_to("app"), *write_to("link"), capsym("record", "app", "--", "true", status=1).stderr]:
        assert "it is a program" in said and "-f" not in said
    assert Path("app").read_bytes() == contents


def test_an_executable_capture_or_empty_file_is_no_program():
    Path("c").touch()
    for _ in range(2):
        os.chmod("c", 0o755)
        capsym("record", "-f", "--no-perf", "c", "--", "true")
    assert info("c")["bundled"]


def test_a_script_that_the_command_names_is_not_replaced():
    Path("job").write_text("echo hi\n")
    for force in ([], ["-f"]):
        assert "part of the command" in capsym("record", *force, "job", "--", "sh", "./job", status=1).stderr
    assert Path("job").read_text() == "echo hi\n"


@pytest.mark.parametrize("arguments, status, meant", [
    (["./app"], 1, "-- ./app"), (["app"], 1, "-- ./app"),
    (["--no-perf", "./app", "a b"], 2, "--no-perf -- ./app 'a b'"),
    (["out", "./app"], 2, "out -- ./app"), (["ls", "-l"], 2, "-- ls -l"), (["ls", "/"], 2, "-- ls /"),
])
def test_forgotten_dashes_are_pointed_out(arguments, status, meant):
    shutil.copy(shutil.which("true"), "app")
    said = capsym("record", *arguments, status=status).stderr
    assert f"capsym record {meant}" in said and " -f" not in said and os.listdir() == ["app"]


def test_a_capture_may_be_named_as_a_program_in_path_is():
    assert "-- ls" in capsym("record", "--no-perf", "--duration=0.01", "ls").stderr
    assert "-- ls" not in capsym("record", "-f", "--no-perf", "--duration=0.01", "ls").stderr
    assert info("ls")["bundled"]


@pytest.mark.parametrize("recorder", [CAPSYM, "sysprof-cli"], ids=["capsym", "sysprof"])
def test_no_command_replaces_a_live_recording(write_to, recorder, start):
    machine.need(str(recorder))
    # Without its daemon Sysprof 3 logs criticals, and records all the same. Later versions give up.
    if recorder != CAPSYM:
        machine.need("/usr/include/sysprof-4/sysprof.h")
    process = start("env", "-u", "G_DEBUG", "DBUS_SYSTEM_BUS_ADDRESS=disabled:", recorder,
                    *["record"] * (recorder == CAPSYM), "--no-perf", "--no-decode", "live", waits=False)
    wait_until(lambda: os.path.exists("live") and os.path.getsize("live") > 0)
    inode = os.stat("live").st_ino
    for said in write_to("live"):
        assert "still writing" in said or "it is a capture" in said
    assert "-f" not in capsym("record", "live", "--", "true", status=1).stderr
    assert os.stat("live").st_ino == inode

    process.kill()
    process.wait()
    capsym("bundle", "-f", "in.syscap", "-o", "live")


@pytest.mark.parametrize("newcomer", ["recording", "program"])
def test_the_output_is_checked_again_before_it_takes_its_name(newcomer, start):
    data = perfdata.PerfData()
    data.sample(1, 7, [0x1000])
    os.mkfifo("pipe")
    importer = start(CAPSYM, "import", "-f", "pipe", "-o", "out", waits=False)
    with open("pipe", "wb") as pipe:
        if newcomer == "program":
            shutil.copy(shutil.which("true"), "out")
        else:
            start(CAPSYM, "record", "--no-perf", "--duration=60", "out", waits=False)
            wait_until(lambda: os.path.exists("out"))
        inode = os.stat("out").st_ino
        pipe.write(data.as_pipe())
    assert importer.wait(60) == 1 and "Cannot replace" in importer.stderr.read() and os.stat("out").st_ino == inode


@pytest.mark.parametrize("script, saved", [
    ("rm build/c.syscap", "build/c.syscap"),
    ("mv build/c.syscap moved", "build/c.syscap"),
    ("echo new >new; mv new build/c.syscap; touch build/c.recovered.syscap", "build/c.recovered-2.syscap"),
    ("rm -r build", "c.recovered.syscap"),
    ("mv build moved", "c.recovered.syscap"),
])
def test_a_recording_that_loses_its_file_is_saved_and_the_closing_line_names_it(script, saved, folder):
    machine.need("perf_event")
    os.mkdir("build")
    build("prog", "HOT(hot) int main(void) { hot(); }")
    said = capsym("record", "build/c.syscap", "--", "sh", "-c",
                  f"until test -e build/c.syscap; do sleep 0.01; done; {script}; ./prog; exit 3", status=3).stderr
    assert re.match(rf"capsym: {folder / saved}: \d+ samples", said.splitlines()[-1])
    assert count_ending(folded(saved), "main;hot") > 50 and os.stat(saved).st_mode & 0o777 == 0o600
    assert "new" not in script or Path("build/c.syscap").read_text() == "new\n"


def test_without_the_current_folder_the_capture_goes_home(folder):
    os.mkdir("work")
    capsym("record", "--no-perf", "c", "--", "sh", "-c", "until test -e c; do sleep 0.01; done; rm -r ../work",
           cwd="work", env=os.environ | {"HOME": str(folder)})
    assert "__symbols__" in syscap.Capture("c.recovered.syscap").files()


def test_a_recording_that_was_written_over_is_no_success():
    said = run(CAPSYM, "record", "--no-perf", "c", "--", "sh", "-c", "until test -e c; do sleep 0.01; done; : >c",
               status=1).stderr
    assert "overwrote “c”" in said
