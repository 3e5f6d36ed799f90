# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which file is the right one for a capture that is bundled later, and what a bad neighbour costs."""
import os
import shutil
import struct
import time
from pathlib import Path

import pytest

from support import machine, syscap
from support.tools import CAPSYM, Elf, build, capsym, info, limit_memory, run, table_names


def make_library(path, name="hot", *flags):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return Elf(build(path, f"HOT({name})", "-shared", "-fPIC", *flags))


def bundle(lib, *options, path=None, before=lambda out: None, after=lambda: None, this_boot=False, **identity):
    """Returns the name that one sample in `lib` gets, and its module."""
    begin = time.monotonic_ns() if this_boot else 1
    with syscap.Writer("c", begin=begin, end=begin + 10) as out:
        before(out)
        lib.map(out, begin, 7, path, **identity)
        out.sample(begin + 5, 7, [lib["hot"] + 1])
    after()
    capsym("bundle", "c", *options, preexec_fn=limit_memory)
    return table_names("c")[0][0], info("c")["modules"][0]


def assert_unnamed(result, problem):
    name, module = result
    assert "+0x" in name and module["problem"] == problem and module["reason"] and module["named_frames"] == 0


def test_the_build_id_decides_whatever_the_inode():
    lib = make_library("lib.so")
    name, module = bundle(lib, inode=1)
    assert (name, module["verified"]) == ("hot", "build-id")
    assert_unnamed(bundle(lib, build_id="ab" * 20), "file-differs")


def test_without_a_build_id_the_inode_and_the_time_decide():
    lib = make_library("lib.so")
    name, module = bundle(lib, build_id=None)
    assert (name, module["verified"]) == ("hot", "inode")
    assert_unnamed(bundle(lib, build_id=None, inode=1), "file-differs")


@pytest.mark.parametrize("copy", [shutil.copyfile, shutil.copy2], ids=["cp", "cp-p"])
def test_a_rebuild_that_reuses_the_inode_is_refused(copy):
    lib, other = make_library("lib.so"), make_library("other.so", "decoy")

    def rebuild():
        time.sleep(0.05)
        copy(other.path, lib.path)
    assert_unnamed(bundle(lib, build_id=None, this_boot=True, after=rebuild), "file-differs")


def test_a_hard_link_as_perfs_cache_makes_is_no_change():
    lib = make_library("lib.so")
    if run("stat", "-c", "%W", lib.path).stdout.strip() == "0":
        pytest.skip("needs a file system that keeps birth times")

    def link():
        time.sleep(0.05)
        os.link(lib.path, "cached")
    assert bundle(lib, build_id=None, this_boot=True, after=link)[0] == "hot"


def test_a_file_rebuilt_during_a_stock_recording_names_only_its_later_maps():
    begin = time.monotonic_ns()
    with syscap.Writer("c", begin=begin, end=begin + 10**11) as out:
        time.sleep(0.05)
        lib = make_library("lib.so")
        for pid, when in [(7, begin), (8, time.monotonic_ns())]:
            lib.map(out, when, pid, build_id=None)
            out.sample(when + 1, pid, [lib["hot"]])
    capsym("bundle", "c")
    assert [names[0].partition("+")[0] for names in table_names("c")] == ["lib.so", "hot"]


def test_with_neither_only_a_capture_of_this_boot_or_a_sysroot_will_do():
    lib = make_library("lib.so")
    assert_unnamed(bundle(lib, build_id=None, inode=0), "file-unverified")
    assert bundle(lib, build_id=None, inode=0, this_boot=True)[0] == "hot"
    assert bundle(lib, "--sysroot=/", build_id=None, inode=0)[0] == "hot"


def test_links_and_dots_stay_inside_the_sysroot(folder):
    lib = make_library(f"root{folder}/real.so")
    make_library("real.so", "decoy")
    os.symlink(folder / "real.so", "root/absolute.so")
    os.symlink("../" * 20 + f"{folder}/real.so", "root/relative.so")
    for path in ("/absolute.so", "/relative.so", "/../../absolute.so"):
        assert bundle(lib, "--sysroot=root", path=path, build_id=None, inode=0)[0] == "hot"


def test_overlay_frames_are_tried_by_layer(folder):
    lib = make_library("upper/lib/x.so")
    make_library("lower/lib/x.so", "decoy")

    def overlays(out):
        for layer, name in [(1, "lower"), (0, "upper")]:
            host = str(folder / name).encode()
            out.frame(syscap.OVERLAY, 1, 7, bytes([layer, 0, 0, 0, len(host), 0, 4, 0]) + host + b"\0/app\0")
    assert bundle(lib, path="/app/lib/x.so", before=overlays, build_id=None, inode=0, this_boot=True)[0] == "hot"


