# SPDX-License-Identifier: LGPL-2.1-or-later
"""Names from every kind of ELF file, and placeholders where there are none."""
import re
import shutil
import struct
import zipfile
from pathlib import Path

import pytest

from support import machine, syscap
from support.places import bytes_of, look_up, names, rebundle, sections, the_module
from support.tools import Elf, build, folded, limit_memory, module_info, record, run

LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
LIBRARY = ["-shared", "-fPIC", "-fno-toplevel-reorder"]
CALLER = """void first(void), second(void), third(void);
void *address_taken(void) { return third; }
int calls(void) { first(); second(); third(); return 1; }"""


def cross_build(target, source, *flags, language="c"):
    machine.need("clang", "ld.lld")
    run("clang", f"--target={target}", "-O1", "-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id", *flags,
        "-x", language, "-", "-o", "lib.so", input=source)
    return Elf("lib.so", base=0x70000000)


def library_of(symbols):
    body = "".join(f'.type "{name}", @function\n"{name}": nop; ret\n.size "{name}", 2\n' for name in symbols)
    Path("lib.s").write_text(body + ".globl start\n.set start, .text\n")
    run("gcc", "-shared", "-nostdlib", "-Wl,--build-id", "lib.s", "-o", "lib.so")
    lib = Elf("lib.so")
    return lib, [lib.symbols["start"] + 2 * i for i in range(len(symbols))]


def test_stripped_code_is_grouped_by_function_and_never_given_to_a_neighbour():
    lib = Elf(build("lib.so", "HOT(before) static HOT(hidden) HOT(after)", *LIBRARY))
    hidden = bytes_of("lib.so", "hidden")
    run("strip", "lib.so")
    places = look_up(lib, [hidden[0] - 1, *hidden, lib.symbols["after"]])
    assert names(places) == ["before", *[f"lib.so+{hidden[0]:#x}"] * len(hidden), "after"]
    assert (the_module()["problem"], the_module()["named_frames"]) == ("stripped", 2)


@pytest.mark.parametrize("unwind_tables", [True, False])
def test_a_symbol_without_a_size_does_not_take_the_next_function(unwind_tables):
    source = 'asm(".text; .globl bare; .type bare, @function; bare: nop; nop; ret"); static HOT(spin)'
    lib = Elf(build("lib.so", source, *LIBRARY, *["-fno-asynchronous-unwind-tables"] * (not unwind_tables)))
    spin = bytes_of("lib.so", "spin")
    run("strip", "lib.so")
    start, inside, *rest = look_up(lib, [lib.symbols["bare"], lib.symbols["bare"] + 2, *spin])
    assert start.name == "bare" and inside.is_named == unwind_tables
    assert not any(place.is_named for place in rest)


def test_a_function_that_an_empty_one_hides_in_the_search_table_keeps_its_extent():
    """The two start at one address, and lld keeps only the first row for an address."""
    machine.need("ld.lld")
    source = """asm(".text; .globl bare; .type bare, @function; bare: nop; ret; .p2align 4; .cfi_startproc;"
                    ".cfi_endproc; .type hidden, @function; hidden: .cfi_startproc; nop; nop; ret; .cfi_endproc;"
                    ".size hidden, . - hidden"); static HOT(last)"""
    lib = Elf(build("lib.so", source, *LIBRARY, "-fuse-ld=lld"))
    hidden = bytes_of("lib.so", "hidden")
    run("strip", "lib.so")
    assert set(names(look_up(lib, hidden))) == {f"lib.so+{lib.symbols['hidden']:#x}"}


def test_a_file_without_section_headers_keeps_its_exported_names():
    lib = Elf(build("lib.so", "HOT(exported) static HOT(hidden)", *LIBRARY))
    data = bytearray(lib.path.read_bytes())
    data[0x28:0x30], data[0x3C:0x40] = bytes(8), bytes(4)
    lib.path.write_bytes(data)
    assert names(look_up(lib, [lib.symbols["exported"] + 9, lib.symbols["hidden"] + 9])) == [
        "exported", f"lib.so+{lib.symbols['hidden']:#x}"]


def test_code_in_several_segments():
    source = 'HOT(near) __attribute__((section("far"))) HOT(away)'
    lib = Elf(build("lib.so", source, *LIBRARY, "-Wl,--section-start=far=0x900000"))
    assert len(lib.segments) == 2
    assert names(look_up(lib, [lib.symbols["near"], lib.symbols["away"]])) == ["near", "away"]


