# SPDX-License-Identifier: LGPL-2.1-or-later
"""`capsym bundle` on captures written by hand and by Sysprof: the table, and what happens to the file."""
import gzip
import os
import random
import re
import resource
import struct
from pathlib import Path

import pytest

from support import machine, syscap
from support.syscap import KERNEL, USER
from support.tools import (CAPSYM, CAPTURES, Elf, build, build_demo_sysroot, capsym, capsym_for_nobody, folded, info,
                           run, stock_names, table_names)

STOCK_CAPTURES = sorted(CAPTURES.glob("sysprof-*.syscap"))
KALLSYMS = b"ffffffff81000000 T kernel_one\nffffffff81000100 T kernel_two\nffffffff81000200 T _etext\n"
K = 0xFFFFFFFF81000000


@pytest.fixture
def lib():
    return Elf(build("lib.so", "HOT(one) HOT(two) HOT(three)", "-shared", "-fPIC", "-fno-toplevel-reorder"))


def write_capture(lib, path="in.syscap", order="<"):
    with syscap.Writer(path, order) as out:
        out.process(1, 7, "/bin/prog --flag")
        lib.map(out, 2, 7)
        out.embed(2, "/proc/kallsyms", KALLSYMS)
        for i in range(5):
            out.sample(10 + i, 7, [KERNEL, K + i, K + 0x110, USER, lib["one"] + i, lib["two"] + 9])
    return Path(path)


ADDED_FILE = rb"..__symbols|(\x01\0|\0\x01)/proc/kallsyms"


def own_frames(capture):
    """Its frames as bytes, less the symbols, a blank kallsyms and the timestamps that lead them."""
    frames = syscap.Capture(capture).frames
    symbols = [f.type == syscap.FILE_CHUNK and bool(re.match(ADDED_FILE, f.body[2:], re.S))
               for f in frames] + [False]
    return [f.raw for i, f in enumerate(frames) if not symbols[i] and not (f.cpu == -2 and symbols[i + 1])]


@pytest.mark.parametrize("order", "<>")
def test_both_byte_orders_are_kept_and_named(lib, order):
    capture = write_capture(lib, order=order)
    capsym("bundle", capture)
    expected = ["kernel_one", "kernel_two", "one", "two"]
    assert syscap.Capture(capture).order == order
    assert table_names(capture) == [expected] * 5 and stock_names(capture) == [(7, expected)] * 5
    assert folded(capture) == {"prog;two;one;kernel_two;kernel_one": 5}


def test_records_end_one_past_the_last_sampled_address_and_kernel_ranges_are_shared(lib):
    with syscap.Writer("c") as out:
        out.embed(1, "/proc/kallsyms", KALLSYMS)
        for pid, at in [(9, 4), (7, 8), (7, 2)]:
            lib.map(out, 1, pid)
            out.sample(5, pid, [KERNEL, K + at, USER, lib["one"] + at])
    capsym("bundle", "c")
    one = lib["one"]
    assert syscap.Capture("c").records() == [
        (7, one + 2, one + 9, "one", ""), (7, K + 2, K + 9, "kernel_one", "Linux"),
        (9, one + 4, one + 5, "one", ""), (9, K + 2, K + 9, "kernel_one", "Linux")]


def test_traces_and_allocations_count(lib):
    with syscap.Writer("c") as out:
        lib.map(out, 1, 7)
        out.sample(5, 7, [lib["one"]], kind=syscap.TRACE)
        out.allocation(6, 7, 0x1000, 16, [lib["two"], lib["three"] + 4])
    capsym("bundle", "c")
    assert table_names("c") == [["one"], ["two", "three"]]


def test_one_address_as_exact_and_as_return_address_shows_both_most_sampled_first():
    lib = Elf(build("lib.so", ".globl one, two; one: nop; nop; two: nop; nop", "-shared", "-nostdlib",
                    language="assembler"))
    with syscap.Writer("c") as out:
        lib.map(out, 1, 7)
        for stack in [[lib["two"]], [lib["one"], lib["two"]], [lib["one"], lib["two"]]]:
            out.sample(5, 7, stack)
    capsym("bundle", "c")
    assert table_names("c")[0] == ["one | two"]
    assert folded("c") == {"pid-7;two": 1, "pid-7;one;one": 2}


