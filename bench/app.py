# SPDX-License-Identifier: LGPL-2.1-or-later
"""capsym-app on the big capture, in an X server without a graphics card."""
import os
import re
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any, Iterator

from support.desktop import APP, Desktop

from bundling import fetch_big_capture
from measure import Row, compare

N_ROUNDS = 3
WINDOW = "/org/capsym/Profiler/window/1"
RULER_Y = "107"


class Window:
    """Its thread answers the bus, so a call takes as long as that thread is busy."""

    def __init__(self, desktop: Desktop, app: subprocess.Popen[bytes]) -> None:
        self.desktop, self.app, self.owner, self.longest_call = desktop, app, None, 0.0
        while self.owner is None and app.poll() is None:
            self.owner = next((name for name in self.ask_bus("ListNames")[0] if name[0] == ":"
                               and self.ask_bus("GetConnectionUnixProcessID", "(s)", name) == (app.pid,)), None)
            time.sleep(0.01)

    def ask_bus(self, method: str, *args: str) -> Any:
        return self.desktop.call("org.freedesktop.DBus", "/", f"org.freedesktop.DBus.{method}", *args)

    def is_current(self) -> bool:
        """Export is offered only while the views are those of the filters."""
        if self.app.poll() is not None:
            raise RuntimeError("The app has ended")
        start = time.monotonic()
        reply = self.desktop.call(self.owner, WINDOW, "org.gtk.Actions.Describe", "(s)", "export")
        self.longest_call = max(self.longest_call, time.monotonic() - start)
        return bool(reply and reply[0][0])

    def wait(self) -> None:
        while not self.is_current():
            time.sleep(0.005)

    def watch(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.is_current()
            time.sleep(0.005)

    def drag(self, left: int, right: int) -> float:
        """The seconds from the button's release to the new views."""
        self.desktop.xdotool("mousemove", left, RULER_Y, "mousedown", 1, "mousemove", right, RULER_Y)
        self.watch(0.3)
        with subprocess.Popen(["xdotool", "mouseup", "1"], env=os.environ | self.desktop.variables):
            while self.is_current():
                time.sleep(0.001)
            start = time.monotonic()
            self.wait()
        seconds = time.monotonic() - start
        self.watch(0.3)
        return seconds


def use(desktop: Desktop, capture: Path) -> tuple[float, ...]:
    environment = os.environ | desktop.variables | {"GTK_A11Y": "none", "XDG_STATE_HOME": str(capture.parent)}
    start = time.monotonic()
    with subprocess.Popen([APP, capture], env=environment) as app:
        try:
            window = Window(desktop, app)
            window.wait()
            opening = time.monotonic() - start
            window.watch(1)
            window.longest_call = 0
            filtering = max(window.drag(left, right) for left, right in [(250, 1000), (300, 400), (500, 950)])
            on_graph = window.longest_call
            desktop.xdotool("windowfocus", "--sync",
                            desktop.xdotool("search", "--onlyvisible", "--pid", app.pid).split()[-1])
            for key in "alt+2", "alt+3", "alt+4":
                desktop.xdotool("key", key)
                window.watch(1)
                window.drag(250, 1000)
                window.watch(1)
            peak_kb = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{app.pid}/status").read_text())[0]
            return opening, filtering, int(peak_kb) / 1000, on_graph, window.longest_call
        finally:
            app.terminate()


def rows(capsym: Path, scratch: Path, cache: Path) -> Iterator[Row]:
    capture = fetch_big_capture(cache, scratch, 10**6)
    subprocess.run([capsym, "bundle", capture], check=True, capture_output=True)
    report, = compare(scratch / "out", [capsym, "report", capture])
    with Desktop(scratch) as desktop:
        desktop.open()
        rounds = [use(desktop, capture) for _ in range(N_ROUNDS)]
    opening, filtering, memory_mb, on_graph, on_tables = (float(statistics.median(one)) for one in zip(*rounds))
    yield ("The app opens the big capture", f"{opening:.2f} s", f"`report`: {report}",
           f"{opening / report.seconds:.1f} times the time")
    yield "A new range of time, at worst", f"{1000 * filtering:.0f} ms", "", ""
    yield "Its memory after all views", f"{memory_mb:.0f} MB", "", ""
    yield "Its longest pause", f"{1000 * on_graph:.0f} ms", f"with the tables: {1000 * on_tables:.0f} ms", ""
