# SPDX-License-Identifier: LGPL-2.1-or-later
"""Bundling and reading large captures."""
import contextlib
import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Callable, Iterator

import inputs
import programs
from measure import Command, Row, compare, growth, versus

REAL_SAMPLES = 10**6
REAL_FREQUENCY = 4999
EXPORT_FORMATS = ["folded", "svg", "callgrind", "pprof", "gmon", "perf-map", "firefox"]


def fetch(kept: Path, scratch: Path, make: Callable[[Path], None]) -> Path:
    """These take minutes to make, so they are kept until a library that they point into changes."""
    newest = max(Path(library.path).stat().st_mtime for library in inputs.load_libraries())
    if not kept.exists() or kept.stat().st_mtime < newest:
        make(kept.with_suffix(".part"))
        kept.with_suffix(".part").rename(kept)
    return Path(shutil.copy(kept, scratch))


def fetch_big_capture(cache: Path, scratch: Path, samples: int) -> Path:
    return fetch(cache / f"big-{samples}.syscap", scratch, lambda path: inputs.write_big_capture(path, samples))


def record_real_programs(capsym: Path, scratch: Path, path: Path) -> None:
    """The distribution's programs run in turn on each processor, until there are about a million samples."""
    seconds = REAL_SAMPLES / REAL_FREQUENCY / len(os.sched_getaffinity(0))
    with contextlib.ExitStack() as cleanup:
        commands = [shlex.join(map(str, prepare(scratch, cleanup))) for name, (needs, prepare) in programs.ALL.items()
                    if name in ("python3", "sqlite3", "clang++") and all(map(shutil.which, needs))]
    loop = f"while :; do {'; '.join(commands)}; done &"
    subprocess.run([capsym, "record", "-f", "--no-decode", "--no-runtimes", "--unwind=dwarf", "--stack-size=32768",
                    f"--frequency={REAL_FREQUENCY}", path, "--", "timeout", str(seconds), "sh", "-c",
                    f"{loop * len(os.sched_getaffinity(0))} wait"], cwd=scratch, capture_output=True)


def bundle_rows(capsym: Path, stock: Path, capture: Path, out: Path, title: str) -> Iterator[Row]:
    bundle: Command = [capsym, "bundle", capture, "-o", out]
    plain, copy, peer, full = compare(out, [*bundle, "--no-lines"], ["cp", capture, out],
                                      [stock, "bundle", capture, out], bundle, runs=11)
    yield versus(f"`bundle` with lines and inlines, {title}", full, "Sysprof", peer)
    yield versus(f"`bundle --no-lines`, {title}", plain, "Sysprof", peer)
    yield f"Copying the {title}, for scale", "", f"cp: {copy}", ""


def rows(capsym: Path, scratch: Path, stock: Path, cache: Path) -> Iterator[Row]:
    big, out, bundled = fetch_big_capture(cache, scratch, 10**6), scratch / "out", scratch / "bundled"
    yield from bundle_rows(capsym, stock, big, out, "big capture")

    out.rename(bundled)
    ours, theirs = compare(out, [capsym, "report", bundled], [stock, "names", bundled], runs=3)
    yield versus("`report`, big capture", ours, "Sysprof naming each sample", theirs)
    bundled.unlink()

    real = fetch(cache / "real.syscap", scratch, lambda path: record_real_programs(capsym, scratch, path))
    yield from bundle_rows(capsym, stock, real, out, f"real recording of {real.stat().st_size / 1e6:.0f} MB")


def growth_rows(capsym: Path, scratch: Path, cache: Path) -> Iterator[Row]:
    out = scratch / "out"
    sizes = [fetch_big_capture(cache, scratch, samples) for samples in (10**6, 10**7)]

    def row(title: str, command: Callable[[Path], Command]) -> Row:
        return growth(f"`{title}`, ten times the samples", *compare(out, *map(command, sizes), runs=3))

    yield row("bundle", lambda capture: [capsym, "bundle", capture, "-o", out])
    for capture in sizes:
        subprocess.run([capsym, "bundle", capture], check=True, capture_output=True)
    yield row("report", lambda capture: [capsym, "report", capture])
    yield row("diff", lambda capture: [capsym, "diff", capture, capture])
    for name in EXPORT_FORMATS:
        yield row(f"export --format={name}", lambda capture: [capsym, "export", f"--format={name}", capture, "-o", out])


def scaling_rows(capsym: Path, scratch: Path) -> Iterator[Row]:
    small, large, out = scratch / "small", scratch / "large", scratch / "out"
    bundle: list[str | Path] = [capsym, "bundle", "--no-lines", "-o", out]
    for work, tenth, whole in [("1,000 processes of one program", (100, 1, 200), (1000, 1, 200)),
                               ("100,000 maps in one process", (1, 10000, 2), (1, 100000, 2))]:
        inputs.write_many_maps(small, *tenth)
        inputs.write_many_maps(large, *whole)
        yield growth(work, *compare(out, [*bundle, small], [*bundle, large]))
