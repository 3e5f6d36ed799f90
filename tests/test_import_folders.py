# SPDX-License-Identifier: LGPL-2.1-or-later
"""`capsym import` of the folders that `perf record --threads` writes."""
import os
from pathlib import Path

import pytest

from support.importing import event_totals, perf_record, perf_script_totals
from support.perfdata import PerfData
from support.syscap import USER, Capture
from support.tools import Elf, build, capsym, count_ending, folded


@pytest.fixture
def lib():
    return Elf(build("lib.so", "HOT(one) HOT(two)", "-shared", "-fPIC"))


def start(lib, *args, **options):
    perf = PerfData(*args, **options)
    perf.comm(0, 7, "prog")
    lib.map(perf, 0, 7)
    return perf


def write_folder(lib, times_by_part=((1, 4), (3,), (2,))):
    perf = start(lib)
    head, parts = perf.take_records(), []
    for times in times_by_part:
        records = []
        for time in times:
            perf.sample(time, 7, [USER, lib["one"]])
            records.append(perf.take_records())
        parts.append(b"".join(records))
    perf.data = head
    perf.write_folder("run.data", parts)


def test_records_are_put_in_time_order_across_and_within_files(lib):
    """The last file has two ring buffers, drained in turn, and one file is empty."""
    two_rings = [time for at in range(0, 90000, 30000) for ring in (3, 6) for time in range(at + ring, at + 30001, 6)]
    write_folder(lib, [range(1, 90000, 3), [], range(2, 90000, 3), two_rings])
    capsym("import", "run.data")
    assert [frame.time for frame, _ in Capture("run.syscap").stacks()] == list(range(1, 90001))


@pytest.mark.parametrize("path, cwd, output", [("run.data/", ".", "run.syscap"), (".", "run.data", "run.syscap"),
                                               ("run.data/data", ".", "data.syscap")])
def test_ways_to_name_the_folder(lib, path, cwd, output):
    write_folder(lib)
    capsym("import", path, cwd=cwd)
    assert folded(Path(cwd, output)) == {"prog;one": 4}


def test_a_missing_or_cut_file_costs_only_its_own_records(lib):
    write_folder(lib)
    os.truncate("run.data/data.0", os.path.getsize("run.data/data.0") - 8)
    os.unlink("run.data/data.1")
    messages = capsym("import", "run.data").stderr
    assert "data.0” is cut short" in messages and "data.1” is missing" in messages
    assert folded("run.syscap") == {"prog;one": 2}


def test_what_is_not_a_whole_folder_is_refused_with_its_cause(lib):
    write_folder(lib)
    os.rename("run.data/data", "header")
    assert "only the header" in capsym("import", "header", status=1).stderr
    assert "without the file “data”" in capsym("import", "run.data", status=1).stderr


@pytest.mark.parametrize("name", ["data", "data.1"])
def test_no_file_of_the_folder_is_overwritten(lib, name):
    write_folder(lib)
    before = Path("run.data", name).read_bytes()
    capsym("import", "run.data", "-f", "-o", f"run.data/{name}", status=1)
    assert Path("run.data", name).read_bytes() == before


@pytest.mark.parametrize("options", [[], ["-z"], ["--threads=package"]])
def test_perfs_own_folders(options):
    build("prog", "HOT(hot) int main(void) { fork(); hot(); wait(0); }")
    perf_record("-g", "-e", "cpu-clock:u", "--threads", *options, "./prog")
    capsym("import", "perf.data")
    assert event_totals() == perf_script_totals()
    assert count_ending(folded("perf.syscap"), "main;hot") > 100
