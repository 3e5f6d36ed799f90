# SPDX-License-Identifier: LGPL-2.1-or-later
"""Waits from perf's switch records, and from `perf record --off-cpu`."""
import os

import pytest

from support import machine, perfdata, profiles
from support.importing import event_totals, import_bytes
from support.perfdata import BPF_OUTPUT, CALLCHAIN, CONTEXT_SWITCHES, PERIOD, RAW, SUMMED_TIME, USUAL, Event, PerfData
from support.syscap import KERNEL, USER
from support.tools import Elf, build, capsym, folded, info, run

MS = 10**6
NAPS = """
HOT (computes)
KEEP void naps (void) { for (int i = 0; i < 4; i++) usleep (50000); }
KEEP void calls_naps (void) { naps (); __asm__ volatile (""); }
int main (void) { printf ("%d\\n", getpid ()); computes (); calls_naps (); return 0; }
"""


@pytest.fixture
def lib():
    return Elf(build("lib.so", "HOT(one) HOT(two)", "-shared", "-fPIC"))


def start(lib, *events, order="<"):
    perf = PerfData(order, events)
    perf.comm(10 * MS, 7, "prog", is_exec=True)
    lib.map(perf, 10 * MS, 7)
    return perf


def leaves_ms(*options):
    return {name: ns / MS for name, ns in profiles.column("perf.syscap", "self", *options).items() if ns}


def record_naps(*options):
    """Returns the program's pid and what the import said."""
    machine.need("perf", "root", "kernel-samples", "tracefs", "namespaces")
    build("prog", NAPS)
    pid = run("unshare", "-m", "sh", "-c", 'mount -t tracefs none /sys/kernel/tracing; exec "$@"', "sh",
              "perf", "record", "-qg", "-o", "perf.data", "--no-buildid-cache", "--no-bpf-event", *options, "./prog",
              env=os.environ | {"HOME": os.getcwd()}).stdout.strip()
    return pid, capsym("import", "perf.data").stderr


@pytest.mark.parametrize("options", ["-e sched:sched_switch", "-a -e cpu-clock/freq=999/ -e sched:sched_switch",
                                     "-e context-switches -c 1"])
def test_switch_events_give_each_threads_states(options):
    pid, _ = record_naps("--switch-events", *options.split())
    events = event_totals()
    assert [name for name, _, _ in events[-4:]] == ["running", "ready", "wait", "wall"]
    assert events[0][1] == max(count for _, count, _ in events[:-4])

    waits = folded("perf.syscap", "--event=wait", "--pid", pid)
    naps = {stack: ns for stack, ns in waits.items() if ";calls_naps;" in stack}
    assert 200 * MS <= sum(naps.values()) <= info("perf.syscap")["duration_ns"]
    assert all(stack.endswith("nanosleep") for stack in naps)

    running = profiles.column("perf.syscap", "total", "--event=running", "--pid", pid)
    assert running["computes" if "cpu-clock" in options else "(running)"] > 20 * MS


@pytest.mark.parametrize("options, hint", [("-e sched:sched_switch", "add --switch-events"),
                                           ("-e cpu-clock --switch-events", "-e sched:sched_switch")])
def test_half_of_the_options_gets_a_hint(options, hint):
    assert hint in record_naps(*options.split())[1]


def sleep_in(perf, lib, name, start_ms, end_ms, is_preempted=False):
    perf.sample(start_ms * MS, 7, [USER, lib[name]])
    perf.switch(start_ms * MS, 7, True, is_preempted)
    perf.switch(end_ms * MS, 7, False)


@pytest.mark.parametrize("order", "<>")
def test_the_states_add_up_to_a_threads_life(lib, order):
    perf = start(lib, Event("cs", USUAL, 1, kind=CONTEXT_SWITCHES), order=order)
    sleep_in(perf, lib, "one", 20, 50)
    sleep_in(perf, lib, "two", 60, 80, is_preempted=True)
    perf.exit(110 * MS, 7, 7)
    import_bytes(perf.as_file())
    assert leaves_ms("--event=wall") == {"one": 30, "(ready)": 20, "(running)": 50}


