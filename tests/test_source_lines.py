# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lines and inlined frames: in every layout of DWARF, from damaged files, and against llvm-symbolizer."""
import collections
import json
import lzma
import os
import random
import re
import shutil
import struct
import zlib
from pathlib import Path

import pytest

from support import machine, syscap
from support.places import bytes_of, chains, look_up, names, rebundle, sections, the_module
from support.tools import TOP, Elf, build, capsym, limit_memory, run

SOURCE = """static volatile int sink;
static inline __attribute__((always_inline)) void inner(int n) { while (n--) sink += n; }
static inline __attribute__((always_inline)) void outer(int n) { inner(n); sink = 2; }
__attribute__((noinline)) void host(int n) { sink = 1; outer(n); sink = 3; }
int main(int argc, char **argv) { host(argc); }
"""
ALL_CHAINS = {"host", "host;outer", "host;outer;inner"}


def compile_program(*flags, compiler="gcc", name="prog", source=SOURCE):
    machine.need(compiler)
    Path("a.c").write_text(source)
    run(compiler, "-O1", "-g", "-ffunction-sections", *flags, "-c", "a.c", "-o", f"{name}.o")
    run(compiler, "-Wl,--build-id=uuid", *flags, f"{name}.o", "-o", name)
    return Elf(name), bytes_of(name, "host")


def assert_whole(places):
    path = os.path.abspath("a.c")
    assert chains(places) == ALL_CHAINS and "lines_problem" not in the_module()
    assert [("inner", path, 2), ("outer", path, 3), ("host", path, 4)] in [place.frames for place in places]


@pytest.mark.parametrize("compiler, flags", [
    *((compiler, flags) for compiler in ("gcc", "clang")
      for flags in ("-gdwarf-4", "-gdwarf-5", "-gdwarf-4 -gsplit-dwarf", "-gdwarf-5 -gsplit-dwarf")),
    ("gcc", "-gdwarf-2"), ("gcc", "-gdwarf64"), ("gcc", "-gz"), ("gcc", "-gz=zlib-gnu"), ("gcc", "-gz -gsplit-dwarf"),
    ("gcc", "-Wl,--compress-debug-sections=zstd"), ("gcc", "-flto")])
def test_layouts_of_dwarf(compiler, flags):
    assert_whole(look_up(*compile_program(*flags.split(), compiler=compiler)))


@pytest.mark.parametrize("compiler, version, packer",
                         [("gcc", 4, "dwp"), ("clang", 4, "llvm-dwp"), ("clang", 5, "llvm-dwp")])
def test_a_package_of_split_dwarf(compiler, version, packer):
    machine.need(packer)
    flags = [f"-gdwarf-{version}", "-gsplit-dwarf"]
    compile_program(*flags, compiler=compiler, name="first", source=SOURCE.replace("inner", "decoy"))
    program = compile_program(*flags, compiler=compiler)
    run(packer, "first.dwo", "prog.dwo", "-o", "prog.dwp")
    os.unlink("prog.dwo")
    assert_whole(look_up(*program))


def share_with_dwz(*options):
    machine.need("dwz")
    compile_program(name="sibling")
    program = compile_program()
    run("dwz", *options, "-m", "common.debug", "prog", "sibling")
    return program


@pytest.mark.parametrize("options", [[], ["--dwarf-5"]], ids=["gnu", "dwarf-5"])
def test_dwz(options):
    assert_whole(look_up(*share_with_dwz(*options)))


@pytest.mark.parametrize("other, make", [("common.debug", share_with_dwz),
                                         ("prog.dwo", lambda: compile_program("-gsplit-dwarf"))], ids=["dwz", "dwo"])
@pytest.mark.parametrize("fault", ["missing", "fifo", "another"])
def test_a_bad_second_file_costs_only_the_inlined_frames(other, make, fault):
    compile_program("-gsplit-dwarf", name="another", source=SOURCE.replace("inner", "decoy"))
    program, host = make()
    whole = look_up(program, host)
    os.renames(other, f"elsewhere/{other}")
    if fault == "fifo":
        os.mkfifo(other)
    elif fault == "another":
        shutil.copy("another.dwo" if other.endswith(".dwo") else "another", other)

    assert rebundle() == whole
    assert chains(look_up(program, host)) == {"host"} and other in the_module()["lines_problem"]
    assert_whole(rebundle("--debug-dir=elsewhere"))


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_code_that_the_linker_dropped_lends_nobody_its_lines(linker):
    machine.need(f"ld.{linker}")
    dropped = "void dropped(int n) {\n" + "sink += n;\n" * 1500 + "}\n"
    program, host = compile_program("-Wl,--gc-sections", f"-fuse-ld={linker}", source=SOURCE + dropped)
    places = look_up(program, host)
    assert "dropped" not in program.symbols and "host;outer;inner" in chains(places)
    assert all(line <= 4 for place in places for _, _, line in place.frames)