def called_stubs(objdump):
    """The targets of the calls in `calls`."""
    text = run(objdump, "-d", "lib.so").stdout.partition("<calls>:")[2].partition("\n\n")[0]
    return [int(target, 16) for target, label in re.findall(r"\t(?:call|bl)\s+(?:0x)?([0-9a-f]+) <(.*)>", text)
            if "thunk" not in label]


@pytest.mark.parametrize("flags", [
    "", "-Wl,-z,now", "-fcf-protection -Wl,-z,ibtplt", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold",
    "-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt", "-m32", "-m32 -fcf-protection -Wl,-z,ibtplt", "-m32 -fuse-ld=lld"])
def test_plt_stubs(flags):
    linkers = [f"ld.{name}" for name in re.findall(r"ld=(\w+)", flags)]
    machine.need("x86-64", *["multilib"] * ("-m32" in flags), *linkers)
    lib = Elf(build("lib.so", CALLER, *LIBRARY, *flags.split()), base=0x70000000)
    stubs = called_stubs("objdump")
    assert names(look_up(lib, [stub + into for into in (0, 5) for stub in stubs])) == [
        "first@plt", "second@plt", "third@plt"] * 2

    header, _, size = sections("lib.so")[".plt"]
    everything = look_up(lib, range(header, header + size))
    assert "_init" not in names(everything) and not everything[0].name.endswith("@plt")
    assert "ibtplt" not in flags or "first@plt" in names(everything)


@pytest.mark.parametrize("target, flags", [
    ("aarch64-linux-gnu", ""), ("aarch64-linux-gnu", "-mbranch-protection=standard -Wl,-z,pac-plt"),
    ("armv7a-linux-gnueabihf", "")])
def test_plt_stubs_of_other_machines(target, flags):
    machine.need("llvm-objdump")
    lib = cross_build(target, CALLER, *flags.split())
    assert names(look_up(lib, [stub + 8 for stub in called_stubs("llvm-objdump")])) == [
        "first@plt", "second@plt", "third@plt"]


def test_the_stub_of_an_indirect_function_and_of_a_cxx_function():
    source = """extern "C" { static void real() {} static void (*choose())() { return real; }
    __attribute__((visibility("hidden"), ifunc("choose"))) void chosen(); }
    namespace n { void f(int); } extern "C" int calls() { chosen(); n::f(1); return 1; }"""
    lib = Elf(build("lib.so", source, *LIBRARY, compiler="g++", language="c++"))
    assert names(look_up(lib, called_stubs("objdump"))) == ["chosen@plt", "n::f(int)@plt"]


@pytest.mark.parametrize("target, flags, architecture", [
    ("armv7a-linux-gnueabihf", "-mthumb", "arm"), ("armv7a-linux-gnueabihf", "-marm", "arm"),
    ("aarch64-linux-gnu", "", "aarch64"), ("aarch64_be-linux-gnu", "", "aarch64"),
    ("powerpc64le-linux-gnu", "", "ppc64le"), ("powerpc64-linux-gnu", "-mabi=elfv2", "ppc64")])
def test_other_machines(target, flags, architecture):
    source = "int a(int x) { return x * 0x12345671; }\nint b(int x) { return x + 0x7654321; }"
    lib = cross_build(target, source, "-g", "-gz", *flags.split())
    code = {name: [(lib.symbols[name] & ~1) + i for i in range(len(bytes_of("lib.so", name)))] for name in "ab"}
    places = look_up(lib, code["a"] + code["b"])
    assert names(places) == ["a"] * len(code["a"]) + ["b"] * len(code["b"])
    assert [places[0].frames[0][2], places[len(code["a"])].frames[0][2]] == [1, 2]
    assert the_module()["architecture"] == architecture


def test_ppc64_function_descriptors():
    lib = cross_build("powerpc64-linux-gnu", "int a(int x) { return x * 3; } int b(int x) { return x + 5; }")
    text, _, size = sections("lib.so")[".text"]
    assert lib.symbols["a"] == sections("lib.so")[".opd"][0]
    assert names(look_up(lib, [text, text + size - 1])) == ["a", "b"]