def test_at_most_three_names_stand_at_one_address():
    with syscap.Writer("c") as out:
        for n in range(1, 6):
            out.map(10 * n, 7, 0x1000, 0x2000, 0, f"/gone/lib{n}")
            for _ in range(n):
                out.sample(10 * n + 1, 7, [0x1010])
    capsym("bundle", "c")
    assert table_names("c")[0] == ["lib5+0x10 | lib4+0x10 | lib3+0x10 | …"]


def test_pids_and_addresses_that_trouble_stock_readers(lib):
    jit = 0xE000000000000001
    with syscap.Writer("c") as out:
        out.embed(1, "/proc/kallsyms", KALLSYMS + b"ffffffff82000000 t [odd\n")
        out.frame(syscap.JITMAP, 1, -1, struct.pack("<IQ", 1, jit) + b"script\0")
        out.sample(5, -1, [KERNEL, K + 1, USER, 0x1234])
        out.sample(5, 0, [KERNEL, K + 0x101, USER, 0x1234])
        out.sample(5, 7, [0x1234, jit, 0, 2**64 - 1, KERNEL, K + 0x1000000])
        out.sample(5, 7, [])
    capsym("bundle", "c")
    capture = syscap.Capture("c")
    assert [(r.pid, r.name) for r in capture.records()] == [
        (0, "kernel_one"), (0, "kernel_two"), (7, "(unknown)"), (7, " [odd"), (2**32 - 1, "kernel_one")]
    assert sorted(frame.pid for frame in capture.frames if frame.type == syscap.PROCESS) == [0, 7]
    assert folded("c")["pid-7;[odd;(unknown);(unknown);script;(unknown)"] == 1


def test_a_capture_without_samples_gets_an_empty_table():
    syscap.Writer("c").file.close()
    assert "0 samples" in capsym("bundle", "c").stderr
    assert syscap.Capture("c").records() == [] and info("c")["bundled"] and stock_names("c") == []


def test_every_frame_is_kept_byte_for_byte_with_the_mode_and_repeating_changes_nothing(lib):
    with syscap.Writer("c") as out:
        out.frame(200, 1, 7, b"a type of the future")
        out.frame(syscap.MAP, 1, 7, b"short")
        out.frame(syscap.SAMPLE, 1, 7, struct.pack("<H2xi", 5000, 7))
        out.embed(1, "__symbols__", bytes(33))
        lib.map(out, 1, 7, path=b"/caf\xe9.so".decode("utf-8", "surrogateescape"))
        out.sample(5, 7, [lib["one"]])
        out.frame(syscap.TIMESTAMP, 6, -1)
        out.file.seek(88)
        out.file.write(struct.pack("<Q", 256))
    os.chmod("c", 0o640)
    before = own_frames("c")

    capsym("bundle", "c")
    once = Path("c").read_bytes()
    capsym("bundle", "c")
    assert own_frames("c") == before and Path("c").read_bytes() == once
    assert once[88:96] == bytes(8) and os.stat("c").st_mode & 0o777 == 0o640
    assert [len(copies) for copies in syscap.Capture("c").files().values()] == [1, 1, 1]
    assert info("c")["modules"][0]["path"] == "/caf\\xe9.so" and sorted(os.listdir()) == ["c", "lib.so"]


def test_names_stay_when_the_files_are_gone(lib):
    capture = write_capture(lib)
    capsym("bundle", capture)
    before = capture.read_bytes()
    lib.path.unlink()
    capsym("bundle", capture)
    assert capture.read_bytes() == before


