# SPDX-License-Identifier: LGPL-2.1-or-later
"""`record --waits` on real programs, as root and as an ordinary user."""
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import machine
from support.tools import CAPSYM, TOP, build, capsym, capsym_for_nobody, folded, info, run, wait_until

MS = 10**6


class User:
    def __init__(self, command):
        *self.prefix, self.capsym = command

    def record(self, *args):
        return run(*self.prefix, self.capsym, "record", "--waits", "c", *args)


@pytest.fixture
def ordinary(folder):
    machine.need("perf_event", "process_vm_readv", as_nobody=os.geteuid() == 0)
    return User(capsym_for_nobody(folder) if os.geteuid() == 0 else [CAPSYM])


@pytest.fixture(params=["root", "ordinary"])
def user(request):
    if request.param == "ordinary":
        return request.getfixturevalue("ordinary")
    machine.need("root", "kernel-samples")
    return User([CAPSYM])


def weigh(event, *options, under=None):
    """Nanoseconds of `event`, in all stacks or in those that have the function `under`."""
    return sum(weight for stack, weight in folded("c", "--event", event, *options).items()
               if under is None or under in stack.split(";"))


def record_ways(user, seconds, *ways):
    """Returns the filter for the main thread, its life, and the true wall time of each way."""
    run("cc", "-O1", "-fno-omit-frame-pointer", "-pthread", TOP / "tests/support/waits.c", "-o", "waits")
    (_, tid, life), *rows = map(str.split, user.record("--", "./waits", seconds, *ways).stdout.splitlines())
    return f"--tid={tid}", int(life), {way: int(duration) for way, _, duration in rows}


def check_shares(user, seconds, ways, slack):
    """On a busy machine a thread is often preempted, which gives an ordinary user no stack. That time may be missing
    from any way, but no way may get more than its own."""
    thread, life, truth = record_ways(user, seconds, *ways)
    stacks = folded("c", "--event=wall", thread)
    got = {way: sum(weight for stack, weight in stacks.items() if f"main;{way};" in stack + ";") for way in ways}
    unplaced = sum(weight for stack, weight in stacks.items() if "main" not in stack.split(";"))
    assert life <= stacks.total() <= life * 1.02 + 50 * MS
    for way in ways:
        assert max(truth[way] - unplaced - slack * life, 0) < got[way] < truth[way] + slack * life, way
    return thread


def test_long_waits_have_their_own_stacks_and_durations(user):
    thread = check_shares(user, 0.8, ["computes", "sleeps", "locks", "pipes"], 0.03)
    assert weigh("wait", thread, under="computes") < weigh("wait", thread, under="sleeps") / 20
    assert not any("sleeps" in stack and count > 10 for stack, count in folded("c").items())
    assert [event["name"] for event in info("c")["events"]][0] in ("cpu-clock", "cycles")

    # The kernel's names for these differ between versions, but not by much.
    leaves = {way: max((weight, stack) for stack, weight in folded("c", "--event=wait", thread).items()
                       if f";{way};" in stack)[1].rpartition(";")[2] for way in ("sleeps", "locks", "pipes")}
    assert "nanosleep" in leaves["sleeps"] and "futex" in leaves["locks"] and "pipe" in leaves["pipes"], leaves


def test_short_waits_are_sampled_and_never_take_a_long_waits_stack(user):
    check_shares(user, 1.5, ["polls", "sleeps", "polls_too"], 0.07)


def test_fast_switching_loses_no_time_and_stays_small(user):
    thread, life, _ = record_ways(user, 1, "switches")
    assert life <= weigh("wall", thread) <= life * 1.02 + 50 * MS
    assert info("c")["lost"] == 0 and Path("c").stat().st_size < 3e6


def test_a_wait_that_is_too_short_to_catch_gets_no_other_stack(ordinary):
    thread, life, truth = record_ways(ordinary, 0.6, "switches", "sleeps")
    assert weigh("wall", thread, under="sleeps") <= truth["sleeps"] + life / 100


# Both threads share one processor. The second runs at the lowest priority, so it waits for its turn after each nap.
CROWDED = """#include <sched.h>
#include <sys/resource.h>
static volatile int is_done;
KEEP void *naps(void *unused) {
  sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
  const long long start = clock_ns(CLOCK_MONOTONIC);
  int count = 0;
  for (; !is_done; count++) usleep(1000);
  printf("%d %d %lld\\n", gettid(), count, clock_ns(CLOCK_MONOTONIC) - start), fflush(stdout);
  usleep(50000);
  return NULL;
}
int main(void) {
  cpu_set_t one; CPU_ZERO(&one); CPU_SET(sched_getcpu(), &one); sched_setaffinity(0, sizeof one, &one);
  pthread_t thread; pthread_create(&thread, NULL, naps, NULL);
  usleep(30000); BURN(500); is_done = 1; pthread_join(thread, NULL);
}"""


def test_a_woken_thread_without_a_processor_is_ready_and_not_blocked(user):
    machine.need("/proc/self/schedstat")
    tid, n_naps, life = map(int, user.record("--", build("prog", CROWDED, "-pthread")).stdout.split())
    blocked, ready = weigh("wait", f"--tid={tid}"), weigh("ready", f"--tid={tid}")
    assert ready > 0.8 * (life - n_naps * 1.2 * MS)
    assert blocked < n_naps * 1.2 * MS + 50 * MS + 0.2 * life


