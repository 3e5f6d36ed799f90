# SPDX-License-Identifier: LGPL-2.1-or-later
"""Code that could be given another function's name: folded, moved, without a scope, or of one name."""
import os
import struct
import subprocess
from pathlib import Path

import pytest

from support import machine, profiles, syscap
from support.places import bytes_of, chains, look_up, names, rebundle, the_module, write_capture
from support.tools import Elf, build, capsym, folded, info, module_info, record, run, stock_names, table_names

TWINS = """KEEP void encode (long n) { while (n--) __asm__ volatile (""); }
KEEP void decode (long n) { while (n--) __asm__ volatile (""); }
KEEP void one (void) { encode (1); __asm__ volatile ("after_encode: nop; nop; nop"); }
KEEP void two (void) { decode (1); __asm__ volatile ("after_decode: nop"); }
KEEP void any (void (*f) (long)) { f (1); __asm__ volatile ("after_any: nop; nop"); }
int main (void) { one (); two (); any (encode); }"""


def build_twins(*flags, linker="lld", **options):
    machine.need(f"ld.{linker}")
    elf = Elf(build("prog", TWINS, "-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all", *flags, **options))
    code = next(elf[name] for name in elf.symbols if name in ("encode", "_Z6encodel"))
    with syscap.Writer("c") as out:
        elf.map(out, 1, 7)
        for count, call in enumerate(["encode", "decode", "any"], 1):
            for _ in range(count):
                out.sample(2, 7, [code, elf[f"after_{call}"]])
    capsym("bundle", "c")


def list_calls(capture, *options):
    """{(caller, the callee's names): samples}"""
    stacks = ([name.partition("(")[0] for name in stack.replace(" | ", ";").split(";")[1:]] + [count]
              for stack, count in folded(capture, *options).items())
    return {(caller, *sorted(callees)): count for caller, *callees, count in stacks}


CALLS = {("one", "encode"): 1, ("two", "decode"): 2, ("any", "decode", "encode"): 3}


@pytest.mark.parametrize("flags, options", [
    (["-g"], {}), (["-gdwarf-4"], {}), (["-g", "-gsplit-dwarf"], {}), (["-g"], {"linker": "gold"}),
    (["-g"], {"compiler": "clang"}), (["-g"], {"compiler": "g++", "language": "c++"}),
], ids=["gcc", "dwarf-4", "split", "gold", "clang", "c++"])
def test_folded_code_has_the_name_that_was_called(flags, options):
    build_twins(*flags, **options)
    assert list_calls("c") == CALLS
    assert all("encode" in stack[0] and "decode" in stack[0] for stack in table_names("c"))


def test_folded_names_last_through_every_edit_and_have_only_their_own_lines():
    build_twins("-g")
    rows = profiles.report("c", "--by=line")["rows"]
    lines = {row["name"]: row.get("line") for row in rows}
    assert lines["encode"] in (1, None) and lines["decode"] in (2, None) and lines["two"] == 4
    os.unlink("prog")
    capsym("bundle", "c")
    capsym("merge", "c", "-o", "merged")
    capsym("trim", "c", "--focus=decode", "-o", "trimmed")
    assert list_calls("c") == list_calls("merged") == CALLS
    assert list_calls("trimmed") == list_calls("c", "--focus=decode") and ("two", "decode") in list_calls("trimmed")


def test_without_debug_information_folded_code_has_all_its_names():
    build_twins()
    assert set(list_calls("c")) == {(caller, "decode", "encode") for caller in ("one", "two", "any")}


ALIASES = """static KEEP void implementation (void) { BURN (1); }
void work (void) __attribute__ ((alias ("implementation"))), working (void) __attribute__ ((alias ("work")));
int main (void) { working (); }"""
CUSTOMARY = """KEEP void work (void) { BURN (1); }
void __work (void) __attribute__ ((alias ("work"))), w (void) __attribute__ ((weak, alias ("work")));
int main (void) { w (); }"""


@pytest.mark.parametrize("source, flags", [(ALIASES, []), (ALIASES, ["-g", "-fuse-ld=lld"]),
                                           (CUSTOMARY, ["-fuse-ld=lld"])],
                         ids=["GNU ld", "lld with DWARF", "by custom"])
def test_aliases_keep_one_public_name(source, flags):
    elf = Elf(build("prog", source, *flags))
    assert names(look_up(elf, [elf.symbols["work"]])) == ["work"]


