# SPDX-License-Identifier: LGPL-2.1-or-later
"""Whole stacks of real programs without frame pointers, while recording and from perf's files."""
import os
import shutil
from pathlib import Path

import pytest

from support import machine, syscap
from support.tools import CAPSYM, build, capsym, capsym_for_nobody, count_ending, folded, record, run

DWARF = ["--unwind=dwarf"]
NO_FP = "-fomit-frame-pointer"
BOTH_SIZES = pytest.mark.parametrize("size", ["-m64", "-m32"])

NESTED = """HOT(leaf)
KEEP void middle(int n) { volatile char room[n]; room[0] = 0; leaf(); }
KEEP void outer(void) { volatile __attribute__((aligned(64))) char room[99]; room[0] = 0; middle(300); }
int main(void) { outer(); }"""

DEEP = """HOT(leaf)
KEEP void down(int n) { volatile char room[200]; room[0] = 0; if (n > 1) down(n - 1); else leaf(); room[0]; }
int main(void) { down(100); }"""


def build_for(size, source, *flags, **options):
    machine.need("x86-64", *["multilib"] * (size == "-m32"))
    return build("prog", source, size, NO_FP, *flags, **options)


def through(stacks, function):
    """The stacks that pass through a function, as lists of names, once for each sample."""
    return [stack.split(";")[1:] for stack in stacks.elements() if function in stack.split(";")]


def assert_all_from_main(stacks, callers, at_least=30):
    """Each stack with the last of `callers` reaches it from _start by way of them all."""
    found = through(stacks, callers[-1])
    assert len(found) >= at_least, stacks
    for names in found:
        assert names[0] == "_start" and f";{';'.join(callers)};" in ";".join(names) + ";", names


@BOTH_SIZES
@pytest.mark.parametrize("flags", [[], ["-static"], ["-g", "-fno-asynchronous-unwind-tables"]],
                         ids=["dynamic", "static", "debug_frame"])
def test_frames_of_any_shape(size, flags):
    stacks = folded(record(build_for(size, NESTED, *flags), options=DWARF))
    assert_all_from_main(stacks, ["main", "outer", "middle", "leaf"])


@pytest.mark.parametrize("section", [".debug_loclists", ".debug_frame"])
def test_a_bomb_in_a_debug_section_is_not_unpacked(section):
    machine.need("perf_event", "time")
    program = build_for("-m64", NESTED, "-g", "-fno-asynchronous-unwind-tables")
    with open("zeros", "wb") as zeros:
        zeros.truncate(300 << 20)
    run("objcopy", "--update-section", f"{section}=zeros", program)
    run("objcopy", "--compress-debug-sections=zlib", program)

    peak_kib = int(run("time", "-f%M", CAPSYM, "record", *DWARF, "c", "--", program).stderr.split()[-1])
    assert peak_kib < 250 << 10 or os.environ.get("CAPSYM_SANITIZED")
    assert count_ending(folded("c"), "leaf" if section == ".debug_frame" else "main;outer;middle;leaf") > 30


def test_a_thread_reaches_its_entry():
    program = build("prog", """HOT(leaf) KEEP void *work(void *p) { leaf(); return p; }
      int main(void) { pthread_t t; pthread_create(&t, NULL, work, NULL); pthread_join(t, NULL); }""", NO_FP)
    found = through(folded(record(program, options=DWARF)), "leaf")
    assert len(found) > 30 and {names.index("work") for names in found} == {2}


@BOTH_SIZES
@pytest.mark.parametrize("flags", [0, "SA_SIGINFO"])
def test_a_signal_handler_leads_to_the_very_instruction_that_it_interrupted(size, flags):
    # One byte before the fault lies another function.
    program = build_for(size, r"""KEEP void handler(int n) { BURN(100); _exit(0); }
      void victim(void);
      __asm__(".text; .type decoy, @function; decoy: nop; .size decoy, 1;"
              ".type victim, @function; victim: .cfi_startproc; ud2; .cfi_endproc; .size victim, 2");
      int main(void) { sigaction(SIGILL, &(struct sigaction){.sa_handler = handler, .sa_flags = %s}, 0); victim(); }
      """ % flags)
    stacks = folded(record(program, options=DWARF))
    assert_all_from_main(stacks, ["main", "victim"])
    assert {names.index("handler") - names.index("victim") for names in through(stacks, "handler")} == {2}


def test_a_signal_trampoline_without_information_is_known_by_its_code():
    program = build_for("-m64", r"""KEEP void handler(int n) { BURN(100); _exit(0); }
      void restorer(void);
      __asm__(".text; .type restorer, @function; restorer: movq $15, %rax; syscall; .size restorer, 9");
      KEEP void victim(void) { __asm__ volatile("ud2"); }
      int main(void) { syscall(SYS_rt_sigaction, SIGILL, (long[]){(long)handler, 0x4000000, (long)restorer, 0}, 0, 8);
                       victim(); }""")
    assert_all_from_main(folded(record(program, options=DWARF)), ["main", "victim", "restorer", "handler"])


