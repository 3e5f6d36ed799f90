# SPDX-License-Identifier: LGPL-2.1-or-later
"""Unwinding from registers and stacks written by hand: AArch64, and information that is wrong."""
import re
import struct
from pathlib import Path

import pytest

from support import machine, perfdata, sframe, syscap
from support.tools import Elf, capsym, folded, run

SP = 0x7FFFFF000000


class StackCopies(perfdata.PerfData):
    """As `perf record --call-graph dwarf` writes them. Registers go by perf's numbers."""

    def __init__(self, architecture, mask, fields=perfdata.USUAL | perfdata.REGS | perfdata.STACK):
        super().__init__(events=(("cycles", fields),))
        self.architecture, self.mask, self.time = architecture, mask, 100

    def tick(self):
        self.time += 1
        return self.time

    def attr(self, fields):
        attr = super().attr(fields)
        return attr[:80] + self.pack("Q", self.mask) + attr[88:]

    def features(self):
        return super().features() | {6: self.pack("I64s", 64, self.architecture.encode())}

    def copy(self, pc, registers, words, pid=7, tid=None, event=0):
        values = [registers.get(bit, 0xBAD0 + bit) for bit in range(64) if self.mask >> bit & 1]
        stack = b"".join(struct.pack("<Q", words.get(at, 0)) for at in range(0, 1024, 8))
        head = self.pack("QQiiQQQ", event + 1, pc, pid, tid or pid, self.tick(), 0, 2)
        self.data += self.record(9, perfdata.USER_MODE, head + self.pack(
            f"{len(values) + 1}Q", *values, len(stack)) + stack + self.pack("Q", len(stack)))


def assemble(target, functions):
    machine.need("clang", "ld.lld")
    source = "".join(f".type {name}, %function\n{name}:\n{body.replace(';', chr(10))}\n.size {name}, . - {name}\n"
                     for name, body in functions.items())
    run("clang", f"--target={target}-linux-gnu", "-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id",
        "-xassembler", "-", "-o", "lib.so", input=source)
    return Elf("lib.so")


def import_stacks(perf, *options):
    """How each sample's stack ends, and its names from the outermost on."""
    Path("perf.data").write_bytes(perf.as_file())
    capsym("import", "-f", "perf.data", "-o", "out", *options)
    capture = syscap.Capture("out")
    return [(end, ";".join(["(cut)"] * (end == "cut") + [found.name for found in reversed(records)]))
            for end, (_, records) in zip(capture.stack_ends(), capture.named_stacks())]


def unwind(perf, lib, pc, registers, words):
    perf.comm(1, 7, "prog")
    lib.map(perf, 2, 7)
    perf.copy(pc, registers, words)
    (_, stack), = import_stacks(perf)
    return stack


def described(body):
    return f".cfi_startproc;{body};.cfi_endproc"


AARCH64 = {
    "entry": described(".cfi_undefined x30; bl framed; nop"),
    "framed": described("stp x29, x30, [sp, -32]!; mov x29, sp; .cfi_def_cfa x29, 32; .cfi_offset x29, -32;"
                        ".cfi_offset x30, -24; bl signing; nop"),
    "signing": described("hint 25; .cfi_negate_ra_state; str x30, [sp, -48]!; .cfi_def_cfa_offset 48;"
                         ".cfi_offset x30, -48; bl leaf; nop"),
    "leaf": described("nop; ret"),
    "sigreturn": "mov x8, 139; svc 0",
    "undescribed": "nop; bl leaf; nop",
    "bare": "cbz x0, 1f; brk 0; 1: ret",
    "decoy": described("nop; nop"),
}


@pytest.mark.parametrize("case", ["leaf", "signed", "signed-39", "signed-42", "signal", "undescribed", "bare-leaf"])
def test_aarch64(case):
    lib = assemble("aarch64", AARCH64)
    lib.base = 0x7F00000000
    in_entry, in_framed, in_signing = lib["entry"] + 4, lib["framed"] + 12, lib["signing"] + 12
    decoy, saved = lib["decoy"] + 4, 128 + 176 + 8

    def callers(at, signature=0):
        return {at: in_framed | signature, at + 64 + 8: in_entry, at + 64 + 32: decoy}

    pc, fp, link, words, expected = {
        "leaf": (lib["leaf"], 64, in_signing, callers(0), "signing;leaf"),
        "signed": (in_signing, 64, decoy, callers(0, 0x2A << 48), "signing"),
        "signed-39": (in_signing, 64, decoy, callers(0, 0x5A5 << 39), "signing"),
        "signed-42": (in_signing, 64, decoy, callers(0, 0x1A5 << 42), "signing"),
        "bare-leaf": (lib["bare"], 64, in_signing, callers(0), "signing;bare"),
        "signal": (lib["leaf"] + 4, 0, lib["sigreturn"],
                   {saved + 8 * 29: SP + 864, saved + 8 * 30: in_signing, saved + 8 * 31: SP + 800,
                    saved + 8 * 32: lib["leaf"]} | callers(800), "signing;leaf;sigreturn;leaf"),
        "undescribed": (lib["leaf"], 16, lib["undescribed"] + 8, {16: SP + 64, 24: in_framed, 72: in_entry},
                        "undescribed;leaf"),
    }[case]
    registers = {29: SP + fp, 30: link, 31: SP, 32: pc}
    assert unwind(StackCopies("aarch64", 2**33 - 1), lib, pc, registers, words) == f"entry;framed;{expected}"


