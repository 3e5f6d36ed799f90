# SPDX-License-Identifier: LGPL-2.1-or-later
"""Python's functions in the stacks of real interpreters: Debian's, and those in CAPSYM_PYTHONS."""
import json
import os
import re
from pathlib import Path

import pytest

from support import machine
from support.tools import CAPSYM, build, capsym, capsym_for_nobody, folded, info, record, run, stock_names

PYTHONS = ["/usr/bin/python3", *filter(None, os.environ.get("CAPSYM_PYTHONS", "").split(":"))]

PRELUDE = """import os, sys, threading, time, zlib
def spin(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        for i in range(3000): pass
"""


@pytest.fixture(params=PYTHONS)
def python(request):
    machine.need("perf_event", "process_vm_readv", request.param)
    return request.param


def script(text, name="job.py"):
    Path(name).write_text(PRELUDE + text)
    return name


def count(stacks, pattern):
    return sum(weight for stack, weight in stacks.items() if re.search(pattern, stack))


def scripted(capture, *options):
    return folded(capture, "--no-native", *options)


JOB = """data = bytes(range(256)) * 400
class Größe:
    def __init__(self):
        until = time.thread_time() + 0.15
        while time.thread_time() < until:
            zlib.compress(data)
def produce():
    yield spin(0.15)
def 处理():
    sorted([1], key=lambda _: spin(0.3))
    Größe()
    list(produce())
处理()
"""


def test_an_ordinary_user_sees_the_script_above_the_native_code(python, folder):
    command = capsym_for_nobody(folder) if os.geteuid() == 0 else [CAPSYM]
    run(*command, "record", "c", "--", python, script(JOB))
    Path("job.py").unlink()

    stacks = scripted("c")
    callback, squeeze, generator = (count(stacks, f";<module>;处理;{callers}$") for callers in (
        r"处理\.<locals>\.<lambda>;spin", r"Größe\.__init__", "produce;spin"))
    assert callback + squeeze + generator > 0.85 * stacks.total() and stacks.total() > 0.4 * info("c")["samples"]
    assert callback > squeeze > 30 and callback > generator > 30

    # Native stack frames stay, both between Python's functions and below them.
    native = folded("c")
    assert count(native, r"Größe\.__init__;.*deflate") > squeeze * 0.7
    assert count(native, r"__libc_start_main.*;处理;[^;]+;.*<lambda>;spin") == callback
    assert count(native, r"_PyEval_EvalFrameDefault.*;spin") == 0

    rows = json.loads(capsym("report", "--by=line", "--json", "--no-native", "c").stdout)["rows"]
    totals = {(row["name"], row["line"]): row["total"] for row in rows if row["module"].endswith("job.py")}
    assert totals["处理", 15] >= callback and totals["<module>", 18] >= callback + squeeze + generator
    assert totals["Größe.__init__", 11] > squeeze * 0.9 and totals["spin", 5] > callback * 0.7


def test_the_functions_survive_every_way_of_keeping_a_capture():
    machine.need("perf_event", "process_vm_readv")
    capture = record(PYTHONS[0], script("spin(0.2)"), options=["--no-decode"])
    lines = capsym("report", "--by=line", "--no-native", capture).stdout
    assert re.search(r"job.py:5 +spin", lines)
    capsym("bundle", capture)
    capsym("merge", capture, "-o", "merged")
    for kept in (capture, "merged"):
        assert capsym("report", "--by=line", "--no-native", kept).stdout == lines
        assert sum("spin" in names and "<module>" in names for _, names in stock_names(kept, "shown")) > 50


TURNS = """data = bytes(range(256)) * 200
def checks():
    until = time.perf_counter() + 100e-6
    while time.perf_counter() < until: zlib.crc32(data)
def sums():
    until = time.perf_counter() + 100e-6
    while time.perf_counter() < until: zlib.adler32(data)
end = time.thread_time() + 0.7
while time.thread_time() < end: checks(); sums()
"""


def test_functions_that_take_turns_keep_their_own_native_leaves(python):
    stacks = folded(record(python, script(TURNS)), "--no-kernel")
    right, wrong = (count(stacks, f";checks;.*{a}") + count(stacks, f";sums;.*{b}")
                    for a, b in (("crc32", "adler32"), ("adler32", "crc32")))
    assert right > 150 and wrong < 0.02 * right


def test_code_that_reuses_an_address_gets_its_own_name(python):
    stacks = scripted(record(python, script("""for i in range(8):
    scope = {"spin": spin}
    exec(f"def made{i}(): spin(0.04)", scope)
    scope[f"made{i}"]()
    scope.clear()
""")))
    assert all(5 < count(stacks, f";made{i};spin") < 60 for i in range(8)), stacks


def test_threads_and_forked_children_have_their_own_frames(python):
    stacks = scripted(record(python, script("""def in_thread(): spin(0.15)
def in_child(): spin(0.15)
def forks():
    if os.fork() == 0:
        in_child()
        os._exit(0)
    os.wait()
for target in (in_thread, forks):
    thread = threading.Thread(target=target); thread.start(); thread.join()
""")))
    assert count(stacks, r"Thread\.run;in_thread;spin$") > 40
    assert count(stacks, r"Thread\.run;forks;in_child;spin$") > 40
    assert count(stacks, "<module>.*(in_thread|in_child)") == 0


