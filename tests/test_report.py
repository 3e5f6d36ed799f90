# SPDX-License-Identifier: LGPL-2.1-or-later
"""`report`, `symbols` and the filters."""
import collections
import fcntl
import json
import os
import pty
import random
import re
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest
from support import machine, profiles, syscap, tools
from support.profiles import SELF, STACKS, TOTAL, column, report
from support.tools import capsym

STOCK = [tools.CAPTURES / f"sysprof-{version}-bundled.syscap" for version in ("3.46", "51")]


def test_recursion_counts_once():
    capture, _ = profiles.known()
    assert tools.folded(capture) == STACKS
    assert list(column(capture, "self").items()) == list(SELF.items())
    assert column(capture, "total") == TOTAL
    assert capsym("report", capture).stdout.splitlines()[1].split() == ["74.0%", "84.0%", "74", "prog", "leaf"]


def test_groupings():
    capture, elf = profiles.known()

    def rows(by, *fields):
        return [tuple(row.get(field) for field in fields) for row in report(capture, "--by", by)["rows"]]

    assert rows("module", "name", "self", "total") == [(str(elf.path), 89, 99), ("[kernel]", 11, 11)]
    assert rows("process", "name", "pid", "total") == [("prog", 10, 95), ("other", 20, 4), ("kworker", 30, 1)]
    assert rows("thread", "tid", "total") == [(10, 65), (11, 30), (20, 4), (30, 1)]
    assert rows("line", "name", "line", "self", "total")[:3] == [
        ("leaf", 6, 44, 54), ("leaf", 3, 30, 30), ("walk", 11, 15, 59)]


def test_tree_and_callers():
    capture, _ = profiles.known()

    def rows(*options):
        return [(row["depth"], row["name"], row["total"]) for row in report(capture, *options)["rows"]]

    assert rows("--tree", "--min-percent=15") == [
        (0, "prog", 95), (1, "main", 95), (2, "walk", 55), (3, "walk", 40), (4, "leaf", 40), (2, "leaf", 40)]
    assert rows("--callers", "walk") == [(0, "walk", 59), (1, "walk", 40), (2, "main", 40), (1, "main", 19)]
    assert rows("--callers", "sys_*") == [(0, "sys_read", 11), (1, "leaf", 10), (2, "main", 10)]
    assert "“wal”" in capsym("report", "--callers", "wal", capture, status=1).stderr
    assert "No call stack" in capsym("report", "--callers", "*a?\udcf0", capture, status=1).stderr


def test_filters():
    capture, _ = profiles.known()
    for options, total in [("--pid=20,30", 5), ("--tid=11", 30), ("--comm=other --comm=kworker", 5), ("--time=2,4", 45),
                           ("--time=,1.5", 40), ("--time=5,", 5), ("--pid=10 --time=4,9", 10), ("--no-kernel", 99)]:
        assert report(capture, *options.split())["total"] == total, options
        assert sum(tools.folded(capture, *options.split()).values()) == total, options
    assert tools.folded(capture, "--no-kernel")["prog;main;leaf"] == 40
    assert tools.folded(capture, "--inlines")["prog;main;leaf;helper"] == 30
    assert column(capture, "self", "--inlines") == SELF | {"leaf": 44, "helper": 30}
    assert "matches the filters" in capsym("report", "--pid=99", capture).stderr


@pytest.mark.parametrize("options", ["--pid=x", "--time=3", "--time=3,2", "--time=nan,", "--weight=x", "--by=tree",
                                     "--tree --by=line", "--min-percent=101", "--limit=-5"])
def test_bad_usage(options):
    assert len(capsym("report", *options.split(), STOCK[0], status=2).stderr.splitlines()) == 1


def test_allocations_are_weighted_by_bytes():
    path = tools.CAPTURES / "sysprof-51-memprof.syscap"
    frames = syscap.Capture(path).frames
    sizes = [struct.unpack_from("<q", frame.body, 8)[0] for frame in frames if frame.type == syscap.ALLOCATION]
    assert report(path)["total"] == sum(size for size in sizes if size > 0) > 0
    assert report(path, "--weight=samples")["total"] == sum(frame.type == syscap.SAMPLE for frame in frames) > 0
    messages = capsym("report", path).stderr
    assert "--weight=samples" in messages