MOUNTS = {
    "overlayfs": ("up per/lib/x.so", "/lib/x.so", "", "1 0 0:1 / / rw - overlay overlay "
                  "rw,lowerdir={0}/decoy:{0}/none,upperdir={0}/up\\040per,workdir=/w"),
    "lower layer": ("low/lib/x.so", "/lib/x.so", "", "1 0 0:1 / / rw - overlay overlay "
                    "rw,lowerdir={0}/low:{0}/decoy,upperdir={0}/none"),
    "bind mount": ("disk/images/one/x.so", "/lib/x.so", "/dev/sdz1 {0}/disk ext4 rw 0 0",
                   "1 0 8:1 /other / rw - ext4 /dev/sdz1 rw\n2 1 8:1 /images/one /lib rw shared:1 - ext4 /dev/sdz1 rw"),
    "btrfs subvolume": ("disk/lib/x.so", "/lib/x.so", "/dev/sdz1 {0}/decoy btrfs rw,subvol=/home 0 0\n"
                        "/dev/sdz1 {0}/disk btrfs rw,subvolid=5,subvol=/root 0 0",
                        "1 0 0:33 /root / rw - btrfs /dev/sdz1 rw,subvol=/root"),
}


@pytest.mark.parametrize("kind", MOUNTS)
def test_mountinfo_leads_to_a_containers_file_also_for_a_forked_child(folder, kind):
    real, seen, mounts, mountinfo = MOUNTS[kind]
    lib = make_library(real)
    make_library("decoy/lib/x.so", "decoy")

    def describe(out):
        out.embed(1, "/proc/mounts", mounts.format(folder).encode())
        out.embed(1, "/proc/6/mountinfo", mountinfo.format(folder).encode())
        out.process(1, 6, "parent")
        out.fork(2, 6, 7)
    assert bundle(lib, path=seen, before=describe, build_id=None, inode=0, this_boot=True)[0] == "hot"


def test_the_recorders_own_mount_may_show_only_a_folder_of_its_file_system(folder):
    lib = make_library("disk/x.so")
    make_library("disk/images/one/x.so", "decoy")

    def describe(out):
        out.embed(1, "/proc/mounts", f"/dev/sdz1 {folder}/disk ext4 rw 0 0".encode())
        out.embed(1, "/proc/self/mountinfo", f"1 0 8:1 /images/one {folder}/disk rw - ext4 /dev/sdz1 rw".encode())
        out.embed(1, "/proc/7/mountinfo", b"2 1 8:1 /images/one /lib rw - ext4 /dev/sdz1 rw")
    assert bundle(lib, path="/lib/x.so", before=describe, build_id=None, inode=0, this_boot=True)[0] == "hot"


def test_a_host_file_never_stands_in_for_a_containers():
    def describe(out):
        out.embed(1, "/proc/7/mountinfo", b"1 0 0:1 / / rw - overlay overlay rw,lowerdir=/gone/a,upperdir=/gone/b")
    result = bundle(make_library("lib.so"), before=describe, build_id=None, inode=0, this_boot=True)
    assert_unnamed(result, "file-unverified")


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink(path, path),
                                  lambda path: os.symlink("/dev/zero", path)], ids=["fifo", "folder", "loop", "device"])
def test_what_is_no_regular_file_costs_only_its_names(folder, make):
    make("odd")
    assert_unnamed(bundle(make_library("lib.so"), path=folder / "odd"), "file-unreadable")


def test_a_file_that_is_no_elf_says_so(folder):
    Path("text").write_text("#!/bin/sh\n")
    assert_unnamed(bundle(make_library("lib.so"), "--sysroot=/", path=folder / "text", build_id=None), "bad-elf")


def test_a_missing_file_is_named_in_the_closing_line_with_its_remedy_in_info():
    lib = make_library("lib.so")
    assert_unnamed(bundle(lib, path="/gone/lib.so"), "file-missing")
    summary = "1 sample, 0.0% of frames named; the module with the most unnamed frames is /gone/lib.so"
    assert summary in capsym("bundle", "c").stderr
    assert "--sysroot" in capsym("info", "c").stdout


def test_a_file_that_many_processes_map_is_read_once_and_an_unsampled_one_never():
    machine.need("strace")
    lib, idle = make_library("lib.so"), make_library("idle.so")
    idle.base += 1 << 30
    with syscap.Writer("c") as out:
        for pid in range(1, 1001):
            lib.base += 4096
            lib.map(out, 1, pid)
            idle.map(out, 1, pid)
            out.sample(5, pid, [lib["hot"]])
    calls = run("strace", "-f", "-e", "trace=openat", CAPSYM, "bundle", "c").stderr
    assert calls.count('"lib.so"') == 1 and "idle.so" not in calls and table_names("c") == [["hot"]] * 1000


def test_a_sparse_file_that_claims_too_many_sections_is_not_read():
    lib = make_library("lib.so")
    image = bytearray(lib.path.read_bytes())
    sections_at, = struct.unpack_from("<Q", image, 40)
    struct.pack_into("<H", image, 60, 0)
    struct.pack_into("<Q", image, sections_at + 32, 300000)
    lib.path.write_bytes(image)
    os.truncate(lib.path, sections_at + 64 * 300000)
    assert_unnamed(bundle(lib), "bad-elf")


def test_notes_past_the_limit_are_not_searched_for_a_build_id():
    lib = make_library("lib.so")
    image = bytearray(lib.path.read_bytes())
    sections_at, = struct.unpack_from("<Q", image, 40)
    note_at = next(at for at in range(sections_at, len(image), 64) if struct.unpack_from("<I", image, at + 4) == (7,))
    struct.pack_into("<Q", image, note_at + 32, 260 << 20)
    lib.path.write_bytes(image)
    os.truncate(lib.path, 261 << 20)
    assert_unnamed(bundle(lib), "file-differs")
