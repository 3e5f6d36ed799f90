#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints a capture's ten hottest functions, from the names that it holds. Usage: hottest.py CAPTURE"""
import sys

import gi

gi.require_version("Capsym", "1")
from gi.repository import Capsym, GLib  # noqa: E402


def main(path: str) -> None:
    try:
        profile = Capsym.Profile.new(Capsym.Capture.open(path, None), None, None)
    except GLib.Error as error:
        sys.exit(error.message)
    if not profile.has_symbols():
        sys.exit(f"{path} has no symbols; run “capsym bundle” on it")

    total = profile.get_node_total(0)
    for function in profile.list_functions()[:10]:
        print(f"{function.get_self() / max(total, 1):6.1%}  {function.get_name()}  {function.get_module()}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
