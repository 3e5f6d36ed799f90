# SPDX-License-Identifier: LGPL-2.1-or-later
"""The fuzz targets' seeds, made afresh. As a program, it writes them to the folder that is named."""
import gzip
import struct
import sys
import tempfile
from pathlib import Path

from gi.repository import GLib

from . import hwpmc, perfdata, sframe, syscap
from .tools import capsym, run

K = 0xFFFFFFFF81000000
KALLSYMS = b"ffffffff81000000 T _text\nffffffff81000010 t a\nffffffff81000100 T _etext\nffffffffc0000000 t b\t[m]\n"
MODULES = b"m 4096 0 - Live 0xffffffffc0000000 (OE)\n"
PROC = {
    "maps": b"00400000-00452000 r-xp 00001000 08:02 173521   /usr/bin/a b (deleted)\n7f00-7f10 rwxp 00000000 00:00 0\n",
    "diskstats": b"   8       0 sda 12 3 400 5 6 7 80 9 0 10 11\n",
    "net": b"Inter-| Receive\n  eth0:1200 3 0 0 0 0 0 0 450 6\n",
    "stat": b"7 (a) b) S 1 7 7 0 -1 4 9 0 0 0 1 2 0 0 20 0 1 0 4242 8\n",
    "status": b"Name:\ta\nUid:\t0\t1\t0\t0\nNSpid:\t700\t7\n",
}

CXX = """extern "C" int puts(const char *);
namespace n { template <class T> inline __attribute__((always_inline)) T in(T x) { return puts("") * x; } }
int f(int x) { __asm__(".cfi_escape 0x10, 3, 4, 0x77, 8, 0x31, 0x22"); return n::in(x) + n::in(2L); }"""

# The table of Go 1.18 for one function: header, names, units, files, a line program, and the function.
GO_TABLE = r"""__asm__(".section .gopclntab, \"a\"; .long 0xfffffff0; .byte 0, 0, 1, 8;"
  ".quad 1, 1, 0, 72, 80, 84, 92, 96;"
  ".ascii \"main.f\\0\\0\"; .long 0; .ascii \"main.go\\0\"; .byte 0, 2, 99, 0; .long 0, 16, 4000, 0;"
  ".long 0, 0, 0, 0, 1, 1, 1, 0, 0, 0; .text");
int f(void) { return 1; }"""


def write_elf(path, source, *flags, compiler="g++", cwd=None):
    run(compiler, "-O1", "-fPIC", "-shared", "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16",
        *flags, "-xc++", "-", "-o", path, input=source, cwd=cwd)
    return path.read_bytes()


def write_linked_pairs(folder):
    """Yields a name and a program with its second file, which must be called `other` or `prog.dwp`."""
    def pair(second="other"):
        return struct.pack("=I", program.stat().st_size) + program.read_bytes() + (folder / second).read_bytes()

    program, relative = folder / "prog", f"-fdebug-prefix-map={folder}=."
    for version in "45":
        write_elf(program, CXX, "-gdwarf-" + version, "-gsplit-dwarf", relative, cwd=folder, compiler="clang++")
        dwo, = folder.glob("*.dwo")
        run("llvm-dwp", dwo, "-o", folder / "prog.dwp")
        yield "package-" + version, pair("prog.dwp")
        yield "split-" + version, pair(dwo.name).replace(dwo.name.encode(), b"other".ljust(len(dwo.name), b"\0"))
        dwo.unlink()

    for name, flags in [("build-id", "-Wl,--build-id"), ("checksum", "-Wl,--build-id=none")]:
        write_elf(program, CXX, "-g", flags)
        run("objcopy", "--only-keep-debug", "--compress-debug-sections=zstd", "prog", "other", cwd=folder)
        run("objcopy", "--strip-all", "--add-gnu-debuglink=other", "prog", cwd=folder)
        yield "debug-file-" + name, pair()
    run("xz", "-f", folder / "other")
    run("objcopy", "--add-section", ".gnu_debugdata=other.xz", "prog", cwd=folder)
    yield "minidebuginfo", pair("other.xz")

    for flags in [[], ["-5"]]:
        for name in ("prog", "twin"):
            write_elf(folder / name, CXX, "-g")
        run("dwz", *flags, "-m", "other", "prog", "twin", cwd=folder)
        yield "dwz" + "".join(flags), pair()


