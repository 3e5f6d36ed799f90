# SPDX-License-Identifier: LGPL-2.1-or-later
"""A first recording of real programs: default options, as an ordinary user, beside `perf record --call-graph dwarf`."""
import contextlib
import ctypes
import json
import os
import pwd
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator, NamedTuple

import programs
from measure import Command, Row
from recording import describe_perfs_losses

N_ROUNDS = 5
PR_SET_CHILD_SUBREAPER = 36

# A stripped program's `_start` has no name, so the two outermost stack frames are looked at.
ENTRY = re.compile(r"(_start|_dl_start\w*|_dl_init|__libc_start_main\w*|start_thread|(__GI_)?_*clone3?|__start_context)"
                   r"(@.*)?")

DLOPEN_LOOP = """#include <dlfcn.h>
#include <stdio.h>
#include <time.h>
static double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + t.tv_nsec / 1e9; }
int main(int argc, char **argv) {
  double least = 1e9;
  for (int batch = 0; batch < 40; batch++) {
    const double start = now();
    for (int i = 0; i < 500; i++) {
      void *library = dlopen(argv[1], RTLD_NOW); if (!library) return 1; dlclose(library); }
    if (now() - start < least) least = now() - start;
  }
  printf("%f\\n", least / 500 * 1e6); }"""

# Prints the share of the time that interrupts took from it. Longer gaps are other programs' turns.
INTERRUPTED_LOOP = """#include <stdio.h>
#include <time.h>
static long now(void) {
  struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec * 1000000000L + t.tv_nsec; }
int main(void) {
  volatile char room[70000]; for (int i = 0; i < 70000; i++) room[i] = 0;
  long start = now(), last = start, lost = room[0];
  for (long time; (time = now()) - start < 1000000000; last = time)
    if (time - last > 500 && time - last < 200000) lost += time - last;
  printf("%f\\n", lost / 1e9); }"""


class Run(NamedTuple):
    cpu_seconds: float  # with all its descendants
    own_cpu_seconds: float  # of the command's own threads
    output: str


class Bench:
    """Runs commands in `folder`. Started by root, it runs them as `nobody`."""

    def __init__(self, capsym: Path, folder: Path) -> None:
        self.folder, self.capture, self.data = folder, folder / "out.syscap", folder / "perf.data"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
        self.user: dict[str, Any] = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)

        # chromium does not wait for its children, whose time is counted only if they become ours.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

        # The ordinary user may be unable to enter the build folder.
        self.capsym = Path(shutil.copy(capsym, folder))
        self.perf_needs_root = not self.can_run(self.under_perf(["true"]))
        self.perf_label = "perf, as root" if self.perf_needs_root else "perf"

    def run(self, command: Command, as_root: bool = False) -> Run:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        with tempfile.TemporaryFile("w+", errors="replace") as listing:
            with subprocess.Popen(command, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
                                  stdout=listing, stderr=subprocess.DEVNULL,
                                  **({} if as_root else self.user)) as process:
                os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
                own_ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
            if process.returncode != 0:
                raise subprocess.CalledProcessError(process.returncode, command)
            listing.seek(0)
            output = listing.read()
        time.sleep(0.1)  # for orphans that are still exiting
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return Run(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
                   sum(map(int, own_ticks)) / os.sysconf("SC_CLK_TCK"), output)

    def can_run(self, command: Command) -> bool:
        try:
            self.run(command)
        except (OSError, subprocess.CalledProcessError):
            return False
        return True

    def under_perf(self, command: Command) -> Command:
        return ["perf", "record", "-q", "--no-buildid-cache", "-o", self.data, "-F", "999", "--all-user",
                "--call-graph", "dwarf", "--", *command]

    def run_under_perf(self, command: Command) -> Run:
        self.data.unlink(missing_ok=True)
        if self.perf_needs_root:
            command = ["setpriv", f"--reuid={self.user['user']}", f"--regid={self.user['group']}", "--clear-groups",
                       *command]
        run = self.run(self.under_perf(command), as_root=self.perf_needs_root)
        os.chown(self.data, os.geteuid(), -1)  # perf reads only its user's own files
        return run

    def run_under_capsym(self, command: Command, *options: str) -> Run:
        self.capture.unlink(missing_ok=True)
        return self.run([self.capsym, "record", *options, self.capture, "--", *command])

    def run_in_turn(self, command: Command) -> list[tuple[Run, ...]]:
        """The runs of the bare command, those under capsym, and those under perf."""
        return list(zip(*((self.run(command), self.run_under_capsym(command), self.run_under_perf(command))
                          for _ in range(N_ROUNDS))))

    def read_info(self) -> Any:
        return json.loads(self.run([self.capsym, "info", "--json", self.capture]).output)

    def list_our_stacks(self) -> Iterator[tuple[list[str], int]]:
        """Names, outermost first, and their count. capsym's own verdict is dropped."""
        for line in self.run([self.capsym, "export", "--format=folded", "--weight=samples",
                              self.capture]).output.splitlines():
            names, _, count = line.rpartition(" ")
            yield [name for name in names.split(";")[1:] if name != "(cut)"], int(count)

    def list_perfs_stacks(self) -> Iterator[tuple[list[str], int]]:
        """perf ends a stack that it cannot follow with an address of all ones, which is not counted against it."""
        listing = self.run(["perf", "script", "-i", self.data, "-F", "tid,ip,sym", "--no-inline", "--no-demangle",
                            "--max-stack=4096"], as_root=True).output
        for sample in listing.strip().split("\n\n"):
            frames = re.findall(r"^\t *(\w+) (.*)", sample, re.M)
            yield [name for address, name in reversed(frames) if int(address, 16) < 2**63], 1