def test_a_capture_without_allocations_is_not_said_to_show_them():
    messages = capsym("report", "--weight=bytes", STOCK[0], status=None).stderr
    assert "has no allocations" in messages and "Showing" not in messages


def test_huge_sizes_do_not_wrap():
    with syscap.Writer("a.syscap") as out:
        for _ in range(5):
            out.allocation(2, 1, 8, 2**62, [0x1000])
    assert report("a.syscap")["total"] == 2**63 - 1


def test_many_stacks_match_a_plain_count():
    """Enough blocks for several threads, and stacks with long common beginnings."""
    rng, names, expected = random.Random(1), [f"f{i:02}" for i in range(40)], collections.Counter()
    paths = [[]]
    while len(paths) < 3000:
        paths.append(rng.choice(paths[-30:])[:60] + [rng.randrange(len(names))])
    with syscap.Writer("a.syscap") as out:
        addresses = profiles.write_names(out, [name.encode() for name in names])
        for _ in range(25000):
            pid, path = rng.randrange(1, 4), rng.choice(paths)
            out.sample(5, pid, [addresses[i] for i in reversed(path)])
            expected[(f"pid-{pid}", *(names[i] for i in path))] += 1
    assert capsym("export", "--format=folded", "a.syscap").stdout.splitlines() == [
        f"{';'.join(stack)} {count}" for stack, count in sorted(expected.items())]
    totals = collections.Counter()
    for stack, count in expected.items():
        totals.update(dict.fromkeys(stack[1:] or ["(unknown)"], count))
    assert column("a.syscap", "total") == totals


@pytest.mark.parametrize("capture", STOCK, ids=lambda path: path.stem)
def test_stock_captures(capture):
    assert report(capture)["total"] == tools.info(capture)["samples"]
    user, kernel = (symbols(capture, name)[0] for name in ("main", "do_syscall_64"))
    assert (user["module"], "vaddr" in user, kernel["kind"]) == ("/opt/demo/demo", False, "kernel")
    assert [symbols(capture, found["address"])[0]["name"] for found in (user, kernel)] == ["main", "do_syscall_64"]


@pytest.mark.parametrize("command", ["report", "symbols", "export --format=folded"])
def test_no_symbols_gives_a_hint(command):
    assert "capsym bundle" in capsym(*command.split(), tools.CAPTURES / "sysprof-51-no-decode.syscap").stderr


def on_terminal(columns, rows, *args, **environment):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    subprocess.run([tools.CAPSYM, *args], stdout=theirs, check=True, timeout=60,
                   env=os.environ | {"TERM": "xterm"} | environment)
    os.write(theirs, b"\0")
    text = b""
    while not text.endswith(b"\0"):
        text += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return text[:-1].decode()


def test_report_fits_the_terminal():
    with syscap.Writer("a.syscap") as out:
        for address in profiles.write_names(out, [f"{i}{'関数' * 60}".encode() for i in range(30)]):
            out.sample(5, 1, [address])
    for columns in 10, 45, 80:
        lines = on_terminal(columns, 12, "report", "a.syscap", NO_COLOR="1").splitlines()
        assert len(lines) == 10 and "\033" not in "".join(lines)
        assert columns - 1 <= max(len(line) + len(re.findall("[関数]", line)) for line in lines) <= columns
    assert "22 more lines" in lines[-1]
    assert re.search("\033\\[33m▍", on_terminal(80, 12, "report", "a.syscap"))
    piped = capsym("report", "a.syscap").stdout
    assert piped.count("関数" * 60) == 30 and not re.search("[\033▍]", piped)


def symbols(capture, *args, **options):
    return json.loads(capsym("symbols", "--json", capture, *args, **options).stdout)["symbols"]


