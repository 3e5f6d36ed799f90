# SPDX-License-Identifier: LGPL-2.1-or-later
"""`capsym annotate` and `--embed`, mostly on written captures whose every sample is known."""
import json
import os
import re
import sys
from pathlib import Path

import pytest

from support import machine, profiles, syscap, tools

SOURCE = """\
#include <stdio.h>
static const char unrelated[] = "not in any function";
static inline __attribute__((always_inline)) void helper(void) {
  __asm__ volatile("in_helper: nop");
}
__attribute__((noinline)) void unsampled(void) { puts(unrelated); }
__attribute__((noinline)) void work(int n) {
  __asm__ volatile("in_work: nop"); /* VERSION */
  helper();
  if (n == 7) unsampled();
  __asm__ volatile("nop; after_call: nop");
\tputs("\033[2J");
}
int main(int argc, char **argv) {
  work(argc);
  __asm__ volatile("nop; after_main: nop");
}
"""


def build(*flags, compiler="gcc", version="first"):
    machine.need(compiler)
    Path("src").mkdir(exist_ok=True)
    Path("src/prog.c").write_text(SOURCE.replace("VERSION", version))
    tools.run(compiler, "-O1", "-g", "-Wl,--build-id", *flags, "src/prog.c", "-o", "prog")
    elf = tools.Elf("prog")
    tools.run("strip", "-w", "-N", "in_*", "-N", "after_*", "prog")
    return elf


def write(elf, *options, capture="c.syscap"):
    """`work` has 10 samples of its own, 30 in `helper`, and 20 below a call to itself. Returns bundle's messages."""
    with syscap.Writer(capture) as out:
        out.process(1, 10, "prog")
        elf.map(out, 1, 10)
        for count, stack in (10, ["in_work"]), (30, ["in_helper"]), (20, ["in_work", "after_call", "after_call"]):
            for _ in range(count):
                out.sample(5, 10, [elf[label] for label in (*stack, "after_main")])
    return tools.capsym("bundle", "--sysroot=/", *options, capture).stderr


def annotate(*args, capture="c.syscap"):
    return json.loads(tools.capsym("annotate", "--json", capture, *args).stdout)["functions"]


def texts(function):
    return "\n".join(row.get("text", "") for row in function["rows"])


def weights(function):
    return [(row["depth"], row["line"], row["self"], row["total"]) for row in function["rows"] if row["total"]]


WEIGHTS = [(0, 8, 30, 30), (0, 9, 0, 30), (1, 4, 30, 30), (0, 11, 0, 20)]


def test_source_comes_from_the_capture_alone():
    write(build(), "--embed=source")
    os.remove("prog")
    os.remove("src/prog.c")
    work, = annotate("work")
    assert (work["self"], work["total"], weights(work), work["warnings"]) == (60, 60, WEIGHTS, [])
    assert [row["line"] for row in work["rows"] if row["depth"] == 0] == list(range(7, 14))
    assert [(each["name"], weights(each)) for each in annotate("help*")] == [("helper", [(0, 4, 30, 30)])]
    assert tools.info("c.syscap")["embedded"] == {"source": 2, "code": 0}
    assert "functions with source text: 2" in tools.capsym("info", "c.syscap").stdout

    text = tools.capsym("annotate", "c.syscap", "work").stdout
    assert re.search(r"50.0% +50.0% +↳ helper at prog.c:4: +__asm__", text) and "just after" in text
    assert '        puts("\\x1b[2J");' in text
    assert "not in any function" not in texts(annotate("*")[0]) + texts(annotate("main")[0])
    assert "No sampled function" in tools.capsym("annotate", "c.syscap", "unsampled", status=1).stderr


def test_without_embedded_text():
    write(build())
    assert not [name for name in syscap.Capture("c.syscap").files() if name.startswith("__embedded")]
    work, = annotate("work")
    assert weights(work) == WEIGHTS and texts(work).strip() == "" and "--source-dir" in work["warnings"][0]
    work, = annotate("work", "--asm")
    assert [(row["self"], row["total"]) for row in work["rows"] if "address" in row] == [(30, 30), (30, 30), (0, 20)]

    os.renames("src", "moved/src")
    work, = annotate("work", "--source-dir=moved")
    assert [row["line"] for row in work["rows"] if row["depth"] == 0] == list(range(7, 14))
    assert "/* first */" in texts(work) and "cannot verify" in work["warnings"][0]


def list_instructions(function):
    if any("no disassembler" in warning for warning in function["warnings"]):
        pytest.skip("needs a build with that disassembler")
    return [row for row in function["rows"] if "address" in row]


