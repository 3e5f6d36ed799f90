# SPDX-License-Identifier: LGPL-2.1-or-later
"""The adapter in Sysprof's own profiler, and `capsym sysprof`."""
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import machine, syscap, tools

PROFILER = tools.BUILD / "tests/sysprof-profiler"
MODULE = tools.BUILD / "src/sysprof/capsym-sysprof-preload.so"
ON_PRIVATE_BUS = [sys.executable, tools.TOP / "tests/support/private_bus.py"]

# Runs itself again once the sampler is there to see its maps, and notes what it inherited.
FORKER = r"""
HOT(in_parent) HOT(in_child)
char zeros[1 << 20];
KEEP void in_kernel(void) { int fd = open("/dev/zero", O_RDONLY); FOR_MS(120) read(fd, zeros, sizeof zeros); }
int main(int argc, char **argv) {
  if (argc == 1) {
    for (int i = 0; i < 6000 && access("sampling", F_OK) != 0; i++) usleep(10000);
    execl(argv[0], argv[0], "again", NULL);
  }
  system("env > environment; ls -l /proc/self/fd > descriptors");
  pid_t child = fork();
  if (child == 0) { in_child(); return 0; }
  in_parent();
  in_kernel();
  wait(NULL);
  fprintf(fopen("pids", "w"), "%d %d", getpid(), child);
}"""


def profile(source, *launcher, **environment):
    """Records the forker, and returns what was logged and the names that Debian's reader finds in each process."""
    machine.need(str(PROFILER), "dbus-daemon", "root", "kernel-samples")
    forker = tools.build("forker", FORKER)
    Path("sampling").unlink(missing_ok=True)
    result = tools.run(*ON_PRIVATE_BUS, *(launcher or [PROFILER]), "out.syscap", forker,
                       env=os.environ | {"SOURCE": source, "ASAN_OPTIONS": "detect_leaks=0"} | environment)
    forker.unlink()
    stacks = tools.stock_names("out.syscap")
    parent, child = ({name for pid, names in stacks if pid == int(wanted) for name in names}
                     for wanted in Path("pids").read_text().split())
    return result.stderr, parent, child


def path_with_sysprof(program):
    Path("bin").mkdir()
    Path("bin/sysprof").symlink_to(program)
    return f"{Path('bin').absolute()}:{os.environ['PATH']}"


def test_adapter_names_a_forked_child():
    _, parent, child = profile("capsym")
    assert {"main", "in_parent"} <= parent and {"main", "in_child"} <= child

    capture = syscap.Capture("out.syscap")
    assert capture.leftover == 0
    assert [len(capture.files()[name]) for name in ("__symbols__", "__symbols_detail__")] == [1, 1]
    assert tools.count_ending(tools.folded("out.syscap"), "main;in_child") > 0


def test_sysprofs_own_source_leaves_that_child_unnamed():
    _, parent, child = profile("stock")
    assert "in_parent" in parent
    assert child and "in_child" not in child


def test_kernel_names_come_from_the_daemon():
    lines = Path("/proc/kallsyms").read_text().splitlines()
    Path("daemon-kallsyms").write_text("".join(
        line + "\n" if re.search(r" _[es]?text$", line) else re.sub(r"^(\S+ \S) ", r"\1 daemon_", line) + "\n"
        for line in lines))
    _, parent, _ = profile("capsym")
    assert "daemon_vfs_read" in parent and "vfs_read" not in parent


@pytest.mark.parametrize("text", ["", "not a list of symbols\n"])
def test_a_useless_answer_of_the_daemon_costs_no_names(text):
    Path("daemon-kallsyms").write_text(text)
    _, parent, _ = profile("capsym")
    assert {"in_parent", "vfs_read"} <= parent


def test_a_failure_keeps_the_recording():
    log, parent, _ = profile("sysroot=missing")
    assert re.search(r"Cannot embed symbols: .*“missing”.*capsym bundle", log)
    assert parent == {"?"}
    assert syscap.Capture("out.syscap").leftover == 0


@pytest.mark.parametrize("preload", [None, "libm.so.6 libc.so.6"])
def test_command_replaces_the_source_and_hides_from_children(preload, monkeypatch):
    monkeypatch.delenv("LD_PRELOAD", raising=False)
    _, _, child = profile("stock", tools.CAPSYM, "sysprof", PATH=path_with_sysprof(PROFILER),
                          **({"LD_PRELOAD": preload} if preload else {}))
    assert "in_child" in child
    assert re.findall(r"^LD_PRELOAD=(.*)", Path("environment").read_text(), re.M) == ([preload] if preload else [])
    assert MODULE.name not in Path("descriptors").read_text()


@pytest.mark.skipif("CAPSYM_SANITIZED" in os.environ, reason="needs a module that loads without a sanitizer")
def test_the_stock_window_takes_the_source_from_the_module():
    """From a folder whose name LD_PRELOAD could not hold. With no display, the window ends at once."""
    machine.need("sysprof", str(MODULE))
    for built in (tools.CAPSYM, MODULE):
        copy = Path("a b:c") / built.relative_to(tools.BUILD)
        copy.parent.mkdir(parents=True)
        shutil.copy(built, copy)
    result = tools.run("a b:c/src/cli/capsym", "sysprof", status=None, env={
        "PATH": os.environ["PATH"], "LD_DEBUG": "bindings", "LD_BIND_NOW": "1", "GDK_BACKEND": "x11",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:", "DBUS_SYSTEM_BUS_ADDRESS": "disabled:"})
    for user, symbol in (("libsysprof-ui", "sysprof_symbols_source_new"), ("bin/sysprof", "g_application_run")):
        assert re.search(rf"binding file \S*{user}.* to /proc/self/fd/\d+ .*`{symbol}'", result.stderr)


def test_another_sysprof_is_refused():
    machine.need(str(MODULE))
    result = tools.capsym("sysprof", status=1, env=os.environ | {"PATH": path_with_sysprof(shutil.which("true"))})
    assert re.fullmatch(r"capsym: “.*/bin/sysprof” is not Sysprof 3.*capsym bundle.*\n", result.stderr)


def test_no_sysprof():
    machine.need(str(MODULE))
    result = tools.capsym("sysprof", status=1, env=os.environ | {"PATH": os.getcwd()})
    assert "There is no “sysprof” on the PATH" in result.stderr
