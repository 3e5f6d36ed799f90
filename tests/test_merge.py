# SPDX-License-Identifier: LGPL-2.1-or-later
"""Merging captures: nothing of one input may be taken for another's, or for this machine's."""
import collections
import os
import shutil
import struct
import subprocess
import time
from pathlib import Path

import pytest

from support import machine, syscap
from support.syscap import KERNEL, USER
from support.tools import CAPSYM, CAPTURES, Elf, build, capsym, folded, info, record, stock_names, table_names

TEXT, JIT, MOVED = 0xFFFFFFFF81000000, 0xE000000000000001, 10000000
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def merge(*inputs, options=(), **run_options):
    return capsym("merge", "-f", *options, *inputs, "-o", "merged", **run_options)


def total(*captures, options=()):
    return sum((folded(capture, *options) for capture in captures), collections.Counter())


def write_input(name, order="<", boot="one", kernel_name="in_kernel", kernel_at=TEXT, bundles=True):
    """Each has the same pids, addresses and ids, with meanings of its own."""
    lib = Elf(build(f"{name}.so", f"void in_{name}(void) {{}}", "-shared", "-g"))
    with syscap.Writer(name, order, begin=100, end=200) as out:
        if boot:
            out.note(100, -1, "recording", recorder="capsym", boot_id=boot)
        out.embed(100, "/proc/cpuinfo", name.encode())
        out.embed(100, "/proc/7/mountinfo", name.encode())
        out.embed(100, "/proc/kallsyms", f"{kernel_at:x} T {kernel_name}\n{kernel_at + 64:x} T after\n".encode())
        out.process(101, 7, name)
        out.note(101, 7, "thread", tid=9, name="worker")
        lib.map(out, 102, 7)
        out.fork(103, 7, 8)
        out.sample(104, 8, [KERNEL, kernel_at + 4, USER, lib[f"in_{name}"]])
        out.sample(105, 7, [JIT], tid=9)
        out.frame(syscap.JITMAP, 106, 7, struct.pack(order + "IQ", 1, JIT) + f"script_{name}\0".encode())
        out.frame(syscap.MARK, 107, 7, struct.pack(order + "q24s40s", 3, b"group", name.encode()) + b"text\0")
        out.frame(syscap.CTRDEF, 108, -1, struct.pack(order + "H6x32s32s52x3sB8x", 1, b"Own", name.encode(),
                                                      (1).to_bytes(3, "little" if order == "<" else "big"), 1))
        out.frame(syscap.CTRSET, 109, -1, struct.pack(order + "H6xI28xd56x", 1, 1, ord(name) / 2))
        out.note(110, -1, "lost", count=5)
    if bundles:
        capsym("bundle", name)
        os.remove(lib.path)
    return name


@pytest.mark.parametrize("orders", ["<<", "<>", ">>"])
def test_pids_jitmaps_and_counters_are_kept_apart(orders):
    inputs = [write_input(name, order) for name, order in zip("ab", orders)]
    merge(*inputs)
    merged = syscap.Capture("merged")

    assert folded("merged") == {"a;in_a;in_kernel": 1, "a;script_a": 1, "b;in_b;in_kernel": 1, "b;script_b": 1}
    assert stock_names("merged")[::2] == [(8, ["in_kernel", "in_a"]), (MOVED + 8, ["in_kernel", "in_b"])]
    assert merged.jitmap() == {JIT: "script_a", JIT + 1: "script_b"}
    assert [addresses for _, addresses in merged.stacks()][1::2] == [(JIT,), (JIT + 1,)]
    assert merged.counters() == [("Own", "a", [48.5]), ("Own", "b", [49.0])]
    assert [(frame.pid, frame.time, *rest) for frame, *rest in merged.marks()] == [
        (7, 107, 3, "group", "a", "text"), (MOVED + 7, 107, 3, "group", "b", "text")]
    assert [struct.unpack_from("=i", f.body, 4)[0] for f, _ in merged.stacks()] == [8, 9, MOVED + 8, MOVED + 9]
    assert any(f.pid == MOVED + 7 and f"tid={MOVED + 9}\nname=worker".encode() in f.body for f in merged.frames)
    files = merged.files()
    assert len(files.pop("__symbols__")) == len(files.pop("__symbols_detail__")) == 1
    assert files.pop("/proc/kallsyms") == [b"\n"]
    assert files == {"/proc/cpuinfo": [b"a"], "/proc/7/mountinfo": [b"a"], f"/proc/{MOVED + 7}/mountinfo": [b"b"]}
    assert info("merged")["lost"] == 10


def test_recordings_keep_their_names_lines_and_inlines_also_when_merged_or_bundled_again():
    for name in "ab":
        program = build(name, f"INLINE void inner(void) {{ BURN(80); }} KEEP void hot_{name}(void) {{ inner(); }}"
                              f"int main(void) {{ hot_{name}(); }}", "-g")
        record(program, capture=f"{name}.syscap", options=["--unwind=dwarf"])
        program.unlink()
    expected = total("a.syscap", "b.syscap", options=["--inlines"])
    assert any(stack.endswith(";hot_b;inner") for stack in expected)

    merge("a.syscap", "b.syscap")
    assert folded("merged", "--inlines") == expected
    assert table_names("merged") == table_names("a.syscap") + table_names("b.syscap")
    paths = [module["path"] for module in info("merged")["modules"]]
    assert sum("libc.so" in path for path in paths) == 1
    capsym("bundle", "merged")
    assert folded("merged", "--inlines") == expected
    merge("merged", "merged")
    assert folded("merged", "--inlines") == expected + expected


