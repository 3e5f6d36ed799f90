# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each format of `export`, read by the tool that it is for."""
import gzip
import html
import json
import os
import random
import re
import shutil
import signal
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from urllib.parse import unquote

import pytest
from support import machine, profiles, syscap, tools
from support.exports import SVG, annotate, export, flames, gprof, pprof, pprof_top
from support.profiles import SELF, TOTAL
from support.tools import capsym, run

FORMATS = ["folded", "svg", "callgrind", "pprof", "gmon", "perf-map", "firefox"]


def in_chromium(path, script):
    """Runs `script` after the file's own, and returns the value of `result`."""
    machine.need("chromium")
    probe = f"""<script>window.addEventListener("load", () => {{ let result; {html.escape(script, False)};
        root.replaceChildren("RESULT" + encodeURIComponent(JSON.stringify(result)) + " "); }})</script></svg>"""
    Path("probe.svg").write_text(path.read_text().rstrip().removesuffix("</svg>") + probe)
    page = run("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
               "--disable-background-networking", "--disable-component-update", "--user-data-dir=chromium",
               *["--no-sandbox"] * (os.geteuid() == 0), "--window-size=1000,600", "--dump-dom",
               Path("probe.svg").absolute().as_uri()).stdout
    return json.loads(unquote(re.search(r">RESULT(\S+)", page)[1]))


def test_callgrind():
    capture, _ = profiles.known()
    path = export(capture, "callgrind")
    assert {name: cost for name, cost in annotate(path).items() if cost} == {
        "TOTALS": 100, "leaf": 74, "walk": 15, "sys_read": 11}
    assert annotate(path, "--inclusive=yes") == TOTAL | {"TOTALS": 100, "[prog]": 95, "[other]": 4, "[kworker]": 1}
    assert path.read_text().count(" leaf\n") == 1
    assert re.search(r"^ *44 .*in_leaf", run("callgrind_annotate", path).stdout, re.M)
    assert annotate(export(capture, "callgrind", "--inlines"))["helper"] == 30


def test_pprof():
    capture, elf = profiles.known()
    path = export(capture, "pprof")
    assert gzip.decompress(path.read_bytes())
    assert pprof_top(path, "-noinlines") == {name: (SELF[name], TOTAL[name]) for name in SELF}
    assert pprof_top(path)["helper (inline)"] == (30, 30)
    assert pprof_top(path, "-tagfocus=process=other")["leaf"] == (4, 4)
    raw = pprof(path, "-raw")
    assert re.search(rf"^1: \S+ {elf.path} {elf.build_id}", raw, re.M)
    assert re.search(rf"{elf['in_leaf']:#x} M=\d leaf \S+prog.c:6", raw) and "\nsamples/count" in raw


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-m32"])
def test_gmon(flags):
    machine.need(*["multilib"] * (flags == "-m32"))
    capture, elf = profiles.known(flags)
    path, = export(capture, "gmon").iterdir()
    assert (path.name, gprof(elf.path, path)) == ("gmon.prog.out", {"leaf": 74, "walk": 15})


def test_bytes_beyond_a_bin():
    elf = profiles.build_program()
    with syscap.Writer("a.syscap") as out:
        elf.map(out, 1, 10)
        for label, size in ("in_leaf", 200000), ("in_leaf", 3), ("in_helper", 1), ("in_walk", 70), ("in_walk", 0):
            out.allocation(5, 10, 8, size, [elf[label]])
    capture = profiles.bundle("a.syscap")
    assert gprof(elf.path, export(capture, "gmon") / "gmon.prog.out") == {"leaf": 200004, "walk": 70}
    assert annotate(export(capture, "callgrind"))["TOTALS"] == 200074
    assert pprof_top(export(capture, "pprof"), "-unit=B")["walk"] == (70, 70)
    assert pprof_top("pprof", "-sample_index=0", "-noinlines")["leaf"] == (3, 3)


def test_perf_map():
    capture, elf = profiles.known()
    rows = map(str.split, run("nm", "-S", elf.path).stdout.splitlines())
    own = sorted(f"{elf[row[3]]:x} {int(row[1], 16):x} {row[3]}" for row in rows if row[-1] in SELF)
    kernel = f"{profiles.KERNEL + 0x100:x} 100 sys_read"
    Path("perf-map").mkdir()
    Path("perf-map/perf-10.map").write_text("10 10 kept")
    for _ in range(2):
        assert {path.name: path.read_text().splitlines() for path in export(capture, "perf-map").iterdir()} == {
            "perf-10.map": ["10 10 kept", *own, kernel], "perf-20.map": [*own, kernel], "perf-30.map": [kernel]}
    lines = (export(capture, "perf-map", "--kallsyms=kallsyms") / "perf-30.map").read_text().splitlines()
    assert lines.count(kernel) == 1 and f"{profiles.KERNEL + 0x200:x} 100 never_sampled" in lines


