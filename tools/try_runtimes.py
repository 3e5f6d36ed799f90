# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs tests/test_runtimes.py with conda-forge's runtimes. Usage: try_runtimes.py FOLDER [PACKAGE=VERSION…]

Each is installed under FOLDER the first time, which takes micromamba.
"""
import os
import shutil
import subprocess
import sys
from pathlib import Path

# Without a version, the newest.
DEFAULTS = ["nodejs", "nodejs=22", "nodejs=18", "openjdk", "openjdk=21", "openjdk=11", "openjdk=8", "dotnet-sdk",
            "dotnet-sdk=8", "python", "python=3.13", "python=3.12"]

# What pytest's -k chooses for each package, and where its programs lie.
TESTS = {"nodejs": "node", "openjdk": "jvm", "dotnet-sdk": "dotnet", "python": "python"}
PROGRAM_FOLDERS = ["lib/dotnet", "bin"]


def try_runtime(folder: Path, spec: str) -> bool:
    prefix = folder / spec.replace("=", "-")
    print(f"runtimes: {spec}", flush=True)
    if not prefix.exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", spec],
                       check=True)
    path = os.pathsep.join([*(str(prefix / name) for name in PROGRAM_FOLDERS), os.environ["PATH"]])
    return subprocess.run([sys.executable, "-B", "-m", "pytest", "-q", "tests/test_runtimes.py",
                           "-k", TESTS[spec.partition("=")[0]]], env=os.environ | {"PATH": path}).returncode == 0


def main() -> str | None:
    specs = sys.argv[2:] or DEFAULTS
    if not shutil.which("micromamba"):
        return "runtimes: this needs micromamba on the PATH"
    if any(spec.partition("=")[0] not in TESTS for spec in specs):
        return f"runtimes: name any of {', '.join(TESTS)}, each with or without =VERSION"
    failed = [spec for spec in specs if not try_runtime(Path(sys.argv[1]), spec)]
    return f"runtimes: failed with {', '.join(failed)}" if failed else None


if __name__ == "__main__":
    sys.exit(main())