def test_stock_captures_keep_their_names():
    inputs = [CAPTURES / f"sysprof-{name}.syscap" for name in ("3.46-bundled", "51-bundled")]
    merge(*inputs, options=["--user-only"])
    assert info("merged")["samples"] == sum(info(capture)["samples"] for capture in inputs)

    def user_stacks(stacks):
        return {stack for stack in stacks if "(kernel)" not in stack}
    assert len(user_stacks(folded("merged"))) > 3 and user_stacks(folded("merged")) <= set(total(*inputs))
    merge(inputs[1], inputs[1])
    assert folded("merged") == total(inputs[1], inputs[1])


def test_no_name_comes_from_this_machine():
    said = merge(write_input("a"), write_input("b", bundles=False)).stderr
    assert "“b” has no symbols" in said and "b;in_b;in_kernel" not in folded("merged")
    assert folded("merged") == total("a", "b")
    capsym("bundle", "merged")
    assert folded("merged")["b;in_b;in_kernel"] == folded("merged")["a;in_a;in_kernel"] == 1


@pytest.mark.parametrize("distance, boots", [(0, "12"), (16, "12"), (0, [None, None])])
def test_kernel_names_that_clash_are_refused_without_user_only(distance, boots):
    inputs = (write_input("a", boot=boots[0]),
              write_input("b", boot=boots[1], kernel_name="other", kernel_at=TEXT + distance))
    said = merge(*inputs, status=1).stderr
    assert all(word in said for word in ("“a”", "“b”", "in_kernel", "other", "--user-only")) and said.count("\n") == 1
    assert not os.path.exists("merged")

    merge(*inputs, options=["--user-only"])
    assert {"a;in_a;(kernel)", "b;in_b;(kernel)"} < set(folded("merged"))
    assert b"in_kernel" not in Path("merged").read_bytes()


def test_other_boots_follow_one_another_in_time():
    merge(write_input("a"), write_input("b", boot="two", kernel_name="other", kernel_at=TEXT + 4096))
    assert folded("merged") == total("a", "b")
    assert [frame.time for frame, _ in syscap.Capture("merged").stacks()] == [104, 105, 205, 206]
    assert [names[0] for _, names in stock_names("merged")[::2]] == ["in_kernel", "other"]


@pytest.mark.parametrize("kinds, is_this_boot", [("ours stock", True), ("stock stock", True), ("ours foreign", False),
                                                 ("stock old-stock", False), ("old-stock ours", False)])
def test_the_result_is_of_this_boot_only_if_every_input_is(kinds, is_this_boot):
    machine.need("kernel-samples")
    address = next(int(line.split()[0], 16) for line in open("/proc/kallsyms") if line.endswith(" T schedule\n"))
    for name, kind in zip("ab", kinds.split()):
        wall = time.time() - 9999 * (kind == "old-stock")
        with syscap.Writer(name, begin=time.monotonic_ns(), end=0, wall=wall) as out:
            if kind in ("ours", "foreign"):
                out.note(1, -1, "recording", recorder="capsym", boot_id=BOOT_ID.read_text().strip() * (kind == "ours"))
            out.sample(time.monotonic_ns(), 7, [KERNEL, address])
    merge("a", "b")
    assert table_names("merged") == [["(kernel)"]] * 2
    capsym("bundle", "merged")
    assert table_names("merged") == [["schedule" if is_this_boot else "(kernel)"]] * 2


def test_sysprof_clis_flag_writes_to_a_pipe():
    merge(write_input("a"), write_input("b"))
    piped = subprocess.run([CAPSYM, "record", "--merge", "a", "b"], capture_output=True, check=True)
    assert piped.stdout == Path("merged").read_bytes()


def test_bad_input_changes_nothing_and_a_cut_one_gives_what_it_has():
    shutil.copy(write_input("a"), "merged")
    Path("text").write_text("no capture")
    assert "not a Sysprof capture" in merge("a", "text", status=1).stderr
    assert "-f" in capsym("merge", "a", "a", "-o", "merged", status=1).stderr
    assert "-o" in capsym("merge", "a", "a", status=2).stderr
    assert Path("merged").read_bytes() == Path("a").read_bytes()

    Path("cut").write_bytes(Path("a").read_bytes()[:-9])
    assert "cut short" in merge("a", "cut").stderr and folded("merged") == total("a", "a")


def test_an_input_that_is_replaced_keeps_its_mode_and_loses_no_unreadable_bytes():
    cut = Path(write_input("a")).read_bytes()[:-9]
    Path("cut").write_bytes(cut)
    Path("cut").chmod(0o640)
    assert "cut.orig" in capsym("merge", "a", "cut", "-f", "-o", "cut").stderr
    assert Path("cut.orig").read_bytes() == cut and Path("cut").stat().st_mode & 0o777 == 0o640
    capsym("merge", "a", "cut", "-f", "-o", "a")
    assert not Path("a.orig").exists() and info("a")["samples"] == 3 * info("cut.orig")["samples"]