def test_no_lines_reads_no_dwarf():
    program, host = compile_program("-gz")
    overwrite(".debug_info", 30, b"damaged")
    assert not any(place.frames for place in look_up(program, host, "--no-lines"))
    assert "lines_problem" not in the_module()
    assert set(names(look_up(program, host))) == {"host"} and ".debug_info" in the_module()["lines_problem"]


def test_vmlinux_gives_lines():
    image, _ = compile_program("-no-pie", "-Wl,--defsym=_text=main")
    shift = 0xFFFFFFFF80000000
    with syscap.Writer("c") as out:
        out.note(1, -1, "recording", reference_symbol="_text", reference_address=hex(shift + image.symbols["main"]))
        for vaddr in bytes_of("prog", "host"):
            out.sample(2, 7, [syscap.KERNEL, shift + vaddr])
    capsym("bundle", "c", "--vmlinux=prog")
    assert ";host;outer;inner " in capsym("export", "--format=folded", "--inlines", "c").stdout


def overwrite(section, offset, data):
    with open("prog", "r+b") as file:
        file.seek(sections("prog")[section][1] + offset)
        file.write(data)


@pytest.mark.parametrize("claimed_size", [500 << 20, 1 << 60, 4096])
@pytest.mark.parametrize("kind", ["zlib", "zstd"])
def test_a_bomb_in_a_debug_section_costs_only_the_lines(kind, claimed_size):
    machine.need("zstd")
    program, host = compile_program()
    Path("room").write_bytes(random.Random(1).randbytes(50000) + bytes(50000))
    run("objcopy", "--update-section", ".debug_info=room", "prog")
    run("objcopy", f"--compress-debug-sections={kind}", "prog")
    run("sh", "-c", "head -c 32M /dev/zero | zstd -o bomb")
    bomb = zlib.compress(bytes(32 << 20)) if kind == "zlib" else Path("bomb").read_bytes()
    assert len(bomb) + 24 < sections("prog")[".debug_info"][2]
    overwrite(".debug_info", 8, struct.pack("<QQ", claimed_size, 1) + bomb)
    assert set(names(look_up(program, host, preexec_fn=limit_memory))) == {"host"}
    assert ("damaged" if claimed_size == 4096 else "limit") in the_module()["lines_problem"]


def test_a_bomb_in_minidebuginfo_costs_only_its_names():
    program = Elf(build("prog", "HOT(exported)", "-shared", "-fPIC"))
    Path("bomb").write_bytes(lzma.compress(bytes(32 << 20), preset=0))
    run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=bomb", "prog")
    places = look_up(program, [program.symbols["exported"], program.symbols["frame_dummy"]], preexec_fn=limit_memory)
    assert [place.is_named for place in places] == [True, False] and "limit" in the_module()["reason"]


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5", "-gsplit-dwarf", "-s"])
def test_damaged_files_cost_only_themselves(flags):
    good, host = compile_program("-g" if flags == "-s" else flags)
    if flags == "-s":
        run("strip", "prog")
    original, dice, layout = good.path.read_bytes(), random.Random(flags), sections("prog")
    targets = [(offset, size) for _, offset, size in layout.values() if size and offset + size <= len(original)]
    targets += [(16, 800), (len(original) - 2000, 2000)] * 4
    code = range(layout[".plt"][0], host[-1], 3)
    with syscap.Writer("c") as out:
        for number in range(300):
            data = bytearray(original)
            for offset, size in dice.sample(targets, 3 * bool(number)):
                for _ in range(dice.choice([1, 3, 20])):
                    data[offset + dice.randrange(size)] = dice.choice([0, 1, 0x7F, 0xFF, dice.randrange(256)])
            Path(f"copy{number}").write_bytes(data)
            good.map(out, 1, 100 + number, f"/copy{number}", build_id=None)
            for vaddr in code:
                out.sample(2, 100 + number, [good.base + vaddr])
    capsym("bundle", "c", "--sysroot=.", preexec_fn=limit_memory)
    modules = {module["path"]: module for module in json.loads(capsym("info", "--json", "c").stdout)["modules"]}
    assert len(modules) == 300 and "lines_problem" not in modules["/copy0"]
    assert all(module["reason"] for module in modules.values() if module["named_frames"] < module["frames"])
    assert any("lines_problem" in module for module in modules.values()) == (flags != "-s")


