# SPDX-License-Identifier: LGPL-2.1-or-later
"""Weights and several events, from a capture through reports, bundling and merging."""
import struct
from pathlib import Path

import pytest

from support import machine, profiles, syscap, tools


def write(path, samples, *events, order="<", origin=None):
    """`events` are (name, unit, rate), and `samples` (event id, function, weight or None, count)."""
    with syscap.Writer(path, order) as out:
        out.process(1, 10, "prog")
        names = sorted({name for _, name, _, _ in samples})
        addresses = {name: profiles.JIT + 1 + i for i, name in enumerate(names)}
        out.frame(syscap.JITMAP, 1, -1, struct.pack(order + "I", len(names)) + b"".join(
            struct.pack(order + "Q", addresses[name]) + name.encode() + b"\0" for name in names))
        for event, name, weight, count in samples:
            for _ in range(count):
                out.sample(5, 10, [addresses[name]], event=event, weight=weight)
        for number, (name, unit, rate) in enumerate(events):
            out.event(number, name, unit, **rate)
        if origin:
            out.note(1, -1, "recording", recorder="capsym", **origin)
    tools.capsym("bundle", path)
    return path


def two_events(path="two.syscap", order="<"):
    return write(path, [(0, "compute", None, 90), (0, "touch", None, 10), (1, "compute", 5, 10), (1, "touch", 475, 2)],
                 ("cpu-clock", "nanoseconds", {"frequency": 1000, "period": 10**6}), ("page-faults", "count", {}),
                 order=order)


def selves(capture, *options):
    return profiles.column(capture, "self", *options)


def totals(capture):
    return [(event["name"], event["unit"], event["samples"], event["weight"])
            for event in tools.info(capture)["events"]]


@pytest.mark.parametrize("order", "<>")
def test_each_event_has_its_own_profile(order):
    capture = two_events(order=order)
    assert totals(capture) == [("cpu-clock", "nanoseconds", 100, 10**8), ("page-faults", "count", 12, 1000)]
    assert selves(capture) == {"compute": 90, "touch": 10}
    assert selves(capture, "--weight=events") == {"compute": 9 * 10**7, "touch": 10**7}
    assert selves(capture, "--event=page-faults") == {"compute": 50, "touch": 950}
    assert selves(capture, "--event=page-faults", "--weight=samples") == {"compute": 10, "touch": 2}
    assert tools.folded(capture, "--event=page-faults") == {"prog;compute": 50, "prog;touch": 950}


def test_says_what_is_counted_unless_it_is_plain_processor_samples():
    plain = write("plain.syscap", [(0, "f", None, 3)], ("cpu-clock", "nanoseconds", {"period": 1000}))
    assert tools.capsym("report", plain).stderr == ""
    assert "--event to show another event: page-faults" in tools.capsym("report", two_events()).stderr

    result = tools.capsym("report", "--event=page-faults", "two.syscap")
    assert "Counting page-faults" in result.stderr and "Events" in result.stdout.splitlines()[0]
    report = profiles.report("two.syscap", "--event=page-faults", "--pid=10", "--time=,2.5", "--no-kernel")
    assert [report[key] for key in ("event", "unit", "weight", "total", "filters")] == [
        "page-faults", "count", "events", 1000, "--pid 10 --time ,2.5 --no-kernel"]


def test_an_unknown_event_lists_those_present():
    for command in ["report"], ["export", "--format=folded"]:
        result = tools.capsym(*command, "--event=cycles", two_events(), status=1)
        assert "cpu-clock, page-faults" in result.stderr and result.stdout == ""


def test_side_by_side():
    report = profiles.report(two_events(), "--event=cpu-clock,page-faults")
    assert [(column["event"], column["total"]) for column in report["columns"]] == [("cpu-clock", 100),
                                                                                    ("page-faults", 1000)]
    assert [(row["name"], [cell["self"] for cell in row["columns"]]) for row in report["rows"]] == [
        ("touch", [10, 950]), ("compute", [90, 50])]

    heading, first, _ = tools.capsym("report", "--event=cpu-clock", "--event=page-faults",
                                     "two.syscap").stdout.splitlines()
    assert heading.split()[:6] == ["Self", "Total", "cpu-clock", "Self", "Total", "page-faults"]
    assert first.split() == ["10.0%", "10.0%", "10", "95.0%", "95.0%", "950", "[jitmap]", "touch"]
    tools.capsym("report", "--tree", "--event=cpu-clock,page-faults", "two.syscap", status=2)