def write_capture(path, order):
    with syscap.Writer(path, order, wall=0) as out:
        out.note(1, -1, "recording", recorder="x", reference_symbol="_text", reference_address=K)
        out.note(1, -1, "kernel-map", start=K + 0x1000, end=K + 0x2000, name="m")
        out.note(3, -1, "kernel-symbol", start=K + 0x3000, end=K + 0x3010, name="p", gone=0)
        out.embed(1, "/proc/kallsyms", KALLSYMS)
        out.embed(1, "/proc/mounts", b"/dev/a /gone btrfs rw,subvol=/r 0 0\n")
        out.embed(1, "/proc/7/mountinfo", b"1 0 0:1 /r / rw - overlay /dev/a rw,lowerdir=/gone/l\\040,upperdir=/gone\n")
        out.frame(syscap.OVERLAY, 1, 7, bytes(8) + b"/gone\0/app\0")
        out.frame(syscap.JITMAP, 1, 7, struct.pack(order + "IQ", 1, 0xE << 60) + b"js\0")
        out.frame(syscap.CTRDEF, 1, -1, struct.pack(order + "H6x116sI8x", 1, b"CPU", 1))
        out.frame(syscap.CTRSET, 2, -1, struct.pack(order + "H6xI92x", 1, 1))
        out.mark(2, 7, 3, "group", "name", "message")
        out.process(1, 7, "/bin/prog x")
        out.map(2, 7, 0x1000, 0x3000, 0, "/app/gone", 5, "abcd")
        out.map(4, 7, 0x2000, 0x4000, 0, "//anon")
        out.fork(5, 7, 8)
        out.note(6, 8, "exec")
        out.note(7, 8, "in-exec")
        out.note(7, 8, "thread", tid=8, name="t")
        out.exit(9, 7)
        out.note(8, -1, "gap", duration_ns=1)
        out.allocation(8, 7, 16, 32, [0x1010])
        for time, pid in [(3, 7), (7, 8), (8, -1)]:
            out.sample(time, pid, [syscap.KERNEL, K + 0x11, K + 0x1001, K + 0x3001,
                                   syscap.USER, 0x1010, 0x2010, 0xE << 60])
        for event, name in enumerate(["running", "ready", "wait"], 1):
            out.event(event, name, "nanoseconds")
            out.sample(3, 7, [syscap.KERNEL, 0xE << 60, syscap.USER, 0x1010], event=event, weight=4, duration=2)


def perf_data(order, fields):
    perf = perfdata.PerfData(order, [("cycles", fields), ("other", fields)], 96)
    perf.map(0, -1, K, K + 0x1000, K, "[kernel.kallsyms]_text", mode=perfdata.KERNEL_MODE)
    perf.map(0, -1, K + 0x1000, K + 0x2000, 0, "/gone/m.ko", mode=perfdata.KERNEL_MODE)
    perf.comm(1, 7, "prog", is_exec=True)
    perf.map(2, 7, 0x1000, 0x3000, 0, "/gone/prog", build_id="abcd")
    perf.map(3, 7, 0x2000, 0x3000, 0, "//anon")
    for kind in (7, 4):
        perf.add(kind, 0, perf.pack("4iQ", 8, 7, 8, 7, 4), 7, 4)
    perf.add(17, 0, perf.pack("QIHH", K, 8, 1, 0) + b"p\0", 7, 4)
    perf.sample(5, 7, [syscap.KERNEL, K, syscap.USER, 0x1010, 0x2010], mode=perfdata.KERNEL_MODE)
    perf.data += perf.record(68, 0, b"") + perf.record(71, 0, perf.pack("Q32x", 8)) + bytes(8)
    perf.lost(6, 1)
    perf.list_build_id("/gone/prog", "abcd")

    # A zstd frame of one block that is stored as it is.
    inner = perf.record(68, 0, b"")
    perf.data += perf.record(81, 0, b"\x28\xb5\x2f\xfd\x00\x00" + bytes([len(inner) << 3 | 1, 0, 0]) + inner)
    return perf


def perf_waits(order):
    """Switch records with their samples, and both kinds of off-CPU sample."""
    perf = perfdata.PerfData(order, [
        perfdata.Event("cs", perfdata.USUAL, 1, kind=perfdata.CONTEXT_SWITCHES),
        perfdata.Event("offcpu-time", perfdata.USUAL | perfdata.RAW, 1, kind=perfdata.BPF_OUTPUT)], 96)
    perf.comm(1, 7, "prog", is_exec=True)
    perf.sample(2, 7, [syscap.KERNEL, K, syscap.USER, 0x1010], mode=perfdata.KERNEL_MODE)
    perf.switch(3, 7, True)
    perf.switch(5, 7, False)
    perf.lost(6, 1)
    perf.exit(7, 7, 7)
    for time in 5, perfdata.SUMMED_TIME:
        perf.off_cpu_sample(time, 7, 7, 2, [syscap.USER, 0x1010], 1)
    return perf


