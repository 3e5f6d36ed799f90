# SPDX-License-Identifier: LGPL-2.1-or-later
"""A program or script written against a release works with every later one. See released/README.md."""
import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from released import interface
from support import machine, perfdata, syscap, tools
from support.tools import BUILD, CAPTURES, capsym, run

RELEASES = sorted(path.parent for path in interface.FOLDER.glob("*/api.json"))
CAPTURE = CAPTURES / "capsym-0.1/fixed-frequency.syscap"
GIR = BUILD / "src/Capsym-1.gir"
WITH_LIBRARY = {"LD_LIBRARY_PATH": str(BUILD / "src"), "GI_TYPELIB_PATH": str(BUILD / "src")}

# For each flag that takes a value, by its name or else by the help's word for the value.
VALUES = {
    "--event": "cpu-clock", "--unwind": "fp", "--by": "module", "--weight": "samples", "--format": "folded",
    "--time": "0,1", "--kernel-range": "ffffffff81000000,ffffffff82000000", "--vmlinux": "vmlinux",
    "--kallsyms": "kallsyms", "--guest-kallsyms": "kallsyms", "--modules": "modules", "--guest-modules": "modules",
    "--stack-size": "8192", "--duration": "0.1", "FILE": "written", "PATH": "written", "DIR": ".", "COMMAND": "true",
    "VAR=VALUE": "A=b", "NAME": "spin", "HZ": "99", "PAGES": "8", "N": "2", "PERCENT": "1",
}
OPERANDS = {"record": ["new", "--", "true"], "import": ["perf.data"], "merge": ["c", "c2", "-o", "written"],
            "export": ["--format=folded", "c"], "sysprof": []}


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


def install_headers():
    """Copies the headers to where `meson install` would put them, under the current folder."""
    machine.need("meson")
    for source, target in json.loads(run("meson", "introspect", "--installed", BUILD).stdout).items():
        if "/capsym-1/" in target and target.endswith(".h"):
            path = Path("include", target.rpartition("/capsym-1/")[2])
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, path)
    return Path("include")


def test_0_1_is_kept():
    assert interface.FOLDER / "0.1" in RELEASES


def test_each_header_installs_at_its_path(release):
    released, current = ({path.relative_to(folder) for path in folder.rglob("*.h")}
                         for folder in (release / "include", install_headers()))
    if not (BUILD / "src/sysprof").exists():
        released.remove(Path("capsym-sysprof.h"))
    assert released and released - current == set()


@pytest.mark.parametrize("library", ["src/libcapsym", "src/sysprof/libcapsym-sysprof"])
def test_each_symbol_is_exported_under_the_same_soname(release, library):
    machine.need("nm", str(BUILD / f"{library}.so"))
    lines = (release / f"{Path(library).name}.symbols").read_text().splitlines()
    exported = run("nm", "-D", "--defined-only", "-j", BUILD / f"{library}.so.1").stdout.split()
    assert lines and [line for line in lines if not line.startswith("#") and line not in exported] == []
    assert f"[{Path(library).name}.so.1]" in run("readelf", "-d", BUILD / f"{library}.so").stdout


def test_signatures_enums_structs_properties_and_signals_are_unchanged(release):
    machine.need(str(GIR))
    released, current = json.loads((release / "api.json").read_text("utf-8")), interface.digest_gir(GIR)
    assert [key for key in released if key not in current] == []
    assert {key: {name: current[key].get(name) for name in facts} for key, facts in released.items()} == released


@pytest.mark.parametrize("headers", ["released", "current"])
def test_the_c_example_runs(release, headers):
    machine.need("perf_event", "pkg-config")
    run("cc", "-Wall", "-Werror", "-Wno-deprecated-declarations", release / "examples/custom-source.c", "-o", "example",
        "-I", release / "include" if headers == "released" else install_headers(), "-L", BUILD / "src", "-lcapsym",
        *shlex.split(run("pkg-config", "--cflags", "--libs", "gio-2.0").stdout))
    program = tools.build("program", "HOT(busy) int main(void) { busy(); }")
    assert "of frames named" in run("./example", "out.syscap", program, env=os.environ | WITH_LIBRARY).stdout
    assert ["busy", "main"] in [names[:2] for names in tools.table_names("out.syscap")]
    assert ("System", "Load") in [mark[2:4] for mark in syscap.Capture("out.syscap").marks()]