def test_the_names_of_other_events_survive_without_the_program():
    elf = profiles.build_program()
    with syscap.Writer("c.syscap") as out:
        out.event(0, "cpu-clock", "nanoseconds", period=1000)
        out.event(1, "page-faults", period=1)
        elf.map(out, 1, 10)
        out.sample(2, 10, [elf["in_leaf"]], weight=7)
        out.sample(2, 10, [elf["in_walk"]], event=1)
    tools.capsym("bundle", "c.syscap")
    Path("prog").unlink()
    tools.capsym("bundle", "c.syscap")
    tools.capsym("merge", "c.syscap", "c.syscap", "-o", "merged.syscap")

    assert selves("c.syscap", "--event=page-faults") == {"walk": 1}
    assert selves("merged.syscap", "--event=page-faults") == {"walk": 2}
    assert tools.stock_names("c.syscap") == [(10, ["leaf"])]
    assert [names for _, names in tools.stock_names("merged.syscap")] == [["leaf"], ["leaf"]]


@pytest.mark.parametrize("released", [False, True], ids=["noted", "released"])
def test_merging_different_rates(released):
    for name, rate in ("slow", 100), ("fast", 1000):
        described = {"origin": {"event": "cpu-clock", "frequency": rate}} if released else {}
        events = [] if released else [("cpu-clock", "nanoseconds", {"frequency": rate, "period": 10**9 // rate})]
        write(name, [(0, name, None, rate)], *events, **described)
    assert "different events" not in tools.capsym("merge", "slow", "fast", "-o", "both").stderr
    assert selves("both") == {"slow": 10**9, "fast": 10**9}
    assert "nanoseconds" in tools.capsym("report", "both").stderr


def test_merging_equal_rates_still_counts_samples():
    tools.capsym("merge", two_events("a"), two_events("b", ">"), "-o", "both")
    assert selves("both") == {"compute": 180, "touch": 20}
    assert selves("both", "--event=page-faults") == {"compute": 100, "touch": 1900}


@pytest.mark.parametrize("first, second, merged", [
    ({"event": "cpu-clock", "period": 5}, {"event": "page-faults", "period": 1}, ["cpu-clock", "page-faults"]),
    ({"event": "cycles", "period": 5}, {"event": "cycles:Pu", "period": 9}, ["cycles"]),
    ({"event": "cycles:u", "period": 5}, {"event": "cycles:k", "period": 5}, ["cycles:u", "cycles:k"]),
    ({"event": "cycles", "frequency": 99}, {"event": "cycles", "frequency": 99}, ["cycles"]),
    # Nothing says what these samples weigh, so they cannot be added up.
    ({"event": "cycles", "frequency": 99}, {"event": "cycles", "frequency": 999}, ["cycles", "cycles#2"]),
    ({"event": "cpu-clock", "period": 5}, None, ["cpu-clock", "samples"]),
])
def test_merging_keeps_different_events_apart(first, second, merged):
    result = tools.capsym("merge", write("a", [(0, "a", None, 1)], origin=first),
                          write("b", [(0, "b", None, 2)], origin=second), "-o", "both")
    assert [name for name, *_ in totals("both")] == merged
    assert ("stay separate" in result.stderr) == (len(merged) > 1)
    assert selves("both", "--weight=samples", "--event", merged[-1])["b"] == 2
    assert len(tools.stock_names("both")) == (3 if len(merged) == 1 else 1)


@pytest.mark.parametrize("samples, events, shown, warning", [
    ([(0, "a", 10, 1), (0, "b", 30, 1), (0, "c", None, 1)], [("cycles", "count", {})], {"a": 10, "b": 30, "c": 20},
     "1 sample of cycles has no weight"),
    ([(0, "a", None, 2)], [("cycles", "count", {})], {"a": 2}, "have lost their weights"),
    ([(0, "a", None, 2), (1, "b", 5, 1)], [("cycles", "count", {"period": 3}), ("faults", "parsecs", {})], {"a": 2},
     "shown as event-1"),
])
def test_damage_costs_only_itself(samples, events, shown, warning):
    capture = write("c.syscap", samples, *events)
    assert selves(capture) == shown
    assert warning in tools.capsym("report", capture).stderr
    assert any(warning in line for line in profiles.report(capture)["warnings"])


def test_what_sysprof_merged_is_flagged():
    """Sysprof's merge drops the weights and the other events, and keeps the notes of both inputs."""
    machine.need("sysprof-cli")
    write("a", [(0, "a", 7, 2), (0, "b", 9, 1)], ("cycles", "count", {}))
    tools.run("sh", "-c", "sysprof-cli --merge a a > both")
    assert "have lost their weights" in tools.capsym("report", "both").stderr
    assert totals("both") == [("cycles", "count", 6, 6)]

    write("b", [(0, "b", None, 1)], ("page-faults", "count", {"period": 1}))
    tools.run("sh", "-c", "sysprof-cli --merge b a > both")
    assert "mixed with those of other events" in tools.capsym("report", "both").stderr


def with_notes(path, *notes):
    with syscap.Writer(path) as out:
        out.event(0, "cpu-clock", "nanoseconds", frequency=1000, period=10**6)
        for _ in range(100):
            out.sample(5, 10, [0x1000])
        for name, values in notes:
            out.note(9, -1, name, **values)
    tools.capsym("bundle", path)
    return path


@pytest.mark.parametrize("note, warning", [
    (("lost", {"count": 7}), "7 samples or events were lost"),
    (("throttled", {"count": 3}), "throttled sampling 3 times"),
    (("counted", {"event": 0, "count": 400 * 10**6}), "75% of the CPU time (0.30 s) was not sampled"),
    (("counted", {"event": 0, "count": 400 * 10**6, "user-only": 1}), "as root to sample the kernel"),
])
def test_every_reader_learns_what_was_missed(note, warning):
    capture = with_notes("c.syscap", note)
    assert warning in tools.capsym("report", capture).stderr
    assert warning in tools.capsym("export", "--format=svg", capture).stdout
    assert warning in " ".join(tools.info(capture)["warnings"])


@pytest.mark.parametrize("values", [{"event": 0, "count": 105 * 10**6}, {"event": 0, "count": 5}, {"count": 10**10},
                                    {"event": 7, "count": 10**10}, {"event": 0, "count": "many"}])
def test_a_count_that_is_near_or_damaged_gives_no_warning(values):
    found = tools.info(with_notes("c.syscap", ("counted", values)))
    assert found["warnings"] == [] and len(found["events"]) == 1


def test_what_was_not_sampled_survives_merging():
    missed = with_notes("missed.syscap", ("counted", {"event": 0, "count": 300 * 10**6}), ("throttled", {"count": 3}))
    faults = write("faults.syscap", [(0, "touch", None, 10)], ("page-faults", "count", {"period": 1}))
    tools.capsym("merge", faults, with_notes("plain.syscap"), missed, "-o", "m.syscap")
    found = tools.info("m.syscap")
    assert [event["not_sampled"] for event in found["events"]] == [0, 200 * 10**6] and found["throttled"] == 3
    assert "50% of the CPU time" in found["warnings"][-1]


@pytest.mark.parametrize("n_late, total", [(1, 501), (50, 600 * 10**6)])
def test_a_few_late_samples_of_a_clock_leave_the_numbers_as_counts(n_late, total):
    capture = write("c.syscap", [(0, "f", None, 500), (0, "f", 2 * 10**6, n_late)],
                    ("cpu-clock", "nanoseconds", {"frequency": 1000, "period": 10**6}))
    assert sum(tools.folded(capture).values()) == total
    assert totals(capture)[0][3] == (500 + 2 * n_late) * 10**6