def test_svg_without_scripts():
    capture, _ = profiles.known()
    frames = flames(export(capture, "svg", "--pid=10"))
    assert [(name, frame.get("data-start"), frame.get("data-weight")) for name, frame in frames] == [
        ("all", "0", "95"), ("prog", "0", "95"), ("main", "0", "95"), ("leaf", "0", "40"), ("sys_read", "0", "10"),
        ("walk", "40", "55"), ("walk", "40", "40"), ("leaf", "40", "40")]
    assert all(frame.find(SVG + "text").text == name for name, frame in frames)
    red, _, blue = bytes.fromhex(dict(frames)["sys_read"].find(SVG + "rect").get("fill")[1:])
    assert blue > red


def test_svg_zooms_and_searches():
    capture, _ = profiles.known()
    assert in_chromium(export(capture, "svg", "--pid=10"), """
        const boxes = [...document.querySelectorAll("#frames > svg > rect")];
        const shares = () => boxes.map(box => Math.round(
            100 * box.getBoundingClientRect().width / boxes[0].getBoundingClientRect().width));
        const send = (target, type) => target.dispatchEvent(new Event(type, {bubbles: true}));
        result = [shares()];
        send(boxes[5], "click");
        result.push(shares());
        send(document.getElementById("reset"), "click");
        result.push(shares()[5]);
        document.getElementById("search").value = "WALK";
        send(document.getElementById("search"), "input");
        send(boxes[4], "mouseover");
        result.push(document.querySelectorAll(".match").length,
                    ...["found", "status"].map(id => document.getElementById(id).textContent))""") == [
        [100, 100, 100, 42, 11, 58, 42, 42], [100, 100, 100, 0, 0, 100, 73, 73], 58, 2, "57.9%",
        "sys_read  ·  [kernel]  ·  10 samples, 10.53%"]


def write_maze(n_stacks, depth, name_length):
    draw = random.Random(1)
    with syscap.Writer("maze.syscap") as out:
        names = profiles.write_names(out, [side + b"<&>" * name_length for side in (b"left", b"right")])
        for _ in range(n_stacks):
            out.sample(5, 1, draw.choices(names, k=depth))
    return "maze.syscap"


@pytest.mark.parametrize("maze", [(3000, 110, 0), (300, 100, 3000), (3, 8000, 10)])
def test_svg_stays_small_and_loses_no_weight(maze):
    path = export(write_maze(*maze), "svg")
    assert 10**6 < path.stat().st_size < 5 * 10**6 and "merged into “(narrow frames)”" in path.read_text()
    frames = [frame for _, frame in flames(path)]
    tips = [frame for frame, after in zip(frames, frames[1:] + frames[:1])
            if int(after.get("y")) <= int(frame.get("y"))]
    assert sum(int(frame.get("data-weight")) for frame in tips) == maze[0]
    capsym("diff", "-o", "diff.svg", "maze.syscap", "maze.syscap")
    assert Path("diff.svg").stat().st_size < 5 * 10**6


def test_svg_opens_on_its_root_and_keeps_the_search_in_view():
    assert in_chromium(export(write_maze(4, 200, 0), "svg"), """
        const isSeen = element => element.getBoundingClientRect().top >= 0
            && element.getBoundingClientRect().bottom <= innerHeight;
        const input = document.getElementById("search"), first = document.querySelector("#frames rect");
        result = [isSeen(first)];
        scrollTo(0, 2000);
        dispatchEvent(new Event("scroll"));
        result.push(isSeen(first), isSeen(input));
        for (input.value of ["^(LEFT|right)$", "^eft", "left["]) {
            input.dispatchEvent(new Event("input"));
            result.push(document.getElementById("found").textContent);
        }""") == [True, False, True, "100.0%", "0.0%", "0.0%"]


