# SPDX-License-Identifier: LGPL-2.1-or-later
"""`./dev demo`, with and without perf_event."""
import re

import pytest

from support import machine
from support.tools import TOP, build, run

# Runs a command under a seccomp filter like a container's, which refuses perf_event_open.
FORBID = """#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
int main(int argc, char **argv) {
  struct sock_filter filter[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_perf_event_open, 0, 1),
    BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) == 0);
  return execv(argv[1], argv + 1);
}"""


@pytest.fixture(autouse=True)
def install_nothing(monkeypatch):
    monkeypatch.setenv("CAPSYM_NO_INSTALL", "1")


def test_demo_records_the_example():
    machine.need("perf_event")
    result = run(TOP / "dev", "demo")
    assert re.search(r"\d%.*count_collatz_steps", result.stdout) and "shipped" not in result.stderr


def test_demo_says_why_it_cannot_record_and_shows_the_shipped_capture():
    result = run(build("forbid", FORBID), TOP / "dev", "demo")
    assert "perf_event_open is forbidden" in result.stderr and "shipped" in result.stderr
    assert re.search(r"\d%.*count_collatz_steps", result.stdout)
