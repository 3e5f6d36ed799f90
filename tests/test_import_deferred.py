# SPDX-License-Identifier: LGPL-2.1-or-later
"""`capsym import` of deferred call chains, laid out as perf 7.2 writes them for `--call-graph fp,defer`."""
from pathlib import Path

import pytest

from support import perfdata
from support.importing import event_totals, import_bytes
from support.perfdata import USER_DEFERRED, PerfData
from support.syscap import KERNEL
from support.tools import Elf, build, folded, limit_memory

K = 0xFFFFFFFF81000000


@pytest.fixture
def lib():
    return Elf(build("lib.so", "HOT(one) HOT(two)", "-shared", "-fPIC"))


def start(lib, *args, **options):
    perf = PerfData(*args, **options)
    perf.comm(0, 7, "prog")
    lib.map(perf, 0, 7)
    return perf


def sample_in_kernel(perf, time, cookie, depth=1, **options):
    perf.sample(time, 7, [KERNEL, *[K + 9] * depth, USER_DEFERRED, cookie], mode=perfdata.KERNEL_MODE, **options)


def convert(perf):
    Path("kallsyms").write_text(f"{K:x} T _text\n{K + 8:x} T sys\n{K + 99:x} T _etext\n")
    return import_bytes(perf.as_file(), "--kallsyms=kallsyms"), folded("perf.syscap")


@pytest.mark.parametrize("order", "<>")
def test_each_sample_gets_the_chain_of_its_thread_and_cookie(lib, order):
    perf = start(lib, order)
    perf.deferred_chain(5, 7, 11, [lib["one"], lib["two"] + 4])
    sample_in_kernel(perf, 1, 11)
    sample_in_kernel(perf, 2, 11, tid=8)
    sample_in_kernel(perf, 3, 11)
    perf.deferred_chain(4, 7, 11, [lib["two"]], tid=8)
    sample_in_kernel(perf, 6, 11)  # on its way out of the kernel, after the chain was written
    perf.sample(7, 7, [USER_DEFERRED, 12], ip=lib["two"])
    perf.deferred_chain(8, 7, 12, [lib["two"], lib["one"] + 4])
    messages, stacks = convert(perf)
    assert stacks == {"prog;two;one;sys": 3, "prog;two;sys": 1, "prog;one;two": 1} and "deferred" not in messages


def test_a_sample_whose_chain_never_arrives_is_kept_with_a_warning(lib):
    perf = start(lib)
    sample_in_kernel(perf, 1, 11)
    perf.deferred_chain(2, 7, 12, [lib["one"]])
    perf.sample(3, 7, [USER_DEFERRED, 13], ip=lib["two"])
    messages, stacks = convert(perf)
    assert stacks == {"prog;sys": 1, "prog;two": 1} and "2 samples lack their user-space callers" in messages


def test_the_new_programs_entry_point_is_not_looked_up_in_the_old_program(lib):
    perf = start(lib)
    sample_in_kernel(perf, 1, 11)
    perf.comm(2, 7, "next", is_exec=True)
    lib.map(perf, 3, 7)
    perf.deferred_chain(4, 7, 11, [lib["one"]])
    assert convert(perf)[1] == {"prog;sys": 1}


def test_waiting_samples_take_bounded_memory(lib):
    perf = start(lib)
    head = perf.take_records()
    sample_in_kernel(perf, 1, 11, depth=8000)
    perf.data = head + perf.take_records() * 7000
    assert "7000 samples lack" in import_bytes(perf.as_file(), preexec_fn=limit_memory)
    assert event_totals()[0][1] == 7000
