# SPDX-License-Identifier: LGPL-2.1-or-later
"""Running capsym and the programs around it."""
import collections
import json
import os
import resource
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from . import machine, syscap

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CAPSYM_BUILD", TOP / "_build")).resolve()
CAPSYM = BUILD / "src/cli/capsym"
STOCK_SYSPROF = BUILD / "tests/stock-sysprof"
CAPTURES = TOP / "tests/captures"
BURN_H = TOP / "tests/support/burn.h"

# GNU ld's own build id is the same for two programs that differ only in their names, hence `uuid`.
CFLAGS = ["-O1", "-fno-omit-frame-pointer", "-Wl,--build-id=uuid", "-D_GNU_SOURCE", "-include", str(BURN_H)]


def run(*argv, status=0, timeout=120, **options):
    """Runs a command, checks its exit status unless that is None, and returns the CompletedProcess."""
    # The leak checker cannot work under ptrace, and libsysprof has leaks of its own.
    if argv[0] in ("strace", STOCK_SYSPROF):
        argv = ("env", "ASAN_OPTIONS=detect_leaks=0", *argv)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(list(map(str, argv)), capture_output=True, encoding="utf-8", errors="surrogateescape",
                            timeout=timeout, **options)
    assert status in (None, result.returncode), f"{argv} exited {result.returncode}:\n{result.stderr}"
    return result


def public_file(name):
    """One of other projects' test files, which are not ours to ship."""
    path = Path(os.environ.get("CAPSYM_PUBLIC_FILES", "/"), name)
    if "CAPSYM_PUBLIC_FILES" not in os.environ or not path.exists():
        pytest.skip(f"needs {name} in the folder that CAPSYM_PUBLIC_FILES names")
    return path


def limit_memory():
    """For `preexec_fn`. A sanitizer needs far more, so under one there is no cap."""
    if not os.environ.get("CAPSYM_SANITIZED"):
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it did not happen within a minute"
        time.sleep(0.05)


def capsym(*args, **options):
    return run(CAPSYM, *args, **options)


def capsym_for_nobody(folder):
    """The command that runs a copy of capsym as an ordinary user, to whom `folder` is given."""
    machine.need("root", "setpriv")
    os.chown(folder, machine.NOBODY, machine.NOBODY)
    return [*machine.AS_NOBODY,  shutil.copy(CAPSYM, folder)]


def build(name, source, *flags, compiler="gcc", language="c"):
    """Compiles `source`, which may use burn.h, to the file `name`, and returns its absolute path."""
    machine.need(compiler)
    run(compiler, *CFLAGS, "-x", language, "-", "-x", "none", *flags, "-o", name, input=source)
    return Path(name).absolute()


def build_demo_sysroot():
    """A folder with a stand-in for /opt/demo/demo, the program that the captures in CAPTURES are of."""
    machine.need("gcc", "x86-64")
    Path("sysroot/opt/demo").mkdir(parents=True, exist_ok=True)
    run("gcc", "-nostdlib", "-static-pie", "-Wl,-Ttext=0x1000,--build-id=0x1b8fc7ad9a7f0f27977b759d99db532563190c75",
        CAPTURES / "demo-symbols.s", "-o", "sysroot/opt/demo/demo")
    return Path("sysroot").absolute()


def record(*command, options=(), capture="out.syscap", **run_options):
    machine.need("perf_event")
    capsym("record", "-f", *options, capture, "--", *command, **run_options)
    return Path(capture).absolute()


def info(capture):
    return json.loads(capsym("info", "--json", capture).stdout)


def module_info(capture, name):
    """The one module of `info` whose path ends in `name`."""
    found, = (module for module in info(capture)["modules"] if module["path"].endswith(str(name)))
    return found


def folded(capture, *options):
    """{`process;outer;…;leaf`: samples}, through capsym's own reader."""
    stacks = collections.Counter()
    for line in capsym("export", "--format=folded", *options, capture).stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        stacks[stack] += int(count)
    return stacks


def count_ending(stacks, ending):
    return sum(count for stack, count in stacks.items() if (";" + stack).endswith(";" + ending))


def table_names(capture):
    """Each stack's names, leaf first, from `__symbols__` by the rules of Sysprof 45 and later."""
    return [[record.name if record else None for record in records]
            for _, records in syscap.Capture(capture).named_stacks()]


def stock_names(capture, mode="names"):
    """(pid, names leaf first) for each sample, as Debian's libsysprof reads them; `?` where it finds none."""
    machine.need(str(STOCK_SYSPROF))
    rows = (line.partition("\t") for line in run(STOCK_SYSPROF, mode, capture).stdout.splitlines())
    return [(int(pid), stack.split(";") if stack else []) for pid, _, stack in rows]


class Elf:
    """Where a file's code and symbols lie, by binutils, for writing captures of programs that never ran."""

    def __init__(self, path, base=0x7F0000000000):
        self.path, self.base = Path(path).absolute(), base
        rows = [line.split() for line in run("readelf", "-lsnW", path).stdout.splitlines()]
        self.segments = [tuple(int(row[i], 16) for i in (1, 2, 4))
                         for row in rows if row[:1] == ["LOAD"] and "E" in "".join(row[6:-1])]
        self.symbols = {row[7].partition("@")[0]: int(row[1], 16)
                        for row in rows if len(row) >= 8 and row[0].endswith(":") and row[0][:-1].isdigit()
                        and row[6] != "UND"}
        self.build_id = next((row[-1] for row in rows if row[-3:-1] == ["Build", "ID:"]), None)

    def __getitem__(self, symbol):
        return self.base + self.symbols[symbol]

    def map(self, out, time, pid, path=None, **identity):
        """Writes the maps of its code; `identity` may replace `inode` and `build_id`."""
        identity = {"inode": self.path.stat().st_ino, "build_id": self.build_id} | identity
        for offset, vaddr, size in self.segments:
            start, end = self.base + vaddr - vaddr % 4096, self.base + vaddr + size
            out.map(time, pid, start, end + -end % 4096, offset - vaddr % 4096, str(path or self.path), **identity)