@pytest.mark.parametrize("function, expected", [("saving", "entry;saving"), ("leaf", "(cut);leaf"),
                                                ("framed", "(cut);framed")])
def test_aarch64_from_sp_and_pc_alone(function, expected):
    saving = described("stp x29, x30, [sp, -32]!; .cfi_def_cfa_offset 32; .cfi_offset x29, -32;"
                       ".cfi_offset x30, -24; nop")
    lib = assemble("aarch64", AARCH64 | {"saving": saving})
    pc = lib[function] + (8 if function == "framed" else 4)
    assert unwind(StackCopies("aarch64", 3 << 31), lib, pc, {31: SP, 32: pc}, {8: lib["entry"] + 4}) == expected


def cfa_expression(*ops):
    return f".cfi_escape 0x0f, {len(ops)}, {', '.join(map(str, ops))}"


@pytest.mark.parametrize("rule, expected", [
    pytest.param(".cfi_def_cfa %r12, 8", "entry;hot", id="r12"),
    pytest.param(".cfi_def_cfa %rbx, 8", "entry;hot", id="rbx"),
    pytest.param(".cfi_register %rip, %rdx", "entry;hot", id="in-register"),
    # rsp + 72, then a branch that is taken over an addition.
    pytest.param(cfa_expression(0x77, 0xC8, 0, 0x31, 0x28, 2, 0, 0x23, 8), "entry;hot", id="branch"),
    pytest.param(cfa_expression(0x2F, 0xFD, 0xFF), "(cut);hot", id="endless"),
    pytest.param(cfa_expression(0x22), "(cut);hot", id="empty-stack"),
    pytest.param(cfa_expression(0x30, 0x12, 0x2F, 0xFC, 0xFF), "(cut);hot", id="full-stack"),
    pytest.param(cfa_expression(0x30, 0x06), "(cut);hot", id="outside-the-copy"),
    pytest.param(".cfi_def_cfa 99, 8", "(cut);hot", id="no-such-register"),
    pytest.param(".cfi_same_value %rip", "(cut);hot", id="its-own-caller"),
    pytest.param(".cfi_def_cfa_offset 0; .cfi_offset %rip, 8", "(cut);hot;hot", id="no-progress"),
])
def test_x86_64_rules(rule, expected):
    lib = assemble("x86_64", {"entry": described(".cfi_undefined %rip; call hot; nop"),
                              "hot": described(f"{rule}; nop; nop; nop")})
    pc, in_entry = lib["hot"] + 1, lib["entry"] + 5
    registers = {1: SP + 64, 3: in_entry, 7: SP, 8: pc, 20: SP + 64}
    assert unwind(StackCopies("x86_64", 0xFF0FFF), lib, pc, registers, {8: pc + 1, 64: in_entry}) == expected


@pytest.mark.parametrize("leaf, link, expected", [
    ("leaf", "framed", "entry;framed;leaf"), ("bare", "framed", "entry;framed;bare"),
    ("framed", "decoy", "entry;framed")])
