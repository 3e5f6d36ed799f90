# SPDX-License-Identifier: LGPL-2.1-or-later
"""Stacks from the stack pointer and program counter alone, which is all that /proc gives of a blocked thread. The truth
is the same sample with all its registers."""
import collections
import subprocess
from pathlib import Path

import pytest

from support import machine, registers, syscap
from support.tools import build, capsym, run

# block() stands for glibc's waits, which leave rbp alone. Each touch of a new page is a sample.
PRELUDE = r"""#include <alloca.h>
#define OPAQUE(x) __asm__ volatile("" : : "r"(x) : "memory")
#ifdef __cplusplus
extern "C" {
#endif
void block(void);
#ifdef __cplusplus
}
#endif
__asm__(".pushsection .text; .type block, @function; block: .cfi_startproc; addq $4096, pages(%rip);"
        "mov pages(%rip), %rax; movb $1, (%rax); ret; .cfi_endproc; .size block, . - block; .popsection");
__attribute__((used)) char *pages;
volatile int one = 1;
__attribute__((constructor)) void map_pages(void) {
  pages = (char *)mmap(NULL, 1 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

/* Leaves frame records all over the stack below its caller. */
KEEP void litter(int n) { if (n) litter(n - 1); OPAQUE(&n); }
"""

SHAPES = PRELUDE + r"""
KEEP void plain(void) { block(); OPAQUE(0); }
KEEP void roomy(void) { char room[700]; OPAQUE(room); block(); OPAQUE(room); }
KEEP void probed(void) { char room[40000]; OPAQUE(room); block(); OPAQUE(room); }
KEEP void takes_many(int a, int b, int c, int d, int e, int f, int g, int h) { OPAQUE(a + b + c + d + e + f + g + h); }
KEEP void pushes(void) { ((void (*)(int, int, int, int, int, int, int, int, int))block)(1, 2, 3, 4, 5, 6, 7, 8, one);
  takes_many(one, one, one, one, one, one, one, one); block(); OPAQUE(0); }
KEEP void switches(int n) { char room[99]; OPAQUE(room);
  switch (n) { case 0: litter(1); break; case 1: block(); OPAQUE(1); break;
  case 2: litter(one); OPAQUE(2); break; case 3: OPAQUE(3); break; case 4: OPAQUE(4); break; case 5: puts(""); }
  OPAQUE(room); }
KEEP __attribute__((cold)) void rare(void) { OPAQUE(0); }
KEEP void has_cold_part(void) { char room[99]; OPAQUE(room); if (one) { rare(); block(); rare(); } OPAQUE(room); }
KEEP void aligned(void) { char room[99] __attribute__((aligned(128))); OPAQUE(room); block(); OPAQUE(room); }
KEEP void vla(int n) { char room[n]; OPAQUE(room); block(); OPAQUE(room); }
KEEP void allocates(int n) { while (n--) OPAQUE(alloca(100 * one)); block(); OPAQUE(0); }
KEEP void aligned_vla(int n) { char a[64] __attribute__((aligned(64))), b[n];
  OPAQUE(a); OPAQUE(b); block(); OPAQUE(a); }
KEEP void handler(int signal) { block(); OPAQUE(0); }
/* The litter also covers what the C library's start code left, which may be as good a stack as the true one. */
KEEP void *thread(void *p) { litter(200); char room[300 * one]; OPAQUE(room); block(); OPAQUE(room); return p; }
KEEP void never_returns(void) { block(); _exit(0); }
#define TRY(call) litter(200); call; OPAQUE(0)
KEEP void outer(void) { TRY(plain()); TRY(roomy()); TRY(probed()); TRY(pushes()); TRY(switches(one));
  TRY(has_cold_part()); TRY(aligned()); TRY(vla(900 * one)); TRY(allocates(5 * one)); TRY(aligned_vla(900 * one));
  TRY(raise(SIGUSR1)); never_returns(); }
int main(void) { pthread_t t; pthread_create(&t, NULL, thread, NULL); pthread_join(t, NULL); signal(SIGUSR1, handler);
  outer(); }"""

ONE_SIZE = {"plain", "roomy", "probed", "pushes", "switches", "has_cold_part", "handler", "never_returns"}
MANY_SIZES = {"aligned", "vla", "allocates", "aligned_vla", "thread"}


def import_stacks(stream):
    Path("perf.data").write_bytes(stream)
    capsym("import", "-f", "perf.data", "-o", "out")
    capture = syscap.Capture("out")
    stacks = zip(capture.stack_ends(), capture.stacks(), capture.named_stacks())
    return [(end, addresses, [record.name if record else "?" for record in records])
            for end, (_, addresses), (_, records) in stacks]


