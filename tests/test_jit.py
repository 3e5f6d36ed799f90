# SPDX-License-Identifier: LGPL-2.1-or-later
"""Perf maps and jitdumps, mostly for captures that are bundled later. The scenarios cover recording."""
import os
import re
import struct
from collections import Counter
from pathlib import Path
from time import monotonic_ns, time_ns

import pytest

from support import machine, syscap
from support.tools import build, capsym, folded, info, record, run, table_names

MAP = "1000 10 first\n1010 20 second [tier 2] with spaces\n1000 8 later\n"
EXPECTED = [["first | later"], ["first"], ["second [tier 2] with spaces"], ["(unknown)"]]


def bundle_with_map(make):
    os.makedirs("root/tmp")
    make(Path("root/tmp/perf-7.map"))
    with syscap.Writer("c") as out:
        out.map(1, 7, 0x1000, 0x2000, 0, "//anon")
        for address in (0x1000, 0x1008, 0x102F, 0x1030):
            out.sample(5, 7, [address])
    capsym("bundle", "c", "--sysroot=root")
    return table_names("c")


@pytest.mark.parametrize("text", [
    MAP, MAP.replace("\n", "\r\n"), MAP.replace("\n", "\r"), MAP.rstrip(), "\ufeff" + MAP, MAP.replace("\n", " \n\n"),
    "0x1000\t0X10\tfirst\n  0x1010  0x20  second [tier 2] with spaces\n00001000 8 later\n", "# note\n" + MAP + "10",
])
def test_a_perf_map_reads_alike_however_it_is_saved_and_a_reused_address_has_both_names(text):
    assert bundle_with_map(lambda path: path.write_bytes(text.encode())) == EXPECTED


def link(path):
    Path("root/real").write_text(MAP)
    path.symlink_to("../real")


def give_away(path):
    machine.need("root")
    path.write_text(MAP)
    os.chown(path, 4321, 4321)


@pytest.mark.parametrize("make, cause", [
    (link, "symbolic link"), (give_away, "owner"), (os.mkfifo, "regular file"),
    (lambda path: path.write_text(MAP, "utf-16"), "UTF-8"),
], ids=["link", "stranger", "fifo", "utf-16"])
def test_a_doubtful_perf_map_is_refused_with_the_reason(make, cause):
    assert bundle_with_map(make) == [["(unknown)"]] * 4
    assert cause in info("c")["modules"][0]["reason"]


@pytest.mark.parametrize("writer, name", [("itself", "first | later"),
                                          ("earlier boot", "(unknown)"), ("heir", "(unknown)")])
def test_a_perf_map_in_tmp_must_be_of_that_process_and_not_only_of_its_pid(writer, name):
    pid, now = os.getpid(), monotonic_ns()
    path = Path(f"/tmp/perf-{pid}.map")
    with syscap.Writer("c", begin=now - 9 * 10**9, end=now - 5 * 10**9) as out:
        out.note(1, -1, "recording", recorder="capsym", exact_wall_offset_ns=time_ns() - now,
                 boot_id=Path("/proc/sys/kernel/random/boot_id").read_text().strip())
        out.map(now - 8 * 10**9, pid, 0x1000, 0x2000, 0, "//anon")
        out.sample(now - 7 * 10**9, pid, [0x1000])
        if writer == "heir":
            out.exit(now - 6 * 10**9, pid)
    try:
        path.write_text(MAP)
        if writer == "earlier boot":
            os.utime(path, (1, 1))
        if writer == "heir" and run("stat", "-c%W", path).stdout.strip() == "0":
            pytest.skip("needs a /tmp that records when files were created")
        capsym("bundle", "c")
    finally:
        path.unlink()
    assert table_names("c") == [[name]]


RUNS_ANOTHER = r"""
#include <string.h>
#include <sys/mman.h>
void __attribute__((section("loop"), noinline)) spin(void) { for (volatile int i = 0; i < 50000000; i++) {} }
extern char __start_loop[], __stop_loop[];
int main(int argc, char **argv) {
  char path[64], *code = mmap((void *)0x20000000, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  sprintf(path, "/tmp/perf-%d.map", getpid());
  if (argc == 1) {
    FILE *map = fopen(path, "w");
    fputs("20000000 1000 never_ran\n", map);
    fclose(map);
    usleep(200000);
    execl(argv[0], argv[0], "again", NULL);
  }
  memcpy(code, __start_loop, __stop_loop - __start_loop);
  __builtin___clear_cache(code, code + 4096);
  ((void (*)(void))code)();
  usleep(200000);
  return unlink(path);
}
"""


def test_a_perf_map_does_not_name_the_code_of_the_program_after_an_exec():
    leaves = {stack.rpartition(";")[2] for stack in folded(record(build("prog", RUNS_ANOTHER, "-fno-stack-protector")))}
    assert "(unknown)" in leaves and "never_ran" not in leaves


