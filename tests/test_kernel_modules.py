# SPDX-License-Identifier: LGPL-2.1-or-later
"""Kernel modules from their `.ko` files, and several guests. `./dev kernel` tries a real kernel."""
import os
import shutil
from pathlib import Path

import pytest

from support import machine, profiles, syscap
from support.syscap import GUEST, GUEST_KERNEL, KERNEL
from support.tools import Elf, capsym, folded, module_info, run

BASE, FOLDER = 0xFFFFFFFFC0400000, "root/lib/modules/6.1.0/kernel"
SOURCE = """volatile int sink;
__attribute__ ((section (".init.text"))) void init (void) { sink = 0; sink = 9; }
static inline __attribute__ ((always_inline)) void poke (void) { sink = 1; }
void NAME (void) { poke (); }
__attribute__ ((section (".text.unlikely"), aligned (64))) void rare (void) { sink = 2; }
"""


def build(name="spin", target="x86_64-linux-gnu", path=f"{FOLDER}/my-mod_x.ko"):
    machine.need("clang", "ld.lld")
    os.makedirs(FOLDER, exist_ok=True)
    run("clang", f"--target={target}", "-g", "-O1", "-fno-pic", f"-DNAME={name}", "-c", "-xc", "-", "-o", "m.o",
        input=SOURCE)
    run("ld.lld", "-r", "--build-id=uuid", "m.o", "-o", path)
    return Elf(path)


def write(*loads):
    with syscap.Writer("c", begin=0) as out:
        out.note(0, -1, "recording", kernel_release="6.1.0")
        for turn, build_id in enumerate(loads):
            out.note(100 * turn, -1, "kernel-map", start=BASE, end=BASE + 4096, name="my_mod_x",
                     **{"build_id": build_id} if build_id else {})
            for offset in 0, 64:
                out.sample(100 * turn + 1, 7, [KERNEL, BASE + offset])


WHOLE = {"pid-7;spin;poke": 1, "pid-7;rare": 1}


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "i386-linux-gnu", "aarch64-linux-gnu", "armv7-linux-gnueabi"])
def test_a_module_has_names_lines_and_inlined_calls_without_kallsyms(target):
    write(build(target=target).build_id)
    capsym("bundle", "c", "--sysroot=root")
    assert folded("c", "--inlines") == WHOLE and module_info("c", "[my_mod_x]")["verified"] == "build-id"
    assert {row["name"]: row["line"] for row in profiles.report("c", "--by=line")["rows"]}["rare"] == 5


@pytest.mark.parametrize("packer", [["xz", "--check=crc32"], ["zstd", "--rm"], ["gzip"], ["true"]],
                         ids=lambda argv: argv[0])
def test_a_packed_module_has_its_lines_from_a_split_debug_file(packer):
    machine.need(packer[0])
    module = build()
    write(module.build_id)
    debug_file = Path(f"root/usr/lib/debug/.build-id/{module.build_id[:2]}/{module.build_id[2:]}.debug")
    debug_file.parent.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", module.path, debug_file)
    run("strip", "--strip-debug", module.path)
    run(*packer, module.path)
    capsym("bundle", "c", "--sysroot=root")
    assert folded("c", "--inlines") == WHOLE


def test_each_build_has_only_its_own_file():
    os.mkdir("debug")
    write(build().build_id, build("turn", path="debug/my_mod_x.ko").build_id, "12" * 20)
    capsym("bundle", "c", "--sysroot=root", "--debug-dir=debug")
    assert folded("c") == {"pid-7;spin": 1, "pid-7;turn": 1, "pid-7;rare": 2, "pid-7;my_mod_x+0x0": 1,
                           "pid-7;my_mod_x+0x40": 1}
    assert "not the one that ran" in capsym("info", "c").stdout


def test_without_a_build_id_only_the_sysroot_is_trusted():
    build()
    write(None)
    capsym("bundle", "c", "--debug-dir=root")
    assert "pid-7;spin" not in folded("c")
    capsym("bundle", "c", "--sysroot=root")
    assert folded("c", "--inlines") == WHOLE


def test_kallsyms_overrules_the_file_and_its_names_gain_lines_later():
    write(build().build_id)
    Path("kallsyms").write_text(f"{BASE:x} t spin\t[my_mod_x]\n{BASE + 32:x} t moved\t[my_mod_x]\n")
    capsym("bundle", "c", "--kallsyms=kallsyms", "-o", "early")
    capsym("bundle", "c", "--kallsyms=kallsyms", "--sysroot=root")
    assert folded("c", "--inlines") == {"pid-7;spin;poke": 1, "pid-7;moved": 1}
    capsym("bundle", "early", "--sysroot=root")
    assert "pid-7;spin;poke" in folded("early", "--inlines")
    shutil.rmtree("root")
    capsym("bundle", "early")
    assert "pid-7;spin;poke" in folded("early", "--inlines")


def test_each_guest_has_its_own_names():
    text = 0xFFFFFFFF81000000
    for pid in 7, 8:
        os.makedirs(f"guests/{pid}/proc")
        Path(f"guests/{pid}/proc/kallsyms").write_text(f"{text:x} T idle_{pid}\n{BASE:x} t io_{pid}\t[virt]\n")
    Path("guests/8/proc/modules").write_text(f"virt 16 0 - Live 0x{BASE:x}\n")
    Path("other").write_text(f"{text:x} T idle_other\n")
    with syscap.Writer("c") as out:
        for pid in 7, 8, 9:
            out.sample(1, pid, [GUEST, GUEST_KERNEL, BASE + 1, text + 1])
    capsym("bundle", "c", "--guestmount=guests")
    expected = {"pid-7;idle_7;io_7": 1, "pid-8;idle_8;io_8": 1, "pid-9;(kernel);(kernel)": 1}
    assert folded("c") == expected
    capsym("merge", "c", "-o", "merged")
    assert folded("merged") == expected
    capsym("bundle", "c", "--guest-kallsyms=other", "--guestmount=guests")
    assert set(folded("c")) - set(expected) == {"pid-9;idle_other;(kernel)"}
    for folder, cause in ("none", "No such file"), ("guests/7", "PID/proc/kallsyms"):
        assert cause in capsym("bundle", "c", f"--guestmount={folder}", status=1).stderr