@pytest.mark.parametrize("version", ["3.46", "51"])
def test_all_agree_on_a_stock_capture(version):
    capture = tools.CAPTURES / f"sysprof-{version}-bundled.syscap"
    total, own = tools.info(capture)["samples"], profiles.column(capture, "self")
    assert sum(tools.folded(capture).values()) == sum(own.values()) == total
    assert annotate(export(capture, "callgrind"))["TOTALS"] == total
    assert {name: flat for name, (flat, _) in pprof_top(export(capture, "pprof")).items()} == own
    assert flames(export(capture, "svg"))[0][1].get("data-weight") == str(total)
    histogram = gprof(tools.build_demo_sysroot() / "opt/demo/demo", export(capture, "gmon") / "gmon.demo.out")
    assert histogram["demo_syscalls"] == own["demo_syscalls"]
    assert any(" main\n" in path.read_text() for path in export(capture, "perf-map").iterdir())


def test_no_binary_is_opened():
    machine.need("strace")
    capture, elf = profiles.known()
    for command in [["report", "--by=line"], ["symbols"], *(["export", "--format", f, "-o", f] for f in FORMATS)]:
        run("strace", "-f", "-e", "trace=%file", "-o", "trace", tools.CAPSYM, *command, capture)
        trace = Path("trace").read_text()
        assert capture.name in trace and not re.search(r'/prog(\.c)?"|kallsyms|/usr/lib/debug', trace)


def test_names_stay_text():
    names = [b"a;b 5\nfn=x\r", b"</title><script>alert(1)</script>]]>&\"'", b"\x1b[2J\xff\xc2\x9b", b"(1) x", b" "]
    shown = [r"a;b 5\x0afn=x\x0d", names[1].decode(), r"\x1b[2J\xff\xc2\x9b", "(1) x", " "]
    with syscap.Writer("a.syscap") as out:
        out.process(1, 1, "p;<\n\x1b")
        out.map(1, 1, 0x1000, 0x2000, 0, "/x/../..\n\x1b\udcff<")
        out.sample(5, 1, [0x1000, *profiles.write_names(out, names)])
    capture = profiles.bundle("a.syscap")

    line, = export(capture, "folded").read_text().splitlines()
    assert line.split(";")[1:-1] == [name.replace(";", ",") for name in reversed(shown)]
    assert [name for name, _ in flames(export(capture, "svg"))][2:-1] == shown[::-1]
    assert len(ElementTree.parse("svg").findall(f".//{SVG}script")) == 1
    assert annotate(export(capture, "callgrind"))["TOTALS"] == 1
    assert set(shown[:4]) <= set(pprof_top(export(capture, "pprof"))) & set(profiles.column(capture, "self"))
    assert [path.name for path in export(capture, "gmon").iterdir()] == ["gmon...____.out"]
    assert len((export(capture, "perf-map") / "perf-1.map").read_text().splitlines()) == len(names)
    for command in "report", "report --tree", "report --by=module", "report --by=thread", "symbols", "symbols --maps":
        text = capsym(*command.split(), capture).stdout
        assert "\\x1b" in text and text.replace("\n", "").isprintable(), command


def test_deepest_stack_on_a_small_c_stack():
    with syscap.Writer("a.syscap") as out:
        out.sample(5, 1, profiles.write_names(out, [b"a", b"b"]) * 4000)
    small_stack = ["sh", "-c", 'ulimit -s 256; exec "$@"', "sh", tools.CAPSYM]
    for form in FORMATS:
        run(*small_stack, "export", "--format", form, "-o", form, "a.syscap")
    assert Path("folded").read_text().count(";") == len(flames("svg")) - 2 == 8000
    assert len(json.loads(run(*small_stack, "report", "--json", "--tree", "a.syscap").stdout)["rows"]) == 8001
    assert run(*small_stack, "report", "--callers=a", "a.syscap").stdout.count("\n") == 8001


def test_no_samples():
    with syscap.Writer("a.syscap"):
        pass
    for form in FORMATS:
        assert "has no samples" in capsym("export", "--format", form, "-o", form, "a.syscap").stderr
    assert (Path("folded").read_text(), len(flames("svg")), profiles.report("a.syscap")["rows"]) == ("", 1, [])


def test_format_follows_the_extension():
    capture = tools.CAPTURES / "sysprof-51-bundled.syscap"
    for name, start in [("a.SVG", b"<?xml"), ("a.folded", b"demo;"), ("a.pb.gz", b"\x1f\x8b"), ("a.pprof", b"\x1f\x8b"),
                        ("callgrind.out.1", b"# callgrind"), ("a.callgrind", b"# callgrind")]:
        capsym("export", capture, "-o", name)
        assert Path(name).read_bytes().startswith(start)
    for options in "", "-o a.txt", "--format=x", "--format=gmon", "--format=svg --kallsyms=k":
        capsym("export", *options.split(), capture, status=2)


