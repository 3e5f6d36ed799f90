# SPDX-License-Identifier: LGPL-2.1-or-later
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    """Each test runs in an empty folder that other users can enter, with settings of its own."""
    with tempfile.TemporaryDirectory(prefix="capsym-test-") as name:
        os.chmod(name, 0o755)
        monkeypatch.chdir(name)
        monkeypatch.setenv("LC_ALL", "C.UTF-8")
        monkeypatch.setenv("G_DEBUG", "fatal-criticals")
        monkeypatch.setenv("XDG_CACHE_HOME", f"{name}/.cache")
        monkeypatch.setenv("PERF_BUILDID_DIR", f"{name}/.perf-cache")
        for variable in ("DEBUGINFOD_URLS", "LANGUAGE", "SUDO_UID", "NO_COLOR"):
            monkeypatch.delenv(variable, raising=False)
        yield Path(name).resolve()


@pytest.fixture
def start():
    """Starts programs, waits for their first line, and ends them after the test."""
    started = []

    def start(*argv, waits=True):
        started.append(subprocess.Popen(list(map(str, argv)), stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                        text=True))
        assert not waits or started[-1].stdout.readline()
        return started[-1]
    yield start
    for process in started:
        process.kill()
        process.communicate()


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is not None and reporter.stats:
        passed, failed, errors, skipped = (len(reporter.stats.get(kind, []))
                                           for kind in ("passed", "failed", "error", "skipped"))
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
