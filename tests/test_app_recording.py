# SPDX-License-Identifier: LGPL-2.1-or-later
"""The app's form, its advice, and recording through polkit."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import machine, tools

pytest.importorskip("gi")
from support.app_fixtures import SPIN, desktop, record, save_as, start  # noqa: E402, F401
from support.desktop import APP  # noqa: E402


def test_the_form_is_remembered_with_its_events_and_rate(start):
    tools.build("program", SPIN)
    app = start()
    app.fill("Events, such as cpu-clock,page-faults", "cpu-clock,page-faults")
    app.focus("^Capsym$")
    app.keys("alt+a", "ctrl+a")
    app.type("250")
    app.toggle("Embed Source and Code")
    record(app, "./program --flag")
    app.find("./program --flag", "label")
    app.focus(r"\.syscap$")
    app.keys("ctrl+q")
    app.answer("Save the Recording?", "Discard")
    app.wait_for_exit()

    app = start()
    app.press("Record")
    app.find("Unsaved ·")
    facts = tools.info(app.drafts()[0])
    assert [event["name"] for event in facts["events"]] == ["cpu-clock", "page-faults"]
    assert (facts["frequency"], facts["command"]) == (250, "./program --flag") and facts["embedded"]["code"] > 0
    assert Path(".config/capsym/recording.ini").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("text", [b"\xff no key file",
                                  b"[Recording]\r\ntarget = 99\r\nunwinding=-1\r\nfrequency=x\r\n"])
def test_damaged_settings_do_no_harm(start, text):
    os.makedirs(".config/capsym")
    Path(".config/capsym/recording.ini").write_bytes(text)
    app = start()
    record(app, "true")
    app.find("Unsaved ·")


def test_a_failed_commands_last_output_is_shown(start):
    app = start()
    record(app, r"seq 5000; printf '\033[31m<b>it broke\377\n' >&2; exit 3")
    app.press("Show the Command’s Last Output")
    text = app.find("4999", "label").name
    assert text.endswith("4999\n5000\n<b>it broke\ufffd") and len(text) < 4100


def test_a_command_that_waits_is_recorded_again_with_waits(start):
    app = start()
    record(app, "sleep 0.5")
    app.press("Record Again with Waits")
    app.answer("Save the Recording?", "Save…")
    save_as(app, "first.syscap")
    app.find_event_chooser()
    assert "wait" in [event["name"] for event in tools.info(app.drafts()[0])["events"]]
    assert len(tools.info("first.syscap")["events"]) == 1


def test_an_export_has_the_name_that_was_saved(start):
    tools.build("program", SPIN)
    app = start()
    record(app, "./program")
    app.press("Save…")
    save_as(app, "named.syscap")
    app.focus(r"^named\.syscap$")
    app.keys("ctrl+e")
    app.choose("Export the Profile", Path("named.svg").absolute())
    app.find("Exported as")
    assert Path("named.svg").read_text() == tools.capsym("export", "--format=svg", "named.syscap").stdout


# In a mount namespace: a system bus and a polkitd of the test's own, with one rule. Then it runs its arguments.
WITH_POLKIT = """set -e
for folder in /run /etc/polkit-1/rules.d /usr/share/polkit-1/actions; do mount -t tmpfs -o mode=755 none $folder; done
mkdir /run/dbus
cp test.policy /usr/share/polkit-1/actions
cp test.rules /etc/polkit-1/rules.d
dbus-daemon --system --nopidfile --nosyslog --fork --print-pid >>daemons 2>/dev/null
DBUS_SYSTEM_BUS_ADDRESS=unix:path=/run/dbus/system_bus_socket env -u G_DEBUG /usr/lib/polkit-1/polkitd --no-debug &
echo $! >>daemons
DBUS_SYSTEM_BUS_ADDRESS=unix:path=/run/dbus/system_bus_socket gdbus wait --system org.freedesktop.PolicyKit1
exec "$@"
"""


@pytest.fixture
def start_with_polkit(start, folder):
    machine.need("root", "namespaces", "pkexec", "gdbus", "/usr/lib/polkit-1/polkitd")
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 1:
        pytest.skip("needs a kernel that keeps the whole system from an ordinary user")

    def start_with_polkit(answer):
        for path in APP, APP.parent / "capsym-system-helper", tools.BUILD / "src/libcapsym.so.1":
            shutil.copy(path, folder)
        policy = (tools.BUILD / "data/org.capsym.Profiler.policy").read_text()
        Path("test.policy").write_text(re.sub(r"[^>]*(?=/capsym-system-helper)", str(folder), policy, count=1))
        Path("test.rules").write_text("polkit.addRule(function(action) { return action.id == "
                                      f"'org.capsym.Profiler.record-system' ? '{answer}' : 'no'; }});")
        for name in ".state", ".config", ".data", ".cache":
            os.mkdir(name)
            os.chown(name, machine.NOBODY, machine.NOBODY)
        app = start(prefix=["unshare", "-m", "sh", "-c", WITH_POLKIT, "sh", *machine.AS_NOBODY],
                    program=folder / APP.name, LD_LIBRARY_PATH=str(folder), SHELL="/bin/sh")
        app.focus("^Capsym$")
        app.pick("What to Record", "alt+w", 2, "Whole System")
        app.press("Record")
        return app

    yield start_with_polkit
    for pid in Path("daemons").read_text().split():
        os.kill(int(pid), 15)


def test_the_whole_system_is_recorded_through_polkit(start_with_polkit):
    program = tools.build("program", SPIN)
    app = start_with_polkit("yes")
    app.find("Stop", "button")
    with subprocess.Popen([program]) as process:
        pass
    app.press("Stop")
    app.find("Unsaved ·")
    draft, = app.drafts()
    assert Path(f"/proc/{app.process.pid}").stat().st_uid == draft.stat().st_uid == machine.NOBODY
    assert tools.count_ending(tools.folded(draft, f"--pid={process.pid}"), "spin") > 0


def test_a_refusal_by_polkit_is_shown_with_the_other_remedy(start_with_polkit):
    app = start_with_polkit("no")
    assert "perf_event_paranoid" in app.find("Not authorized", "label").name
    assert app.drafts() == []
