# SPDX-License-Identifier: LGPL-2.1-or-later
"""`capsym diff` on captures whose costs are known. unit/test-margins.c simulates the statistics at length."""
import json
import random
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import profiles, syscap, tools

MS = 10**6
SVG = "{http://www.w3.org/2000/svg}"
STEADY = {"main;plan": 400, "main;run": 400}


def write(path, stacks, event="cpu-clock", unit="nanoseconds", period=MS, pid=10, end="whole", weights=None):
    """`stacks` has the number of samples of each folded stack. `weights` has a function's weight of each sample."""
    Path(path).parent.mkdir(exist_ok=True)
    names = sorted({name for stack in stacks for name in stack.split(";")})
    with syscap.Writer(path) as out:
        out.process(1, pid, "prog")
        out.event(0, event, unit, **({} if weights else {"period": period}))
        addresses = dict(zip(names, profiles.write_names(out, [name.encode() for name in names])))
        for stack, count in stacks.items():
            frames = stack.split(";")[::-1]
            for weight in weights[frames[0]] if weights else [None] * count:
                out.sample(5, pid, [addresses[name] for name in frames], end=end, weight=weight)
    return path


def write_runs(folder, *runs):
    for i, stacks in enumerate(runs):
        write(f"{folder}/{i}.syscap", stacks, pid=10 + i)
    return folder


def diff(*args, **options):
    return json.loads(tools.capsym("diff", "--json", *args, **options).stdout)


def significant(result):
    return [row["name"] for row in result["rows"] if row["significant"]]


def costs(result):
    return {row["name"]: (row["old"], row["new"]) for row in result["rows"]}


def regression():
    return (write("old.syscap", STEADY | {"main;parse": 200, "main;dropped": 100}),
            write("new.syscap", STEADY | {"main;parse": 500}))


