# SPDX-License-Identifier: LGPL-2.1-or-later
"""Attaching to all of a running service, and Ctrl-C on a command's terminal."""
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from support import machine
from support.tools import CAPSYM, build, capsym, capsym_for_nobody, count_ending, folded, info, run, wait_until

BUSY = 'HOT(%s) int main(void) { puts("up"); fflush(stdout); for (;;) %s(); }'

# Its worker is a grandchild, and ends with it.
SERVER = """#include <sys/prctl.h>
HOT(serves)
int main(void) {
  for (int i = 0; i < 2; i++) {
    if (fork()) pause();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
  }
  puts("up"), fflush(stdout);
  for (;;) serves();
}"""


def start_busy(start, name):
    return start(build(name, BUSY % (name, name)))


def process_names(capture):
    return {stack.split(";")[0] for stack in folded(capture)}


def test_pids_are_separated_by_commas(start):
    machine.need("perf_event")
    capsym("record", "-p", f"{start_busy(start, 'one').pid},{start_busy(start, 'two').pid}", "--duration=0.5")
    assert process_names("capture.syscap") == {"one", "two"}


@pytest.mark.parametrize("options, message", [
    (["-p", "1,"], "not a process ID"), (["-p", ""], "not a process ID"), (["--children"], "needs -p"),
    (["--cgroup=/", "-a"], "cannot be used with")])
def test_mistakes_in_the_targets(options, message):
    assert message in capsym("record", *options, status=2).stderr


def test_an_idle_server_gets_a_hint_and_children_finds_its_workers(start):
    machine.need("perf_event")
    server = start(build("server", SERVER))
    recorder = start(CAPSYM, "record", "-p", server.pid, "idle", waits=False)
    assert any("--children to record them too" in line for line in recorder.stderr)
    recorder.terminate()
    assert "--waits" not in recorder.communicate()[1]

    assert "--children" not in capsym("record", "-p", server.pid, "--children", "--duration=0.5").stderr
    assert count_ending(folded("capture.syscap"), "main;serves") > 10


def test_many_threads_take_few_descriptors_and_no_other_process_is_recorded(start):
    machine.need("perf_event", "root")
    start_busy(start, "other")
    many = start(build("many", """HOT(early) HOT(late)
      void *rests(void *unused) { pause(); return NULL; }
      int main(void) {
        for (int i = 0; i < 600; i++) pthread_create(&(pthread_t){0}, NULL, rests, NULL);
        puts("up"), fflush(stdout);
        while (access("capture.syscap", F_OK)) usleep(1000);
        early();
        if (!fork()) late(); else wait(NULL);
      }""", "-pthread"))
    run("sh", "-c", f'ulimit -n {100 + 8 * os.cpu_count()}; exec "$0" record --waits -p {many.pid}', CAPSYM)
    stacks = folded("capture.syscap")
    assert count_ending(stacks, "main;early") > 50 and count_ending(stacks, "main;late") > 50
    assert process_names("capture.syscap") == {"many"} and b"/other" not in Path("capture.syscap").read_bytes()
    assert any(";rests;" in stack for stack in folded("capture.syscap", "--event=wait"))


@pytest.fixture
def cgroup():
    """A new cgroup, with one below it. A test lists it before `start`, so that its programs end first."""
    machine.need("perf_event", "root")
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [path for _, path, kind, options, *_ in sorted(mounts, key=lambda mount: mount[2])
             if kind == "cgroup2" or kind == "cgroup" and "perf_event" in options]
    if not roots or not os.access(roots[0], os.W_OK):
        pytest.skip("needs a cgroup hierarchy with perf_event that can be written to")
    group = Path(roots[0], f"capsym-test-{os.getpid()}")
    (group / "below").mkdir(parents=True)
    yield group
    if group.exists():
        (group / "below").rmdir()
        group.rmdir()