def test_time_with_lost_records_is_given_to_no_wait(lib):
    perf = start(lib, Event("cs", USUAL, 1, kind=CONTEXT_SWITCHES))
    perf.sample(20 * MS, 7, [USER, lib["one"]])
    perf.switch(20 * MS, 7, True)
    perf.lost(500 * MS, 3)
    perf.switch(500 * MS, 7, False)
    sleep_in(perf, lib, "two", 600, 700)
    import_bytes(perf.as_file())
    assert leaves_ms("--event=wait") == {"two": 100}
    assert info("perf.syscap")["lost"] == 3


def test_a_deferred_call_chain_is_not_given_to_the_next_wait(lib):
    perf = start(lib, Event("cs", USUAL, 1, kind=CONTEXT_SWITCHES))
    for cookie, (name, begin, end) in enumerate([("one", 20, 50), ("two", 60, 160)], 1):
        perf.sample(begin * MS, 7, [KERNEL, profiles.KERNEL, perfdata.USER_DEFERRED, cookie], mode=perfdata.KERNEL_MODE)
        perf.switch(begin * MS + 1, 7, True)
        perf.switch(end * MS + 1, 7, False)
        perf.deferred_chain(end * MS + 2, 7, cookie, [lib[name]])
    import_bytes(perf.as_file())
    assert leaves_ms("--event=wait") == {"(blocked)": 130}


def start_off_cpu(lib, fields, order="<"):
    perf = start(lib, Event("cpu-clock", USUAL, MS, kind=perfdata.CPU_CLOCK),
                 Event("offcpu-time", fields, 1, True, BPF_OUTPUT), order=order)
    for time in 11, 12, 13, 14:
        perf.sample(time * MS, 7, [USER, lib["two"]])
    return perf


def test_summed_off_cpu_samples_keep_their_names_and_the_duration(lib):
    perf = start_off_cpu(lib, USUAL | PERIOD)
    perf.exit(100 * MS, 7, 7)
    perf.add(7, 0, perf.pack("4iQ", 7, 1, 7, 1, 105 * MS), 7, 105 * MS)  # another process gets the pid
    perf.comm(110 * MS, 7, "other", is_exec=True)
    perf.sample(SUMMED_TIME, 7, [USER, lib["one"]], 1, period=60 * MS)
    perf.sample(SUMMED_TIME + 1, 7, [USER, lib["two"]], 1, period=20 * MS)
    assert "cpu-clock (4), wait (2)" in import_bytes(perf.as_file())
    assert leaves_ms("--event=wait", "--comm=prog") == {"one": 60, "two": 20}
    assert info("perf.syscap")["duration_ns"] == 100 * MS + 1

    for name in "wait", "offcpu-time":
        import_bytes(perf.as_file(), "--event", name)
        assert event_totals()[0] == ("wait", 2, 80 * MS)


@pytest.mark.parametrize("order", "<>")
def test_off_cpu_samples_with_embedded_data(lib, order):
    perf = start_off_cpu(lib, USUAL & ~CALLCHAIN | PERIOD | RAW, order)
    perf.off_cpu_sample(1010 * MS, 7, 8, 800 * MS, [USER, lib["one"]], 1)
    perf.off_cpu_sample(SUMMED_TIME, 7, 8, 30 * MS, [USER, lib["two"]], 1)
    perf.sample(900 * MS, 7, [], 1, ip=1, raw=perf.pack("3Q4x", 7, 5 * MS, 99))  # its chain is cut short
    import_bytes(perf.as_file())
    assert leaves_ms("--event=wait", "--pid=7", "--tid=8") == leaves_ms("--event=wait") == {"one": 800, "two": 30}
    assert leaves_ms("--event=wait", "--time=,0.5") == {"one": pytest.approx(300)}
    assert info("perf.syscap")["duration_ns"] == 1000 * MS + 1
