# SPDX-License-Identifier: LGPL-2.1-or-later
"""What this machine can do. A test calls need() for anything that a machine may lack."""
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]

# Opens a sampling cpu-clock event on itself. It asks for no call chain, so it cannot share a mistake of capsym's there.
PERF_PROBE = r"""cat > probe.c <<EOF
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(void) {
  struct perf_event_attr a = {.type = PERF_TYPE_SOFTWARE, .size = sizeof a, .sample_period = 1000000, .disabled = 1,
                              .sample_type = PERF_SAMPLE_IP, .exclude_kernel = %d, .exclude_hv = 1};
  return syscall(SYS_perf_event_open, &a, 0, -1, -1, 0) < 0;
}
EOF
cc probe.c -o probe && ./probe"""

PROBES = {
    "perf_event": PERF_PROBE % 1,
    "kernel-samples": PERF_PROBE % 0 + " && ! head -n 99 /proc/kallsyms | tail -n 1 | grep -q '^0000000000'",
    # Debian 12's perf asks for kernel call chains, which newer kernels refuse an ordinary user.
    "perf-record": "perf record -q --no-buildid-cache --call-graph=dwarf -e cpu-clock -o perf.data true",
    "root": "test $(id -u) = 0",
    "tracefs": "grep -q tracefs /proc/filesystems",
    "x86-64": "test $(uname -m) = x86_64",
    "multilib": "echo 'int main(){}' | gcc -m32 -xc - -o probe && ./probe",
    "sframe": "as --gsframe /dev/null",
    "process_vm_readv": "test $(id -u) = 0 || ! grep -qs '[23]' /proc/sys/kernel/yama/ptrace_scope",
    "namespaces": "unshare -rmpf true",
    "overlayfs": "mkdir a b && unshare -rm mount -t overlay -o lowerdir=a:b none a",
}


@functools.cache
def has(name, as_nobody=False):
    prefix = AS_NOBODY if as_nobody else []
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o777)
        script = PROBES.get(name, f"command -v {name}")
        return subprocess.run([*prefix, "sh", "-c", script], cwd=scratch, capture_output=True).returncode == 0


def need(*names, as_nobody=False):
    """Skips the test unless the machine has these abilities, programs, or files (given by absolute path)."""
    for name in names:
        if name not in PROBES and not (shutil.which(name) or Path(name).is_absolute() and Path(name).exists()):
            # CI installs every package, so there a missing one is a fault of tools/packages.
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}")
        if (name in PROBES or as_nobody) and not has(name, as_nobody):
            pytest.skip(f"needs {name}" + " for an ordinary user" * as_nobody)