def ask_llvm(path, vaddrs):
    """For each address, its frames from the innermost outwards."""
    answers = run("llvm-symbolizer", f"--obj={path}", "--output-style=JSON", "--no-demangle",
                  input="\n".join(map(hex, vaddrs))).stdout
    return [[(frame["FunctionName"], frame["FileName"], frame["Line"]) for frame in json.loads(line)["Symbol"]]
            for line in answers.splitlines()]


def find_difference(place, theirs, starts):
    """The kinds of difference that docs/debug-info.md explains are not reported."""
    if " | " in place.name and not place.frames:
        return None if theirs[-1][0] in place.name.split(" | ") else "folded function"
    ours = place.frames or [(place.name, None, 0)]
    if len(ours) != len(theirs):
        return "depth"
    for (_, our_file, our_line), (_, their_file, their_line) in zip(ours, theirs):
        if our_line != their_line:
            return "line"
        if our_line and not os.path.normpath(their_file).endswith(os.path.normpath(our_file).lstrip("./")):
            return "file"
    for (our_name, *_), (their_name, *_) in zip(ours[:-1], theirs):
        has_scope = not their_name.startswith("_Z") and our_name.endswith("::" + their_name)
        if has_scope:
            continue
        if our_name != their_name and (their_name.startswith("_Z") or our_name.lstrip("_") not in their_name):
            return "inlined name"
    return None if starts[re.split(r" [|(]", place.name)[0]] & starts[theirs[-1][0].partition("@")[0]] else "function"


def get_real_file(name):
    """Returns the file that runs, and the one with its symbols."""
    if name in ("libc", "libstdc++"):
        path = {"libc": "/lib/x86_64-linux-gnu/libc.so.6",
                "libstdc++": "/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6"}[name]
        machine.need(path)
        build_id = Elf(path).build_id
        debug_file = f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug" if name == "libc" else path
        machine.need(debug_file)
        return path, debug_file
    machine.need(name)
    run(name, "-std=c++17", "-O2", "-g", "-Wl,--build-id", TOP / "tests/support/lines.cpp", "-o", "prog")
    return "prog", "prog"


@pytest.mark.parametrize("name", ["libc", "libstdc++", "g++", "clang++"])
def test_against_llvm_symbolizer(name):
    machine.need("llvm-symbolizer")
    path, debug_file = get_real_file(name)
    starts, code = collections.defaultdict(set), set()
    for start, size, symbol in re.findall(r"^(\w+) (\w+) [tTwWi] ([^@\n]+)", run("nm", "-S", debug_file).stdout, re.M):
        starts[symbol].add(start)
        code.update(range(int(start, 16), int(start, 16) + int(size, 16)))
    vaddrs = random.Random(name).sample(sorted(code), int(os.environ.get("CAPSYM_COMPARED_ADDRESSES", 4000)))

    places = look_up(Elf(path), vaddrs, "--no-demangle")
    examples = {find_difference(place, theirs, starts): (hex(vaddr), place, theirs)
                for vaddr, place, theirs in zip(vaddrs, places, ask_llvm(debug_file, vaddrs), strict=True)}
    assert examples.keys() == {None}, examples
    assert sum(bool(place.frames) for place in places) > 0.9 * len(vaddrs) and "lines_problem" not in the_module()


def test_the_output_does_not_depend_on_the_number_of_jobs():
    path, _ = get_real_file("libc")
    text, _, size = sections(path)[".text"]
    outputs = []
    for jobs in (1, 7):
        look_up(Elf(path), range(text, text + size, 997), f"--jobs={jobs}")
        outputs.append(syscap.Capture("c").files())
    assert outputs[0] == outputs[1]
