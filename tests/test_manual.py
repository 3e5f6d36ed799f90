# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual covers every command, option and build feature, and no others."""
import re

from support import machine, tools, usage

PAGE = tools.TOP / "data/capsym.1"


def list_documented_options(command):
    """The options that head a paragraph in the command's section, or in a section that it refers to."""
    sections = dict(re.findall(r"^\.S[HS] (capsym \w+|[A-Z ]+)(.*?)(?=^\.S[HS] |\Z)", PAGE.read_text(), re.M | re.S))
    own = sections[f"capsym {command}"]
    text = own + "".join(sections[name] for name in re.findall(r'"(\w+ OPTIONS)"', own))
    heads = " ".join(re.findall(r"^\.T[PQ]\n(.*)", text, re.M)).replace(r"\-", "-")
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", re.sub(r"\\f[BIR]", " ", heads)))


def test_man_page_has_every_command_and_option():
    commands = usage.list_commands()
    assert sorted(re.findall(r"^\.SS capsym (\w+)", PAGE.read_text(), re.M)) == sorted(commands)
    for command in commands:
        options = {option.rstrip("=") for option in usage.list_options(command)} - {"-h", "--help", "--help-all"}
        assert (command, list_documented_options(command)) == (command, options)


def test_man_page_renders(monkeypatch):
    machine.need("man")
    monkeypatch.setenv("MANWIDTH", "80")
    result = tools.run("man", "--warnings", "-l", PAGE)
    assert result.stderr == "" and "capsym record [option...]" in result.stdout


def test_installing_lists_every_feature():
    options = (tools.TOP / "meson_options.txt").read_text()
    features = re.findall(r"^option\(\s*'([\w-]+)',\s*type: 'feature'", options, re.M)
    section, = re.findall(r"^#+ Features$(.*?)^#", (tools.TOP / "docs/installing.md").read_text(), re.M | re.S)
    listed = re.findall(r"^\| `([\w-]+)` \|", section, re.M)
    assert features and sorted(listed) == sorted(features)
