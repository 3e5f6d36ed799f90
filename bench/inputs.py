# SPDX-License-Identifier: LGPL-2.1-or-later
"""Large, repeatable captures whose stacks point into this machine's own libraries and kernel.

Functions are drawn with a long-tailed distribution, stacks share their outer frames as real ones do, and every process
maps the libraries at its own addresses.
"""
import functools
import glob
import itertools
import os
import random
import subprocess
from pathlib import Path
from typing import Callable, NamedTuple, Sequence, TypeVar

from support import syscap

LIBRARIES = ("libc.so.6", "libstdc++.so.6", "libglib-2.0.so.0", "libgio-2.0.so.0", "libLLVM-*.so.1")
CALL_PATHS = 20000
SAMPLE_INTERVAL_NS = 250000

T = TypeVar("T")
Function = tuple[int, int]  # its start and size
CallPath = tuple[Function, tuple[int, ...]]  # the leaf, and return addresses innermost first


class Library(NamedTuple):
    path: str
    file_offset: int
    size: int
    functions: list[Function]  # from the start of the mapping

    def map(self, out: syscap.Writer, time: int, pid: int, start: int) -> None:
        out.map(time, pid, start, start + self.size + -self.size % 4096, self.file_offset, self.path,
                os.stat(self.path).st_ino)


def output_fields(*command: str) -> list[list[str]]:
    return [line.split() for line in subprocess.check_output(command, text=True).splitlines()]


@functools.cache
def load_library(path: str, dynamic: bool = True) -> Library:
    segment = next(f for f in output_fields("readelf", "-lW", path) if f[:1] == ["LOAD"] and "E" in f[6:-1])
    offset, address, size = (int(segment[i], 16) for i in (1, 2, 4))
    skew = offset % 4096
    functions = {(int(f[0], 16) - address + skew, int(f[1], 16))
                 for f in output_fields("nm", "-DS" if dynamic else "-S", "--defined-only", path)
                 if len(f) == 4 and f[2] in "TWt"}
    return Library(path, offset - skew, size + skew, sorted(f for f in functions if f[1] >= 16 and 0 <= f[0] < size))


def load_libraries() -> list[Library]:
    found = (sorted(glob.glob("/usr/lib/*-linux-gnu/" + name)) for name in LIBRARIES)
    return [load_library(os.path.realpath(paths[-1])) for paths in found if paths]


def kernel_functions(kallsyms: bytes) -> list[Function]:
    starts = sorted({int(f[0], 16) for f in map(bytes.split, kallsyms.splitlines()) if f[1] in b"tT"})
    return [(start, end - start) for start, end in zip(starts, starts[1:]) if 32 <= end - start < 65536]


def long_tail(rng: random.Random, items: Sequence[T]) -> Callable[[], T]:
    """Returns a function that draws from `items`, the k-th most likely with weight 1/k."""
    shuffled = rng.sample(items, len(items))
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(items) + 1)))
    return lambda: rng.choices(shuffled, cum_weights=weights)[0]


def call_paths(rng: random.Random, draw: Callable[[], Function], count: int, max_depth: int) -> list[CallPath]:
    paths: list[CallPath] = [(draw(), ())]
    while len(paths) < count:
        (start, size), callers = rng.choice(paths[-20:] if rng.random() < 0.6 else paths)
        if len(callers) < max_depth:
            paths.append((draw(), (start + 5 + rng.randrange(4) * (size - 6) // 4, *callers)))
    return paths


def write_big_capture(path: Path, samples: int = 1000000, processes: int = 50) -> None:
    rng = random.Random(1)
    libraries = load_libraries()
    draws = [long_tail(rng, [((slot << 28) + start, size) for start, size in library.functions])
             for slot, library in enumerate(libraries)]
    user_path = long_tail(rng, call_paths(rng, lambda: rng.choice(draws)(), CALL_PATHS, 40))
    kallsyms = Path("/proc/kallsyms").read_bytes()
    kernel = kernel_functions(kallsyms)
    kernel_path = long_tail(rng, call_paths(rng, long_tail(rng, kernel), CALL_PATHS // 10, 12)) if kernel else None
    bases = {1000 + n: 0x7F0000000000 + (rng.randrange(1 << 24) << 12) for n in range(processes)}
    pid_of = long_tail(rng, list(bases))

    def stack(call_path: CallPath, base: int) -> list[int]:
        (start, size), callers = call_path
        return [base + start + rng.randrange(0, min(size, 256), 4), *[base + caller for caller in callers]]

    with syscap.Writer(path, end=1000 + samples * SAMPLE_INTERVAL_NS) as out:
        out.embed(1, "/proc/mounts", Path("/proc/mounts").read_bytes())
        for pid, base in bases.items():
            out.embed(1, f"/proc/{pid}/mountinfo", Path("/proc/self/mountinfo").read_bytes())
            out.process(1, pid, f"worker-{pid}")
            for slot, library in enumerate(libraries):
                library.map(out, 2, pid, base + (slot << 28))
        out.embed(2, "/proc/kallsyms", kallsyms)
        for n in range(samples):
            pid = pid_of()
            in_kernel = [syscap.KERNEL, *stack(kernel_path(), 0)] if kernel_path and rng.random() < 0.3 else []
            out.sample(1000 + n * SAMPLE_INTERVAL_NS, pid, [*in_kernel, syscap.USER, *stack(user_path(), bases[pid])])


def write_many_maps(path: Path, processes: int, maps: int, samples_per_map: int) -> None:
    """Each process maps libc `maps` times; every other map replaces the one before it."""
    rng, libc = random.Random(1), load_libraries()[0]
    clock = itertools.count(1000, 1000)
    with syscap.Writer(path) as out:
        for pid in range(1000, 1000 + processes):
            out.process(next(clock), pid, "worker")
            for n in range(maps):
                base = 0x100000000000 + (pid << 12) + (n // 2 << 24) + (n % 2 << 12)
                libc.map(out, next(clock), pid, base)
                for _ in range(samples_per_map):
                    out.sample(next(clock), pid, [base + start + 8 for start, _ in rng.sample(libc.functions, 5)])


def write_addresses(path: Path, program: Path, count: int) -> list[int]:
    """A capture with one sample at each of `count` addresses of a PIE program. Returns their file offsets."""
    rng, library = random.Random(1), load_library(str(program), dynamic=False)
    offsets = rng.sample([start + at for start, size in library.functions for at in range(size)], count)
    with syscap.Writer(path) as out:
        library.map(out, 1, 1000, 0x10000000)
        for offset in offsets:
            out.sample(5, 1000, [0x10000000 + offset])
    return [library.file_offset + offset for offset in offsets]