def test_a_process_in_a_container_is_read_when_attached(python, start):
    machine.need("namespaces")
    parent = start("unshare", "-rpf", "--kill-child", python, script("""def serves(): print("up", flush=True); spin(60)
threading.Thread(target=serves).start()
"""))
    pid, = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()
    capsym("record", "c", "-p", pid, "--duration=0.5")
    assert count(scripted("c"), "serves;spin$") > 0.4 * info("c")["samples"] > 10


def test_waits_have_the_scripts_functions(python):
    capture = record(python, script("""def naps(): time.sleep(0.3)
def joins(thread): thread.join()
thread = threading.Thread(target=naps); thread.start(); joins(thread)
"""), options=["--waits"])
    stacks = folded(capture, "--event=wait")
    assert count(stacks, r"Thread\.run;.*naps;.*nanosleep") > 250e6
    assert count(stacks, r"<module>;joins;Thread\.join") > 20e6


def test_a_recursion_past_the_limit_is_cut_and_keeps_its_inner_frames(python):
    stacks = folded(record(python, script("""sys.setrecursionlimit(5000)
def down(n): down(n - 1) if n else spin(0.2)
down(300); down(2000)
""")))
    assert count(stacks, r"^[^(]*;<module>;(down;){301}spin") > 20
    assert count(stacks, r"^[^;]*;\(cut\);(down;){899}spin") > 20


def test_no_runtimes_leaves_the_native_frames():
    machine.need("perf_event")
    stacks = folded(record(PYTHONS[0], script("spin(0.1)"), options=["--no-runtimes"]))
    assert count(stacks, "_PyEval_EvalFrameDefault") > 50 and count(stacks, ";spin") == 0


@pytest.mark.parametrize("version", ["", "const unsigned long Py_Version = 0x036300f0; char _PyRuntime[4096] = {1};"])
def test_an_unknown_version_keeps_its_native_frames_and_says_why(version):
    program = build("python3", "HOT(Py_GetVersion) int main(void) { Py_GetVersion(); }" + version, "-rdynamic")
    capture = record(program)
    assert count(folded(capture), "main;Py_GetVersion") > 50
    assert any("did not support that version" in warning and str(program) in warning
               for warning in info(capture)["warnings"])


def test_an_interpreter_that_may_not_be_read_says_so(folder):
    machine.need("perf_event", as_nobody=os.geteuid() == 0)
    command = capsym_for_nobody(folder) if os.geteuid() == 0 else [CAPSYM]
    said = run(*command, "record", "c", "--", PYTHONS[0],
               script("import ctypes; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); spin(0.1)")).stderr
    assert "not allowed to read the process’s memory" in said and "not allowed" in capsym("report", "c").stderr


# Two children keep the CPU busy. It works for a third of a sample's period at a time, and prints its milliseconds.
BURSTS = """#include <sys/prctl.h>
int main(void) {
  for (int i = 0; i < 2; i++) if (fork() == 0) { prctl(PR_SET_NAME, "hog"); for (;;) __asm__ volatile(""); }
  prctl(PR_SET_TIMERSLACK, 1);
  FOR_MS(400) {
    for (long long end = clock_ns(CLOCK_MONOTONIC) + 300000; clock_ns(CLOCK_MONOTONIC) < end;) continue;
    usleep(500 + rand() % 1000);
  }
  printf("%lld", clock_ns(CLOCK_THREAD_CPUTIME_ID) / 1000000);
}"""
SKEWED = "may have too few samples"


def record_beside_bursts(text, *options):
    """The whole system of a pid namespace, whose end also ends the script and the hogs."""
    machine.need("root", "perf_event", "process_vm_readv", "namespaces", "taskset")
    Path("up").unlink(missing_ok=True)
    job = script(f"open('up', 'w')\n{text}")
    shell = f'{PYTHONS[0]} {job} & until [ -e up ]; do sleep 0.05; done; exec "$@"'
    cpu = str(max(os.sched_getaffinity(0)))
    return run("unshare", "--pid", "--fork", "--mount-proc", "taskset", "-c", cpu, "sh", "-c", shell, "-",
               CAPSYM, "record", "-f", "--all", *options, "c", "--", build("bursts", BURSTS))


def test_an_idle_interpreter_does_not_skew_the_whole_systems_counts():
    said = record_beside_bursts("time.sleep(600)")
    assert sum(folded("c", "--comm=bursts").values()) == pytest.approx(int(said.stdout), rel=0.25)
    assert SKEWED not in said.stderr


def test_a_running_interpreter_is_read_on_a_busy_cpu_and_the_skew_is_said():
    said = record_beside_bursts("spin(600)")
    assert count(scripted("c"), ";spin") > 100
    capsym("trim", "--comm=bursts", "-o", "part", "c")
    assert SKEWED in said.stderr and all(SKEWED in capsym("report", path).stderr for path in ("c", "part"))

    said = record_beside_bursts("spin(600)", "--no-runtimes")
    assert sum(folded("c", "--comm=bursts").values()) == pytest.approx(int(said.stdout), rel=0.25)
    assert SKEWED not in said.stderr


def test_an_interpreter_that_wakes_on_a_busy_cpu_is_read_again():
    record_beside_bursts("time.sleep(1)\nspin(600)")
    assert count(scripted("c"), ";spin") > 50
