# SPDX-License-Identifier: LGPL-2.1-or-later
"""Whether the stacks of real programs are whole, joined or cut, and code that has no unwind information."""
import collections
from pathlib import Path

import pytest

from support import machine, syscap
from support.tools import build, capsym, info, record, run

NO_FP = "-fomit-frame-pointer"
NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
FP, DWARF = "--unwind=fp", "--unwind=dwarf"
BOTH_SIZES = pytest.mark.parametrize("size", ["-m64", "-m32"])

THREADS = """HOT(leaf) KEEP void *work(void *p) { leaf(); return p; }
int main(void) { pthread_t t; pthread_create(&t, NULL, work, NULL); work(NULL); pthread_join(t, NULL); }"""

# No function returns, so their instructions do not tell where their callers are.
NO_RETURNS = """KEEP void leaf(void) { BURN(120); _exit(0); }
KEEP void middle(int n) { volatile char room[n]; room[0] = 0; leaf(); }
KEEP void outer(int n) { volatile char room[3000]; room[0] = 0; middle(n); }
int main(int argc, char **argv) { outer(argc); }"""

DOWN = """KEEP void down(int n) { volatile char room[200]; room[0] = 0; %s; room[0]; }"""


def stacks_through(capture, function, at_least=30):
    """{(how it ends, `outermost;…;function`): samples}"""
    parsed, found = syscap.Capture(capture), collections.Counter()
    for end, (_, records) in zip(parsed.stack_ends(), parsed.named_stacks()):
        names = [record.name if record else "?" for record in reversed(records)]
        if function in names:
            found[end, ";".join(names[:names.index(function) + 1])] += 1
    assert found.total() >= at_least, found
    return found


def assert_all(capture, end, callers, at_least=30):
    found = stacks_through(capture, callers.split(";")[-1], at_least)
    assert all(its_end == end and f";{stack}".endswith(f";{callers}") for its_end, stack in found), found


def perf_record(*arguments):
    machine.need("perf", "perf-record")
    run("perf", "record", "-q", "--no-buildid-cache", "-e", "cpu-clock", "-F", "999", "-o", "perf.data", *arguments)
    capsym("import", "-f", "perf.data", "-o", "out")
    return "out"


@BOTH_SIZES
@pytest.mark.parametrize("linking", ["-pie", "-static"])
@pytest.mark.parametrize("recorder", [FP, DWARF, "perf"])
def test_the_c_librarys_start_code_ends_a_whole_stack(size, linking, recorder):
    machine.need("x86-64", *["multilib"] * (size == "-m32"))
    # The leaf never calls the C library, whose functions may overwrite the frame pointer.
    program = build("prog", THREADS.replace("HOT(leaf)", """
      KEEP void spin(void) { for (volatile int i = 0; i < 500000; i++); }
      KEEP void leaf(void) { FOR_MS(120) spin(); }"""), size, linking)
    capture = perf_record("-g", program) if recorder == "perf" else record(program, options=[recorder])
    found = stacks_through(capture, "spin")
    assert {end for end, _ in found} == {"whole"} and {"main" in stack for _, stack in found} == {True, False}, found


def test_a_chain_that_ends_elsewhere_in_the_c_library_is_cut():
    machine.need("x86-64")
    program = build("prog", "HOT(leaf) KEEP void last(void) { leaf(); } int main(void) { atexit(last); }")
    found = stacks_through(perf_record("-g", program), "last")
    assert all(end == "cut" or "exit;" in stack for end, stack in found), found


def test_a_chain_that_skips_a_caller_is_cut():
    machine.need("x86-64")
    program = build("prog", """HOT(leaf) KEEP void inner(void) { leaf(); }
      KEEP __attribute__((optimize("omit-frame-pointer"))) void frameless(void) { inner(); __asm__ volatile(""); }
      KEEP void skipped(void) { frameless(); } int main(void) { skipped(); }""")
    assert_all(perf_record("-g", program), "cut", "main;frameless;inner")
    assert_all(record(program), "whole", "main;skipped;frameless;inner")


@pytest.mark.parametrize("option, depth", [(FP, 200), (DWARF, 1500)])
def test_a_stack_past_the_depth_limit_is_cut(option, depth):
    machine.need("perf_event")
    if option == FP and int(Path("/proc/sys/kernel/perf_event_max_stack").read_text()) > depth:
        pytest.skip("needs the kernel's usual perf_event_max_stack")
    program = build("prog", """HOT(leaf) KEEP void down(int n) { if (n) down(n - 1); else leaf(); __asm__(""); }
      int main(void) { down(%d); }""" % depth)
    assert_all(record(program, options=[option, *["--stack-size=65528"] * (option == DWARF)]), "cut", "down;down;leaf")


