# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs `export`, and reads each format with the tool that it is for."""
import re
import xml.etree.ElementTree as ElementTree
from pathlib import Path

from . import machine
from .tools import capsym, run

SVG = "{http://www.w3.org/2000/svg}"


def export(capture, form, *options):
    capsym("export", "--format", form, "-o", form, *options, capture)
    return Path(form)


def annotate_columns(path, *options):
    """{function: its cost in each column}, with the program's under `TOTALS`."""
    machine.need("callgrind_annotate")
    result = run("callgrind_annotate", "--auto=no", "--threshold=100", "--show-percs=no", *options, path)
    assert result.stderr == ""
    rows = re.findall(r"^ *((?:[\d,]+ +)+)(?:PROGRAM |\S*?:)(\S+)", result.stdout, re.M)
    return {name: [int(cost.replace(",", "")) for cost in costs.split()] for costs, name in rows}


def annotate(path, *options):
    return {name: costs[0] for name, costs in annotate_columns(path, *options).items()}


def pprof(path, *options):
    machine.need("go")
    return run("go", "tool", "pprof", *options, path).stdout


def pprof_top(path, *options):
    text = pprof(path, "-top", "-nodefraction=0", *options)
    rows = re.findall(r"^ *(\d+)B? +\S+% +\S+% +(\d+)B? +\S+% +(.+)", text, re.M)
    return {name: (int(flat), int(total)) for flat, total, name in rows}


def gprof(program, path):
    rows = re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) +(\w+)$", run("gprof", "-b", "-p", program, path).stdout, re.M)
    return {name: float(cost) for cost, name in rows}


def flames(path):
    return [(frame.find(SVG + "title").text.split("\n")[0], frame)
            for frame in ElementTree.parse(path).iter(SVG + "svg") if "data-weight" in frame.attrib]
