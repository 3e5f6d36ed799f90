# SPDX-License-Identifier: LGPL-2.1-or-later
"""Kernel images, modules, BPF programs and guests."""
import lzma
import random
from pathlib import Path

import pytest

from support import machine, syscap
from support.syscap import GUEST, GUEST_KERNEL, GUEST_USER, KERNEL, USER
from support.tools import CAPSYM, Elf, build, capsym, folded, info, module_info, public_file, run, table_names

K, M, B = 0xFFFFFFFF81000000, 0xFFFFFFFFC0000000, 0xFFFFFFFFC0800000
KALLSYMS = f"""0000000000000000 A fixed_percpu_data
{K:x} T _text
{K:x} T _stext
{K:x} T startup
{K + 0x100:x} t __local_alias
{K + 0x100:x} T public_name
{K + 0x180:x} t $x
{K + 0x200:x} W weak_one
{K + 0x300:x} T _etext
{K + 0x400:x} D some_data
{M:x} t disk_read\t[disk]
{M + 0x100:x} t disk_last\t[disk]
{M + 0x10000:x} t net_send\t[net]
{B + 0x100:x} t bpf_prog_b\t[bpf]
{B:x} t bpf_prog_a\t[bpf]
"""
MODULES = f"disk 512 1 - Live 0x{M:x}\nquiet 4096 0 disk, Live 0x{M + 0x200:x} (OE)\nhidden 4096 0 - Live 0x0000\n"
NAMES = {
    K: "startup", K + 0x190: "public_name", K + 0x2FF: "weak_one", K + 0x300: "(kernel)", K + 0x410: "(kernel)",
    M + 0xFF: "disk_read", M + 0x1FF: "disk_last", M + 0x210: "quiet+0x10", M + 0x1200: "(kernel)",
    M + 0x10FFF: "net_send", M + 0x11000: "(kernel)", B + 0xFF: "bpf_prog_a", B + 0x100: "bpf_prog_b",
    B + 0x100000: "(kernel)",
}


def bundle(stacks, *options, before=lambda out: None):
    with syscap.Writer("c") as out:
        before(out)
        for time, stack in enumerate(stacks, 1):
            out.sample(time * 100, 7, stack)
    return capsym("bundle", "c", *options).stderr


def shuffled(text):
    return "".join(random.Random(1).sample(text.splitlines(True), text.count("\n")))


def upper_hex(text):
    return text.replace("ffffffffc0", "FFFFFFFFC0").replace("ffffffff81", "FFFFFFFF81")


@pytest.mark.parametrize("respell", [
    str, shuffled, upper_hex, str.rstrip, lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text,
    lambda text: text.replace("\n", " \n\n  "), lambda text: text.replace(" ", "\t"),
    lambda text: text.replace("\nffff", "\n0xffff"),
])
def test_each_address_goes_to_the_image_a_module_or_bpf_however_the_lists_are_saved(respell):
    Path("kallsyms").write_bytes(respell(KALLSYMS).encode())
    Path("modules").write_bytes(respell(MODULES).encode())
    bundle([[KERNEL, address] for address in NAMES], "--kallsyms=kallsyms", "--modules=modules")
    assert [names[0] for names in table_names("c")] == list(NAMES.values())

    summary = info("c")
    assert summary["frames_by_kind"] == dict(kernel=8, module=4, bpf=2, guest=0, user=0, jit=0, unknown=0)
    assert {module["path"] for module in summary["modules"]} == {"[kernel]", "[disk]", "[quiet]", "[net]", "[bpf]"}

    before = Path("c").read_bytes()
    capsym("bundle", "c")
    assert Path("c").read_bytes() == before


@pytest.mark.parametrize("option, text", [("--kallsyms", "not a list\n"), ("--kallsyms", ""), ("--modules", KALLSYMS)])
def test_a_list_of_the_wrong_kind_is_an_error(option, text):
    Path("list").write_text(text)
    syscap.Writer("c").file.close()
    assert "no line in the format" in capsym("bundle", "c", option, "list", status=1).stderr


@pytest.mark.parametrize("option, text", [("--kallsyms", KALLSYMS), ("--modules", MODULES)])
def test_a_line_that_cannot_be_read_is_quoted_in_a_warning(option, text):
    Path("list").write_text("# a comment\n" + text)
    assert "cannot be parsed" not in bundle([], option, "list")
    Path("list").write_text(text + "pasted\u00a0text\n")
    assert "“pasted\u00a0text”" in bundle([], option, "list")


def test_restricted_kallsyms_give_no_names_and_one_warning():
    zeros = "".join("0" * 16 + line[16:] for line in KALLSYMS.splitlines(True)).encode()
    messages = bundle([[KERNEL, K + 1], [KERNEL, M + 1]], before=lambda out: out.embed(1, "/proc/kallsyms", zeros))
    assert messages.count("kptr_restrict") == 1 and folded("c") == {"pid-7;(kernel)": 2}