def perf_folder(order):
    """A read group with deferred call chains, in the files of a folder as fuzz-perf.c takes them."""
    fields = perfdata.USUAL | perfdata.PERIOD | perfdata.READ
    perf = perfdata.PerfData(order, [perfdata.Event("a", fields, 99, True, perfdata.CPU_CLOCK, inherit=True),
                                     perfdata.Event("b", fields)], 96)
    perf.command_line = "perf record -gF 9 --threads -- prog".split()
    for time in (2, 1, 5):
        perf.sample(time, 7, [syscap.KERNEL, K, perfdata.USER_DEFERRED, 3], mode=perfdata.KERNEL_MODE,
                    values={0: time, 1: 2})
    samples = perf.take_records()
    perf.deferred_chain(4, 7, 3, [0x1010, 0x2010])
    perf.throttle(4)
    perf.comm(6, 7, "next", is_exec=True)
    perf.exit(7, 7, 7)
    others = perf.take_records()
    return b"NEXTFILE".join([perf.as_file(in_folder=True), samples, others])


def python_memory():
    """Python 3.12 with one thread in one function. A word with 0xAB on top points into the bytes."""
    interpreter, thread, cframe, frame, entry, code, kind, name, file, lines = range(400, 4400, 400)
    memory = bytearray(4400)
    for at, target in {40: interpreter, interpreter + 72: thread, thread + 56: cframe, cframe: frame, frame: code,
                       frame + 8: entry, frame + 56: code + 194, code + 8: kind, code + 112: file, code + 128: name,
                       code + 136: lines, kind + 24: kind + 32}.items():
        struct.pack_into("=Q", memory, at, 0xAB << 56 | target)
    for at, data in {entry + 70: b"\3", code + 16: b"\4", code + 68: b"\7", kind + 32: b"code", name + 16: b"\1",
                     name + 32: b"\x64", name + 40: b"f", file + 16: b"\2", file + 32: b"\x28",
                     file + 56: "ö€".encode("utf-16-le"), lines + 16: b"\5", lines + 32: b"\xe8\x02\xd9\1\2"}.items():
        memory[at:at + len(data)] = data
    return bytes([1] * 8) + memory


