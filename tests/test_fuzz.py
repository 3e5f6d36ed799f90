# SPDX-License-Identifier: LGPL-2.1-or-later
"""Replays each fuzz target on its seeds, on seeded mutations of them, and on the inputs in fuzz/found/."""
import random

import pytest

from support import machine
from support.corpus import write_seeds
from support.tools import BUILD, TOP, run

TARGETS = sorted(path.stem.removeprefix("fuzz-") for path in (TOP / "tests/fuzz").glob("fuzz-*.c"))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    machine.need("g++", "clang++", "llvm-dwp", "dwz", "xz")
    top = tmp_path_factory.mktemp("corpus")
    write_seeds(top)
    return top


@pytest.mark.parametrize("target", TARGETS)
def test_replay(target, corpus):
    seeds, rng = sorted((corpus / target).iterdir()), random.Random(1)
    for n in range(300):
        data = bytearray(rng.choice(seeds).read_bytes())
        for _ in range(rng.randrange(1, 6)):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 0x7F, 0x80, 0xFF, rng.randrange(256)])
        (corpus / target / f"mutation-{n}").write_bytes(data)
    found = (TOP / "tests/fuzz/found").glob(f"{target}-*")
    run(BUILD / f"tests/fuzz/fuzz-{target}", *(corpus / target).iterdir(), *found)