def test_a_very_long_name_is_cut_and_control_characters_stay_text():
    names = bundle_with_map(lambda path: path.write_bytes(b"1000 8 " + "é".encode() * 20000 + b"\n1008 8 a\x1b[2J\xff"))
    assert len(names[0][0].encode()) <= 16384 and names[0][0].endswith("é…") and names[1] == ["a\\x1b[2J\\xff"]


def jitdump(order, flags=0):
    def load(time, address, index, name):
        body = struct.pack(order + "IIQQQQ", 7, 7, address, address, 16, index) + name.encode() + b"\0" + bytes(16)
        return struct.pack(order + "IIQ", 0, 16 + len(body), time) + body
    return (struct.pack(order + "6IQQ", 0x4A695444, 1, 40, 62, 0, 7, 1, flags)
            + load(10, 0x1000, 1, "old") + load(12, 0x1800, 3, "long" * 200) + struct.pack(order + "IIQ8x", 2, 24, 15)
            + struct.pack(order + "IIQII5Q", 1, 64, 20, 7, 7, 0x1100, 0x1000, 0x1100, 16, 1)
            + load(30, 0x1000, 2, "new") + load(40, 0x1000, 4, "cut short")[:-9])


def bundle_with_jitdump(contents):
    Path("jit-7.dump").write_bytes(contents)
    with syscap.Writer("c") as out:
        out.map(1, 7, 0x1000, 0x2000, 0, "//anon")
        out.map(2, 7, 0x9000, 0xA000, 0, os.path.abspath("jit-7.dump"), os.stat("jit-7.dump").st_ino)
        out.fork(25, 7, 8)
        for time, pid, address in [(5, 7, 0x1001), (11, 7, 0x1001), (21, 7, 0x1101), (31, 7, 0x1001), (45, 7, 0x1001),
                                   (45, 7, 0x1801), (45, 8, 0x1001)]:
            out.sample(time, pid, [address])
    capsym("bundle", "c")
    return folded("c")


@pytest.mark.parametrize("order", "<>")
def test_a_jitdump_names_each_function_in_its_turn_and_they_outlast_the_file(order):
    expected = {"pid-7;(unknown)": 1, "pid-7;old": 2, "pid-7;new": 2, "pid-7;" + "long" * 200: 1, "pid-8;old": 1}
    assert bundle_with_jitdump(jitdump(order)) == expected
    os.unlink("jit-7.dump")
    capsym("bundle", "c")
    assert folded("c") == expected


def test_a_jitdump_on_another_clock_gives_a_reused_address_both_names():
    assert bundle_with_jitdump(jitdump("<", flags=1)) == {
        "pid-7;old | new": 4, "pid-7;old": 1, "pid-7;" + "long" * 200: 1, "pid-8;old | new": 1}


@pytest.mark.parametrize("names, expected", [
    ("a b c d", "a | b | c | …"), ("a b a", "a | b"), ("JS:~f~/a.js:1:1 JS:*f~/a.js:1:1", "f")])
def test_the_names_of_one_address_are_each_given_once(names, expected):
    text = "".join(f"1000 8 {name.replace('~/', ' /')}\n" for name in names.split())
    assert bundle_with_map(lambda path: path.write_text(text))[0] == [expected]


NAMES = [
    ("JS:*work /srv/app.js:12:14", "work", "/srv/app.js"),
    ("JS:o+work /srv/app.js:12:14", "work", "/srv/app.js"),
    ("JS:*'get size file:///my app/a.mjs:2:3", "get size", "/my app/a.mjs"),
    ("LazyCompile:~open node:fs:540", "open", "node:fs"),
    ("JS:^ /srv/app.js:3:34", "(anonymous app.js:3:34)", "/srv/app.js"),
    ("JS:*made :1:17", "made", "[eval]"),
    ("JS:inflate-12-turbofan", "inflate", "[wasm]"),
    ("RegExp:a+b", "RegExp:a+b", "[v8]"),
    ("int java.lang.String.indexOf(int, java.lang.String)", "java.lang.String.indexOf", "[jvm]"),
    ("void a.B$$Lambda$1/0x00007f0001000a00.run()", "a.B$$Lambda$1.run", "[jvm]"),
    ("Interpreter", "(interpreted Java method)", "[jvm]"),
    ("instance void [Shop] Shop.Cart+Line::Add(class [System.Runtime]System.String)[OptimizedTier1]",
     "Shop.Cart.Line.Add", "Shop.dll"),
    ("!0 [Core] System.List`1[System.__Canon]::get_Item(int32)[PreJIT]", "System.List.get_Item", "Core.dll"),
    ("py::Cart.add:/srv/shop.py", "Cart.add", "/srv/shop.py"),
    ("void geometry::area(int)", "void geometry::area(int)", "/tmp/perf-7.map"),
]


def bundle_names(*options):
    os.makedirs("root/tmp")
    Path("root/tmp/perf-7.map").write_text("".join(f"{0x1000 + i:x} 1 {row[0]}\n" for i, row in enumerate(NAMES)))
    with syscap.Writer("c") as out:
        out.map(1, 7, 0x1000, 0x2000, 0, "//anon")
        for i in range(len(NAMES)):
            out.sample(5, 7, [0x1000 + i])
    capsym("bundle", "c", "--sysroot=root", *options)
    return [name for name, in table_names("c")]