def share_at_entry(stacks: Iterator[tuple[list[str], int]]) -> float:
    judged = [(any(ENTRY.fullmatch(name) for name in names[:2]), count) for names, count in stacks]
    return sum(count for is_whole, count in judged if is_whole) / max(sum(count for _, count in judged), 1)


def program_rows(bench: Bench, name: str, command: Command) -> Iterator[Row]:
    unnamed = bench.run_under_capsym(command, "--no-decode")

    # While recording, the workers' time cannot be told from the program's: both are children of the recorder.
    bundling = bench.run([bench.capsym, "bundle", bench.capture])
    workers_seconds = max(bundling.cpu_seconds - bundling.own_cpu_seconds, 0)
    ours, theirs = bench.run_under_capsym(command), bench.run_under_perf(command)
    ours = ours._replace(own_cpu_seconds=ours.own_cpu_seconds + workers_seconds)
    unnamed_share, our_share, their_share = (run.own_cpu_seconds / (run.cpu_seconds - run.own_cpu_seconds)
                                             for run in (unnamed, ours, theirs))
    info = bench.read_info()
    our_size, their_size = bench.capture.stat().st_size, bench.data.stat().st_size
    yield (f"{name}: stacks that reach their thread's entry",
           f"{share_at_entry(bench.list_our_stacks()):.1%} of {info['samples']:,}",
           f"{bench.perf_label}: {share_at_entry(bench.list_perfs_stacks()):.1%}",
           ", ".join(f"{count:,} {end}" for end, count in info["stacks"].items() if count) + " by capsym's own count")
    program_seconds = ours.cpu_seconds - ours.own_cpu_seconds
    yield (f"{name}: the recorder's processor time, beside the program's {program_seconds:.1f} s",
           f"{ours.own_cpu_seconds:.2f} s", f"{bench.perf_label}: {theirs.own_cpu_seconds:.2f} s",
           f"{our_share:+.1%}, without naming {unnamed_share:+.1%}, and perf {their_share:+.1%}")
    yield (f"{name}: size of the capture", f"{our_size / 1e6:.2f} MB", f"{bench.perf_label}: {their_size / 1e6:.1f} MB",
           f"{their_size / our_size:.0f} times smaller")


def loss_row(bench: Bench) -> Row:
    n_cores = len(os.sched_getaffinity(0))
    command = ["sh", "-c", f'for _ in $(seq {n_cores}); do "$@" & done; wait', "sh", *programs.PYTHON]
    bench.run_under_capsym(command)
    bench.run_under_perf(command)
    info = bench.read_info()
    return (f"python3 on each of {n_cores} cores", f"{info['lost']:,} lost of {info['samples']:,}",
            describe_perfs_losses(bench.data).replace("perf", bench.perf_label),
            "samples lost" if info["lost"] else "none lost")


def dlopen_row(bench: Bench) -> Row:
    (bench.folder / "loop.c").write_text(DLOPEN_LOOP)
    (bench.folder / "library.c").write_text("int one(void) { return 1; }")
    bench.run(["cc", "-O2", "loop.c", "-o", "loop", "-ldl"])
    bench.run(["cc", "-O2", "-shared", "-fPIC", "library.c", "-o", "library.so"])
    bare, ours, theirs = (min(float(run.output) for run in runs)
                          for runs in bench.run_in_turn(["./loop", "./library.so"]))
    return (f"A turn of `dlopen` and `dlclose` that takes {bare:.0f} µs alone", f"{ours:.0f} µs",
            f"{bench.perf_label}: {theirs:.0f} µs", f"{ours / bare - 1:+.1%}, and perf {theirs / bare - 1:+.1%}")


def interrupts_row(bench: Bench) -> Row:
    (bench.folder / "spin.c").write_text(INTERRUPTED_LOOP)
    bench.run(["cc", "-O1", "spin.c", "-o", "spin"])
    bare, ours, theirs = (min(float(run.output) for run in runs) for runs in bench.run_in_turn(["./spin"]))
    return (f"Time in interrupts with a deep stack, {bare:.1%} alone", f"{ours:.1%}",
            f"{bench.perf_label}: {theirs:.1%}", f"{ours - bare:+.1%}, and perf {theirs - bare:+.1%}")


def has_libc_symbols() -> bool:
    libc = next(word for word in Path("/proc/self/maps").read_text().split() if "/libc.so" in word)
    listing = subprocess.run(["readelf", "-nsW", libc], capture_output=True, text=True, check=False).stdout
    build_id = re.search(r"Build ID: (\w\w)(\w+)", listing)
    return " start_thread" in listing or bool(
        build_id and Path(f"/usr/lib/debug/.build-id/{build_id[1]}/{build_id[2]}.debug").exists())


def rows(capsym: Path) -> Iterator[Row]:
    # Programs are run from the folder, which /dev/shm often forbids.
    with tempfile.TemporaryDirectory(prefix="capsym-bench-") as folder:
        bench = Bench(capsym, Path(folder))
        if bench.perf_needs_root and not bench.user:
            print("Left out a part in which perf needs root on this kernel", file=sys.stderr)
            return
        if not has_libc_symbols():
            print("Without libc's debug symbols, the entries of other threads have no names", file=sys.stderr)

        for name, (needs, prepare) in programs.ALL.items():
            if absent := [program for program in needs if not shutil.which(program)]:
                print(f"Left out {name}, which needs {', '.join(absent)}", file=sys.stderr)
                continue
            with contextlib.ExitStack() as cleanup:
                command = prepare(bench.folder, cleanup)
                if bench.can_run(command):  # which also fills the caches
                    yield from program_rows(bench, name, command)
                else:
                    print(f"Left out {name}, which fails for an ordinary user", file=sys.stderr)
        yield loss_row(bench)
        yield interrupts_row(bench)
        yield dlopen_row(bench)