@pytest.mark.parametrize("flags", ["-pie", "-no-pie"])
def test_symbols_agree_with_addr2line(flags):
    capture, elf = profiles.known(flags)
    found = symbols(capture, "--pid=10", hex(elf["in_helper"]), hex(elf["in_walk"]))
    assert [int(item["vaddr"], 16) for item in found] == [elf.symbols["in_helper"], elf.symbols["in_walk"]]
    for item in found:
        expected = tools.run("addr2line", "-fi", "-e", elf.path, item["vaddr"]).stdout.split()
        assert [word for frame in item["frames"]
                for word in (frame["name"], f"{frame['file']}:{frame['line']}")] == expected
    assert re.search(r"leaf\+0x\w+  \S+prog.c:7\n +inlines helper  \S+prog.c:3\n",
                     capsym("symbols", capture, hex(elf["in_helper"])).stdout)
    assert symbols(capture, "--returns", hex(elf["after_main"]))[0]["line"] == 14


def test_symbols_by_name_and_maps():
    capture, elf = profiles.known()
    assert {(item["pid"], item["name"]) for item in symbols(capture)} == {
        (0, "sys_read"), *((pid, name) for pid in (10, 20) for name in ("main", "walk", "leaf"))}
    assert [(item["pid"], int(item["address"], 16)) for item in symbols(capture, "lea?")] == [
        (10, elf["leaf"]), (20, elf["leaf"])]
    missing = ["never_sampled", hex(profiles.KERNEL + 0x200)]
    assert [item["name"] for item in symbols(capture, *missing, "sys_read", status=1)] == ["sys_read"]
    assert "no process 99" in capsym("symbols", "--pid=99", capture, status=1).stderr

    process, = json.loads(capsym("symbols", "--maps", "--json", "--pid=20", capture).stdout)["processes"]
    assert [(item["path"], item["build_id"]) for item in process["maps"]] == [(str(elf.path), elf.build_id)]
    assert capsym("symbols", "--maps", capture).stdout.count(str(elf.path)) == 2


def test_library_from_python():
    machine.need(str(tools.BUILD / "src/Capsym-1.typelib"))
    capture, elf = profiles.known()
    script = f"""if True:
        import gi, json
        gi.require_version("Capsym", "1")
        from gi.repository import Capsym
        only = Capsym.Filter.new()
        only.add_pid(10)
        profile = Capsym.Profile.new(Capsym.Capture.open("{capture}", None), only, None)
        profile.export(Capsym.Format.FOLDED, "out.folded", None)
        walk = profile.list_functions()[1]
        path, node = [], 0
        while node := profile.get_node_first_child(node):
            path.append([profile.get_node_entry(node).get_name(), profile.get_node_total(node)])
        print(json.dumps([
            path,
            *([[e.get_name(), e.get_total()] for e in calls(walk)]
              for calls in (profile.list_callers, profile.list_callees)),
            [[e.get_name(), e.get_line()] for e in profile.lookup(10, {elf["in_helper"]}, -1)],
            [[m.get_path(), m.get_n_named_frames()] for m in profile.list_modules(None)][1:]]))"""
    folder = str(tools.BUILD / "src")
    result = tools.run(sys.executable, "-c", script,
                       env=os.environ | {"GI_TYPELIB_PATH": folder, "LD_LIBRARY_PATH": folder})
    assert json.loads(result.stdout) == [
        [["prog", 95], ["main", 95], ["leaf", 40], ["sys_read", 10]], [["main", 55], ["walk", 40]],
        [["leaf", 40], ["walk", 40]], [["helper", 3], ["leaf", 7]], [["[kernel]", 11]]]
    assert Path("out.folded").read_text() == capsym("export", "--format=folded", "--pid=10", capture).stdout


def test_a_recorded_thread_is_found_by_its_name():
    program = tools.build("prog", """
        #include <pthread.h>
        #include <time.h>
        void *work(void *unused) {
          pthread_setname_np(pthread_self(), "busy thread");
          while (clock() < CLOCKS_PER_SEC / 5) {}
          return unused;
        }
        int main(void) { pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); }
        """, "-pthread")
    row, = report(tools.record(program), "--by=thread", "--comm=busy thread")["rows"]
    assert (row["name"], row["process"]) == ("busy thread", "prog") and row["tid"] != row["pid"]
