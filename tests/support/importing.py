# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the tests of `capsym import` share."""
import os
from pathlib import Path

from . import machine
from .tools import capsym, info, run


def import_bytes(contents, *options, **run_options):
    """Imports `contents` to perf.syscap, and returns the messages."""
    Path("perf.data").write_bytes(contents)
    return capsym("import", "-f", "perf.data", *options, **run_options).stderr


def perf_record(*args):
    machine.need("perf", "perf_event")
    run("perf", "record", "-q", "--no-buildid-cache", "-o", "perf.data", *args, env=os.environ | {"HOME": os.getcwd()})


def event_totals(capture="perf.syscap"):
    """[(name, samples, weight)], in the capture's order."""
    return [(event["name"], event["samples"], event["weight"]) for event in info(capture)["events"]]


def perf_script_totals(path="perf.data"):
    """The same from `perf script`, sorted; None if this perf cannot read the file."""
    machine.need("perf")
    result = run("perf", "script", "-f", "-i", path, "-G", "--no-itrace", "-F", "event,period", status=None,
                 env=os.environ | {"HOME": os.getcwd()})
    periods = {}
    for period, name in map(str.split, result.stdout.splitlines()):
        periods.setdefault(name[:-1], []).append(int(period))
    return sorted((name, len(each), sum(each)) for name, each in periods.items()) or None
