# SPDX-License-Identifier: LGPL-2.1-or-later
"""A parser that crashes, loops or eats memory costs one module at most; and capsym ends plainly without memory."""
import os
import resource
import sys

import pytest

from support import machine, syscap
from support.tools import BUILD, Elf, build, capsym, count_ending, folded, info, module_info, record, run, table_names

# A library that is preloaded into capsym and makes one function of the real libraries fail, in any process.
FAULT = r"""
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
void *g_malloc(size_t);
#define CRASH raise(SIGSEGV)
#define LOOP for (;;) __asm__ volatile("")
#define ALLOCATE for (;;) g_malloc(1 << 30)
void *FUNCTION(void *a, void *b, void *c, void *d, void *e, void *f) {
  if (WHEN) FAULT;
  return ((__typeof__(FUNCTION) *)dlsym(RTLD_NEXT, NAME))(a, b, c, d, e, f);
}
"""


def with_fault(function, fault="CRASH", when="1"):
    if os.environ.get("CAPSYM_SANITIZED"):
        pytest.skip("a sanitizer's runtime must be loaded first")
    library = build("fault.so", FAULT, "-shared", "-fPIC", f"-DFUNCTION={function}", f'-DNAME="{function}"',
                    f"-DFAULT={fault}", f"-DWHEN={when}")
    return os.environ | {"LD_PRELOAD": str(library)}


def write_two_modules():
    bad = Elf(build("bad.so", "HOT(poison)", "-shared", "-fPIC"))
    good = Elf(build("good.so", "HOT(one)", "-shared", "-fPIC", "-g"), 0x7E0000000000)
    with syscap.Writer("c") as out:
        bad.map(out, 1, 7)
        good.map(out, 1, 7)
        out.sample(5, 7, [bad["poison"], good["one"] + 1])


@pytest.mark.parametrize("fault, reason", [("CRASH", "crashed"), ("ALLOCATE", "ran out of memory")])
def test_a_worker_that_dies_costs_one_module_its_names(fault, reason):
    write_two_modules()
    env = with_fault("g_strndup", fault, 'a && !strcmp(a, "poison")')
    assert f"bad.so: the file could not be parsed (the worker process {reason})" in \
        capsym("bundle", "c", "--jobs=1", env=env).stderr
    (placeholder, name), = table_names("c")
    assert placeholder.startswith("bad.so+0x") and name == "one"
    assert module_info("c", "bad.so")["problem"] == "parser-failed"

    capsym("bundle", "c")
    assert table_names("c") == [["poison", "one"]]


def test_a_module_whose_worker_died_is_not_later_named_by_offsets_taken_for_addresses():
    """In lld's layout the two differ, and a debug file alone has only the addresses."""
    machine.need("ld.lld")
    source = "HOT(poison) " + " ".join(f"HOT(other{n})" for n in range(200))
    elf = Elf(build("bad.so", source, "-shared", "-fPIC", "-fuse-ld=lld", "-g"))
    with syscap.Writer("c") as out:
        elf.map(out, 1, 7)
        out.sample(5, 7, [elf["other199"], elf["poison"] + 1])
    capsym("bundle", "c", env=with_fault("g_strndup", when='a && !strcmp(a, "poison")'))
    os.mkdir("debug")
    run("objcopy", "--only-keep-debug", "bad.so", "debug/bad.so.debug")
    os.unlink("bad.so")
    capsym("bundle", "c", "--debug-dir=debug")
    assert all(name.startswith("bad.so+0x") for name in table_names("c")[0])


def test_a_crash_in_libdw_costs_only_the_lines():
    write_two_modules()
    capsym("bundle", "c", env=with_fault("dwarf_begin_elf"))
    assert table_names("c") == [["poison", "one"]]
    assert "the worker process crashed" in capsym("info", "c").stdout


