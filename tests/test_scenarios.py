# SPDX-License-Identifier: LGPL-2.1-or-later
"""Records programs whose true profile is known, deletes them, and judges the names. See scenarios/README.md."""
import collections
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from support import machine
from support.tools import BURN_H, CAPSYM, CFLAGS, TOP, capsym_for_nobody, folded, run, table_names

YARDSTICK_MS = 120
LOW, HIGH = 0.6, 1.5
STRAY = 3  # fewer samples than this prove nothing
PARAMETERS = re.compile(r"(?<=[^.:\s])\((?:[^()]|\([^()]*\))*\)( const)?")

SCENARIOS = sorted(path.stem for path in (TOP / "tests/scenarios").glob("*.sh"))

# Those in which an ordinary user has fewer ways than root to take hold of a file.
ALSO_AS_NOBODY = ["container", "deleted-memfd", "dlclose", "exec-chain", "jitdump", "perf-map-pidns", "replaced",
                  "same-build-id", "short-lived", "threads-fork", "overlayfs", "library-overwritten"]


def read_header(script):
    header = collections.defaultdict(list)
    for key, value in re.findall(r"^#: (\w+) +(.*\S)", script.read_text("utf-8"), re.M):
        header[key] += value.split() if key in ("needs", "wants") else [value]
    assert header["ran"] and header.keys() <= {"needs", "wants", "ran", "never"}
    return header


def record(script, folder, wants, as_nobody):
    """Afterwards only the capture is left: its reader might as well be on another machine."""
    work, capture = folder / "work", folder / "out.syscap"
    work.mkdir()
    shutil.copy(script, work / "scenario.sh")
    shutil.copy(BURN_H, work)
    (work / "litter").touch()
    (work / "yardstick.c").write_text(f"KEEP void yardstick(void) {{ BURN({YARDSTICK_MS}); }} "
                                      "int main(void) { yardstick(); }")
    run("sh", "-ec", ". ./scenario.sh; gcc $CFLAGS yardstick.c -o yardstick; build", cwd=work,
        env=os.environ | {"CFLAGS": shlex.join([*CFLAGS[:-1], "burn.h"])})
    if as_nobody:
        run("chown", "-R", f"{machine.NOBODY}:{machine.NOBODY}", work)
    try:
        recorder = capsym_for_nobody(folder) if as_nobody else [CAPSYM]
        run(*recorder, "record", *["--unwind=dwarf"] * ("unwind" in wants), capture,
            "--",  "sh", "-ec", ". ./scenario.sh; ./yardstick; run", cwd=work)
    finally:
        for path in re.findall(r"/tmp/perf-\d+\.map", (work / "litter").read_text()):
            Path(path).unlink(missing_ok=True)
    shutil.rmtree(work)
    return capture


def read_stacks(capture, wants):
    if wants:
        options = ["--inlines"] * ("inlines" in wants)
        named = [(stack.split(";")[1:], n) for stack, n in folded(capture, *options).items()]
    else:
        named = [(reversed(names), 1) for names in table_names(capture)]
    stacks = collections.Counter()
    for names, n in named:
        stacks["".join(";" + PARAMETERS.sub("", name or "?").replace(";", ",") for name in names)] += n
    return stacks


def count(stacks, pattern):
    def frame(glob):
        either = "|".join(re.escape(one).replace(r"\*", "[^;]*") for one in glob.split("|"))
        return "(;[^;]*)*" if glob == "..." else f";({either})"
    regex = re.compile("".join(map(frame, pattern.split(";"))) + "$")
    return sum(n for stack, n in stacks.items() if regex.search(stack))


@pytest.mark.parametrize("name, as_nobody", [pytest.param(name, False, id=name) for name in SCENARIOS]
                         + [pytest.param(name, True, id=f"{name}-as-nobody") for name in ALSO_AS_NOBODY])
def test_scenario(name, as_nobody, folder):
    script = TOP / f"tests/scenarios/{name}.sh"
    header = read_header(script)
    machine.need("x86-64", "gcc", *["root"] * as_nobody)
    machine.need("perf_event", *header["needs"], as_nobody=as_nobody)

    stacks = read_stacks(record(script, folder, header["wants"], as_nobody), header["wants"])
    heaviest = "\n".join(f"{n} {stack[-200:]}" for stack, n in stacks.most_common(12))
    for pattern in [*header["never"], "*decoy*;..."]:
        assert count(stacks, pattern) < STRAY, f"{pattern} never ran:\n{heaviest}"
    yardstick = count(stacks, "yardstick")
    assert yardstick >= 20, heaviest
    for true_ms, pattern in (line.split(None, 1) for line in header["ran"]):
        ratio = count(stacks, pattern) * YARDSTICK_MS / yardstick / int(true_ms.rstrip("+"))
        assert LOW <= ratio and (ratio <= HIGH or true_ms.endswith("+")), f"{pattern}:\n{heaviest}"
