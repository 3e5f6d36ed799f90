# SPDX-License-Identifier: LGPL-2.1-or-later
"""Stores what a release promises. Usage: freeze.py VERSION PREFIX SOURCE_FOLDER"""
import json
import os
import re
import shutil
import sys
from pathlib import Path

from released import interface
from support import syscap
from support.tools import CAPTURES, run

VIEWS = ["info --json", "symbols --json", "symbols --json --maps", "export --format=folded",
         "export --format=folded --inlines", "report --json --tree", "report --json --inlines",
         "report --json --no-kernel", "report --json --weight=samples",
         *(f"report --json --by={what}" for what in ("function", "module", "process", "thread", "line"))]


def write_json(path, table):
    """One line for each key."""
    lines = (f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in table.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def has_renamed_thread(capture):
    notes = {re.search(rb"tid=(\d+)\nname=(.*)\n", frame.body).groups() for frame in syscap.Capture(capture).frames
             if frame.type == syscap.METADATA and frame.body.startswith(b"capsym.thread\0")}
    return len(dict(notes)) < len(notes)


def list_outputs(capsym, version, capture):
    outputs = {}

    def add(view):
        text = run(capsym, *view.split(), capture).stdout
        outputs[view] = json.loads(text) if "--json" in view else text.splitlines()

    for view in VIEWS:
        # 0.1 wrongly gave all of a thread's samples to its last name.
        if not (version == "0.1" and view.endswith("=thread") and has_renamed_thread(capture)):
            add(view)
    leaves = (line.rpartition(" ")[0].rpartition(";")[2] for line in outputs["export --format=folded"])
    add(f"report --json --callers={next(name for name in leaves if ' ' not in name)}")
    return outputs


def main(version, prefix, source):
    folder, capsym = interface.FOLDER / version, prefix / "bin/capsym"
    shutil.copytree(prefix / "include/capsym-1", folder / "include")
    shutil.copytree(source / "examples", folder / "examples")
    for symbols in source.glob("src/**/*.symbols"):
        shutil.copy(symbols, folder)
    write_json(folder / "api.json", interface.digest_gir(prefix / "share/gir-1.0/Capsym-1.gir"))
    write_json(folder / "flags.json", interface.list_flags(capsym))
    for capture in CAPTURES.glob(f"capsym-{version}/*.syscap"):
        write_json(capture.with_suffix(".json"), list_outputs(capsym, version, capture))


if __name__ == "__main__":
    os.environ["LC_ALL"] = "C.UTF-8"
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