def test_costs_are_compared_at_any_rate():
    old = write("old.syscap", STEADY | {"main;parse": 200})
    new = write("new.syscap", {"main;plan": 800, "main;run": 800, "main;parse": 1000}, period=MS // 2)
    result = diff(old, new)
    assert costs(result) == {"parse": (200 * MS, 500 * MS), "plan": (400 * MS, 400 * MS), "run": (400 * MS, 400 * MS)}
    assert (significant(result), result["unit"], result["noise"]) == (["parse"], "nanoseconds", "sampling")
    assert 0 < result["rows"][0]["low"] < result["rows"][0]["change"] == 300 * MS < result["rows"][0]["high"]
    assert "different rates" in tools.capsym("diff", "--weight=samples", old, new, status=1).stderr
    assert costs(diff("--weight=samples", "--shares", old, new))["parse"] == pytest.approx((20, 100 * 5 / 13))


def test_the_gate():
    sides = regression()
    assert "parse grew by 27.3%" in tools.capsym("diff", "--fail-above=25", *sides, status=3).stderr
    assert [row["name"] for row in diff("--fail-above=25", *sides, status=3)["rows"] if row["fails"]] == ["parse"]
    tools.capsym("diff", "--fail-above=30", *sides)
    tools.capsym("diff", "--fail-above=10", *sides[::-1])
    tools.capsym("diff", "--fail-above=0", sides[0], write("near.syscap", STEADY | {"main;parse": 215}))
    said = tools.capsym("diff", "--fail-above=5", "--comm=typo", *sides, status=1).stderr
    assert "None of the captures has a call stack" in said


def test_the_gate_names_the_module_of_code_that_has_no_name():
    for side, count in [("old", 100), ("new", 300)]:
        with syscap.Writer(side) as out:
            out.map(1, 7, 0x1000, 0x2000, 0, "/gone/libfoo.so")
            for _ in range(count):
                out.sample(5, 7, [0x1010])
        tools.capsym("bundle", side)
    assert "libfoo.so (no name) grew by 200.0%" in tools.capsym("diff", "--fail-above=5", "old", "new", status=3).stderr


def test_runs_that_vary_as_a_whole_are_no_regression():
    def at(*speeds):
        return [{"plan": int(2000 * speed), "run": int(1000 * speed)} for speed in speeds]

    old, new = write_runs("old", *at(0.9, 1, 1.1)), write_runs("new", *at(1.05, 1.25, 1.15))
    assert significant(diff("old/0.syscap", "new/1.syscap")) == ["plan", "run"]
    result = diff(old, new)
    assert (significant(result), result["noise"], result["old_runs"]) == ([], "runs", 3)
    assert "cover the variation between runs" in tools.capsym("diff", old, new).stdout


def test_false_alarms_and_detection_through_captures():
    draw = random.Random(1)

    def run(growth):
        speed = draw.gauss(1, 0.1)
        means = {"parse": 200 * growth} | {f"f{rank}": 400 / rank for rank in range(1, 50)}
        return {name: max(round(draw.gauss(mean * speed, (mean * speed) ** 0.5)), 0) for name, mean in means.items()}

    alarms, firsts = [], []
    for _ in range(20):
        old, same, slow = (write_runs(name, *(run(growth) for _ in range(3)))
                           for name, growth in (("old", 1), ("same", 1), ("slow", 2)))
        alarms += significant(diff(old, same))[:1]
        firsts += significant(diff(old, slow))[:1]
    assert len(alarms) <= 1 and firsts.count("parse") >= 19


def test_one_heavy_sample_is_not_significant():
    old = write("old.syscap", {"f": 0}, "page-faults", "count", weights={"f": [1] * 500})
    new = write("new.syscap", {"f": 0}, "page-faults", "count", weights={"f": [1] * 499 + [2000]})
    assert (costs(diff(old, new)), significant(diff(old, new))) == ({"f": (500, 2499)}, [])


def test_a_single_wait_that_grows_in_every_run():
    for side, sleep_ms in ("old", 100), ("new", 200):
        Path(side).mkdir()
        for i in range(3):
            with syscap.Writer(f"{side}/{i}.syscap") as out:
                out.process(1, 10, "prog")
                out.event(0, "cpu-clock", "nanoseconds", period=MS)
                for number, name in enumerate(["running", "ready", "wait"], 1):
                    out.event(number, name, "nanoseconds")
                work, nap = profiles.write_names(out, [b"work", b"nap"])
                for _ in range(300):
                    out.sample(5, 10, [work])
                    out.sample(5, 10, [work], event=1, weight=MS)
                out.sample(6, 10, [nap], event=3, weight=(sleep_ms + i) * MS, duration=(sleep_ms + i) * MS)
    assert significant(diff("old", "new")) == []
    result = diff("--event=wall", "old", "new")
    assert (significant(result), costs(result)["nap"]) == (["nap"], (101 * MS, 201 * MS))


def write_build(capture, library, symbols, *flags):
    """Ten samples in each of `symbols`."""
    source = "".join(f'void f{i}(void) __asm__("{name}"); void f{i}(void) {{ __asm__("nop"); }}\n'
                     for i, name in enumerate(symbols))
    Path(library).parent.mkdir(exist_ok=True)
    elf = tools.Elf(tools.build(library, source, "-shared", "-fPIC", "-fno-ipa-icf"))
    if flags:
        tools.run("strip", *flags, library)
    with syscap.Writer(capture) as out:
        out.process(1, 10, "prog")
        out.event(0, "cpu-clock", "nanoseconds", period=1)
        elf.map(out, 1, 10)
        for name in symbols * 10:
            out.sample(5, 10, [elf[name]])
    tools.capsym("bundle", capture)
    return capture


@pytest.mark.parametrize("old_library, new_library", [
    ("libfoo.so.1.2", "libfoo.so.2"), ("libfoo-2.31.so", "libfoo.so.6"), ("python3.11", "python3.12"),
    ("bench-0123456789abcdef", "bench-fedcba9876543210"),
    ("ext.cpython-311-x86_64-linux-gnu.so", "ext.cpython-312-x86_64-linux-gnu.so"),
])
def test_functions_match_across_builds(old_library, new_library):
    old = write_build("old.syscap", f"a/{old_library}",
                      ["parse", "_Z4planv.isra.0", "_ZN3app3run17h0123456789abcdefE", "main.func1"])
    new = write_build("new.syscap", f"b/{new_library}", [
        "main.func2", "parse.constprop.0.isra.0", "parse.cold", "_Z4planv.llvm.123", "_ZN3app3run17hfedcba9876543210E"])
    assert costs(diff(old, new)) == {"parse": (10, 20), "plan()": (10, 10), "app::run": (10, 10),
                                     "main.func1": (10, 0), "main.func2": (0, 10)}
    assert list(costs(diff("--by=module", old, new)).values()) == [(40, 50)]


def test_code_without_names_is_compared_by_module():
    old = write_build("old.syscap", "a/libfoo.so", ["one.a", "two.a"])
    stripped = []
    for name, symbols in ("b", ["one", "two"]), ("c", ["three", "two", "one"]):
        elf = tools.Elf(tools.build("prog", "".join(f"KEEP void {s}(void) {{ puts(\"{s}\"); }}" for s in symbols)
                                    + "int main(void) {}"))
        tools.run("strip", "prog")
        with syscap.Writer(f"{name}.syscap") as out:
            out.event(0, "cpu-clock", "nanoseconds", period=1)
            elf.map(out, 1, 10)
            for symbol in symbols:
                out.sample(5, 10, [elf[symbol]])
        tools.capsym("bundle", f"{name}.syscap")
        stripped.append(f"{name}.syscap")
    assert costs(diff(*stripped)) == {"(no name)": (2, 3)}
    warnings = tools.capsym("diff", old, stripped[0]).stderr
    assert "has no function name" in warnings and "under one file name" in warnings


def test_lines_match_when_their_function_moves(monkeypatch):
    for name, padding in ("old", ""), ("new", "\n\n\n"):
        monkeypatch.setattr(profiles, "SOURCE", padding + profiles.SOURCE)
        profiles.known()[0].rename(f"{name}.syscap")
    rows = diff("--by=line", "old.syscap", "new.syscap")["rows"]
    assert {(row["name"], row.get("line"), row["old"], row["change"]) for row in rows} == {
        ("leaf", 9, 44, 0), ("leaf", 6, 30, 0), ("walk", 14, 15, 0), ("sys_read", None, 11, 0)}
    assert costs(diff("--by=process", "old.syscap", "new.syscap")) == {"prog": (95, 95), "other": (4, 4),
                                                                       "kworker": (1, 1)}
    assert costs(diff("--by=thread", "--comm=other", "old.syscap", "new.syscap")) == {"other": (4, 4)}
    assert costs(diff("--inlines", "--no-kernel", "old.syscap", "new.syscap"))["helper"] == (30, 30)


def test_unlike_sides_are_refused_or_warned_of():
    old = write("old.syscap", STEADY)
    other = write("other.syscap", STEADY, "page-faults", "count")
    assert "counts cpu-clock but “other.syscap” counts page-faults" in tools.capsym("diff", old, other, status=1).stderr
    assert "has no samples" in tools.capsym("diff", old, write("empty.syscap", {}), status=1).stderr
    cut = write("cut.syscap", STEADY, end="cut")
    assert "0% of the old call stacks and 100% of the new are cut" in tools.capsym("diff", old, cut).stderr
    assert significant(diff(old, write("task.syscap", STEADY, "task-clock"))) == []


def test_a_folder_may_hold_other_files():
    old, new = write_runs("old", STEADY, STEADY), write_runs("new", STEADY)
    Path("old/log.txt").write_text("hello\n")
    Path("old/more").mkdir()
    result = tools.capsym("diff", "--json", old, new)
    assert "log.txt" in result.stderr and json.loads(result.stdout)["old_runs"] == 2
    assert "has no captures" in tools.capsym("diff", old, "old/more", status=1).stderr


@pytest.mark.parametrize("options", [["--fail-above=x"], ["--fail-above=-1"], ["--by=x"], ["--event=a,b"], ["-o", "x"],
                                     ["--json", "--markdown"], ["--by=line", "-o", "x.svg"]])
def test_bad_usage(options):
    assert tools.capsym("diff", *options, *regression(), status=2).stdout == ""


def test_text_and_markdown():
    rows = [line.split() for line in tools.capsym("diff", *regression()).stdout.splitlines()]
    assert [(row[9], row[-1]) for row in rows[3:8]] == [("more", "parse"), ("gone", "dropped"), ("~", "plan"),
                                                        ("~", "run"), ("more", "all")]
    assert rows[3][:6] == ["200.0", "ms", "500.0", "ms", "+300.0", "ms"]
    lines = tools.capsym("diff", "--markdown", write("a.syscap", {"a|`b`<i>": 100}),
                         write("b.syscap", {"a|`b`<i>": 300})).stdout.splitlines()
    assert lines[2].startswith(r"| `` a\|`b`<i> `` | `[jitmap]` | 100.0 ms | 300.0 ms | +200.0 ms |")
    assert len({line.replace(r"\|", "").count("|") for line in lines[:4]}) == 1


def test_the_flame_graph_shows_what_vanished():
    old, new = regression()
    tools.capsym("diff", "-o", "diff.svg", old, new)
    frames = {frame.find(f"{SVG}title").text.split("\n")[0]: (frame.get("class"), float(frame.get("width")[:-1]))
              for frame in ElementTree.parse("diff.svg").find(f"{SVG}svg[@id='frames']")}
    assert frames == {"all": ("more", 100), "prog": ("more", 100), "main": ("more", 100), "parse": ("more", 35.7143),
                      "dropped": ("gone", 7.1429), "plan": ("unchanged", 28.5714), "run": ("unchanged", 28.5714)}
    Path(new).rename("capture.svg")
    tools.capsym("diff", "-o", "capture.svg", old, "capture.svg", status=1)
    assert syscap.Capture("capture.svg").frames


def test_one_capture_is_not_called_none():
    assert "No input file" in tools.capsym("diff", status=2).stderr
    assert "second argument is missing" in tools.capsym("diff", "old.syscap", status=2).stderr
