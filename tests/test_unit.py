# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs each case of the C tests in unit/ as a test of its own."""
import os
import re

import pytest

from support.tools import BUILD, TOP, run

PROGRAMS = [BUILD / "tests/unit" / source.stem for source in sorted((TOP / "tests/unit").glob("test-*.c"))]
CASES = [pytest.param(program, path, id=path)
         for program in PROGRAMS for path in re.findall(r"^(?:# )?(/\S+)$", run(program, "-l").stdout, re.M)]


@pytest.mark.parametrize("program, path", CASES)
def test_unit(program, path):
    result = run(program, "-p", path, status=None, env=os.environ | {"CAPSYM_WORKER": str(BUILD / "src/capsym-worker")})
    assert result.returncode == 0, result.stdout + result.stderr
    if skipped := re.search(r"# SKIP (.*)", result.stdout):
        pytest.skip(skipped[1])
    assert f"ok 1 {path}" in result.stdout
