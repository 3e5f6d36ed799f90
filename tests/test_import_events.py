# SPDX-License-Identifier: LGPL-2.1-or-later
"""`capsym import`: events, the weights of their samples, and what else the file says of the recording."""
import os

import pytest

from support import perfdata
from support.importing import event_totals, import_bytes, perf_record, perf_script_totals
from support.perfdata import GROUP, PERIOD, READ, READ_ID, READ_LOST, TIME_ENABLED, TIME_RUNNING, USUAL, Event, PerfData
from support.syscap import METADATA, USER, Capture
from support.tools import Elf, build, capsym, folded, info, public_file, stock_names


@pytest.fixture
def lib():
    return Elf(build("lib.so", "HOT(one) HOT(two)", "-shared", "-fPIC"))


def start(lib, *args, **options):
    perf = PerfData(*args, **options)
    perf.comm(0, 7, "prog")
    lib.map(perf, 0, 7)
    return perf


def notes(name):
    frames = (frame for frame in Capture("perf.syscap").frames if frame.type == METADATA)
    return [dict(line.split("=", 1) for line in frame.body[40:].rstrip(b"\0").decode().splitlines())
            for frame in frames if frame.body.startswith(f"capsym.{name}\0".encode())]


@pytest.mark.parametrize("event, periods, weight, note", [
    (Event("cycles", USUAL | PERIOD, is_frequency=True), [5, 70], 75, {"unit": "count", "period": None}),
    (Event("cycles", USUAL | PERIOD, is_frequency=True), [70, 70], 140, {"period": "70"}),
    (Event("cycles", USUAL | PERIOD, is_frequency=True), [0, 70], 71, {"period": None}),
    (Event("cycles", USUAL | PERIOD, is_frequency=True), [0, 0], 2, {"unweighted": "1"}),
    (Event("cycles", USUAL | PERIOD, 70), [0, 70], 140, {"period": "70"}),
    (Event("cycles", USUAL, 70), [0, 0], 140, {"period": "70"}),
    (Event("cycles", USUAL, is_frequency=True), [0, 0], 2, {"unweighted": "1", "frequency": "1000"}),
    (Event("renamed", USUAL, 500, True, perfdata.CPU_CLOCK), [0, 0], 4_000_000, {"unit": "nanoseconds"}),
])
def test_a_sample_weighs_its_period(lib, event, periods, weight, note):
    perf = start(lib, events=[event])
    for time, period in enumerate(periods, 1):
        perf.sample(time, 7, [USER, lib["one"]], period=period)
    import_bytes(perf.as_file())
    assert event_totals() == [(event.name, 2, weight)]
    assert {key: notes("event")[0].get(key) for key in note} == note
    assert folded("perf.syscap", "--weight=samples") == {"prog;one": 2}


def test_equal_periods_take_no_room(lib):
    sizes = []
    for fields in (USUAL, USUAL | PERIOD):
        perf = start(lib, events=[Event("cycles", fields, is_frequency=True)])
        for time in range(1, 500):
            perf.sample(time, 7, [USER, lib["one"]])
        import_bytes(perf.as_file())
        sizes.append(os.path.getsize("perf.syscap"))
    assert sizes[1] < sizes[0] * 1.01


def test_a_few_late_samples_of_a_clock_are_the_only_ones_to_store_a_weight(lib):
    perf = start(lib, events=[Event("cpu-clock", USUAL | PERIOD, 1000, True, perfdata.CPU_CLOCK)])
    for time in range(1, 101):
        perf.sample(time, 7, [USER, lib["one"]], period=3_000_000 if time == 50 else 1_000_000)
    import_bytes(perf.as_file())
    assert event_totals() == [("cpu-clock", 100, 102_000_000)] and notes("event")[0]["period"] == "1000000"


def test_every_event_is_taken_and_the_most_sampled_or_the_chosen_one_is_first(lib):
    perf = start(lib, events=[Event("cycles:pp"), Event("dummy:u", kind=perfdata.DUMMY), Event("never"),
                              Event("faults", (1 << 14) - 1 | perfdata.IDENTIFIER)])
    perf.sample(1, 7, [USER, lib["one"]])
    for time in (2, 3):
        perf.sample(time, 7, [USER, lib["two"]], event=3, period=4)
    assert "reports show faults unless" in import_bytes(perf.as_file())
    assert event_totals() == [("faults", 2, 8), ("cycles:pp", 1, 1000), ("never", 0, 0)]
    assert [names[0] for _, names in stock_names("perf.syscap")] == ["two", "two"]

    assert "reports show" not in import_bytes(perf.as_file(), "--event=cycles")
    assert event_totals() == [("cycles:pp", 1, 1000), ("never", 0, 0), ("faults", 2, 8)]
    assert "cycles:pp (1), faults (2)" in import_bytes(perf.as_file(), "--event=other", status=1)

    lib.path.unlink()
    capsym("bundle", "perf.syscap", "-o", "bundled")
    capsym("merge", "perf.syscap", "bundled", "-o", "merged")
    assert folded("bundled", "--event=faults") == {"prog;two": 2}
    assert folded("merged", "--event=faults") == {"prog;two": 4}


