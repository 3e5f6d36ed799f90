# SPDX-License-Identifier: LGPL-2.1-or-later
"""Captures whose every stack is known, for testing what reads them."""
import json
from pathlib import Path

from . import syscap, tools

SOURCE = """\
volatile int sink;
static inline __attribute__((always_inline)) void helper(void) {
  __asm__ volatile("in_helper: nop");
}
__attribute__((noinline)) void leaf(void) {
  __asm__ volatile("in_leaf: nop");
  helper();
  sink++;
}
__attribute__((noinline)) void walk(void) {
  __asm__ volatile("in_walk: nop; after_walk: nop");
}
int main(void) {
  __asm__ volatile("nop; after_main: nop");
}
"""
KERNEL = 0xFFFFFFFF81000000
KALLSYMS = "".join(f"{KERNEL + 0x100 * i:x} T {name}\n"
                   for i, name in enumerate(["_text", "sys_read", "never_sampled", "_etext"]))
SECOND = 10**9
JIT = 0xE000000000000000

# Folded, these are all the samples of known().
STACKS = {
    "prog;main;walk;walk;leaf": 40,
    "prog;main;leaf": 30,
    "prog;main;walk": 15,
    "prog;main;leaf;sys_read": 10,
    "other;main;walk;leaf": 4,
    "kworker;sys_read": 1,
}
SELF = {"leaf": 74, "walk": 15, "sys_read": 11, "main": 0}
TOTAL = {"leaf": 84, "walk": 59, "sys_read": 11, "main": 99}


def build_program(*flags):
    """The labels are stripped once their addresses are known, so that they name no code."""
    Path("prog.c").write_text(SOURCE)
    tools.run("gcc", "-O1", "-g", "-Wl,--build-id", *flags, "prog.c", "-o", "prog")
    elf = tools.Elf("prog", base=0 if "-no-pie" in flags else 0x56550000)
    tools.run("strip", "-w", "-N", "in_*", "-N", "after_*", "prog")
    return elf


def bundle(path):
    Path("kallsyms").write_text(KALLSYMS)
    tools.capsym("bundle", "--kallsyms", "kallsyms", path)
    return Path(path)


def known(*flags):
    """Returns the bundled capture and its program. Each line of STACKS has a second of its own."""
    elf = build_program(*flags)
    main, walk, in_kernel = elf["after_main"], elf["after_walk"], [syscap.KERNEL, KERNEL + 0x110]
    with syscap.Writer("known.syscap", begin=0) as out:
        for pid, name in (10, "prog"), (20, "other"):
            out.process(1, pid, name)
            elf.map(out, 1, pid)
        out.process(1, 30, "kworker")
        for second, (count, (pid, tid, stack)) in enumerate(zip(STACKS.values(), [
            (10, 10, [elf["in_leaf"], walk, walk, main]),
            (10, 11, [elf["in_helper"], main]),
            (10, 10, [elf["in_walk"], main]),
            (10, 10, [*in_kernel, syscap.USER, elf["in_leaf"], main]),
            (20, 20, [elf["in_leaf"], walk, main]),
            (30, 30, in_kernel),
        ]), 1):
            for _ in range(count):
                out.sample(second * SECOND, pid, stack, tid)
    return bundle("known.syscap"), elf


def write_names(out, names):
    """Writes a jitmap frame with `names`, which are bytes, and returns their addresses."""
    addresses = [JIT + 1 + i for i in range(len(names))]
    pairs = (address.to_bytes(8, "little") + name + b"\0" for address, name in zip(addresses, names))
    out.frame(syscap.JITMAP, 1, -1, len(names).to_bytes(4, "little") + b"".join(pairs))
    return addresses


def report(capture, *options):
    return json.loads(tools.capsym("report", "--json", *options, capture).stdout)


def column(capture, field, *options):
    return {row["name"]: row[field] for row in report(capture, *options)["rows"]}
