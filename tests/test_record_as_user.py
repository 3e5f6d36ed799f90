# SPDX-License-Identifier: LGPL-2.1-or-later
"""When the suite runs as root, runs the recording tests again as an ordinary user with no capabilities."""
import os
import re
import shutil
import sys

import pytest

from support import machine
from support.tools import BUILD, CAPSYM, STOCK_SYSPROF, TOP, run

TESTS = ["test_record.py", "test_record_endings.py", "test_record_options.py", "test_record_output.py",
         "test_record_events.py", "test_record_auto.py", "test_perf_event.py", "test_unwind.py"]


@pytest.mark.parametrize("name", TESTS)
def test_as_an_ordinary_user(name, folder):
    machine.need("root", "setpriv")
    machine.need("perf_event", as_nobody=True)

    # Copies, since that user may be unable to reach the source and the build.
    shutil.copytree(TOP / "tests/support", "tests/support")
    for path in ("setup.cfg", "tests/conftest.py", f"tests/{name}"):
        shutil.copy(TOP / path, path)
    for program in filter(os.path.exists, (CAPSYM, STOCK_SYSPROF)):
        copy = folder / "_build" / program.relative_to(BUILD)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(program, copy)
    run("chown", "-R", f"{machine.NOBODY}:{machine.NOBODY}", folder)

    result = run(*machine.AS_NOBODY, sys.executable, "-B", "-m", "pytest", f"tests/{name}", status=None, timeout=600,
                 env=os.environ | {"CAPSYM_BUILD": str(folder / "_build"), "HOME": str(folder)})
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"^[1-9]\d* passed, 0 failed", result.stdout, re.M) and "needs perf_event" not in result.stdout
