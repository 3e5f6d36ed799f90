# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints po/POTFILES: the files that have text to translate. Run from the top folder."""
import re
from pathlib import Path

# What marks such text in each kind of file that xgettext reads.
MARKS = {
    "*.[ch]": r"\b(N?C?_|Q_|n?gettext|g_d[cnp]?gettext2?) ?\(",
    "*.ui": r"\btranslatable=",
    "*.desktop.in*": r"(?m)^Name=",
    "*.metainfo.xml.in*": r"<name>",
    "*.mime.xml.in": r"<comment>",
    "*.gschema.xml": r"<summary>",
}


def make() -> str:
    names = sorted(str(path) for folder in ("src", "data") for pattern, mark in MARKS.items()
                   for path in Path(folder).rglob(pattern) if re.search(mark, path.read_text("utf-8")))
    return "".join(f"{line}\n" for line in ["# Written by ./dev pot; ./dev lint checks it.", *names])


if __name__ == "__main__":
    print(make(), end="")