def test_the_dynamic_loader_and_exec_and_exit_leave_no_cut_stacks():
    machine.need("x86-64")
    library = build("libslow.so", "__attribute__((constructor)) HOT(construct)", "-shared", "-fPIC", NO_FP)
    program = build("prog", """int main(int argc, char **argv) { memset(malloc(99 << 20), argc, 99 << 20);
      if (argc == 1) execl(argv[0], argv[0], "again", NULL); }""", NO_FP, "-fno-builtin", "-Wl,--no-as-needed", library)
    capture = record(program)
    assert_all(capture, "whole", "construct")
    ends = collections.Counter(syscap.Capture(capture).stack_ends())
    assert ends["whole"] > 0.97 * ends.total(), ends


@BOTH_SIZES
def test_a_coroutine_has_its_own_root(size):
    machine.need("x86-64", *["multilib"] * (size == "-m32"))
    program = build("prog", """#include <ucontext.h>
      HOT(leaf) KEEP void body(void) { leaf(); }
      int main(void) { ucontext_t back, it; getcontext(&it); it.uc_stack = (stack_t){malloc(1 << 17), 0, 1 << 17};
        it.uc_link = &back; makecontext(&it, body, 0); swapcontext(&back, &it); }""", size, NO_FP, "-static")
    root = "__start_context" if size == "-m64" else "makecontext"
    assert {(end, stack.replace("__make", "make")) for end, stack in stacks_through(record(program), "leaf")} \
        == {("whole", f"{root};body;leaf")}


def test_a_stack_that_deepens_is_joined_with_the_right_callers():
    program = build("prog", """HOT(leaf)""" + DOWN % "BURN(4); if (n > 1) down(n - 1); else leaf()"
                    + "KEEP void outer(void) { down(60); } int main(void) { outer(); }", NO_FP)
    callers = ";".join(["main", "outer", *["down"] * 60, "leaf"])
    assert_all(record(program, options=["--stack-size=4096"]), "joined", callers)
    assert_all(record(program, options=["--stack-size=4096", "--no-join"]), "cut", "down;leaf")


@pytest.mark.parametrize("size", [100_000, 1_000_000])
def test_a_stack_frame_larger_than_the_copy_is_crossed_in_the_processs_memory(size):
    machine.need("process_vm_readv")
    program = build("prog", """KEEP void first(void) { BURN(600); } HOT(second)
      KEEP void roomy(void) { volatile char room[%d]; memset((char *)room, 1, sizeof room); first(); second(); }
      KEEP void outer(void) { roomy(); } int main(void) { outer(); }""" % size, NO_FP, "-fno-builtin")
    capture = record(program)
    assert_all(capture, "joined", "main;outer;roomy;second")
    assert all(stack == "roomy;first" if end == "cut" else stack.endswith(";main;outer;roomy;first")
               for end, stack in stacks_through(capture, "first"))


# Both callers leave the large stack frame at one address.
TWO_CALLERS = """int ms = 5; KEEP void in_left(void) { BURN(ms); } KEEP void in_right(void) { BURN(5); }
KEEP void roomy(void (*f)(void)) { volatile char room[100000]; memset((char *)room, 1, sizeof room); f(); room[0]; }
KEEP void left(void) { roomy(in_left); } KEEP void right(void) { roomy(in_right); }
int main(void) { ms = 300; left(); ms = 5; for (int i = 0; i < %d; i++) { %s } }"""


def count_wrong_callers(capture):
    return sum(count for caller in ("left", "right")
               for (end, stack), count in stacks_through(capture, f"in_{caller}").items()
               if end != "cut" and not stack.endswith(f";main;{caller};roomy;in_{caller}"))


def test_callers_that_were_read_are_forgotten_once_the_thread_has_left():
    turn = "BURN(5); right(); BURN(5); left();"
    assert count_wrong_callers(record(build("prog", TWO_CALLERS % (20, turn), NO_FP, "-fno-builtin"))) == 0


def test_callers_that_keep_changing_unseen_are_soon_distrusted():
    capture = record(build("prog", TWO_CALLERS % (150, "right(); left();"), NO_FP, "-fno-builtin"))
    assert count_wrong_callers(capture) < info(capture)["samples"] / 4