def test_mapping_symbols_are_never_shown():
    lib = cross_build("aarch64-linux-gnu", "nop\n.word 1\nnop\n", language="assembler")
    text, _, size = sections("lib.so")[".text"]
    assert any(name.startswith("$d") for name in lib.symbols)
    assert not any(place.is_named for place in look_up(lib, range(text, text + size)))


def test_libc_has_its_public_names_and_its_signal_trampoline():
    machine.need(LIBC)
    libc = Elf(LIBC)
    debug_file = f"/usr/lib/debug/.build-id/{libc.build_id[:2]}/{libc.build_id[2:]}.debug"
    machine.need(debug_file)
    private = Elf(debug_file).symbols
    wanted = ["strdup", "malloc", "free", "pthread_mutex_lock", "_int_malloc", "__restore_rt"]
    assert names(look_up(libc, [private[name] for name in wanted] + [private["__restore_rt"] - 1])) == [
        *wanted, "__restore_rt"]
    assert (the_module()["names_from"], the_module()["debug_file"]) == ("debug-file", debug_file)


def test_libraries_mapped_from_inside_an_archive():
    libraries = [Elf(build(f"{name}.so", f"HOT({name})", *LIBRARY, "-g")) for name in ("one", "two")]
    with zipfile.ZipFile("app.apk", "w") as archive, syscap.Writer("c") as out:
        for lib in libraries:
            member = zipfile.ZipInfo(lib.path.name)
            padding = -(archive.fp.tell() + 30 + len(member.filename) + 4) % 4096
            member.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
            archive.writestr(member, lib.path.read_bytes())
            start = archive.fp.tell() - lib.path.stat().st_size
            (offset, vaddr, _), = lib.segments
            base = lib.base + (start << 8)
            out.map(1, 7, base + vaddr, base + vaddr + 4096, start + offset, "/app.apk")
            out.sample(2, 7, [base + lib.symbols[lib.path.stem]])
            lib.path.unlink()
    places = rebundle("--sysroot=.")
    assert names(places) == ["one", "two"] and all(place.frames for place in places)


GO = """package main
func inner() {
\tprintln(1)
}
func middle() { inner() }
//go:noinline
func hot() {
\tmiddle()
}
func main() { hot() }
"""


@pytest.mark.parametrize("flags", [[], ["-buildmode=pie"], ["-ldflags=-linkmode=external"],
                                   ["-buildmode=pie", "-ldflags=-linkmode=external"]],
                         ids=["plain", "pie", "external", "external pie"])
def test_stripped_go_has_names_lines_and_inlined_calls(flags, folder, monkeypatch, tmp_path_factory):
    machine.need("go")
    cache = tmp_path_factory.getbasetemp() / "go-cache"
    for name, value in {"HOME": folder, "GOCACHE": cache, "GOPROXY": "off", "GOTOOLCHAIN": "local", "CC": "gcc",
                        "CGO_ENABLED": 1}.items():
        monkeypatch.setenv(name, str(value))
    Path("a.go").write_text(GO)
    run("go", "build", *flags, "-o", "prog", "a.go")
    program, hot = Elf("prog", base=0x10000000), bytes_of("prog", "main.hot")
    run("strip", "prog")
    places = look_up(program, hot, "--sysroot=/")
    assert set(names(places)) == {"main.hot"} and the_module()["names_from"] == "gopclntab"
    assert {file for place in places for _, file, _ in place.frames} == {str(folder / "a.go")}
    lines = {tuple((name, line) for name, _, line in place.frames) for place in places}
    assert {(("main.hot", 7),), (("main.inner", 3), ("main.middle", 5), ("main.hot", 8))} <= lines


HASH = "17h0123456789abcdefE"
DEMANGLED = {
    "f.cold": "f.cold", "g.isra.0": "g.isra.0", "h.llvm.123": "h", "_Znot": "_Znot", "_Rx": "_Rx", "i": "i",
    "_ZN1n1fEi.cold": "n::f(int) [clone .cold]", "_ZN1n1gEi.llvm.99": "n::g(int)",
    "_ZN1n1hEi.llvm.99.cold": "n::h(int) [clone .cold]",
    f"_ZN4mill5grind{HASH}": "mill::grind", f"_ZN4mill4turn{HASH}.llvm.7": "mill::turn",
    f"_ZN4mill4stop{HASH}.cold": "mill::stop.cold",
    "_RNvCs1234_4mill5grind": "mill::grind", "_RNvCs1234_4mill4turn.llvm.7": "mill::turn",
    "_RNvCs1234_4mill4stop.cold": "mill::stop.cold",
    "_Z1100" + "x" * 1100 + "v": "x" * 1100 + "()",
    "_RNvC1au8gdel_5qa": "a::gödel", "_RNvC1100" + "x" * 1100 + "u8gdel_5qa": "x" * 1100 + "::gödel",
    "_RINvC1au8gdel_5qaFG_RL0_hEuE": "a::gödel::<for<'a> fn(&'a u8)>", "_RNvC1a9CFGuard_x": "a::CFGuard_x",
}