def test_another_boots_capture_takes_no_name_from_this_kernel():
    machine.need("kernel-samples")
    address = next(int(line.split()[0], 16) for line in open("/proc/kallsyms") if line.endswith(" vfs_read\n"))
    messages = bundle([[KERNEL, address]], before=lambda out: out.note(1, -1, "recording", recorder="x", boot_id="0"))
    assert messages.count("--kallsyms") == 1 and table_names("c") == [["(kernel)"]]


def test_kallsyms_of_another_boot_are_moved_by_the_reference_symbol_and_name_no_module():
    Path("kallsyms").write_text(KALLSYMS)
    slide = 0x3200000
    bundle([[KERNEL, K + slide + 0x100], [KERNEL, K + 0x100], [KERNEL, M]], "--kallsyms=kallsyms",
           before=lambda out: out.note(1, -1, "recording", reference_symbol="_stext", reference_address=K + slide))
    assert table_names("c") == [["public_name"], ["(kernel)"], ["(kernel)"]]


def test_each_sample_gets_the_bpf_program_or_module_of_its_time():
    def notes(out):
        for time, name, gone in [(150, "first", 1), (250, "second", 0), (350, "second", 1), (450, "third", 0)]:
            out.note(time, -1, "kernel-symbol", start=B, end=B + 64, name=name, module="bpf", gone=gone)
        out.note(1, -1, "kernel-map", start=M, end=M + 4096, name="old")
        out.note(150, -1, "kernel-map", start=M, end=M + 4096)
        out.note(350, -1, "kernel-map", start=M, end=M + 4096, name="new")
    bundle([[KERNEL, B + 8, M + 9]] * 5, before=notes)
    assert folded("c") == {"pid-7;old+0x8;first": 1, "pid-7;(kernel);(kernel)": 1, "pid-7;(kernel);second": 1,
                           "pid-7;new+0x8;(kernel)": 1, "pid-7;new+0x8;third": 1}


def test_a_module_may_load_where_a_bpf_program_was():
    def notes(out):
        out.note(150, -1, "kernel-symbol", start=M, end=M + 64, name="program", module="bpf", gone=1)
        out.note(250, -1, "kernel-map", start=M, end=M + 4096, name="later")
    bundle([[KERNEL, M + 8]] * 3, before=notes)
    assert folded("c") == {"pid-7;program": 1, "pid-7;(kernel)": 1, "pid-7;later+0x8": 1}


def test_a_guest_never_takes_the_hosts_names():
    Path("host").write_text(KALLSYMS)
    Path("guest").write_text(f"{K:x} T guest_start\n{M:x} t guest_io\t[virt]\n")
    Path("modules").write_text(f"virt 16 0 - Live 0x{M:x}\nmute 16 0 - Live 0x{M + 16:x}\n")
    stacks = [[GUEST, GUEST_KERNEL, K + 1, M + 2, M + 20, GUEST_USER, K + 1], [KERNEL, K + 1], [KERNEL, K + 1]]
    bundle(stacks, "--kallsyms=host")
    assert folded("c") == {"pid-7;(unknown);(kernel);(kernel);(kernel)": 1, "pid-7;startup": 2}

    capsym("bundle", "c", "--guest-kallsyms=guest", "--guest-modules=modules")
    assert folded("c") == {"pid-7;(unknown);guest:mute+0x3;guest_io;guest_start": 1, "pid-7;startup": 2}
    assert table_names("c")[1][0].startswith("startup | ") and info("c")["frames_by_kind"]["guest"] == 4


def test_a_kernel_range_sorts_stacks_without_markers_and_is_remembered():
    Path("kallsyms").write_text(KALLSYMS)
    stacks = [[K + 0x100, K + 0x100, 0x1000], [USER, K + 0x200]]
    bundle(stacks, "--kallsyms=kallsyms", before=lambda out: out.map(1, 7, 0x1000, 0x2000, 0, "/gone/a"))
    assert info("c")["frames_by_kind"]["kernel"] == 0
    capsym("bundle", "c", "--kallsyms=kallsyms", f"--kernel-range=0x{K:x},{2**64 - 1:X}")
    capsym("bundle", "c")
    assert folded("c") == {"pid-7;a+0x0;startup;public_name": 1, "pid-7;(unknown)": 1}


@pytest.fixture
def vmlinux():
    machine.need("x86-64")
    source = '__asm__(".text; .globl _text; _text: .skip 64"); void schedule(void) {\n__asm__("nop");\n}\n'
    return Elf(build("vmlinux", source, "-g", "-static", "-nostdlib", "-fno-pie", "-fno-toplevel-reorder",
                     "-mcmodel=kernel", f"-Wl,-e,schedule,-Ttext={K:#x}"), base=0x1E00000)