def test_the_output_is_the_same_for_any_number_of_jobs(lib):
    rng = random.Random(1)
    with syscap.Writer("c") as out:
        out.embed(1, "/proc/kallsyms", KALLSYMS)
        for n in range(40000):
            pid = rng.randrange(5, 9)
            if n % 997 == 0:
                lib.map(out, n, pid, **rng.choice([{}, {"path": f"/gone/{n}"}]))
            out.sample(n + rng.randrange(50), pid, [KERNEL, K + rng.randrange(0x300), USER,
                                                    *(lib["one"] + rng.randrange(300) for _ in range(20))])
    for jobs in (1, 2, 7):
        capsym("bundle", "c", "-o", jobs, "--jobs", jobs)
    assert Path("1").read_bytes() == Path("2").read_bytes() == Path("7").read_bytes()
    assert not any(None in names for names in table_names("7"))


@pytest.mark.parametrize("source", STOCK_CAPTURES, ids=lambda path: path.stem)
def test_sysprofs_captures_bundle_with_a_sysroot(source):
    capsym("bundle", source, "-o", "out", "--sysroot", build_demo_sysroot())
    assert own_frames("out") == own_frames(source)
    zeros = sum(stack.count(0) for frame, stack in syscap.Capture(source).stacks() if frame.type == syscap.SAMPLE)
    assert sum(names.count("?") for _, names in stock_names("out")) == zeros
    assert {"main", "do_syscall_64"} <= {name for _, names in stock_names("out") for name in names}
    demo, = (module for module in info("out")["modules"] if module["path"] == "/opt/demo/demo")
    assert demo["verified"] == "sysroot" and demo["named_frames"] == demo["frames"]


def test_sysprof_3s_names_all_survive_under_the_exclusive_end_rule():
    source = CAPTURES / "sysprof-3.46-bundled.syscap"
    capsym("bundle", source, "-o", "out")
    assert sum(names.count(None) for names in table_names(source)) == 311
    assert table_names("out") == [names for _, names in stock_names(source)]


def test_sysprof_51s_names_survive_and_its_kallsyms_become_names():
    source = CAPTURES / "sysprof-51-bundled.syscap"
    capsym("bundle", source, "-o", "out")
    pairs = [pair for stacks in zip(table_names(source), table_names("out")) for pair in zip(*stacks)]
    assert all(old in (None, new) for old, new in pairs) and (None, "do_syscall_64") in pairs


def test_a_detail_of_a_later_version_falls_back_to_the_table_and_is_not_lost(lib):
    capture = write_capture(lib)
    capsym("bundle", capture)
    expected, table = folded(capture), syscap.Capture(capture).files()["__symbols__"][0]
    with syscap.Writer("later") as out:
        out.file.write(b"".join(own_frames(capture)))
        out.embed(1, "__symbols__", table)
        out.embed(1, "__symbols_detail__", gzip.compress(struct.pack("<Q", 2) + b"anything"))
    lib.path.unlink()
    original = Path("later").read_bytes()

    assert folded("later") == expected and "newer capsym" in capsym("info", "later").stderr
    assert "later.orig" in capsym("bundle", "later").stderr
    assert folded("later") == expected and Path("later.orig").read_bytes() == original


def test_a_cut_capture_is_bundled_and_the_original_is_kept(lib):
    capture = write_capture(lib)
    cut = capture.read_bytes()[:-13]
    capture.write_bytes(cut)
    left_out = syscap.Capture(capture).leftover

    messages = capsym("bundle", capture).stderr
    assert f"last {left_out} bytes" in messages and "in.syscap.orig" in messages
    assert Path("in.syscap.orig").read_bytes() == cut and len(table_names(capture)) == 4


@pytest.mark.parametrize("command", [["bundle"], ["info"], ["report"], ["export", "--format=folded"]],
                         ids=lambda command: command[0])
