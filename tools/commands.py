# SPDX-License-Identifier: LGPL-2.1-or-later
"""Running programs, for the other tools."""
import shlex
import subprocess
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[1]


def say(text: str) -> None:
    print(f"dev: {text}", file=sys.stderr, flush=True)


def run(*argv: object, cwd: Path | None = None, timeout: int | None = None) -> str:
    """Returns what a command prints. If the command fails, shows its output and ends the tool."""
    words = list(map(str, argv))
    result = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", cwd=cwd,
                            timeout=timeout)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}{result.stderr}dev: this exited with {result.returncode}: {shlex.join(words)}")
    return result.stdout


def copy_sources(folder: Path) -> None:
    """Makes `folder` a copy of what git does not ignore. Unchanged files keep their times, for a later build there."""
    folder.mkdir(parents=True, exist_ok=True)
    run("rsync", "--recursive", "--links", "--perms", "--checksum", "--delete", "--exclude=.git",
        f"--exclude-from={TOP}/.gitignore", f"{TOP}/", folder)
