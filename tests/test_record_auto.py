# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a recording with no options spends and gives up, and processors that are offline."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import machine, syscap
from support.tools import CAPSYM, build, capsym, count_ending, folded, info, record, run, wait_until

NO_FRAME_POINTERS = "-fomit-frame-pointer"


def test_stacks_are_whole_without_frame_pointers():
    program = build("prog", """KEEP void leaf(void) { BURN(200); }
    KEEP void middle(void) { volatile char room[20000];
      for (int i = 0; i < 20000; i++) room[i] = 1; leaf(); room[1] = 1; }
    int main(void) { middle(); }""", NO_FRAME_POINTERS)
    capture = record(program)
    stacks = folded(capture, "--no-kernel")
    assert info(capture)["unwind"] == "auto"
    assert count_ending(stacks, "main;middle;leaf") == count_ending(stacks, "leaf") > 100


@pytest.mark.parametrize("option, remedy", [("--frequency=9000", "--frequency"), ("--buffer-size=64", "--buffer-size")])
def test_smaller_copies_are_said(option, remedy):
    machine.need("perf_event")
    if int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text()) < 9000:
        pytest.skip("needs a kernel.perf_event_max_sample_rate of 9000")
    said = capsym("record", "c", option, "--", build("prog", "HOT(hot) int main(void) { hot(); }", NO_FRAME_POINTERS))
    line, = (line for line in said.stderr.splitlines() if "bytes of each stack instead of" in line)
    assert remedy in line and count_ending(folded("c"), "main;hot") > 50


# Two callers take turns, and differ only far up the stack. The recorder is stopped, so only the rings hold the burst.
BURST = """volatile char *next;
KEEP void touch(void) { *next = 1; next += getpagesize(); }
KEEP void roomy(void) { volatile char room[1000]; room[0] = 1; touch(); room[1] = 1; }
KEEP void left(void) { roomy(); __asm__ volatile(""); }
KEEP void right(void) { roomy(); __asm__ volatile("nop"); }
int main(void) {
  next = mmap(NULL, 1500 * getpagesize(), 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void *)next, 1500 * getpagesize(), MADV_NOHUGEPAGE);
  usleep(200000);
  kill(getppid(), SIGSTOP);
  for (int i = 0; i < 500; i++) { left(); right(); right(); }
  kill(getppid(), SIGCONT);
}"""


def test_a_burst_of_faults_loses_copies_and_no_count():
    machine.need("perf_event")
    said = capsym("record", "c", "--event=page-faults", "--no-join", "--", build("prog", BURST, NO_FRAME_POINTERS))
    stacks = folded("c")
    assert 1500 <= count_ending(stacks, "touch") <= 1502 and info("c")["lost"] == 0
    left, right = (count_ending(stacks, f"main;{name};roomy;touch") for name in ("left", "right"))
    assert 4 <= left < 400 and abs(right - 2 * left) <= 6, "each copy belongs to its own sample"
    assert "too fast for their stacks to be copied" in said.stderr


def test_the_address_space_limit_is_named():
    machine.need("perf_event", "prlimit", "root")
    if os.environ.get("CAPSYM_SANITIZED"):
        pytest.skip("needs a build whose address space can be limited")
    said = run("prlimit", f"--as={900 << 20}", CAPSYM, "record", "--buffer-size=262144", "--", "true", status=1).stderr
    assert "ulimit -v" in said and "ulimit -l" not in said


# A second each, since on a shared processor the count of a tenth of a second is off by up to a fifth.
ON_TWO_CPUS = """#include <sched.h>
void move_to(const char *cpu) { cpu_set_t set = {0}; CPU_SET(atoi(cpu), &set); sched_setaffinity(0, sizeof set, &set); }
KEEP void before(void) { BURN(1000); }
KEEP void after(void) { BURN(1000); }
int main(int argc, char **argv) {
  if (fork() != 0) return wait(NULL) < 0;
  before(); dprintf(creat("ready", 0600), "%d", getpid());
  while (access("go", F_OK) != 0) usleep(10000);
  move_to(argv[1]); after();
}"""


@pytest.mark.parametrize("options", [[], ["--all", "--no-runtimes"]])
def test_only_online_processors_get_rings_and_a_new_one_is_followed(options):
    """The kernel is real. Only its list of online processors is ours, in a mount namespace."""
    machine.need("root", "perf_event", "unshare", "taskset")
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two processors")
    first, second = sorted(os.sched_getaffinity(0))[:2]
    Path("online").write_text(f"{first}\n")
    program = build("prog", ON_TWO_CPUS)

    def count_rings():
        return Path(f"/proc/{recorder.pid}/maps").read_text().count("[perf_event]")

    script = 'mount --bind online /sys/devices/system/cpu/online && exec "$@"'
    with subprocess.Popen(["unshare", "-m", "sh", "-c", script, "-", CAPSYM, "record", *options, "c", "--",
                           shutil.which("taskset"), "-c", str(first), program, str(second)]) as recorder:
        try:
            wait_until(Path("ready").exists)
            assert count_rings() == 2
            with open("online", "r+") as online:
                online.write(f"{first},{second}\n")
            wait_until(lambda: count_rings() == 4)
            run("sleep", "0.5")
        finally:
            Path("go").touch()
    pid = int(Path("ready").read_text())
    stacks = folded("c", f"--pid={pid}")
    assert count_ending(stacks, "main;before") > 500 and 830 < count_ending(stacks, "main;after") < 1500
    assert {frame.cpu for frame, _ in syscap.Capture("c").stacks() if frame.pid == pid} == {first, second}


def test_past_the_largest_copy_the_remedy_is_frame_pointers():
    machine.need("perf_event", "x86-64")
    source = """KEEP void roomy(void) { volatile char room[70000];
      for (int i = 0; i < 70000; i++) room[i] = 1;
      BURN(100); }
    int main(void) { roomy(); }"""
    options = ["-f", "--no-join", "--stack-size=65528", "c", "--"]
    closing = capsym("record", *options, build("prog", source, NO_FRAME_POINTERS)).stderr.splitlines()[-1]
    assert "(cut)" in closing and "-fno-omit-frame-pointer" in closing
    assert "-fno-omit-frame-pointer" in capsym("report", "c").stderr
    capsym("record", *options, build("prog", source))
    assert count_ending(folded("c"), "main;roomy") > 60