def test_a_frame_pointer_chain_gets_its_leafs_caller_from_the_link_register(leaf, link, expected):
    lib = assemble("aarch64", AARCH64)
    inside = {"leaf": lib["leaf"], "bare": lib["bare"], "framed": lib["framed"] + 12, "decoy": lib["decoy"] + 4}
    perf = StackCopies("aarch64", 1 << 30, perfdata.USUAL | perfdata.REGS)
    perf.comm(1, 7, "prog")
    lib.map(perf, 2, 7)
    perf.data += perf.record(9, perfdata.USER_MODE, perf.pack(
        "QQii7Q", 1, inside[leaf], 7, 7, 100, 3, syscap.USER, inside[leaf], lib["entry"] + 4, 2, inside[link]))
    assert import_stacks(perf) == [("whole", expected)]


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("target", ["x86_64", "aarch64"])
def test_sframe_of_each_version(target, version):
    # Neither function returns, so only the table says where their callers are.
    is_x86 = target == "x86_64"
    call, return_offset = ("call", []) if is_x86 else ("bl", [-8])

    def build(start):
        table = sframe.section(version, sframe.AMD64 if is_x86 else sframe.AARCH64, [
            (start, 16, [(0, sframe.SP, [8]), (4, sframe.SP, [304, *return_offset, -24]), (8, sframe.SP, [8])]),
            (start + 16, 16, [(0, sframe.FP, [32, *return_offset])])])
        return assemble(target, {
            "hot": ".p2align 4; .fill 16, 1, 0xcc", "middle": f"{call} hot; 1: .p2align 4, 0xcc",
            "entry": described(f".cfi_undefined {16 if is_x86 else 30}; {call} middle; nop"),
            "table": f'.section .sframe, "a"; at: .byte {", ".join(map(str, table))}; .text'})

    lib = build(0)
    lib = build(lib["hot"] - lib["at"])
    pc, size = lib["hot"] + 4, 5 if is_x86 else 4
    perf, registers = (StackCopies(target, 0xFF0FFF), {7: SP, 8: pc}) if is_x86 else \
        (StackCopies(target, 2**33 - 1), {31: SP, 32: pc})
    words = {280: SP + 400, 296: lib["middle"] + size, 424: lib["entry"] + size}
    assert unwind(perf, lib, pc, registers, words) == "entry;middle;hot"


class SomeBlocked(StackCopies):
    """Its second event has only the stack pointer and the program counter, as a blocked thread does."""

    def __init__(self):
        super().__init__("x86_64", 0xFF0FFF)
        self.masks = {"cycles": self.mask, "cs": 0b11 << 7}
        self.events.append(self.events[0]._replace(name="cs"))

    def attr(self, event):
        self.mask = self.masks[event.name]
        return super().attr(event)

    def copy(self, pc, registers, *others):
        event = int(registers[1] is None)
        self.mask = self.masks[self.events[event].name]
        super().copy(pc, registers, *others, event)


class TwoCallers:
    """`entry` calls `left` or `right`, and those call `down`, which recurses with stack frames of 128 bytes."""
    TOP = 4096

    def __init__(self, perf):
        def calling(callee):
            return described(f".cfi_def_cfa_offset 128; call {callee}; nop")
        self.lib = assemble("x86_64", {"entry": described(".cfi_undefined %rip; call left; nop"),
                                       "left": calling("down"), "right": calling("down"), "down": calling("down")})
        self.perf = perf
        self.start(7)

    def start(self, pid, is_exec=False):
        self.perf.comm(self.perf.tick(), pid, "prog", is_exec)
        self.lib.map(self.perf, self.perf.tick(), pid)

    def sample(self, caller, depth, rbx=0, pid=7, tid=None):
        """The copy holds eight stack frames."""
        returns = [self.lib[name] + 5 for name in [*["down"] * (depth - 1), caller, "entry"]]
        sp, pc = SP + self.TOP - 128 * len(returns), self.lib["down"]
        self.perf.copy(pc, {1: rbx, 7: sp, 8: pc}, {128 * n + 120: at for n, at in enumerate(returns)}, pid, tid)

    def last(self, *options):
        end, stack = import_stacks(self.perf, *options)[-1]
        return end, stack.replace(";down", ""), stack.count("down")


@pytest.fixture
def thread():
    return TwoCallers(StackCopies("x86_64", 0xFF0FFF))


CUT = ("cut", "(cut)", 9)


def test_each_join_lets_a_deeper_stack_be_joined(thread):
    for depth in (6, 10, 14, 18):
        thread.sample("left", depth)
    assert thread.last() == ("joined", "entry;left", 18)
    assert thread.last("--no-join") == CUT


def test_a_stack_that_no_earlier_one_overlaps_stays_cut(thread):
    thread.sample("left", 3)
    thread.sample("left", 20)
    assert thread.last() == CUT


@pytest.mark.parametrize("earlier_depth, expected", [(4, CUT), (5, ("joined", "entry;left", 10))])
def test_with_other_registers_three_stack_frames_must_match(thread, earlier_depth, expected):
    thread.sample("left", earlier_depth, rbx=1)
    thread.sample("left", 10, rbx=2)
    assert thread.last() == expected


@pytest.mark.parametrize("left, right, now, expected", [
    (0, 0, 0, CUT), (1, 2, 3, CUT), (1, 2, 1, ("joined", "entry;left", 10)), (1, 2, 2, ("joined", "entry;right", 10))])
def test_where_earlier_stacks_disagree_only_the_registers_decide(thread, left, right, now, expected):
    thread.sample("left", 6, left)
    thread.sample("right", 6, right)
    thread.sample("left", 10, now)
    assert thread.last() == expected