@pytest.mark.parametrize("told_by", ["recording", "kallsyms"])
def test_vmlinux_is_relocated_and_gives_lines(vmlinux, told_by):
    def tell(out):
        if told_by == "kallsyms":
            out.embed(1, "/proc/kallsyms", b"%x T _text\n" % vmlinux["_text"])
        else:
            out.note(1, -1, "recording", reference_symbol="_text", reference_address=vmlinux["_text"],
                     kernel_build_id=vmlinux.build_id)
    bundle([[KERNEL, vmlinux["schedule"] + 1]], "--vmlinux=vmlinux", before=tell)
    assert table_names("c") == [["schedule"]] and module_info("c", "[kernel]")["frames_with_lines"] == 1


@pytest.mark.parametrize("note, cause", [({}, "load address"), ({"kernel_build_id": "ab"}, "build ID differs")])
def test_a_vmlinux_that_may_not_fit_is_not_used(vmlinux, note, cause):
    messages = bundle([[KERNEL, vmlinux.symbols["schedule"]]], "--vmlinux=vmlinux",
                      before=lambda out: out.note(1, -1, "recording", **note))
    assert cause in messages and table_names("c") == [["(kernel)"]]


def test_a_real_32_bit_arm_kallsyms():
    text = lzma.decompress(public_file("kallsyms.xz").read_bytes()).decode()
    rows = [line.split() for line in text.splitlines()]
    functions = [row for row in rows if row[1] in "tTwW" and row[2][0] != "$"]
    Path("kallsyms").write_text(text)
    bundle([[KERNEL, int(row[0], 16)] for row in functions], "--kallsyms=kallsyms")

    names_at = {}
    for row in functions:
        names_at.setdefault(row[0], {"(kernel)"}).add(row[2])
    names = [stack[0] for stack in table_names("c")]
    assert all(name in names_at[row[0]] for name, row in zip(names, functions))
    assert names.count("(kernel)") < 10 and module_info("c", "[spi_bcm2708]")["kind"] == "module"


LOAD_BPF = """#include <linux/bpf.h>
int load(const char *name) {
  static struct bpf_insn code[4000];
  for (int i = 0; i < 3999; i++) code[i] = (struct bpf_insn){BPF_ALU64 | (i ? BPF_MUL : BPF_MOV), .imm = 3};
  code[3999].code = BPF_JMP | BPF_EXIT;
  union bpf_attr load = {.prog_type = BPF_PROG_TYPE_SOCKET_FILTER, .insn_cnt = 4000, .insns = (long)code,
                         .license = (long)"GPL"};
  strcpy(load.prog_name, name);
  int fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load);
  if (fd < 0) exit(77);
  return fd;
}
void run(int fd) {
  char packet[64] = {0};
  union bpf_attr test = {.test = {.prog_fd = fd, .repeat = 1000, .data_in = (long)packet, .data_size_in = 64}};
  FOR_MS(150) assert(syscall(SYS_bpf, BPF_PROG_TEST_RUN, &test, sizeof test) == 0);
  close(fd);
  usleep(100000);
}
int main(int argc, char **argv) {
  if (argc > 1) { dup2(load("before"), 9); execvp(argv[1], argv + 1); }
  run(load("early")); run(load("late")); run(9);
}"""


def test_bpf_programs_are_named_whole_whether_loaded_before_or_unloaded_during_the_recording():
    machine.need("root", "kernel-samples")
    program = build("prog", LOAD_BPF)
    if run(program, "true", status=None).returncode == 77:
        pytest.skip("needs a kernel that loads BPF programs")
    run(program, CAPSYM, "record", "out.syscap", "--", program)
    stacks = folded("out.syscap")
    for name in ("before", "early", "late"):
        assert 75 < sum(n for stack, n in stacks.items() if stack.endswith("_" + name)) < 225
    assert module_info("out.syscap", "[bpf]")["names_from"] == "kernel-records"


def test_bpf_programs_that_change_while_records_are_lost_are_listed_again():
    machine.need("root", "kernel-samples")
    program = build("prog", LOAD_BPF.partition("int main")[0] + """int main(void) {
      int old = load("old");
      usleep(700000);
      kill(getppid(), SIGSTOP);
      for (int cpu = 0; cpu < 1024; cpu++) {
        cpu_set_t one = {0};
        CPU_SET(cpu, &one);
        for (int i = 0; i < 30000 && (i || sched_setaffinity(0, sizeof one, &one) == 0); i++)
          munmap(mmap(0, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
      }
      close(old);
      usleep(100000);
      int new = load("new");
      kill(getppid(), SIGCONT);
      usleep(100000);
      run(dup(new));
      usleep(600000);
    }""", "-include", "sched.h")
    result = run(CAPSYM, "record", "out.syscap", "--", program, status=None)
    if result.returncode == 77:
        pytest.skip("needs a kernel that loads BPF programs")
    stacks = folded("out.syscap")
    assert "mapped faster" in result.stderr and not any(stack.endswith("_old") for stack in stacks)
    assert sum(n for stack, n in stacks.items() if stack.endswith("_new")) > 75