def test_a_cgroup_has_its_members_and_those_that_join_until_it_is_removed(cgroup, start):
    member, joiner, _ = (start_busy(start, name) for name in ("member", "joiner", "other"))
    (cgroup / "below/cgroup.procs").write_text(str(member.pid))
    recorder = start(CAPSYM, "record", "--waits", "--cgroup", f"/{cgroup.name}", waits=False)
    wait_until(lambda: os.path.exists("capture.syscap"))
    (cgroup / "cgroup.procs").write_text(str(joiner.pid))
    run("sh", "-c", f'echo $$ >{cgroup}/cgroup.procs; exec "$0"', build("new", "HOT(new) int main() { new(); new(); }"))
    for process in member, joiner:
        process.kill()
        process.wait()
    (cgroup / "below").rmdir()
    cgroup.rmdir()

    assert recorder.wait(60) == 0
    for event in "cpu-clock", "running":
        stacks = folded("capture.syscap", *[f"--event={event}"] * (event == "running"))
        assert all(count_ending(stacks, f"main;{name}") > 10 for name in ("member", "joiner", "new"))
    assert b"/other" not in Path("capture.syscap").read_bytes()


def test_an_empty_cgroup_is_not_the_whole_system(cgroup):
    capsym("record", "--waits", "--cgroup", cgroup, "--", "sleep", "0.1")
    assert all(event["samples"] == 0 for event in info("capture.syscap")["events"])


def test_a_cgroup_that_cannot_be_recorded(cgroup, folder):
    assert "There is no cgroup" in capsym("record", "--cgroup", folder, status=1).stderr
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) in (1, 2):
        said = run(*capsym_for_nobody(folder), "record", "--cgroup", cgroup, status=1).stderr
        assert "Cannot sample a cgroup" in said and "perf_event_paranoid=0" in said


# Takes until the file `go` exists to shut down.
SLOW = """volatile int stop; void on(int number) { stop = 1; } HOT(saves)
int main(int argc, char **argv) {
  if (argc > 1) setpgid(0, 0);
  signal(SIGINT, on);
  fclose(fopen("ready", "w"));
  while (!stop) usleep(1000);
  saves();
  fclose(fopen("saved", "w"));
  while (access("go", F_OK)) usleep(1000);
  return 3;
}"""


@pytest.fixture
def on_terminal():
    """Starts `record` on a terminal of its own. Returns it and the keyboard."""
    machine.need("perf_event", "setsid")
    keyboard, terminal = pty.openpty()
    recorders = []

    def begin(*arguments):
        recorders.append(subprocess.Popen(
            ["env", "--default-signal", "setsid", "-c", CAPSYM, "record", "--", build("slow", SLOW), *arguments],
            stdin=terminal, stderr=subprocess.PIPE, text=True))
        wait_until(lambda: os.path.exists("ready") and os.path.exists("capture.syscap"))
        return recorders[0], keyboard
    yield begin
    for recorder in recorders:
        recorder.terminate()
        recorder.communicate()
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize("ending", ["by itself", "second Ctrl-C", "SIGINT"])
def test_ctrl_c_records_the_shutdown(ending, on_terminal):
    recorder, keyboard = on_terminal()
    os.write(keyboard, b"\3")
    assert any("Ctrl-C again to stop now" in line for line in recorder.stderr)
    wait_until(lambda: os.path.exists("saved"))
    assert recorder.poll() is None
    if ending == "by itself":
        Path("go").touch()
    elif ending == "SIGINT":
        recorder.send_signal(signal.SIGINT)
    else:
        os.write(keyboard, b"\3")
    assert recorder.wait(60) == 0
    assert info("capture.syscap")["bundled"] and count_ending(folded("capture.syscap"), "main;saves") > 50


def test_ctrl_c_ends_a_command_that_it_did_not_reach(on_terminal):
    recorder, keyboard = on_terminal("in a group of its own")
    os.write(keyboard, b"\3")
    assert recorder.wait(60) == 0 and not os.path.exists("saved")