def test_no_capture_is_overwritten():
    original = tools.CAPTURES / "sysprof-51-bundled.syscap"
    for name in "a.syscap", "other.svg":
        shutil.copyfile(original, name)
    os.symlink("a.syscap", "link.svg")
    os.link("a.syscap", "hard.svg")
    for name in "a.syscap", "other.svg", "link.svg", "hard.svg":
        assert "it is a capture" in capsym("export", "--format=svg", "-o", name, "a.syscap", status=1).stderr
    run("sh", "-c", '"$0" export --format=folded a.syscap >>a.syscap', tools.CAPSYM, status=1)
    assert Path("a.syscap").read_bytes() == Path("other.svg").read_bytes() == original.read_bytes()


def test_links_in_a_folder_are_refused():
    capture, _ = profiles.known()
    Path("mine").write_text("kept")
    os.symlink("mine", "gmon.prog.out")
    os.link("mine", "perf-10.map")
    for form in "gmon", "perf-map":
        assert "it is a link" in capsym("export", "--format", form, "-o", ".", capture, status=1).stderr
    assert Path("mine").read_text() == "kept"


def test_a_failed_write_changes_nothing():
    capture, _ = profiles.known()
    old = {"a.svg": "old", "perf-10.map": "1 1 " + "x" * 500 + "\n"}
    Path("out").mkdir()
    for name, text in old.items():
        Path("out", name).write_text(text)
    for options in "-o out/a.svg", "-o out/new.svg", "--format=perf-map -o out":
        run("sh", "-c", f'ulimit -f 1; exec "$0" export {options} {capture}', tools.CAPSYM, status=1)
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == old
    assert "No space" in capsym("export", "--format=svg", "-o", "/dev/full", capture, status=1).stderr


def test_gmon_with_functions_that_share_a_bin():
    machine.need("x86-64")
    code = "".join(f".globl {name}; .type {name},@function; {name}: nop; nop; ret; .size {name},3;" for name in "ab")
    elf = tools.Elf(tools.build("prog", f'__asm__(".text; .p2align 4; {code}"); int main(void) {{}}'))
    with syscap.Writer("a.syscap") as out:
        elf.map(out, 1, 10)
        for address in elf["a"] + 2, elf["a"] + 2, elf["b"]:
            out.sample(5, 10, [address])
    assert gprof(elf.path, export(profiles.bundle("a.syscap"), "gmon") / "gmon.prog.out") == {"a": 2, "b": 1}


def test_svg_colours_jit_code_green():
    with syscap.Writer("a.syscap") as out:
        out.sample(5, 1, profiles.write_names(out, [b"jitted"]))
    frame = dict(flames(export("a.syscap", "svg")))["jitted"]
    red, green, blue = bytes.fromhex(frame.find(SVG + "rect").get("fill")[1:])
    assert green > max(red, blue)


def write_many_stacks():
    """Each export of it is larger than the output buffer."""
    rng = random.Random(1)
    with syscap.Writer("a.syscap") as out:
        addresses = [address for _ in range(40) for address in
                     profiles.write_names(out, [rng.randbytes(200).hex().encode() for _ in range(20)])]
        for _ in range(4000):
            out.sample(5, 1, rng.sample(addresses, 12))
    return profiles.bundle("a.syscap")


@pytest.mark.parametrize("form", ["folded", "svg", "callgrind", "pprof"])
def test_a_full_disk_or_closed_pipe_is_reported_once(form):
    for capture in write_many_stacks(), tools.CAPTURES / "sysprof-51-bundled.syscap":
        result = capsym("export", "--format", form, "-o", "/dev/full", capture, status=1)
        assert result.stderr == "capsym: Cannot write “/dev/full”: No space left on device\n"

    pipeline = ["bash", "-c", f'"$0" export --format={form} a.syscap | head -c0; exit $PIPESTATUS', tools.CAPSYM]
    assert run(*pipeline, status=128 + signal.SIGPIPE).stderr == ""
    # Python ignores SIGPIPE, and here the child inherits that.
    result = run(*pipeline, status=1, restore_signals=False)
    assert result.stderr == "capsym: Cannot write “standard output”: Broken pipe\n"