def test_names_read_as_their_languages_users_write_them_and_tiers_are_one_row():
    assert bundle_names() == [name for _, name, _ in NAMES]
    assert {module["path"]: module["frames"] for module in info("c")["modules"]} == Counter(row[2] for row in NAMES)
    assert capsym("report", "c").stdout.count(" work\n") == 1


def test_no_demangle_keeps_the_jits_own_names():
    assert bundle_names("--no-demangle") == [row[0] for row in NAMES]


REUSES_AN_ADDRESS = r"""
#include <string.h>
#include <sys/mman.h>
void __attribute__((section("loop"), noinline)) spin(void) { for (volatile int i = 0; i < 1000000; i++) {} }
extern char __start_loop[], __stop_loop[];
static char *code;
KEEP void run_early(void) { for (clock_t end = clock() + 100000; clock() < end;) ((void (*)(void))code)(); }
KEEP void run_late(void) { for (clock_t end = clock() + 200000; clock() < end;) ((void (*)(void))code)(); }
int main(int argc, char **argv) {
  char path[64];
  code = mmap(NULL, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, __start_loop, __stop_loop - __start_loop);
  __builtin___clear_cache(code, code + 4096);
  sprintf(path, "/tmp/perf-%d.map", getpid());
  puts(path);
  FILE *map = fopen(path, "w");
  setvbuf(map, NULL, argc > 1 ? _IOFBF : _IOLBF, 4096);
  fprintf(map, "%lx 100 early\n", (long)code);
  run_early();
  fprintf(map, "%lx 100 late\n", (long)code);
  run_late();
  usleep(100000);
}
"""


@pytest.mark.parametrize("is_buffered", [False, True], ids=["line-by-line", "at-exit"])
def test_a_perf_maps_lines_hold_from_when_they_appeared(is_buffered):
    machine.need("perf_event")
    program = build("prog", REUSES_AN_ADDRESS, "-O0", "-fno-stack-protector")
    Path(capsym("record", "c", "--", program, *["buffered"] * is_buffered).stdout.strip()).unlink()
    pairs = {tuple(stack.split(";")[-2:]) for stack in folded("c", "--no-kernel") if ";run_" in stack}
    if is_buffered:
        assert {name for _, name in pairs} & {"early", "late", "early | late"} == {"early | late"}
    else:
        assert {("run_early", "early"), ("run_late", "late")} <= pairs
        assert not {("run_early", "late"), ("run_late", "early")} & pairs


def lines_record(entries):
    body = struct.pack("<QQ", 0x1000, len(entries)) + b"".join(
        struct.pack("<QII", address, line, 0) + file + b"\0" for address, line, file in entries)
    return struct.pack("<IIQ", 2, 16 + len(body), 1) + body


SCRIPT = b"/srv/application/app.js"
FREED = b"\x28\xee\1\0\0\0\0\0" * 2 + SCRIPT[16:]


@pytest.mark.parametrize("name, entries, expected", [
    ("f", [(0x1002, 3, b"a.lua"), (0x1004, 5, b"\xff"), (0x1008, 7, b"b.lua")], ["a.lua:3", "a.lua:5", "b.lua:7"]),
    (f"JS:*f {SCRIPT.decode()}:1:1", [(0x1040, 3, SCRIPT), (0x1048, 5, SCRIPT)], ["app.js:3", "app.js:3", "app.js:5"]),
    (f"JS:*f {SCRIPT.decode()}:1:1",
     [(0x1040, 3, FREED), (0x1044, 4, FREED + b"x"), (0x1048, 5, FREED), (0x1049, 5, FREED)],
     ["app.js:3", "app.js:5"]),
    (f"JS:^f {SCRIPT.decode()}:1:1", [(0x1040, 3, SCRIPT)], []),
], ids=["plain", "v8", "v8-freed-names", "v8-baseline"])
def test_a_jitdump_gives_lines(name, entries, expected):
    load = struct.pack("<IIQQQQ", 7, 7, 0x1000, 0x1000, 16, 1) + name.encode() + b"\0" + bytes(16)
    Path("jit-7.dump").write_bytes(struct.pack("<6IQQ", 0x4A695444, 1, 40, 62, 0, 7, 1, 0) + lines_record(entries)
                                   + struct.pack("<IIQ", 0, 16 + len(load), 1) + load)
    with syscap.Writer("c") as out:
        out.map(1, 7, 0x1000, 0x2000, 0, "//anon")
        out.map(2, 7, 0x9000, 0xA000, 0, os.path.abspath("jit-7.dump"), os.stat("jit-7.dump").st_ino)
        for address in (0x1003, 0x1004, 0x100F):
            out.sample(5, 7, [address])
    capsym("bundle", "c")
    rows = re.findall(r"(?m)(\d+)  (\S+:\d+) +f$", capsym("report", "--by=line", "c").stdout)
    assert Counter({line: int(count) for count, line in rows}) == Counter(expected)