@pytest.mark.parametrize("contents, cause", [
    (None, "No such file"), (b"", "empty"), (b"just some text\n" * 50, "not a Sysprof capture"),
    (b"PERFILE2" + bytes(300), "capsym import"), (struct.pack("<IBB", syscap.MAGIC, 1, 1), "inside its header"),
    (struct.pack("<IBB250x", syscap.MAGIC, 9, 1), "version"), ("fifo", "not a regular file"), ("folder", "folder"),
], ids=["missing", "empty", "text", "perf", "header", "version", "fifo", "folder"])
def test_what_is_no_capture_gets_one_clear_line(command, contents, cause):
    if isinstance(contents, bytes):
        Path("input").write_bytes(contents)
    elif contents:
        {"fifo": os.mkfifo, "folder": os.mkdir}[contents]("input")
    result = capsym(*command, "input", status=1)
    assert result.stderr.count("\n") == 1 and "input" in result.stderr and cause in result.stderr and not result.stdout
    assert os.listdir() == ["input"] * (contents is not None)
    assert not isinstance(contents, bytes) or Path("input").read_bytes() == contents


@pytest.mark.parametrize("option", ["--sysroot", "--debug-dir", "--kallsyms", "--modules", "--vmlinux", "-o"])
def test_an_option_that_names_nothing_is_an_error(lib, option):
    capture = write_capture(lib)
    before = capture.read_bytes()
    result = capsym("bundle", capture, option, "no/such", status=1)
    assert result.stderr.count("\n") == 1 and "no/such" in result.stderr and capture.read_bytes() == before


@pytest.mark.parametrize("args", [[], ["a", "b"], ["--jobs=many", "a"], ["--kernel-range=9,1", "a"], ["--what", "a"]])
def test_bad_usage_exits_2(args):
    assert "--help" in capsym("bundle", *args, status=2).stderr


def test_an_existing_output_needs_force(lib):
    Path("out").write_text("precious")
    assert "-f" in capsym("bundle", write_capture(lib), "-o", "out", status=1).stderr
    assert Path("out").read_text() == "precious"
    capsym("bundle", "in.syscap", "-f", "-o", "out")
    assert info("out")["bundled"]


def test_a_link_to_a_capture_stays_a_link(lib):
    os.symlink(write_capture(lib), "link")
    capsym("bundle", "link")
    assert os.path.islink("link") and info("in.syscap")["bundled"]


@pytest.mark.parametrize("protected", ["box", "box/c"])
def test_a_protected_file_or_folder_is_left_as_it_was(lib, folder, protected):
    os.mkdir("box")
    before = write_capture(lib, "box/c").read_bytes()
    command = capsym_for_nobody(folder)
    run("chown", "-R", machine.NOBODY, "box")
    os.chmod(protected, 0o555)
    result = run(*command, "bundle", "box/c", status=1)
    assert result.stderr.count("\n") == 1 and "Permission denied" in result.stderr
    assert Path("box/c").read_bytes() == before and os.listdir("box") == ["c"]


@pytest.mark.parametrize("room", [0, 300, 1500])
def test_a_write_that_fails_leaves_the_input_whole_and_no_stray_file(lib, room):
    before = write_capture(lib).read_bytes()
    result = capsym("bundle", "in.syscap", status=1,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert result.stderr.count("\n") == 1 and "Cannot write" in result.stderr
    assert Path("in.syscap").read_bytes() == before and sorted(os.listdir()) == ["in.syscap", "lib.so"]


@pytest.mark.parametrize("call", ["pwrite64", "copy_file_range", "fdatasync", "linkat"])
def test_a_kill_at_any_step_leaves_the_input_whole_and_no_stray_file(lib, call):
    machine.need("strace")
    before = write_capture(lib).read_bytes()
    result = run("strace", "-f", "-o", os.devnull, f"--inject={call}:signal=KILL", CAPSYM, "bundle", "in.syscap",
                 status=None)
    assert result.returncode in (-9, 137)
    assert Path("in.syscap").read_bytes() == before and sorted(os.listdir()) == ["in.syscap", "lib.so"]


def test_an_unfinished_capture_is_replaced_only_once_its_writer_has_gone(lib):
    with syscap.Writer("c", end=0) as out:
        lib.map(out, 1, 7)
        out.sample(5, 7, [lib["one"]])
        out.file.flush()
        assert "still writing" in capsym("bundle", "c", status=1).stderr
    capsym("bundle", "c")
    assert table_names("c") == [["one"]]