def test_neither_libelf_nor_libdw_runs_in_the_recorder_itself():
    """Every handle of theirs needs elf_version() first."""
    program = build("prog", "KEEP void hot(void) { BURN(100); } int main(void) { hot(); }", "-g", "-gsplit-dwarf",
                    "-fomit-frame-pointer")
    env = with_fault("elf_version", when='strcmp(({ extern char *program_invocation_name; program_invocation_name; }),'
                                         '"capsym-worker")')
    capture = record(program, options=["--embed=source,code"], env=env)
    assert count_ending(folded(capture), "main;hot") > 20 and info(capture)["stacks"]["whole"] > 20


RECORD_WITH_LIBRARY = """import sys, gi
gi.require_version("Capsym", "1")
from gi.repository import Capsym
recorder = Capsym.Recorder.new("c", Capsym.OutputFlags.REPLACE)
recorder.set_command(Capsym.Spawn.new(sys.argv[1:]))
symbols = Capsym.SymbolsSource()
symbols.connect("warning", lambda _, text: print(text))
recorder.add_source(Capsym.SamplerSource())
recorder.add_source(symbols)
recorder.run(None)
"""


def record_with_library(env):
    machine.need("perf_event")
    if not (BUILD / "src/Capsym-1.typelib").exists():
        pytest.skip("needs a build with introspection")
    program = build("prog", "KEEP void hot(void) { BURN(100); } int main(void) { hot(); }", "-g")
    said = run(sys.executable, "-c", RECORD_WITH_LIBRARY, program,
               env=env | {"GI_TYPELIB_PATH": str(BUILD / "src"), "LD_LIBRARY_PATH": str(BUILD / "src")}).stdout
    assert count_ending(folded("c"), "main;hot") > 20
    return said


def test_the_library_has_workers_too():
    assert "sandbox" not in record_with_library(with_fault("dwarf_begin_elf"))


def test_without_its_worker_program_the_library_parses_by_itself_and_says_so():
    assert "“/missing”, so binaries were parsed without a sandbox" in \
        record_with_library(os.environ | {"CAPSYM_WORKER": "/missing"})


@pytest.mark.parametrize("megabytes", [12, 20, 28, 40, 56])
def test_running_out_of_memory_ends_with_a_message(megabytes):
    if os.environ.get("CAPSYM_SANITIZED"):
        pytest.skip("a sanitizer cannot run under a limit on memory")
    with syscap.Writer("c") as out:
        for n in range(2000):
            out.sample(5, 7, range(4096 + n * 500, 4096 + (n + 1) * 500))
    before = open("c", "rb").read()
    result = capsym("bundle", "c", status=1,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2))
    assert result.stderr.splitlines()[-1].startswith(("capsym: Out of memory", "capsym: Error creating thread"))
    assert open("c", "rb").read() == before and os.listdir() == ["c"]


@pytest.mark.parametrize("option", ["--kallsyms", "--modules", "--guest-kallsyms"])
def test_a_list_over_the_limit_is_refused_unread(option):
    machine.need("strace")
    write_two_modules()
    with open("huge", "wb") as file:
        file.truncate(1 << 30)
    result = run("strace", "-fo", "calls", "-P", os.path.abspath("huge"), "-e", "read,pread64,mmap",
                 BUILD / "src/cli/capsym", "bundle", "c", f"{option}=huge", status=1)
    assert "“huge”: it must be smaller than 1024 MiB" in result.stderr
    assert "(" not in open("calls").read()


@pytest.mark.parametrize("name", ["perf-map", "gmon"])
def test_under_sudo_the_folders_that_an_export_makes_belong_to_the_user(name):
    machine.need("root")
    write_two_modules()
    capsym("bundle", "c")
    os.mkdir("old")
    capsym("export", f"--format={name}", "c", "-o", "old/new//newer/",
           env=os.environ | {"SUDO_UID": "1234", "SUDO_GID": "1235"})
    made = ["old/new", "old/new/newer", *(entry.path for entry in os.scandir("old/new/newer"))]
    assert len(made) > 2 and {(os.stat(path).st_uid, os.stat(path).st_gid) for path in made} == {(1234, 1235)}
    assert os.stat("old").st_uid == 0