@pytest.mark.parametrize("flags, callee", [([], "puts@plt"), (["-fno-plt"], "puts")])
def test_instructions_agree_with_objdump(flags, callee):
    machine.need("objdump")
    write(build(*flags), "--embed=code")
    listing = tools.run("objdump", "--disassemble=work", "--no-show-raw-insn", "prog").stdout
    os.remove("prog")
    rows = list_instructions(annotate("work", "--asm")[0])
    assert [row["address"] for row in rows] == ["0x" + at for at in re.findall(r"^ +(\w+):", listing, re.M)]
    assert sorted((row["line"], row["self"], row["total"]) for row in rows if row["total"]) == [
        (4, 30, 30), (8, 30, 30), (11, 0, 20)]
    assert {(row["line"], name) for row in rows for name in re.findall("<(.*)>", row["text"])} == {
        (10, "unsampled"), (12, callee)}
    assert [row["text"] for row in list_instructions(annotate("helper", "--asm")[0])] == ["nop"]


@pytest.mark.parametrize("target, code, expected", [
    ("aarch64", "udiv w0, w1, w2; bl callee; .word 0xffffffff; ret",
     ["udiv w0, w1, w2", "bl .* <callee>", ".byte 0xff, 0xff, 0xff, 0xff", "ret"]),
    ("x86_64", "vpdpbusd %zmm1, %zmm2, %zmm3; .byte 6; jmp callee; .byte 0xe8",
     ["vpdpbusd zmm3, zmm2, zmm1", ".byte 0x06", "jmp .* <callee>", ".byte 0xe8"]),
])
def test_any_machine_decodes_both_architectures(target, code, expected):
    machine.need("clang", "ld.lld")
    tools.run("clang", f"--target={target}-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,--build-id,-ef",
              "-x", "assembler", "-", "-o", "prog", input=f"""
              .globl f; .type f, @function; f: {code}; .size f, . - f
              .type callee, @function; callee: ret; .size callee, . - callee\n""")
    elf = tools.Elf("prog")
    with syscap.Writer("c.syscap") as out:
        elf.map(out, 1, 10)
        out.sample(5, 10, [elf["f"]])
    tools.capsym("bundle", "--embed=code", "c.syscap")
    assert re.fullmatch("\n".join(expected), "\n".join(row["text"] for row in
                                                       list_instructions(annotate("f", "--asm")[0])))


def test_inlined_calls_are_brief_in_text():
    Path("prog.cpp").write_text("""\
namespace n { template <class T> struct Box { __attribute__((always_inline)) T operator<(T) {
  __asm__ volatile("often: nop");
  __asm__ volatile("seldom: nop");
  return 0; } }; }
int main() { return n::Box<unsigned>() < 1; }
""")
    machine.need("g++")
    tools.run("g++", "-O1", "-g", "-Wl,--build-id", "prog.cpp", "-o", "prog")
    elf = tools.Elf("prog")
    tools.run("strip", "-N", "often", "-N", "seldom", "prog")
    with syscap.Writer("c.syscap") as out:
        elf.map(out, 1, 10)
        for label in ["often"] * 199 + ["seldom"]:
            out.sample(5, 10, [elf[label]])
    tools.capsym("bundle", "c.syscap")
    for options, lines in ([], [2]), (["--min-percent=0"], [2, 3]):
        assert re.findall("↳ (.*)", tools.capsym("annotate", *options, "c.syscap", "main").stdout) == [
            f"n::Box::operator< at prog.cpp:{line}" for line in lines]


def edit_source():
    Path("src/prog.c").write_text(SOURCE.replace("VERSION", "edited"))
    os.utime("src/prog.c", (2**31, 2**31))


def test_a_checksum_decides_whatever_the_date():
    elf = build("-gdwarf-5", compiler="clang")
    os.utime("src/prog.c", (2**31, 2**31))
    write(elf, "--embed=source")
    assert "/* first */" in texts(annotate("work")[0]) and annotate("work")[0]["warnings"] == []
    edit_source()
    os.utime("src/prog.c", (1, 1))
    assert "its checksum differs" in write(elf, "--embed=source")
    assert tools.info("c.syscap")["embedded"]["source"] == 0


def test_a_newer_file_is_warned_of():
    elf = build("-gdwarf-4")
    edit_source()
    assert "is newer than the program" in write(elf, "--embed=source")
    assert "may not match" in annotate("work")[0]["warnings"][0]


def test_debuginfod_has_the_text(folder, monkeypatch):
    elf = build("-gdwarf-4")
    served = folder / "server/buildid" / elf.build_id / "source"
    copy = Path(f"{served}{folder}/src/prog.c")
    copy.parent.mkdir(parents=True)
    copy.write_text(Path("src/prog.c").read_text())
    edit_source()
    monkeypatch.setenv("DEBUGINFOD_URLS", f"file://{folder}/server")
    write(elf, "--embed=source")
    assert "/* first */" in texts(annotate("work")[0]) and annotate("work")[0]["warnings"] == []