def test_demangling():
    lib, vaddrs = library_of(DEMANGLED)
    assert names(look_up(lib, vaddrs)) == list(DEMANGLED.values())
    assert names(look_up(lib, vaddrs, "--no-demangle")) == list(DEMANGLED)


def doubling(count):
    """A type that is a pair of the same type, `count` deep, in a few bytes each."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return "1pI" + "S_I" * count + "iiE" + "".join(
        f"S{digits[n // 36].lstrip('0')}{digits[n % 36]}_E" for n in range(count))


COSTLY = {
    "output": "_Z1f" + doubling(60),
    "pack": "_Z1fDp" + doubling(60),
    "depth": "_Z1f" + "P" * 60000 + "i",
    "length": "_Z1f" + "P" * 1000000 + "i",
    "scopes": "_Z1fIiEv" + "1aIiERT_" * 7000,
    "conversions": "_ZN1a" + "cvT_I" * 60 + "i" + "E" * 60 + "Ev",
    "rust-lifetimes": "_RNvMINvC1a1bFGzzzzzzzzz_EuEu1c",
    "rust-lifetimes-punycode": "_RNvMINvC1a1bFGzzzzzzzzz_EuEuu8gdel_5qa",
    "rust-depth": "_RINvC1a1b" + "R" * 60000 + "uE",
}


@pytest.mark.parametrize("kind", COSTLY)
def test_a_costly_name_costs_only_itself(kind):
    many = [COSTLY[kind] + f".{n}" for n in range(8)]
    lib, vaddrs = library_of([*many, "_Z4goodv"])
    *costly, good = look_up(lib, vaddrs, preexec_fn=limit_memory)
    assert good.name == "good()"
    assert all(place.is_named and len(place.name.encode()) <= 16384 for place in costly)
    assert kind != "output" or costly[0].name.startswith("f(p<p<") and costly[0].name.endswith("…")


@pytest.mark.parametrize("flags", [[], ["-m32"]], ids=["native", "32-bit"])
def test_the_vdso_of_a_recording(flags):
    machine.need("x86-64", *["multilib"] * len(flags))
    source = "int main(void) { FOR_MS(150) for (int i = 0; i < 9999; i++) clock_ns(CLOCK_MONOTONIC); }"
    capture = record(build("prog", source, *flags))
    assert module_info(capture, "[vdso]")["verified"] == "same-boot"
    assert any(re.search(r";__(vdso_clock_gettime|kernel_vsyscall)", stack) for stack in folded(capture))


def test_another_kernels_vdso_is_named_only_from_a_copy(folder):
    source = r"""static KEEP int body(int x) { BURN(1); return x; } static KEEP int common(int x) { BURN(2); return x; }
    asm(".macro entry name, to; .globl \\name; .type \\name, @function\n"
        "\\name: {disp32} jmp \\to; .size \\name, 5\n.endm\n"
        "entry __vdso_clock_gettime, body\n entry __vdso_time, common\n entry __vdso_getcpu, common");"""
    vdso = Elf(build("vdso", source, *LIBRARY))
    run("strip", "vdso")

    def bundle(build_id):
        with syscap.Writer("c") as out:
            out.map(1, 7, vdso.base, vdso.base + 8192, 0, "[vdso]", build_id=build_id)
            for name in ("body", "common"):
                out.sample(2, 7, [vdso[name] + 9])
        return [place.name if place.is_named else None for place in rebundle()]

    for build_id in (None, vdso.build_id):
        assert bundle(build_id) == [None, None] and the_module()["problem"] == "other-vdso"
    entry = folder / f".perf-cache/.build-id/{vdso.build_id[:2]}/{vdso.build_id[2:]}"
    entry.mkdir(parents=True)
    shutil.copy("vdso", entry)
    assert bundle(vdso.build_id) == ["__vdso_clock_gettime", None]
