# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the files of the app's tests share. Each imports the fixtures."""
from pathlib import Path

import pytest

from . import machine
from .desktop import App, Desktop

SPIN = "HOT (spin) int main (void) { spin (); return 0; }"


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    with Desktop(tmp_path_factory.mktemp("bus")) as desktop:
        yield desktop.open()


@pytest.fixture
def start(desktop):
    apps = []

    def start(*args, **options):
        apps.append(App(desktop, *args, **options))
        return apps[-1]

    yield start
    for app in apps:
        app.end()


def record(app, command):
    machine.need("perf_event")
    app.focus("^Capsym$")
    app.fill("Command", command)
    app.press("Record")


def save_as(app, name):
    app.choose("Save the Recording", Path(name).absolute())
    app.wait(Path(name).exists, name)