@BOTH_SIZES
def test_the_vdso(size):
    program = build_for(size, """KEEP void ask(void) { for (int i = 0; i < 9999; i++) clock_ns(CLOCK_MONOTONIC); }
      int main(void) { FOR_MS(150) ask(); }""")
    capture = syscap.Capture(record(program, options=DWARF))
    vdso, = (range(start, end) for _, start, end, _, _, path, _ in capture.maps() if path == "[vdso]")
    inside = [[found.name for found in records] for (_, addresses), (_, records)
              in zip(capture.stacks(), capture.named_stacks()) if any(address in vdso for address in addresses)]
    assert len(inside) > 20 and all("main" in names and names[-1] == "_start" for names in inside)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_plt_stubs_whether_or_not_the_linker_describes_them(linker):
    machine.need(f"ld.{linker}")
    library = build("libnop.so", "void nop(void) {}", "-shared", "-fPIC", NO_FP)
    program = build("prog", """void nop(void); KEEP void call(void) { for (int i = 0; i < 99999; i++) nop(); }
      int main(void) { FOR_MS(300) call(); }""", NO_FP, f"-fuse-ld={linker}", library)
    stacks = folded(record(program, options=[*DWARF, "--frequency=4000"]))
    stub, = {name for stack in stacks for name in stack.split(";") if name.startswith("nop") and name != "nop"}
    assert_all_from_main(stacks, ["main", "call", stub], at_least=3)


def test_generated_code_is_crossed_by_its_frame_pointer():
    program = build_for("-m64", r"""HOT(leaf)
      KEEP void enter(void (*code)(void (*)(void))) { code(leaf); }
      int main(void) { void *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                       enter(memcpy(code, "\x55\x48\x89\xe5\xff\xd7\x5d\xc3", 8)); }""")
    assert_all_from_main(folded(record(program, options=DWARF)), ["main", "enter", "(unknown)", "leaf"])


def test_a_stack_deeper_than_the_copy_is_cut_and_a_larger_copy_has_it_whole():
    program = build("prog", DEEP, NO_FP)
    cut = through(folded(record(program, options=["--stack-size=4096", "--no-join"])), "leaf")
    assert cut and all(names[0] == "(cut)" and set(names[1:names.index("leaf")]) == {"down"}
                       and 16 < names.index("leaf") < 22 for names in cut)
    assert_all_from_main(folded(record(program, options=["--stack-size=32768"])), ["main", *["down"] * 100, "leaf"])


def test_beyond_the_copy_frame_pointers_go_on():
    stacks = folded(record(build("prog", DEEP), options=["--stack-size=1024"]))
    found = through(stacks, "leaf")
    assert len(found) > 30 and all(names.count("down") == 100 and "main" in names for names in found)


def test_no_memory_reaches_the_file_even_where_the_information_lies():
    program = build_for("-m64", r"""void spin(long secret);
      __asm__(".text; .type spin, @function; spin: .cfi_startproc; push %rdi; mov $500000, %ecx; 1: dec %ecx; jnz 1b;"
              "pop %rdi; ret; .cfi_endproc; .size spin, . - spin");
      int main(void) { long secret = strtoul(getenv("SECRET"), NULL, 16); FOR_MS(100) spin(secret); }""")
    secret = b"S3cr3t!\0"
    capture = record(program, options=DWARF, env=os.environ | {"SECRET": secret[::-1].hex()})
    assert count_ending(folded(capture), "prog;(cut);spin") > 30 and secret[:6] not in capture.read_bytes()


def test_a_deleted_program_is_unwound_even_when_names_are_left_for_later():
    program = build("prog", NESTED.replace("{ outer();", '{ unlink("prog"); outer();'), NO_FP)
    shutil.copy(program, "kept")
    capture = record(program, options=[*DWARF, "--no-decode"])
    os.rename("kept", program)
    capsym("bundle", capture)
    assert_all_from_main(folded(capture), ["main", "outer", "middle", "leaf"])


@BOTH_SIZES
def test_import_unwinds_perfs_stack_copies_with_the_right_file_only(size):
    machine.need("perf", "perf-record")
    program = build_for(size, NESTED)
    run("perf", "record", "-q", "--no-buildid-cache", "--call-graph=dwarf", "-e", "cpu-clock", "-F", "999",
        "-o", "perf.data", program)

    def import_stacks(*options):
        capsym("import", "-f", "perf.data", "-o", "out", *options)
        return folded("out")
    stacks = import_stacks()
    assert count_ending(stacks, "main;outer;middle;leaf") > 30
    assert all(stack.startswith("prog;_start;") for stack in stacks if stack.endswith(";leaf"))
    assert Path("out").stat().st_size * 20 < Path("perf.data").stat().st_size

    moved = Path(f"root{program}")
    moved.parent.mkdir(parents=True)
    program.rename(moved)
    build_for(size, NESTED.replace("99", "999"))
    assert not through(import_stacks(), "outer")
    assert count_ending(import_stacks("--sysroot=root"), "main;outer;middle;leaf") > 30


def test_a_handler_on_an_alternate_stack_reaches_the_interrupted_function():
    program = build("prog", """KEEP void handler(int n) { BURN(100); _exit(0); }
      KEEP void victim(void) { *(volatile int *)8 = 0; }
      int main(void) { sigaltstack(&(stack_t){malloc(1 << 20), 0, 1 << 20}, 0);
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, 0);
        victim(); }""", NO_FP)
    found = through(folded(record(program, options=DWARF)), "handler")
    assert len(found) > 30 and all(names[names.index("handler") - 2] == "victim" for names in found)


def test_an_ordinary_user_unwinds_too(folder):
    machine.need("root", "setpriv")
    machine.need("perf_event", as_nobody=True)
    run(*capsym_for_nobody(folder), "record", *DWARF, "--", build("prog", NESTED, NO_FP))
    assert_all_from_main(folded("capture.syscap"), ["main", "outer", "middle", "leaf"])