@pytest.mark.parametrize("private, mode", [("src/prog.c", 0o640), ("src", 0o750)])
def test_root_embeds_only_what_the_owner_may_read(private, mode):
    machine.need("root")
    elf = build()
    os.chown("prog", machine.NOBODY, machine.NOBODY)
    write(elf, "--embed=source")
    assert tools.info("c.syscap")["embedded"]["source"] == 2
    os.chmod(private, mode)
    assert f"user {machine.NOBODY}, who owns" in write(elf, "--embed=source")
    assert tools.info("c.syscap")["embedded"]["source"] == 0
    os.chown(private, machine.NOBODY, -1)
    write(elf, "--embed=source")
    assert tools.info("c.syscap")["embedded"]["source"] == 2


def test_excerpts_stay_with_their_build():
    for version in "first", "second":
        write(build("-Wl,--build-id=uuid", version=version), "--embed=source,code",
              capture=f"{version}.syscap")
    tools.capsym("bundle", "--embed=source,code", "second.syscap")
    assert [len(copies) for name, copies in syscap.Capture("second.syscap").files().items()
            if name.startswith("__embedded")] == [1] * 4
    write(build("-Wl,--build-id=uuid", version="third"), capture="third.syscap")
    tools.capsym("bundle", "first.syscap")
    tools.capsym("merge", "-o", "c.syscap", "first.syscap", "second.syscap", "third.syscap")
    assert sorted(re.findall(r"/\* (\w+)", texts(each)) for each in annotate("work", "--asm")) == [
        [], ["first"], ["second"]]


def test_merge_drops_what_has_no_build_id():
    write(build("-Wl,--build-id=none"), "--embed=source", capture="first.syscap")
    assert "/* first */" in texts(annotate("work", capture="first.syscap")[0])
    write(build("-Wl,--build-id=none", version="other"), capture="second.syscap")
    assert "leaves out" in tools.capsym("merge", "-o", "c.syscap", "first.syscap", "second.syscap").stderr
    assert tools.info("c.syscap")["embedded"]["source"] == 0


def test_a_damaged_excerpt_costs_only_itself():
    elf = build()
    write(elf, "--embed=source,code")
    packed, = (copies[0] for name, copies in syscap.Capture("c.syscap").files().items()
               if name.startswith("__embedded_source") and name.endswith(f"/{elf.symbols['work']:x}.gz"))
    Path("c.syscap").write_bytes(Path("c.syscap").read_bytes().replace(packed, packed[:-8] + bytes(8)))
    work, = annotate("work")
    assert weights(work) == WEIGHTS and "Cannot read the embedded file" in work["warnings"][0]
    assert "work(argc);" in texts(annotate("main")[0]) and texts(annotate("work", "--asm")[0]).strip()


def test_the_hottest_come_first_within_the_budget():
    elf = tools.Elf(tools.build("prog", "".join(f'KEEP void {name}(void) {{ __asm__(".skip 1100000, 0x90"); }}'
                                                for name in ("cold", "hot")) + "int main(void) {}", "-fno-ipa-icf"))
    with syscap.Writer("c.syscap") as out:
        elf.map(out, 1, 10)
        for name in "cold", "hot", "hot":
            out.sample(5, 10, [elf[name]])
    assert "1 function was not embedded" in tools.capsym("bundle", "--embed=code", "c.syscap").stderr
    name, = (name for name in syscap.Capture("c.syscap").files() if name.startswith("__embedded"))
    assert name.endswith(f"/{elf.symbols['hot']:x}.gz")


def test_bad_usage():
    capture, _ = profiles.known()
    tools.capsym("bundle", "--embed=text", capture, status=2)
    assert "--no-lines" in tools.capsym("bundle", "--embed=source", "--no-lines", capture, status=1).stderr
    tools.capsym("annotate", "--source-dir=nowhere", capture, "leaf", status=2)
    assert "no source lines" in tools.capsym("annotate", capture, "sys_read").stderr


SCRIPT = """\
import time
def spin():
    end = time.process_time() + 0.3
    while time.process_time() < end:
        sum(range(20000))  # the costly line
    return "never sampled"
unrelated = 1
spin()
"""


def test_python():
    Path("app.py").write_text(SCRIPT)
    os.chmod("app.py", 0o600)
    tools.record(sys.executable, "app.py", options=["--embed=source"], capture="c.syscap")
    os.remove("app.py")
    spin, = annotate("spin")
    assert [row["text"] for row in spin["rows"] if "line" in row] == SCRIPT.splitlines()[1:6]
    assert max(spin["rows"], key=lambda row: row["total"])["line"] == 5 and spin["warnings"] == []


def test_a_script_cannot_name_a_file_that_its_user_may_not_read():
    machine.need("root", "setpriv")
    Path("private.py").write_text(SCRIPT)
    os.chmod("private.py", 0o600)
    tools.record(*machine.AS_NOBODY, sys.executable, "-c",
                 f"exec(compile({SCRIPT!r}, {os.path.abspath('private.py')!r}, 'exec'))", options=["--embed=source"],
                 capture="c.syscap")
    assert texts(annotate("spin")[0]).strip() == ""
    assert "it is not world-readable" in tools.capsym("bundle", "--embed=source", "c.syscap").stderr
    assert texts(annotate("spin")[0]).strip() == ""
