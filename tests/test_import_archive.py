# SPDX-License-Identifier: LGPL-2.1-or-later
"""Kernel names from the kallsyms in perf's build-id cache."""
import os
from pathlib import Path

import pytest

from support.importing import import_bytes
from support.perfdata import KERNEL_MODE, PerfData
from support.syscap import KERNEL
from support.tools import folded, module_info

K, M = 0xFFFFFFFF81000000, 0xFFFFFFFFC0000000
BUILD_ID = "ab" * 20


def cache_kallsyms(build_id, text_address):
    entry = Path(os.environ["PERF_BUILDID_DIR"], ".build-id", build_id[:2], build_id[2:])
    entry.mkdir(parents=True)
    lines = [(text_address + offset if text_address else 0, name)
             for offset, name in ((0, "_text"), (8, "start_kernel"), (0x1000, "_etext"))]
    lines += [(M, "in_module\t[snd]"), (M + 0x2000, "unmapped\t[other]")] if text_address else []
    (entry / "kallsyms").write_text("".join(f"{address:016x} T {name}\n" for address, name in lines))


def import_kernel_samples(*options, reference_address=K):
    perf = PerfData()
    perf.map(0, -1, K, K + 0x1000, reference_address, "[kernel.kallsyms]_text", mode=KERNEL_MODE)
    perf.map(0, -1, M, M + 0x1000, 0, "[snd]", mode=KERNEL_MODE)
    perf.list_build_id("[kernel.kallsyms]", BUILD_ID, KERNEL_MODE)
    for address in (K + 9, M + 16, M + 0x2010):
        perf.sample(10, 7, [KERNEL, address], mode=KERNEL_MODE)
    import_bytes(perf.as_file(), *options)
    return {stack.rpartition(";")[2] for stack in folded("perf.syscap")}


@pytest.mark.parametrize("shift", [0, 0x200000, -0x200000])
def test_the_cache_names_the_image_wherever_it_was_loaded_but_no_module(shift):
    cache_kallsyms(BUILD_ID, K + shift)
    assert import_kernel_samples() == {"start_kernel", "snd+0x10", "(kernel)"}
    assert module_info("perf.syscap", "[kernel]")["verified"] == "build-id"


@pytest.mark.parametrize("build_id, text_address, reference_address", [("cd" * 20, K, K), (BUILD_ID, 0, K),
                                                                       (BUILD_ID, K, 0)])
def test_it_is_not_used_for_another_build_or_an_unknown_address(build_id, text_address, reference_address):
    cache_kallsyms(build_id, text_address)
    assert import_kernel_samples(reference_address=reference_address) == {"snd+0x10", "(kernel)"}


def test_a_given_kallsyms_wins():
    cache_kallsyms(BUILD_ID, K)
    Path("given").write_text(f"{K:x} T _text\n{K + 8:x} T given\n")
    assert "given" in import_kernel_samples("--kallsyms=given")