def test_a_crowd_of_waits_is_sampled_and_each_thread_keeps_its_own_stacks(ordinary):
    ordinary.record("--duration=1.5", "--", build("prog", """
    KEEP void *left(void *unused) { pthread_setname_np(pthread_self(), "left"); for (;;) usleep(20000); }
    KEEP void *right(void *unused) { for (;;) usleep(20000); }
    int main(void) { pthread_t t; for (int i = 0; i < 300; i++) pthread_create(&t, NULL, i % 3 ? right : left, NULL);
      pause(); }""", "-pthread"))
    assert weigh("wait", "--comm=left", under="left") > 0.7 * weigh("wait", "--comm=left")
    assert weigh("wait", "--comm=left", under="right") == 0


IDLE = """KEEP void *for_ever(void *unused) { pause(); return NULL; }
int main(void) { pthread_t thread; pthread_create(&thread, NULL, for_ever, NULL);
  pthread_setname_np(thread, "idler"); usleep(50000); puts("up"); fflush(stdout); %s }"""


@pytest.mark.parametrize("ending, n_threads", [("for_ever(NULL);", 2), ("pthread_exit(NULL);", 1)])
def test_threads_that_never_wake_count_for_the_whole_recording(user, start, ending, n_threads):
    process = start(*user.prefix, build("prog", IDLE % ending, "-pthread"))
    time.sleep(0.1)
    user.record("-p", process.pid, "--duration=0.4")
    waited = weigh("wait", under="for_ever")
    assert waited == weigh("wall") and 300 * MS < waited / n_threads < info("c")["duration_ns"] + 200 * MS
    assert weigh("wait", "--comm=idler", "--time=0.2,0.3") == pytest.approx(100 * MS, rel=0.001)


def test_a_wait_that_outlasts_the_recording_ends_with_it(user):
    user.record("--duration=0.4", "--", "sleep", "60")
    assert 200 * MS < weigh("wait") < info("c")["duration_ns"] + 200 * MS


def test_children_and_their_programs_are_followed(user):
    user.record("--", "sh", "-c", "sleep 0.3 & sleep 0.3; wait")
    assert 550 * MS < weigh("wait", "--comm=sleep") < 900 * MS
    assert weigh("wait", "--comm=sh") > 200 * MS


def test_a_stack_deeper_than_the_first_copy_is_whole(user):
    user.record("--", build("prog", """KEEP void down(int n) { volatile char room[4000];
      for (int i = 0; i < 4000; i++) room[i] = 1;
      if (n > 0) down(n - 1); else usleep(400000); room[1] = 1; }
    int main(void) { down(50); }""", "-fomit-frame-pointer"))
    stack, weight = folded("c", "--event=wait").most_common(1)[0]
    assert weight > 350 * MS and "main;" + "down;" * 51 in stack and "(cut)" not in stack


def test_a_process_that_may_not_be_read_keeps_its_durations(ordinary):
    said = ordinary.record("--", build("prog", """#include <sys/prctl.h>
    KEEP void naps(void) { usleep(300000); }
    int main(void) { prctl(PR_SET_DUMPABLE, 0); naps(); }""")).stderr
    if machine.has("kernel-samples", bool(ordinary.prefix)):
        pytest.skip("needs a user who may not sample the kernel")
    assert "have durations but no call stacks" in said
    assert weigh("wait") > 280 * MS and weigh("wait", under="naps") == 0


def test_lost_switches_are_never_charged_to_the_wait_before(ordinary):
    program = build("prog", """KEEP void before(void) { usleep(100000); }
    KEEP void flood(void) { for (int i = 0; i < 4000; i++) usleep(1); }
    KEEP void after(void) { usleep(300000); }
    int main(void) { before(); kill(getppid(), SIGSTOP); flood(); kill(getppid(), SIGCONT);
      usleep(50000); after(); }""")
    assert "lost" in ordinary.record("--buffer-size=8", "--", program).stderr
    assert 99 * MS < weigh("wall", under="before") < 150 * MS
    assert 280 * MS < weigh("wall", under="after") < 400 * MS


def test_the_whole_system_has_the_commands_waits():
    machine.need("root", "kernel-samples", "namespaces")
    program = build("prog", "KEEP void naps(void) { usleep(300000); } int main(void) { naps(); }")
    run("unshare", "--pid", "--fork", "--mount-proc", CAPSYM, "record", "--all", "--waits", "c", "--", program)
    assert 280 * MS < weigh("wait", "--comm=prog", under="naps") < 400 * MS


def test_a_stopped_program_is_blocked(ordinary):
    program = build("prog", """KEEP void spins(void) { for (;;) __asm__ volatile(""); }
    int main(void) { printf("%d\\n", getpid()); fflush(stdout); spins(); }""")
    with subprocess.Popen([*ordinary.prefix, ordinary.capsym, "record", "--waits", "c", "--", program],
                          stdout=subprocess.PIPE) as recorder:
        pid = int(recorder.stdout.readline())
        time.sleep(0.1)
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: "\nState:\tT" in Path(f"/proc/{pid}/status").read_text())
        time.sleep(0.3)
        os.kill(pid, signal.SIGKILL)
    assert weigh("wait", under="spins") > 280 * MS


def test_the_closing_line_names_waits_only_for_a_command_that_hardly_ran():
    machine.need("perf_event")
    assert "--waits" in capsym("record", "idle", "--", "sleep", "0.3").stderr.splitlines()[-1]
    assert "--waits" not in capsym("record", "--waits", "with", "--", "sleep", "0.3").stderr
    assert "--waits" not in capsym("record", "short", "--", "true").stderr
    assert "--no-perf" in capsym("record", "--waits", "--no-perf", "--", "true", status=2).stderr
