# SPDX-License-Identifier: LGPL-2.1-or-later
"""The benchmark. Usage: run.py BUILD_FOLDER [PART…]. It prints the table of docs/performance.md."""
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator

import app
import bundling
import comparing
import peers
import python
import recording
import services
import stacks
import waits
from measure import Row


def main() -> int:
    build, wanted = Path(sys.argv[1]), sys.argv[2:]
    capsym, stock, cache = build / "src/cli/capsym", build / "tests/stock-sysprof", build / "bench"

    # Each part has the peers that it needs.
    parts: dict[str, tuple[list[str], Callable[[Path], Iterator[Row]]]] = {
        "bundling": ([str(stock)], lambda scratch: bundling.rows(capsym, scratch, stock, cache)),
        "growth": ([], lambda scratch: bundling.growth_rows(capsym, scratch, cache)),
        "app": ([str(build / "src/app/capsym-app"), "Xvfb"], lambda scratch: app.rows(capsym, scratch, cache)),
        "scaling": ([], lambda scratch: bundling.scaling_rows(capsym, scratch)),
        "lines": (["llvm-symbolizer"], lambda scratch: peers.lines_rows(capsym, scratch, cache)),
        "import": (["perf"], lambda scratch: peers.import_rows(capsym, scratch)),
        "recording": (["perf", "g++"], lambda scratch: recording.rows(capsym, scratch)),
        "overhead": (["perf"], lambda scratch: peers.overhead_rows(capsym, scratch)),
        "services": (["awk"], lambda scratch: services.rows(capsym, scratch)),
        "stacks": (["perf", "cc"], lambda _: stacks.rows(capsym)),
        "python": ([], lambda _: python.rows(capsym)),
        "waits": (["cc"], lambda _: waits.rows(capsym)),
        "comparing": (["cc"], lambda scratch: comparing.rows(capsym, scratch)),
    }
    if set(wanted) - parts.keys():
        print(f"The parts are: {' '.join(parts)}", file=sys.stderr)
        return 2

    cache.mkdir(exist_ok=True)
    os.environ.pop("DEBUGINFOD_URLS", None)
    print("| Work | capsym | Beside it | Ratio |\n|---|---|---|---|", flush=True)
    for needs, rows in (parts[name] for name in wanted or parts):
        if absent := [program for program in needs if not shutil.which(program)]:
            print(f"Left out a part that needs {', '.join(absent)}", file=sys.stderr)
            continue
        with tempfile.TemporaryDirectory(prefix="capsym-bench-", dir="/dev/shm") as scratch:
            for row in rows(Path(scratch)):
                print(f"| {' | '.join(row)} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
