# SPDX-License-Identifier: LGPL-2.1-or-later
import os
import re
from pathlib import Path

import pytest

from support import machine, tools, usage

LIBRARY = "/usr/share/bash-completion/bash_completion"


def complete(line):
    """What bash offers at the end of `line`, which it splits at spaces and around `=`."""
    machine.need(LIBRARY)
    words = re.findall(r"=|[^ =]+", line) + [""] * line.endswith(" ")
    script = f"""source {LIBRARY}; source "$0"; compopt() {{ :; }}
        COMP_LINE=$1 COMP_POINT=${{#1}} COMP_WORDS=("${{@:2}}") COMP_CWORD=$(($# - 2))
        _capsym; printf '%s\\n' "${{COMPREPLY[@]}}" """
    result = tools.run("bash", "-c", script, tools.TOP / "data/capsym.bash", line, *words,
                       env=os.environ | {"PATH": f"{tools.CAPSYM.parent}:{os.environ['PATH']}"})
    assert result.stderr == ""
    return set(filter(None, result.stdout.splitlines()))


def test_every_command_and_option():
    commands = usage.list_commands()
    assert {"record", "bundle"} <= set(commands)
    assert complete("capsym ") == {*commands, "--help", "--version"}
    for command in commands:
        assert complete(f"capsym {command} -") == {name for name in usage.list_options(command) if name[1] == "-"}


@pytest.mark.parametrize("line, offered", [
    ("capsym bu", {"bundle"}),
    ("capsym bundle --sysr", {"--sysroot="}),
    ("capsym bundle --sysroot=", {"folder"}),
    ("capsym bundle --sysroot f", {"folder"}),
    ("capsym bundle --kallsyms=p", {"perf.data"}),
    ("capsym bundle -o p", {"perf.data"}),
    ("capsym bundle --jobs=", set()),
    ("capsym record --unwind=", {"auto", "fp", "dwarf"}),
    ("capsym export --format=p", {"pprof", "perf-map"}),
    ("capsym export --weight ", {"samples", "events", "bytes"}),
    ("capsym report --by=", {"function", "module", "process", "thread", "line", "variable", "time", "mark"}),
    ("capsym bundle -f ", {"a b.syscap", "folder"}),
    ("capsym info p", {"perf.data"}),
    ("capsym import ", {"a b.syscap", "folder", "perf.data"}),
    ("capsym record --jobs=2 -- capsy", {"capsym"}),
    ("capsym nonsense --", set()),
])
def test_values_and_operands(line, offered):
    Path("folder").mkdir()
    Path("a b.syscap").touch()
    Path("perf.data").touch()
    found = complete(line)
    assert found >= offered if " -- " in line else found == offered