def write_seeds(top):
    def add(target, name, contents):
        (top / target).mkdir(parents=True, exist_ok=True)
        (top / target / name).write_bytes(contents)
        return top / target / name

    for release in 13, 14:
        add("perf", f"hwpmc-{release}", hwpmc.everything(release).data)
    write_elf(add("elf", "object", b""), "int v; static void f() { v++; } void g() { f(); }", "-c")
    for name, order in [("little", "<"), ("big", ">")]:
        plain, bundled = add("capture", name, b""), add("capture", name + "-bundled", b"")
        write_capture(plain, order)
        capsym("bundle", "-f", plain, "-o", bundled)
        files = syscap.Capture(bundled).files()
        add("symbols", name + "-table", files["__symbols__"][0])
        add("symbols", "detail", gzip.decompress(files["__symbols_detail__"][0]))
        add("capture", name + "-stock", bundled.read_bytes().replace(b"__symbols_detail__", b"__symbols_nothing_"))
        add("perf", name + "-file", perf_data(order, perfdata.USUAL).as_file())
        add("perf", name + "-pipe", perf_data(order, (1 << 14) - 1).as_pipe())
        add("perf", name + "-waits", perf_waits(order).as_file())
        add("perf", name + "-folder", perf_folder(order))
        add("lists", name + "-jitdump", struct.pack(order + "6IQQ", 0x4A695444, 1, 40, 62, 0, 7, 1, 0)
            + struct.pack(order + "IIQII4Q8s", 0, 64, 5, 7, 7, 16, 16, 8, 1, b"f")
            + struct.pack(order + "IIQII5Q", 1, 64, 6, 7, 7, 32, 16, 32, 8, 1)
            + struct.pack(order + "IIQ3QII8sQII8s", 2, 80, 7, 64, 2, 128, 3, 0, b"/app.js", 132, 4, 0, b"\xff")
            + struct.pack(order + "IIQII4Q24s", 0, 80, 7, 7, 7, 64, 64, 8, 2, b"JS:*g /app.js:1:1"))
        add("lists", name + "-jitdump-inlines", struct.pack(order + "6IQQ", 0x4A695444, 1, 40, 62, 0, 7, 1, 0)
            + struct.pack(order + "IIQQI8s7I", 0x43530001, 64, 0, 16, 2, b"f\0F\0g\0G", 0, 8, 2, 1, 5, 0, 3)
            + struct.pack(order + "IIQ3Q2I16s4I", 4, 80, 5, 40, 0, 0, 20, 0, b"\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1",
                          12, 28, 2**32 - 40, 7)
            + struct.pack(order + "IIQII4Q16s", 0, 72, 5, 7, 7, 16, 16, 8, 1, b"f"))
    for capture in sorted((top / "capture").glob("[bl]i[gt]*")):
        add("merge", capture.name, capture.read_bytes())
        add("trim", capture.name, capture.read_bytes())
        add("unpack", capture.name + ".gz", gzip.compress(capture.read_bytes(), mtime=0))
    capsym("bundle", "-f", top / "capture/little", "-o", top / "unpack/little.zst")
    for version in "45":
        library = write_elf(add("elf", "dwarf-" + version, b""), CXX, "-gdwarf-" + version)
    write_elf(add("elf", "compressed", b""), CXX, "-g", "-gz")
    write_elf(add("elf", "go", b""), GO_TABLE, "-s")
    write_elf(add("elf", "debug-frame", b""), CXX, "-g", "-gz", "-fno-exceptions", "-fno-asynchronous-unwind-tables")
    with tempfile.TemporaryDirectory() as scratch:
        for name, contents in write_linked_pairs(Path(scratch)):
            add("links", name, contents)
    frames = (top / "capture" / sys.byteorder).read_bytes()[syscap.HEADER_SIZE:]
    for start in (0, (1 << 20) - 800):
        add("collector", f"from-{start}", struct.pack("=I", start) + frames)
    for name, text in PROC.items():
        add("proc", name, text)
    add("unwind", "described", library)
    write_elf(add("unwind", "undescribed", b""), CXX.replace(".cfi_escape", ".byte 0xb8,"), "-fno-exceptions",
              "-fno-asynchronous-unwind-tables", "-e_Z1fi")
    write_elf(add("unwind", "go", b""), GO_TABLE, "-s")
    for version in (1, 2, 3):
        for abi in (sframe.AMD64, sframe.AARCH64):
            add("sframe", f"{version}-{abi}", sframe.section(version, abi, [
                (-600, 300, [(0, sframe.SP, [8]), (4, sframe.FP, [16, -16]), (200, sframe.SP, [])]),
                (-200, 99, [(0, sframe.SP, [4000, -8, -16])])]))
    add("elf", "archive", b"PK\3\4".ljust(4096, b"\0") + library * 2)
    add("elf", "cxx-name", b"_ZN1n2inIlEET_S1_.cold")
    add("elf", "rust-name", b"_RNvNtCs1234_2v04mill5grind.llvm.1")
    add("excerpts", "source", b"/a.c\0older\0\2\0\0\0void f() {\n\tg();\r\n}\n\0")
    lines = files["__symbols_detail__"][0]
    add("excerpts", "code", struct.pack("<Q6sQ", 6, b"\xe8\0\0\0\0\xc3", len(lines)) + lines + b"\5" + bytes(7)
        + b"g\0")
    add("excerpts", "line-tables", library)
    tables = {"strings": ("ay", b"\0f\0a.c\0"), "functions": ("a(tttuu)", [(0, 9, 0, 1, 1)]), "static_in": ("au", [3]),
              "lines": ("a(uuuu)", [(0, 3, 7, 0), (1, 3, 8, 1)]), "places": ("a(ttuu)", [(3, 0, 0, 2)])}
    reply = GLib.Variant("a{sv}", {key: GLib.Variant(*value) for key, value in tables.items()})
    add("symbols", "reply", GLib.Variant.new_variant(reply).get_data_as_bytes().get_data())
    add("events", "names", b"cycles:pp,r01c2,software/config=0x2,config1=7/u,faults,sched:sched_switch")
    add("events", "processors", b"0-3,8,10-11")
    add("python", "one-frame", python_memory())
    add("lists", "kallsyms", KALLSYMS)
    add("lists", "modules", MODULES)
    add("lists", "perf-map", "0x1000 10 größe\r\n1008 20 b c\n".encode())
    add("lists", "perf-map-names", b"10 8 JS:o*f file:///a.js:1:2\n10 9 void a.B/0x1.c(int)\n12 4 py::f:/a.py\n"
                                   b"10 8 void [A] B`1[C]::D(int32)[PreJIT]\n11 2 JS:w-1-liftoff\n")


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