@pytest.mark.parametrize("names, wanted, weight", [(["cpu_core/cycles/", "cpu_atom/cycles/"], "cycles", 30),
                                                   (["cycles:u", "cpu-clock:u"], "u", 2)])
def test_several_matches_are_one_event_which_is_unweighted_if_their_units_differ(lib, names, wanted, weight):
    perf = start(lib, events=[Event(names[0], rate=10), Event(names[1], rate=20)])
    for event in (0, 1):
        perf.sample(1, 7, [USER, lib["one"]], event=event)
    import_bytes(perf.as_file(), "--event", wanted)
    assert event_totals() == [(wanted, 2, weight)]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("extras", [0, TIME_ENABLED | TIME_RUNNING | READ_LOST])
def test_a_member_of_a_read_group_weighs_the_change_of_its_value(lib, order, extras):
    perf = start(lib, order, [Event(name, USUAL | READ, read_format=GROUP | READ_ID | extras) for name in "ab"])
    for time, name, values in [(3, "two", {0: 35, 1: 9}), (1, "one", {0: 10, 1: 2}), (2, "one", {0: 21, 1: 2})]:
        perf.sample(time, 7, [USER, lib[name]], values=values, tid=time)
    import_bytes(perf.as_file())
    assert event_totals() == [("a", 3, 35), ("b", 2, 9)]
    assert folded("perf.syscap", "--event=b") == {"prog;one": 2, "prog;two": 7}


def test_an_inherited_counter_is_read_for_each_thread(lib):
    perf = start(lib, events=[Event("a", USUAL | READ, read_format=TIME_ENABLED | READ_ID, inherit=True)])
    for time, tid, value in [(1, 7, 10), (2, 8, 11), (3, 7, 20), (5, 8, 40)]:
        perf.sample(time, 7, [USER, lib["one"]], values={0: value}, tid=tid)
    perf.exit(4, 7, 8)
    import_bytes(perf.as_file())
    assert event_totals() == [("a", 4, 20 + 11 + 40)]


@pytest.mark.parametrize("events", ["{cpu-clock,page-faults,task-clock}:uS", "cpu-clock:u,page-faults:u"])
def test_totals_agree_with_perf_script(events):
    build("prog", "HOT(hot) int main(void) { memset(sbrk(1 << 24), 1, 1 << 24); hot(); }")
    perf_record("-e", events, "./prog", "--", "x")
    capsym("import", "perf.data")
    assert sorted(event_totals()) == perf_script_totals()
    assert notes("recording")[0]["command"] == "./prog -- x"


def test_other_machines_files_have_perfs_totals():
    compared = 0
    for line in public_file("samples.tsv").read_text().splitlines():
        path = public_file(line.split("\t")[0])
        capsym("import", "-f", path, "-o", "out")
        if theirs := perf_script_totals(path):
            # Thread states come from switch records, which perf does not count as samples.
            ours = [row for row in event_totals("out") if row[1] and row[0] not in ("running", "ready", "wait", "wall")]
            assert (path.name, sorted(ours)) == (path.name, theirs)
            compared += 1
    assert compared > 0


def test_throttling_is_counted_in_one_note(lib):
    perf = start(lib)
    import_bytes(perf.as_file())
    assert notes("throttled") == []
    for time in (1, 2, 3):
        perf.throttle(time)
    import_bytes(perf.as_file())
    assert [note["count"] for note in notes("throttled")] == ["3"]


@pytest.mark.parametrize("arguments, command", [
    ("record ./app -x", "./app -x"), ("record -o out -agF 99 -c5 -z -- app", "app"),
    ("record git log -- src", "git log -- src"), ("record --call-graph dwarf --threads app", "app"),
    ("record --new=1 --newer -- app", "app"), ("record --new git log -- src", None), ("record -g fp app", None),
    ("record -p 12", None), ("record -a --", None), ("sched record app", None), ("", None)])
def test_the_command_is_kept_only_where_it_is_certain(lib, arguments, command):
    perf = start(lib)
    perf.command_line = ["/usr/bin/perf", *arguments.split()]
    import_bytes(perf.as_file())
    assert notes("recording")[0].get("command") == command


def test_a_very_long_command_is_shortened(lib):
    perf = start(lib)
    perf.command_line = ["perf", "record", "app", "%" * 100_000]
    import_bytes(perf.as_file())
    assert notes("recording")[0]["command"].startswith("app %25") and info("perf.syscap")["event"] == "cycles"


def test_records_that_come_rounds_too_late_are_still_put_in_order(lib):
    """perf calls these out-of-order events. A counter that seemed to go back would give wrong weights."""
    perf = start(lib, events=[Event("a", USUAL | READ, read_format=READ_ID)])
    late = range(5000, 5100)
    order = [number for number in range(1, 40001) if number not in late]
    for index, number in enumerate(order[:35000] + list(late) + order[35000:]):
        perf.sample(number, 7, [USER, lib["two" if number in late else "one"]], values={0: number * 1000})
        if index % 500 == 0:
            perf.finish_round()
    import_bytes(perf.as_file())
    assert event_totals() == [("a", 40000, 40000 * 1000)]
    assert [frame.time for frame, _ in Capture("perf.syscap").stacks()] == list(range(1, 40001))
