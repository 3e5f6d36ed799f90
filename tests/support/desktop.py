# SPDX-License-Identifier: LGPL-2.1-or-later
"""Driving capsym-app as a user would: keys go through X, and the window is read as a screen reader reads it."""
import contextlib
import os
import re
import signal
import struct
import subprocess
import tempfile
import time
from pathlib import Path

from gi.repository import Gio, GLib

from . import machine, tools

APP = tools.BUILD / "src/app/capsym-app"
REGISTRY = "/usr/libexec/at-spi2-registryd"
ROOT = "/org/a11y/atspi/accessible/root"
ACCESSIBLE = "org.a11y.atspi.Accessible"
GET = "org.freedesktop.DBus.Properties.Get"

# Seconds. It only ends a test that would otherwise hang.
PATIENCE = int(os.environ.get("CAPSYM_PATIENCE", 120))

# No services, so that nothing else is started.
BUS_CONFIG = """<busconfig><type>session</type><listen>unix:abstract={}</listen>
<policy context="default"><allow user="*"/><allow send_destination="*"/><allow receive_sender="*"/>
<allow own="*"/></policy>
</busconfig>"""


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.05)
    return result


class Desktop(contextlib.ExitStack):
    """An X server and a bus of the test's own."""

    def __init__(self, folder):
        super().__init__()
        machine.need(str(APP), "Xvfb", "xdotool", "dbus-daemon", REGISTRY)
        self.folder = folder

    def start(self, *argv, **options):
        process = self.enter_context(subprocess.Popen(argv, stdin=subprocess.DEVNULL, text=True, **options))
        self.callback(process.terminate)
        return process

    def first_line(self, *argv):
        return self.start(*argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout.readline().strip()

    def open(self):
        (self.folder / "bus.conf").write_text(BUS_CONFIG.format(self.folder))
        display = self.first_line("Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24", "-noreset",
                                  "-nolisten", "tcp")
        address = self.first_line("dbus-daemon", f"--config-file={self.folder}/bus.conf", "--print-address")
        self.variables = {"DISPLAY": f":{display}", "GDK_BACKEND": "x11", "GSK_RENDERER": "cairo",
                          "GIO_USE_VFS": "local", "GSETTINGS_BACKEND": "memory", "GTK_A11Y": "atspi",
                          "AT_SPI_BUS_ADDRESS": address, "DBUS_SESSION_BUS_ADDRESS": address,
                          "DBUS_SYSTEM_BUS_ADDRESS": address}
        flags = Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT | Gio.DBusConnectionFlags.MESSAGE_BUS_CONNECTION
        self.bus = Gio.DBusConnection.new_for_address_sync(address, flags)
        self.start(REGISTRY, env=self.variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_for(lambda: self.call("org.a11y.atspi.Registry", ROOT, "org.freedesktop.DBus.Peer.Ping") is not None,
                 "the accessibility registry")
        return self

    def call_each(self, objects, method, signature=None, *args):
        """Makes the calls all at once. An object that is gone gives None."""
        replies = {}

        def take(bus, result, index):
            try:
                replies[index] = bus.call_finish(result).unpack()
            except GLib.Error:
                replies[index] = None

        for index, (owner, path) in enumerate(objects):
            self.bus.call(owner, path, *method.rsplit(".", 1), signature and GLib.Variant(signature, args),
                          None, 0, PATIENCE * 1000, None, take, index)
        while len(replies) < len(objects):
            GLib.MainContext.default().iteration(True)
        return [replies[index] for index in range(len(objects))]

    def call(self, owner, path, *call):
        return self.call_each([(owner, path)], *call)[0]

    def xdotool(self, *args, **options):
        return tools.run("xdotool", *args, env=os.environ | self.variables, **options).stdout


class Widget:
    """What one widget and those inside it were when they were read."""

    def __init__(self, desktop, owner, path):
        self.desktop, self.address, self.name, self.children = desktop, (owner, path), "", []

    def read(self, depth=1000):
        level = [self]
        while level and (depth := depth - 1) >= 0:
            addresses = [widget.address for widget in level]
            names = self.desktop.call_each(addresses, GET, "(ss)", ACCESSIBLE, "Name")
            families = self.desktop.call_each(addresses, f"{ACCESSIBLE}.GetChildren")
            for widget, name, family in zip(level, names, families):
                widget.name = name[0] if name else ""
                widget.children = [Widget(self.desktop, *child) for child in (family[0] if family else [])]
            level = [child for widget in level for child in widget.children]
        return self

    def call(self, method, *args):
        reply = self.desktop.call(*self.address, f"org.a11y.atspi.{method}", *args)
        return reply[0] if reply else None

    @property
    def role(self):
        role = self.call("Accessible.GetRoleName")
        return "button" if role == "toggle button" else role  # GTK 4.8 does not tell them apart

    @property
    def description(self):
        return self.desktop.call(*self.address, GET, "(ss)", ACCESSIBLE, "Description")[0]

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()


class App:
    """A running capsym-app, with the test's folder as its home."""

    def __init__(self, desktop, *args, prefix=(), program=APP, **variables):
        self.desktop, self.home = desktop, Path.cwd()
        self.log = Path(tempfile.mkdtemp(dir=self.home, prefix=".")) / "log"
        homes = {f"XDG_{kind}_HOME": f"{self.home}/.{kind.lower()}" for kind in ("STATE", "CONFIG", "DATA")}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*prefix, program, *args], stdin=subprocess.DEVNULL, stderr=log,
                env=os.environ | desktop.variables | homes | {"HOME": str(self.home)} | variables)
        self.owner = self.wait(self.find_owner, "the app to register")

    def find_owner(self):
        for owner, _ in self.desktop.call("org.a11y.atspi.Registry", ROOT, f"{ACCESSIBLE}.GetChildren")[0]:
            pid = self.desktop.call("org.freedesktop.DBus", "/", "org.freedesktop.DBus.GetConnectionUnixProcessID",
                                    "(s)", owner)
            if pid == (self.process.pid,):
                return owner

    def wait(self, condition, what):
        def check():
            assert self.process.poll() is None, f"the app ended:\n{self.log.read_text()}"
            return condition()
        return wait_for(check, what)

    def windows(self):
        return Widget(self.desktop, self.owner, ROOT).read(2).children

    def widgets(self):
        """Those of the newest window first, since reading a window takes long."""
        return (widget for window in reversed(self.windows()) for widget in window.read().walk())

    def texts(self):
        return [widget.name for widget in self.widgets()]

    def find(self, text, role=None):
        """Waits for a widget whose name holds `text`."""
        return self.wait(lambda: next((w for w in self.widgets() if text in w.name and role in (None, w.role)), None),
                         lambda: f"“{text}” among {self.texts()}")

    def find_event_chooser(self):
        """By its tooltip, since newer GTKs name a drop-down after its choice."""
        return self.wait(lambda: next((w for w in self.widgets() if w.name and w.role == "combo box"
                                       and "Event" in (w.name, w.description)), None), "the chooser of events")

    def press(self, label):
        def try_pressing():
            return any(widget.call("Action.DoAction", "(i)", 0) for widget in self.widgets()
                       if label in [part.name for part in widget.walk()] and widget.role == "button")
        self.wait(try_pressing, lambda: f"the button “{label}” among {self.texts()}")

    def toggle(self, label):
        assert self.find(label, "switch").call("Action.DoAction", "(i)", 0)

    def fill(self, label, text):
        def try_filling():
            return any(widget.call("EditableText.SetTextContents", "(s)", text) for widget in self.widgets()
                       if widget.name == label)
        self.wait(try_filling, f"the entry “{label}”")

    def pick(self, label, key, index, shown):
        """Opens a combo row with `key` and takes one of its choices."""
        self.keys(key, *["Down"] * index, "Return")
        self.wait(lambda: [part.name for part in self.find(label, "combo box").walk()].count(shown) > 0, shown)

    def locate(self, widget):
        x, y, width, height = self.wait(lambda: (box := widget.call("Component.GetExtents", "(u)", 1))[2] > 0 and box,
                                        "a place on the screen")
        # GTK 4.18 subtracts the window's border where it should add it.
        border = max(0, -self.windows()[0].call("Component.GetExtents", "(u)", 1)[0])
        return x + 2 * border, y + 2 * border, width, height

    def click(self, widget, at=None, button=1, slide=(0, 0)):
        """In its middle, or `at` a distance from its top left corner. The pointer moves by `slide` meanwhile."""
        x, y, width, height = self.locate(widget)
        dx, dy = at or (width // 2, height // 2)
        # A pointer that jumps could land on the tooltip of its last place.
        approach = ["mousemove", "--window", self.window, 0, 0, "sleep", 0.1,
                    "mousemove", "--window", self.window, x + int(dx), y + int(dy)]
        # A finger holds the button long enough for the app to act on the press before the release comes.
        self.desktop.xdotool(*approach, "mousedown", button, "sleep", 0.1,
                             "mousemove_relative", *slide, "mouseup", button)

    def drag(self, widget, start, end):
        x, y, _, _ = self.locate(widget)
        start, end = (["mousemove", "--window", self.window, x + int(dx), y + int(dy)] for dx, dy in (start, end))
        self.desktop.xdotool(*start, "mousedown", 1, *end, "mouseup", 1)

    def count_colours(self, widget):
        """Of what the X server shows there."""
        machine.need("xwd")
        x, y, width, height = self.locate(widget)
        image = subprocess.check_output(["xwd", "-silent", "-id", self.window], env=os.environ | self.desktop.variables)
        header = struct.unpack_from(">25I", image)
        start, stride = header[0] + 12 * header[19], header[12]
        return len({image[at:at + 3] for row in range(y, y + height, 3)
                    for at in range(start + row * stride + 4 * x, start + row * stride + 4 * (x + width - 20), 12)})

    def answer(self, question, label):
        def is_asked():
            return question in [window.name for window in self.windows()]
        self.wait(is_asked, question)
        self.press(label)
        wait_for(lambda: not is_asked(), "the question to close")

    def choose(self, title, path, replace=False):
        """Types `path` into a file dialog."""
        self.focus(f"^{title}$")
        self.keys("ctrl+l", "ctrl+a")
        self.type(str(path))
        # The dialog's completion may have left text after the cursor.
        self.keys("shift+End", "Delete", "Return")
        if replace:
            self.press("Replace")

    def wait_for_rows(self, table, expected):
        def read():
            rows = ([part.name for part in row.walk() if part.role == "label"]
                    for row in self.find(table, "tree grid").walk() if row.role == "row")
            return [row[:len(expected[0])] for row in rows][1:]
        self.wait(lambda: read() == expected, lambda: f"{expected}, not {read()}")

    def focus(self, title):
        """Waits for the X window whose title matches, and gives it the keyboard: there is no window manager to."""
        search = ["search", "--all", "--onlyvisible", "--pid", self.process.pid, "--name", title]
        self.window = self.wait(lambda: self.desktop.xdotool(*search, status=None).split(),
                                lambda: f"the title {title} over {self.texts()}")[-1]
        self.desktop.xdotool("windowraise", self.window, "windowfocus", "--sync", self.window)

    def keys(self, *keys):
        self.desktop.xdotool("key", *keys)

    def type(self, text):
        self.desktop.xdotool("type", "--delay", "2", "--", text)

    def drafts(self):
        return sorted(self.home.glob(".state/capsym/unsaved/*/*"))

    def wait_for_exit(self):
        assert self.process.wait(PATIENCE) == 0, self.log.read_text()

    def end(self):
        """SIGTERM first, so that the app ends any command of its own."""
        self.process.terminate()
        try:
            assert self.process.wait(PATIENCE) in (0, -signal.SIGKILL), self.log.read_text()
        finally:
            self.process.kill()
        # libadwaita 1.7 warns of its own layout in message dialogs.
        log = re.sub(r".*Trying to measure GtkLabel.*", "", self.log.read_text(errors="replace"))
        assert not re.search("WARNING|CRITICAL", log), log
