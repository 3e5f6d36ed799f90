# SPDX-License-Identifier: LGPL-2.1-or-later
"""The commands and options that capsym's --help lists."""
import re

from . import tools


def list_commands():
    return re.findall(r"^  ([a-z]+) ", tools.capsym("--help").stdout, re.M)


def list_options(command):
    """Each option as it is written before its value: `-o`, `--output=`, `--force`."""
    found = re.findall(r"^  (?:(-\w), )?(--[\w-]+=?)", tools.capsym(command, "--help-all").stdout, re.M)
    return [option for pair in found for option in pair if option]
