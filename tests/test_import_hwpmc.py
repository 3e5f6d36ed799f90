# SPDX-License-Identifier: LGPL-2.1-or-later
"""FreeBSD's hwpmc logs. They are constructed, and their programs are built here."""
import os
from pathlib import Path

import pytest

from support import hwpmc, machine, profiles
from support.tools import Elf, capsym, folded, info, module_info, run

KERNEL, MODULE = 0xFFFFFFFF80200000, 0xFFFFFFFF82800000
LOADER, LIBRARY, MOVED = 0x800200000, 0x801000000, 0x2A0000000


def build(path, names, *flags, base=0):
    machine.need("clang", "ld.lld")
    os.makedirs(Path("root" + path).parent, exist_ok=True)
    run("clang", "--target=x86_64-unknown-freebsd14", "-g", "-nostdlib", "-xc", "-", "-o", "root" + path, "-xnone",
        *(flags if "-c" in flags else ["-fuse-ld=lld", *flags]),
        input="".join(f"void {name} (void) {{}}\n" for name in names.split()))
    return Elf("root" + path, base)


def code_start(elf):
    return (elf.base + elf.segments[0][1]) // 4096 * 4096


def load(log, *options, status=0):
    Path("log").write_bytes(log.data)
    return capsym("import", "-f", "log", "-o", "c", *options, status=status).stderr


@pytest.mark.parametrize("release, is_pie", [(13, False), (13, True), (14, False), (14, True)])
def test_programs_libraries_and_children_are_named_from_the_sysroot(release, is_pie):
    loader = build("/libexec/ld-elf.so.1", "pad bind", "-shared", "-fPIC", "-Wl,-e,bind", base=LOADER)
    library = build("/lib/libz.so.6", "pad deflate", "-shared", "-fPIC", base=LIBRARY)
    program = build("/bin/prog", "_start main", "-fPIC", "root/lib/libz.so.6", *["-pie"] * is_pie, base=MOVED * is_pie)
    log = hwpmc.Log(release)
    log.counter(1, 7, 1000)

    # Each processor has a buffer, so records are out of order.
    log.sample(40, 8, [library["deflate"], program["main"] + 1])
    log.exec(10, 7, "/bin/prog", *([loader["bind"]] if release == 13 else [LOADER, program.base]))
    log.sample(11, 7, [loader["bind"]])
    log.map(20, 7, code_start(library), "/lib/libz.so.6")
    log.fork(30, 7, 8)
    log.thread(31, 8, 100001, "worker")
    log.unmap(35, 7, LIBRARY, LIBRARY + 2**20)
    log.sample(50, 7, [library["deflate"]])
    warnings = load(log, "--sysroot=root")
    main = "(unknown)" if (release, is_pie) == (13, True) else "main"
    assert folded("c") == {"prog;bind": 1, f"prog;{main};deflate": 1, "prog;(unknown)": 1}
    assert ("position-independent" in warnings) == (main != "main")
    assert folded("c", "--time=0.0395,0.0405", "--comm=worker", "--pid=8") == {f"prog;{main};deflate": 1}

    assert "--sysroot" in load(log) and info("c")["named_frames"] == 0


def test_the_kernel_and_its_modules_come_and_go():
    kernel = build("/boot/kernel/kernel", "btext sys_read", "-static", "-mcmodel=kernel", "-Wl,-e,btext",
                   f"-Wl,--image-base={KERNEL:#x}")
    first = build("/boot/kernel/zfs.ko", "pad zfs_read", "-c", base=MODULE)
    second = build("/boot/modules/if_tap.ko", "pad tap_read", "-c", base=MODULE)
    log = hwpmc.Log()
    log.counter(1, 7, 1000)
    log.process(0, 7, "cat")
    log.map(0, -1, KERNEL, "kernel")
    log.map(0, -1, MODULE, "/boot/kernel/zfs.ko")
    log.sample(1, 7, [first["zfs_read"], kernel["sys_read"] + 1, 0x1000])
    log.unmap(2, -1, MODULE, MODULE + 4096)
    log.sample(3, 7, [first["zfs_read"]])
    log.map(4, -1, MODULE, "if_tap.ko")
    log.sample(5, 7, [second["tap_read"]])
    load(log)
    assert module_info("c", "[zfs]")["problem"] == "file-missing"
    capsym("bundle", "c", "--sysroot=root")
    assert folded("c") == {"cat;(unknown);sys_read;zfs_read": 1, "cat;(kernel)": 1, "cat;tap_read": 1}
    assert {row["name"]: row.get("line") for row in profiles.report("c", "--by=line")["rows"]}["tap_read"] == 2


def test_each_event_has_the_weight_of_its_counters():
    log = hwpmc.Log()
    for counter, event, period, name, count in [(1, 7, 100, None, 2), (2, 7, 300, None, 2), (3, 9, 5, "LOCK.FAILED", 3),
                                                (4, 8, 1, None, 0)]:
        log.counter(counter, event, period, name)
        for time in range(count):
            log.sample(time, 7, [0x1000], counter)
    load(log)
    assert [(event["name"], event["weight"]) for event in info("c")["events"]] == [
        ("event-7", 800), ("LOCK.FAILED", 15)]
    load(log, "--event=LOCK.FAILED")
    assert info("c")["events"][0]["name"] == "LOCK.FAILED"
    assert "event-7, LOCK.FAILED" in load(log, "--event=other", status=1)


def test_what_a_log_lacks_is_said():
    log = hwpmc.everything(14)
    log.data += log.data[:20]
    assert "last 20 bytes" in load(log) and info("c")["lost"] == 1
    log = hwpmc.Log(rate=0)
    log.sample(0, 7, [0x1000])
    assert "only the order" in load(log) and info("c")["samples"] == 1


@pytest.mark.parametrize("change", [
    lambda data: data[:19] + b"\x0b" + data[20:], lambda data: data[:19] + b"\x08" + data[20:],
    lambda data: b"\x68" + data[1:], lambda data: data[3::-1] + data[4:], lambda data: b"\x14\0\2" + data[3:],
], ids=["later", "earlier", "32-bit", "big-endian", "FreeBSD 11"])
def test_other_logs_are_refused(change):
    log = hwpmc.everything(14)
    log.data = change(log.data)
    assert "FreeBSD 13 or 14" in load(log, status=1) and not Path("c").exists()