def test_the_python_example_runs(release):
    machine.need(str(GIR))
    example, env = [sys.executable, release / "examples/hottest.py"], os.environ | WITH_LIBRARY
    lines = run(*example, CAPTURES / "capsym-0.1/big-endian.syscap", env=env).stdout.splitlines()
    assert {tuple(line.split()) for line in lines} == {
        ("0.0%" if name == "main" else "33.3%", name, "/opt/demo/demo")
        for name in ("demo_leaf", "demo_middle", "demo_outer", "main")}
    assert "“missing”" in run(*example, "missing", env=env, status=1).stderr


def write_inputs():
    for name in "c", "c2":
        shutil.copy(CAPTURE, name)
    data = perfdata.PerfData(events=[("cpu-clock", perfdata.USUAL)])
    data.sample(1, 10, [syscap.USER, 0x1000])
    Path("perf.data").write_bytes(data.as_file())
    Path("kallsyms").write_text("ffffffff81000000 T _text\n")
    Path("modules").write_text("disk 512 1 - Live 0xffffffffc0000000\n")


def list_arguments(command, flag, pid):
    """A whole command line that uses `flag`, which is as the help writes it."""
    name, _, word = flag.partition("=")
    value = [pid if "ID" in word else VALUES.get(name) or VALUES[word]] if word else []
    if command == "record" and name in ("-a", "--all"):
        return [name, "--version"]  # so that no other program is recorded
    if command == "record" and name in ("-p", "--pid", "-c", "--command"):
        return [name, *value, "--duration=0.1", "new"]
    if command == "record" and name == "--merge":
        return [name, "c", "c2"]
    if command == "export" and name == "--kallsyms":
        return [name, *value, "--format=perf-map", "-o", ".", "c"]
    return [name, *value, *OPERANDS.get(command, ["c"])]


@pytest.mark.parametrize("command", "record bundle import merge info report symbols export sysprof".split())
def test_each_flag_still_works(release, command, start):
    if command == "record":
        machine.need("perf_event")
        pid = start("sleep", "600", waits=False).pid
    else:
        pid = next(syscap.Capture(CAPTURE).stacks())[0].pid
    tools.build("vmlinux", "void _text(void) {} int main(void) {}")
    for flag in json.loads((release / "flags.json").read_text("utf-8"))[command]:
        write_inputs()
        capsym(command, *list_arguments(command, flag, pid))
        for name in "new", "written", "perf.syscap":
            Path(name).unlink(missing_ok=True)


@pytest.mark.parametrize("arguments, status", [
    ("--help", 0), ("--version", 0), ("", 2), ("no-such-command", 2),
    *((f"{command} --no-such-flag", 2) for command in "record bundle import merge info report symbols export".split()),
    *((command, 2) for command in "bundle import merge info report symbols export".split()),
    *((f"{command} {path}", 1) for path in ("missing", "kallsyms")
      for command in ("bundle", "import", "merge -o new c", "info", "report", "symbols", "export --format=folded")),
    ("bundle c -o c2", 1), ("import perf.data -o c2", 1), ("merge c c -o c2", 1), ("record c -- true", 1),
    ("report --by=nothing c", 2), ("export --format=nothing c", 2), ("export --format=gmon c", 2),
    ("record --no-perf new -- true", 0), ("record --no-perf new -- sh -c 'exit 7'", 7),
    ("record --no-perf new -- sh -c 'kill $$'", 143), ("record --no-perf --duration=0.1 new -- sleep 600", 0),
    ("record --no-perf new -- ./missing", 1),
])
def test_exit_codes(arguments, status):
    write_inputs()
    capsym(*shlex.split(arguments), status=status)