MOVED = """static KEEP void hot (void) { __asm__ ("nop"); }
static KEEP void decoy (void) { __asm__ (".skip 9000, 0x90"); }
void entry (void) { hot (); decoy (); }"""


@pytest.mark.parametrize("has_binary", [True, False])
@pytest.mark.parametrize("before, after", [(0, 0x1000), (0, 0x30000000), (0x2000, 0)])
def test_a_debug_file_from_before_prelinking_is_shifted(before, after, has_binary):
    def link(name, start):
        return build(name, MOVED, "-g", "-shared", "-fPIC", "-fno-toplevel-reorder",
                     f"-Wl,--build-id=0x{'12' * 20},-Ttext-segment={start:#x}")
    library = Elf(link("lib.so", after))
    run("strip", "lib.so")
    look_up(library, [library.symbols["hot"], library.symbols["decoy"] + 10])
    os.mkdir("debug")
    run("objcopy", "--only-keep-debug", link("before.so", before), "debug/lib.so.debug")
    if not has_binary:
        os.unlink("lib.so")
    assert [(name, line) for place in rebundle("--debug-dir=debug") for name, _, line in place.frames] == [
        ("hot", 1), ("decoy", 2)]


SCOPES = """#define IN __attribute__ ((always_inline))
volatile int sink;
namespace { struct Reader { IN void run () { sink = 1; } }; struct Writer { void run (); }; }
inline IN void Writer::run () { sink = 2; }
namespace io { static inline IN void run () { sink = 3; } }
extern "C" KEEP void load () {
  Reader ().run (); Writer ().run (); io::run ();
  [] () IN { sink = 4; } ();
  [] () IN { [] () IN { sink = 5; } (); } ();
}
int main () {}"""


@pytest.mark.parametrize("flags", [["-g"], ["-gdwarf-4"], ["-g", "-gsplit-dwarf"]], ids=["5", "4", "split"])
def test_inlined_functions_without_a_mangled_name_keep_their_scopes(flags):
    elf = Elf(build("prog", SCOPES, "-w", *flags, compiler="g++", language="c++"))
    assert {chain.split(";")[-1] for chain in chains(look_up(elf, bytes_of("prog", "load")))} == {
        "load", "(anonymous namespace)::Reader::run", "(anonymous namespace)::Writer::run", "io::run",
        "load::{lambda at 8:4}::operator()", "load::{lambda at 9:4}::operator()::{lambda at 9:15}::operator()"}


@pytest.mark.parametrize("files, flags, expected", [
    ("a.c b.c", [], "a.c b.c"), ("a.c b.c", ["-g"], "a.c b.c"), ("x/u.c y/u.c", ["-g"], "{0}/x/u.c {0}/y/u.c")])
def test_static_functions_of_one_name_are_told_apart_by_file(files, flags, expected, folder):
    for number, file in enumerate(files.split()):
        Path(file).parent.mkdir(exist_ok=True)
        Path(file).write_text(f"static KEEP void step (void) {{ BURN ({number}); }} void *f{number} = step;")
    elf = Elf(build("prog", "int main (void) {}", *flags, *files.split()))
    steps = [int(line.split()[0], 16) for line in run("nm", "-n", "prog").stdout.splitlines() if line.endswith(" step")]
    assert names(look_up(elf, steps[:1])) == ["step"]
    rows = [f"step ({file})" for file in expected.format(folder).split()]
    assert names(look_up(elf, steps + steps[:1]))[:2] == rows == names(rebundle())[:2]
    assert profiles.column("c", "self", "--focus=step") == {rows[0]: 2, rows[1]: 1}


def test_the_copies_of_a_headers_function_stay_one():
    Path("h.h").write_text("static KEEP void step (void) { BURN (1); }")
    for name in "ab":
        Path(f"{name}.c").write_text(f'#include "h.h"\nvoid *{name} = step;')
    elf = Elf(build("prog", "int main (void) {}", "-g", "a.c", "b.c"))
    steps = [int(line.split()[0], 16) for line in run("nm", "prog").stdout.splitlines() if line.endswith(" step")]
    assert names(look_up(elf, steps)) == ["step", "step"]