def compare(*command, event=("page-faults", "-c", "1")):
    """Checks that no sample has a wrong or missing caller, and returns [(how it ends, its true names, leaf first)]."""
    machine.need("x86-64", "perf", "perf-record")
    stream = subprocess.run(["perf", "record", "-q", "--no-buildid-cache", "-e", *event, "--call-graph", "dwarf,65528",
                             "-m", "16M", "-o", "-", *command], capture_output=True, check=True, timeout=120).stdout
    pairs = list(zip(import_stacks(stream), import_stacks(registers.keep_sp_and_ip(stream)), strict=True))
    for (true_end, truth, true_names), (end, found, names) in pairs:
        assert true_end != "whole" or found == (truth[:len(found)] if end == "cut" else truth), (true_names, names)
    return [(end, names) for (_, _, names), (end, _, _) in pairs]


def ends_by_caller(program):
    """{the caller of block(): how its stacks end}"""
    ends = collections.defaultdict(set)
    for end, names in compare(program):
        if names[:1] == ["block"]:
            ends[names[1].partition(".")[0].partition("(")[0].partition(" ")[0]].add(end)
    return ends


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O0"), ("gcc", "-O2 -fcf-protection -fstack-clash-protection"), ("gcc", "-O2 -fomit-frame-pointer"),
    ("clang", "-O2 -fcf-protection -fstack-clash-protection"),
    ("musl-gcc", "-O2 -static")])
def test_stack_frames_of_every_shape(compiler, flags):
    # The kernel's copy ends at a page that was never touched.
    source = SHAPES.replace("int main(void) {", "int main(void) { litter(4000);")
    ends = ends_by_caller(build("prog", source, *flags.split(), compiler=compiler))
    assert ends == dict.fromkeys(ONE_SIZE, {"whole"}) | dict.fromkeys(MANY_SIZES, {"joined"})


# Each leaves an intact frame record of waits() in the array of a later call, with a chain that leads to the entry.
STALE = {
    "replaced-caller": ("first(); waits(2000 * one, 1)", "joined"),
    "same-caller": ("for (int i = 0; i < 2; i++) i ? second() : first()", "joined"),
    "through-a-pointer": ("void (*volatile calls[])(int, int) = {(void (*)(int, int))first, waits};"
                          "for (int i = 0; i < 2 * one; i++) calls[i](2000, 1)", "cut"),
    "recursion": ("waits(64 * one, 2); waits(2000 * one, 1)", "cut"),
}


@pytest.mark.parametrize("case", STALE)
def test_stale_frame_records_give_no_callers(case):
    calls, end = STALE[case]
    program = build("prog", PRELUDE + """
      KEEP void waits(int size, int then) { char room[size]; OPAQUE(room);
        if (then == 1) block(); else if (then == 2) waits(16 * one, 0); OPAQUE(room); }
      KEEP void between(void) { char room[300]; OPAQUE(room); waits(16 * one, 0); OPAQUE(room); }
      KEEP void first(void) { between(); OPAQUE(0); }
      KEEP void second(void) { waits(2000 * one, 1); OPAQUE(0); }
      int main(void) { litter(400); %s; OPAQUE(0); }""" % calls)
    assert ends_by_caller(program) == {"waits": {end}}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_where_an_exception_has_landed(compiler):
    program = build("prog", PRELUDE + """struct Guard { __attribute__((always_inline)) ~Guard() { block();
        OPAQUE(0); } };
      KEEP void throws() { if (one) throw 1; }
      KEEP void cleans() { Guard guard; throws(); }
      KEEP void catches() { char room[200]; OPAQUE(room);
        try { cleans(); } catch (int) { block(); } OPAQUE(room); }
      KEEP void allocates() { litter(1); OPAQUE(alloca(300 * one));
        try { throws(); } catch (int) { block(); } OPAQUE(0); }
      int main() { litter(200); catches(); allocates(); OPAQUE(0); }""", "-O2", compiler=compiler, language="c++")
    assert ends_by_caller(program) == {"cleans": {"whole"}, "catches": {"whole"}, "allocates": {"joined"}}


def test_go(monkeypatch):
    machine.need("go", "root")
    monkeypatch.setenv("GOCACHE", str(Path("cache").absolute()))
    Path("prog.go").write_text("""package main
      import "syscall"
      func main() { for i := 0; i < 20; i++ { syscall.Nanosleep(&syscall.Timespec{Nsec: 1e6}, nil) } }""")
    run("go", "build", "-ldflags=-s", "prog.go")
    ends = [end for end, names in compare("./prog", event=("context-switches", "-c", "1")) if "main.main" in names]
    assert ends.count("whole") >= 10, ends