@pytest.mark.parametrize("earlier, now, expected", [
    pytest.param([("left", 4, None)], None, CUT, id="no-match"),
    pytest.param([("left", 5, None)], None, ("joined", "entry;left", 10), id="three-stack-frames"),
    pytest.param([("left", 6, 1), ("right", 6, None)], None, CUT, id="no-choice"),
    pytest.param([("left", 6, 1), ("right", 6, None)], 1, CUT, id="no-mismatch"),
    pytest.param([("left", 4, 1), ("left", 4, None)], 1, ("joined", "entry;left", 10), id="known-ones-stay")])
def test_unknown_registers_are_no_evidence(earlier, now, expected):
    thread = TwoCallers(SomeBlocked())
    for sample in [*earlier, ("left", 10, now)]:
        thread.sample(*sample)
    import_stacks(thread.perf)
    deepest = max(folded("out", "--event=cs" if now is None else "--event=cycles"), key=len)
    assert (deepest.replace(";down", ""), deepest.count("down")) == (f"prog;{expected[1]}", expected[2])


@pytest.mark.parametrize("event", ["exec", "exit", "other-thread", "fork"])
def test_earlier_stacks_are_those_of_the_thread_or_of_its_parent(thread, event):
    thread.sample("left", 6, tid=9 if event in ("exit", "other-thread") else 7)
    if event == "exec":
        thread.start(7, is_exec=True)
    elif event == "exit":
        thread.perf.exit(thread.perf.tick(), 7, 9)
    elif event == "fork":
        time = thread.perf.tick()
        thread.perf.add(7, 0, thread.perf.pack("4iQ", 8, 7, 8, 7, time), 7, time)
    thread.sample("left", 10, pid=8 if event == "fork" else 7, tid=9 if event == "exit" else None)
    assert thread.last() == (("joined", "entry;left", 10) if event == "fork" else CUT)


KERNEL_CHAIN = [syscap.KERNEL, 0xFFFFFFFF81000000, 0xFFFFFFFF81000010]


@pytest.mark.parametrize("chain, expected", [
    pytest.param([syscap.USER, *[0x1010] * 5], "unknown", id="no-binary"),
    pytest.param([syscap.USER, *[0x1010] * 127], "cut", id="at-the-limit"),
    pytest.param([*KERNEL_CHAIN, syscap.USER, *[0x1010] * 125], "cut", id="at-the-limit-with-the-kernel"),
    pytest.param([syscap.USER, *[0x1010] * 5, *[0xBAD000] * 122], "unknown", id="data-up-to-the-limit"),
    pytest.param([syscap.USER, *[0x1010] * 2000], "cut", id="too-deep-for-sysprof"),
    pytest.param([syscap.USER, 0x1010, 0x2010], "cut", id="in-generated-code"),
    pytest.param(KERNEL_CHAIN, "whole", id="kernel-thread"),
    pytest.param([*KERNEL_CHAIN, *KERNEL_CHAIN[1:2] * 125], "cut", id="kernel-at-the-limit"),
    pytest.param([*KERNEL_CHAIN, perfdata.USER_DEFERRED, 5], "unknown", id="deferred-and-lost"),
])
def test_how_a_chain_ends_without_binaries(chain, expected):
    perf = StackCopies("x86_64", 0, perfdata.USUAL)
    perf.map(1, 7, 0x1000, 0x2000, 0, "/gone/prog")
    perf.map(2, 7, 0x2000, 0x3000, 0, "//anon")
    perf.sample(3, 7, chain, mode=perfdata.KERNEL_MODE if chain[0] == syscap.KERNEL else perfdata.USER_MODE)
    Path("perf.data").write_bytes(perf.as_file())
    capsym("import", "perf.data", "-o", "out")
    assert syscap.Capture("out").stack_ends() == [expected]


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_chain_is_not_followed_from_a_leaf_that_is_an_entry(is_damaged):
    """The damage ends `.eh_frame` early, but its search table still leads to the functions after that."""
    lib = assemble("x86_64", {"first": described("nop"), "entry": described(".cfi_undefined %rip; call hot; nop"),
                              "hot": described("nop; nop")})
    if is_damaged:
        image = bytearray(lib.path.read_bytes())
        common = int(re.search(r"\.eh_frame +\S+ +\S+ +(\S+)", run("readelf", "-SW", lib.path).stdout)[1], 16)
        struct.pack_into("<I", image, common + 4 + struct.unpack_from("<I", image, common)[0], 0)
        lib.path.write_bytes(image)
    perf = StackCopies("x86_64", 0, perfdata.USUAL)
    perf.comm(1, 7, "prog")
    lib.map(perf, 2, 7)
    perf.sample(10, 7, [syscap.USER, lib["hot"], lib["entry"] + 5])
    perf.sample(11, 7, [syscap.USER, lib["entry"] + 5, lib["hot"] + 1])
    assert import_stacks(perf) == [("whole", "entry;hot"), ("whole", "entry")]
