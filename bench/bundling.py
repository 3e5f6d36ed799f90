# SPDX-License-Identifier: LGPL-2.1-or-later
"""Bundling and reading large captures."""
import shutil
from pathlib import Path
from typing import Iterator

import inputs
from measure import Row, compare, growth, versus


def fetch_big_capture(cache: Path, scratch: Path, samples: int) -> Path:
    """These take minutes to make, so they are kept until a library that they point into changes."""
    kept = cache / f"big-{samples}.syscap"
    newest = max(Path(library.path).stat().st_mtime for library in inputs.load_libraries())
    if not kept.exists() or kept.stat().st_mtime < newest:
        inputs.write_big_capture(kept.with_suffix(".part"), samples)
        kept.with_suffix(".part").rename(kept)
    return Path(shutil.copy(kept, scratch))


def rows(capsym: Path, scratch: Path, stock: Path, cache: Path) -> Iterator[Row]:
    big, out, bundled = fetch_big_capture(cache, scratch, 10**6), scratch / "out", scratch / "bundled"

    def bundle(capture: Path, *options: str) -> list[str | Path]:
        return [capsym, "bundle", *options, capture, "-o", out]

    plain, copy, peer, full = compare(out, bundle(big, "--no-lines"), ["cp", big, out], [stock, "bundle", big, out],
                                      bundle(big), runs=7)
    yield versus("`bundle --no-lines`, big capture", plain, "Sysprof", peer)
    yield versus("`bundle` with lines and inlines", full, "Sysprof", peer)
    yield "Copying the big capture, for scale", "", f"cp: {copy}", ""

    out.rename(bundled)
    ours, theirs = compare(out, [capsym, "report", bundled], [stock, "names", bundled], runs=3)
    yield versus("`report`, big capture", ours, "Sysprof naming each sample", theirs)
    bundled.unlink()

    bigger = fetch_big_capture(cache, scratch, 10**7)
    yield growth("`bundle --no-lines`, ten times the samples",
                 *compare(out, bundle(big, "--no-lines"), bundle(bigger, "--no-lines"), runs=3))
    bigger.unlink()


def scaling_rows(capsym: Path, scratch: Path) -> Iterator[Row]:
    small, large, out = scratch / "small", scratch / "large", scratch / "out"
    bundle: list[str | Path] = [capsym, "bundle", "--no-lines", "-o", out]
    for work, tenth, whole in [("1,000 processes of one program", (100, 1, 200), (1000, 1, 200)),
                               ("100,000 maps in one process", (1, 10000, 2), (1, 100000, 2))]:
        inputs.write_many_maps(small, *tenth)
        inputs.write_many_maps(large, *whole)
        yield growth(work, *compare(out, [*bundle, small], [*bundle, large]))
