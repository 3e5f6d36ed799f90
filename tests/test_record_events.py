# SPDX-License-Identifier: LGPL-2.1-or-later
"""Recording several events, tracepoints and PMUs' events, and saying what was not sampled."""
import json
import re
from pathlib import Path

import pytest

from support import machine, syscap
from support.tools import build, capsym, count_ending, folded, info, record

BOTH = """KEEP void computes(void) { BURN(300); }
KEEP void touches(void) { for (int n = 0; n < 8; n++) {
  volatile char *p = mmap(NULL, 256 * getpagesize(), 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < 256; i++) p[i * getpagesize()] = 1; } }
KEEP void sleeps(void) { for (int n = 0; n < 25; n++) usleep(1000); }
int main(void) { computes(); touches(); sleeps(); }"""


def events(capture):
    return {event["name"]: event for event in info(capture)["events"]}


def within(stacks, function):
    return sum(count for stack, count in stacks.items() if function in stack.split(";"))


@pytest.mark.parametrize("options", [["--event=cpu-clock,page-faults"], ["--event=cpu-clock", "--event=page-faults"],
                                     ["--event", " CPU-Clock , faults,page-faults", "--unwind=fp"]])
def test_each_event_has_its_own_samples_and_names(options):
    program = build("prog", BOTH)
    capture = record(program, options=options)
    program.unlink()
    assert list(events(capture)) == ["cpu-clock", "page-faults"]
    assert count_ending(folded(capture, "--no-kernel"), "main;computes") > 200
    assert 2048 <= count_ending(folded(capture, "--event=page-faults"), "main;touches") < 2055
    assert len(list(syscap.Capture(capture).stacks())) == events(capture)["cpu-clock"]["samples"] < 1000
    assert events(capture)["page-faults"]["not_sampled"] == 0


def test_faults_at_a_frequency_weigh_what_they_stand_for():
    program = build("prog", """KEEP void touch(int n) { volatile char *p = mmap(NULL, n * 4096L, 3, 34, -1, 0);
      madvise((void *)p, n * 4096L, MADV_NOHUGEPAGE); while (n--) p[n * 4096L] = 1; }
    int main(void) { touch(60000); }""")
    faults = events(record(program, options=["--event=page-faults", "--frequency=2000"]))["page-faults"]
    assert faults["samples"] < 20000 and 50000 < faults["weight"] + faults["not_sampled"] < 70000
    assert sum(folded("out.syscap").values()) == faults["weight"] > 2 * faults["samples"]


def test_a_tracepoint():
    machine.need("root", "tracefs")
    mounts = Path("/proc/self/mounts").read_text().count("tracefs")
    capture = record(build("prog", BOTH), options=["--event=cpu-clock,sched:sched_switch"])
    assert 25 <= within(folded(capture, "--event=sched:sched_switch"), "sleeps") < 35
    assert Path("/proc/self/mounts").read_text().count("tracefs") == mounts
    assert "available_events" in capsym("record", "c", "--event=sched:nonesuch", "--", "true", status=2).stderr


def test_a_tracepoint_is_refused_to_an_ordinary_user_with_a_remedy():
    machine.need("perf_event")
    if machine.has("root") or machine.has("kernel-samples"):
        pytest.skip("needs a user who may not sample the kernel")
    assert "run as root" in capsym("record", "c", "--event=sched:sched_switch", "--", "true", status=1).stderr


def test_an_event_by_its_pmu_and_config():
    machine.need("/sys/bus/event_source/devices/software")
    capture = record(build("prog", BOTH), options=["--event=software/config=0/u"])
    assert events(capture)["software/config=0/u"]["unit"] == "nanoseconds"
    assert count_ending(folded(capture), "main;computes") > 200
    assert info(capture)["frames_by_kind"]["kernel"] == 0


@pytest.mark.parametrize("name, cause", [("cpu-clock,", "name is missing"), ("nonesuch/event=1/", "no PMU"),
                                         ("software/nonesuch/", "no event or field"), ("r12g", "no event")])
def test_a_wrong_name_is_bad_usage(name, cause):
    assert cause in capsym("record", f"--event={name}", "--", "true", status=2).stderr


def test_the_time_of_short_processes_is_reported_as_not_sampled():
    machine.need("perf_event")
    program = build("prog", "int main(void) { for (int i = 0; i < 100; i++) if (fork() == 0) { BURN(3); return 0; } "
                            "else wait(NULL); }")
    recorded = capsym("record", "c", "--event=cpu-clock", "--frequency=100", "--", program).stderr
    warning = re.search(r"(\d+)% of the CPU time \(.*\) was not sampled.*", recorded)
    assert int(warning[1]) > 50 and events("c")["cpu-clock"]["not_sampled"] > 200_000_000
    assert warning[0] in capsym("report", "c").stderr
    assert warning[0] in json.loads(capsym("report", "--json", "c").stdout)["warnings"]

    # The remedy.
    capsym("record", "-f", "c", "--event=cpu-clock", "--frequency=5000", "--", program)
    assert events("c")["cpu-clock"]["weight"] > 200_000_000


def test_a_long_process_needs_no_warning_and_says_its_command():
    machine.need("kernel-samples")
    program = build("prog", "int main(void) { BURN(300); }")
    found = info(record(program, "two words", options=["--event=cpu-clock"]))
    assert found["warnings"] == [] and found["command"].startswith(f"{program} ")