@pytest.mark.parametrize("option", [FP, DWARF])
@pytest.mark.parametrize("flags", [[], NO_TABLES], ids=["described", "undescribed"])
def test_a_frameless_leaf_keeps_its_caller(option, flags):
    program = build("prog", """KEEP void leaf(long n) { while (n--) __asm__ volatile(""); }
      KEEP void parent(void) { FOR_MS(120) leaf(500000); } int main(void) { parent(); }""", *flags)
    assert_all(record(program, options=[option]), "whole", "main;parent;leaf")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_code_without_information_or_frame_pointers(compiler, level):
    machine.need("x86-64")
    program = build("prog", """HOT(leaf)
      KEEP void sized(int n) { volatile char room[n]; room[0] = 0; leaf(); room[0]; }
      KEEP void aligned(int n) { volatile __attribute__((aligned(64))) char room[99]; sized(room[0] = n); room[0]; }
      KEEP void checked(int n) { volatile char room[999]; aligned(room[0] = n); if (!room[0]) abort(); }
      int main(int argc, char **argv) { checked(argc); }""", level, NO_FP, *NO_TABLES, compiler=compiler)
    assert_all(record(program), "whole", "main;checked;aligned;sized;leaf")


@pytest.mark.parametrize("linking", ["-static", "-pie"])
def test_musl(linking):
    machine.need("x86-64")
    program = build("prog", """char area[1 << 20]; int numbers[9999];
      KEEP int compare(const void *a, const void *b) { for (volatile int i = 0; i < 99; i++); return 0; }
      KEEP void fill(void) { FOR_MS(120) memset(area, 1, sizeof area); }
      KEEP void *sort(void *p) { FOR_MS(120) qsort(numbers, 9999, sizeof(int), compare); return p; }
      int main(void) { pthread_t t; fill(); pthread_create(&t, NULL, sort, NULL); pthread_join(t, NULL); }""",
                    NO_FP, "-fno-builtin", linking, compiler="musl-gcc")
    capture = record(program)
    assert_all(capture, "whole", "main;fill;memset" if linking == "-static" else "main;fill")
    assert all(end == "whole" and ";sort;" in stack for end, stack in stacks_through(capture, "compare"))


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_call_frame_information_in_each_linkers_order(linker):
    machine.need(f"ld.{linker}")
    program = build("prog", NO_RETURNS, NO_FP, f"-fuse-ld={linker}")
    assert_all(record(program), "whole", "main;outer;middle;leaf")
    assert_all(perf_record("--call-graph=dwarf", program), "whole", "main;outer;middle;leaf")


def test_sframe_from_the_assembler():
    machine.need("x86-64", "sframe")
    program = build("prog", NO_RETURNS, NO_FP, "-Wa,--gsframe", "-Wl,--no-eh-frame-hdr")
    run("objcopy", "--rename-section=.eh_frame=.unused", program)
    assert_all(record(program), "whole", "main;outer;middle;leaf")


@pytest.mark.parametrize("flags", ["", "-s -w"], ids=["debug", "stripped"])
def test_a_goroutine_ends_in_goexit(flags, monkeypatch):
    machine.need("go")
    monkeypatch.setenv("GOCACHE", str(Path("cache").absolute()))
    monkeypatch.setenv("GODEBUG", "asyncpreemptoff=1")
    Path("prog.go").write_text("""package main
//go:noinline
func leaf(n int) (sum int) { for i := 0; i < n; i++ { sum += i ^ sum }; return }
//go:noinline
func work(done chan int) { sum := 0; for i := 0; i < 500; i++ { sum += leaf(1000000) }; done <- sum }
func main() { done := make(chan int); go work(done); <-done }""")
    run("go", "build", f"-ldflags={flags}", "prog.go")
    found = stacks_through(record("./prog"), "main.leaf")
    assert all(end == "whole" and stack.startswith("runtime.goexit") and stack.endswith(";main.work;main.leaf")
               for end, stack in found), found


def test_javascript_is_crossed_by_its_frame_pointers():
    machine.need("node")
    ends = collections.Counter(syscap.Capture(record(
        "node", "-e", "function f(n) { return n < 2 ? n : f(n - 1) + f(n - 2) }; f(37)")).stack_ends())
    assert ends["whole"] + ends["joined"] > 0.9 * ends.total() > 50, ends
