# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks format, lint, types and layering. Usage: lint.py BUILD_FOLDER FILE…, from the top folder."""
import concurrent.futures
import graphlib
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import potfiles

# A folder of src/ includes only itself and those before it.
LAYERS = ["base", "capture", "process", "symbols", "files", "resolve", "unwind", "runtimes", "perf", "import",
          "record", "profile", "edit", "export", "cli", "app", "sysprof"]
ONLY_THESE = {"profile": LAYERS[:4], "export": [*LAYERS[:4], "profile"]}
PUBLIC_API_ONLY = ["app", "sysprof"]
PUBLIC_API_FILES = ("capsym-report", "capsym-cli-private.h")

# Copies of a release's files, which never change.
FROZEN = re.compile(r"tests/released/\d")

SOURCE = re.compile(r".*\.(c|h|s|cpp|css|js|proto|py|sh|bash|build|ui|xml|in|1)|dev|\.ci/run|.*/rules")


def has_license(name: str) -> bool:
    return "SPDX-License-Identifier: " in "".join(Path(name).read_text("utf-8").splitlines()[:3])


def check_layers(path: Path) -> list[str]:
    folder = path.parts[1] if len(path.parts) > 2 else ""
    allowed = [*ONLY_THESE.get(folder, LAYERS[:LAYERS.index(folder)]), folder] if folder else []
    faults = []
    for header in re.findall(r'^#include "(.+)"', path.read_text("utf-8"), re.M):
        other = header.rpartition("/")[0].partition("/")[0]
        if folder in PUBLIC_API_ONLY and other != folder and header not in ("capsym.h", "config.h"):
            faults.append(f"{path}: may use only the public API, through capsym.h, not {header}")
        elif path.name.startswith(PUBLIC_API_FILES) and other not in ("", "base", "cli"):
            faults.append(f"{path}: may use only the public API, as the app does, not {header}")
        elif other and other not in allowed and path.name != "capsym.h":
            faults.append(f"{path}: may not include {header}")
    return faults


def list_compile_checks(build: Path, files: list[str]) -> list[list[str]]:
    """clang-tidy for all C, and the compiler with warnings as errors for the source."""
    checks = {}
    for entry in json.loads((build / "compile_commands.json").read_text("utf-8")):
        name = os.path.relpath(Path(entry["directory"], entry["file"]))
        if name in files:
            # Without the precompiled header, which is the compiler's own and would hide a missing #include,
            # and without a flag that only gcc knows.
            flags = re.sub(r"^\S+| -fpch-preprocess -include \S+| -mstringop\S+| -MD -MQ .*", "", entry["command"])
            checks[name] = ["env", "-C", entry["directory"], "clang-tidy", "--quiet", entry["file"], "--",
                            *shlex.split(flags)]
        if name in files and name.startswith("src/") and name.endswith(".c"):
            command = re.sub(r" -MD -MQ \S+ -MF \S+ -o \S+", " -fsyntax-only", entry["command"])
            checks[name + " types"] = ["env", "-C", entry["directory"], *shlex.split(command), "-Werror"]
    return list(checks.values())


def check_cycles(build: Path) -> list[str]:
    """No files of the library call each other in a circle, so that each can be read after those that it uses."""
    symbols = subprocess.run(["nm", "-AgP", build / "src/libcapsym-internal.a"], capture_output=True, text=True,
                             check=True).stdout
    rows = re.findall(r"(?m)^.*\[(?:.*/)?(.+)\.o\]: (capsym_\w+) (\w)", symbols)
    definers = {name: file for file, name, kind in rows if kind != "U"}
    uses: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for file, name, kind in rows:
        if kind == "U":
            uses.add(file, definers[name])
    try:
        uses.prepare()
    except graphlib.CycleError as error:
        return [f"these files call each other in a circle: {' <- '.join(error.args[1])}\n"]
    return []


def is_shell(name: str) -> bool:
    with open(name, "rb") as file:
        return name.endswith(".sh") or re.match(rb"#!.*\b(ba)?sh\b|# shellcheck", file.readline()) is not None


def run(command: list[str]) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return (result.stdout or f"{command[0]} failed\n") if result.returncode else ""


def main() -> int:
    build, files = Path(sys.argv[1]), [name for name in sys.argv[2:] if os.path.isfile(name) and not FROZEN.match(name)]
    c_files = [name for name in files if name.endswith((".c", ".h"))]
    python_files = [name for name in files if name.endswith(".py")]
    tools = [
        (["clang-format", "--dry-run", "--Werror"], c_files),
        (["shellcheck"], list(filter(is_shell, files))),
        ([sys.executable, "-m", "flake8"], python_files),
        ([sys.executable, "-m", "mypy", "--cache-dir", str(build / "mypy")],
         [name for name in python_files if not name.startswith("tests/")]),
    ]
    commands = [tool + names for tool, names in tools if names] + list_compile_checks(build, files)

    faults = [fault + "\n" for name in c_files if name.startswith("src/") for fault in check_layers(Path(name))]
    faults += [f"{name}: has no SPDX line\n" for name in files if SOURCE.fullmatch(name) and not has_license(name)]
    faults += check_cycles(build)
    if "po/POTFILES" in files and Path("po/POTFILES").read_text("utf-8") != potfiles.make():
        faults.append("po/POTFILES: does not list the files that have text to translate; run ./dev pot\n")
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        faults += filter(None, pool.map(run, commands))
    sys.stdout.write("".join(faults))
    print(f"lint: {len(files)} files, {len(faults)} checks failed")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