@pytest.mark.parametrize("libraries, sampled, n_named", [("aaaab", "ab", 0), ("ab", "b", 0), ("aaaaa", "a", 5)])
def test_a_stock_tables_name_is_kept_only_where_one_library_was(libraries, sampled, n_named):
    base = 0x7F0000000000
    with syscap.Writer("c") as out:
        for turn, library in enumerate(libraries):
            out.map(100 * turn + 10, 7, base, base + 0x2000, 0, f"/none/lib{library}.so", inode=ord(library))
            if library in sampled:
                out.sample(100 * turn + 20, 7, [base + 0x1000])
        out.embed(900, "__symbols__", struct.pack("<QQII8x", base + 0x1000, base + 0x1010, 7, 65) + bytes(33) + b"f\0")
    capsym("bundle", "c")
    assert profiles.column("c", "self").get("f", 0) == n_named


@pytest.mark.parametrize("name", ["server", "Web Content"])
def test_stock_sysprof_has_a_forked_childs_name_and_a_kallsyms(name):
    capture = record(build("prog", f"""int main (void) {{ prctl (PR_SET_NAME, "{name}");
      if (!fork ()) {{ BURN (50); }} wait (NULL); }}""", "-include", "sys/prctl.h"))
    child = max(profiles.report(capture, "--by=process")["rows"], key=lambda row: row["self"])
    parsed = syscap.Capture(capture)
    assert child["name"] == name and len(parsed.files()["/proc/kallsyms"]) == 1
    assert sum(frame.type == syscap.PROCESS and frame.pid == child["pid"] for frame in parsed.frames) == 1
    assert any("main" in stack for pid, stack in stock_names(capture) if pid == child["pid"])


@pytest.mark.parametrize("build_id", ["uuid", "none"])
@pytest.mark.parametrize("name", ["two\nlines", "really\\012", "old (deleted)", "both\n (deleted)"])
def test_a_path_that_proc_spells_otherwise_is_found_later(name, build_id):
    machine.need("perf_event")
    program = build(name, 'HOT (spin) int main (void) { puts (""); fflush (stdout); for (;;) spin (); }',
                    f"-Wl,--build-id={build_id}")
    with subprocess.Popen([program], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            capsym("record", "c", "--no-decode", "--duration=0.1", "-p", process.pid)
        finally:
            process.kill()
    capsym("bundle", "c")
    assert profiles.column("c", "total")["spin"] > 0


def test_split_files_that_a_rebuild_removes_are_held():
    Path("a.c").write_text("""static inline __attribute__ ((always_inline)) void inner (void) { BURN (300); }
      int main (void) { inner (); system ("rm *.dwo"); }""")
    capture = record(build("prog", "", "-g", "-gsplit-dwarf", "a.c"))
    assert not list(Path().glob("*.dwo")) and "lines_problem" not in module_info(capture, "/prog")
    assert profiles.column(capture, "total", "--inlines")["inner"] > 0


@pytest.fixture
def stripped():
    os.mkdir("debug")
    elf = Elf(build("prog", "HOT (spin) int main (void) {}", "-g"))
    run("objcopy", "--only-keep-debug", "prog", "prog.good")
    run("strip", "prog")
    write_capture(elf, [elf.symbols["spin"]])
    return elf


def cut_short(path, to):
    Path(to).write_bytes(Path(path).read_bytes()[:-500])


@pytest.mark.parametrize("has_binary", [True, False])
@pytest.mark.parametrize("spoil, problem", [
    (lambda: build("debug/prog.debug", "int main (void) {}", "-g"), "debug-file-differs"),
    (lambda: cut_short("prog.good", "debug/prog.debug"), "debug-file-damaged"),
    (lambda: Path("debug/prog.debug").touch(), "debug-file-damaged"),
], ids=["other build", "cut", "empty"])
def test_a_useless_debug_file_is_not_called_missing(stripped, spoil, problem, has_binary):
    rebundle()
    assert the_module()["problem"] == "stripped"
    spoil()
    if not has_binary:
        os.unlink("prog")
    rebundle("--debug-dir=debug")
    assert the_module()["problem"] == problem and "debug/prog.debug" in the_module()["reason"]
    os.replace("prog.good", "debug/prog.debug")
    assert names(rebundle("--debug-dir=debug")) == ["spin"]


def test_a_debug_file_without_its_binary_says_so(stripped):
    os.rename("prog.good", "debug/prog.debug")
    os.rename("prog", "elsewhere")
    rebundle("--debug-dir=debug")
    assert the_module()["problem"] == "only-debug-file"
    os.rename("elsewhere", "debug/any-name")
    assert names(rebundle("--debug-dir=debug")) == ["spin"]


def test_a_truncated_binary_is_not_called_stripped(stripped):
    cut_short("prog", "prog")
    rebundle()
    assert info("c")["modules"][0]["problem"] == "bad-elf" and "cut short" in the_module()["reason"]
