# SPDX-License-Identifier: LGPL-2.1-or-later
"""The app's timeline, filters, trees, source pane and comparison."""
import os
import re
from pathlib import Path

import pytest

from support import machine, profiles, syscap, timed, tools

pytest.importorskip("gi")
from support.app_fixtures import desktop, start  # noqa: E402, F401

LABEL_WIDTH = 190


@pytest.fixture
def app(start):
    app = start(timed.write(waits=True))
    app.focus(r"^timed\.syscap$")
    return app


class Timeline:
    """Its rows are threads 7 and 8, and the marks `ui/frame` and `net/request`."""

    def __init__(self, app):
        self.app, self.widget = app, app.wait(
            lambda: next((w for w in app.widgets() if w.name == "Timeline" and w.description), None), "the timeline")
        app.wait(lambda: app.locate(self.widget)[3] > 80, "room for its rows")
        _, _, self.width, self.height = app.locate(self.widget)

    def point(self, row, seconds=None):
        x = 40 if seconds is None else LABEL_WIDTH + seconds / 3 * (self.width - LABEL_WIDTH)
        return x, (row + 1.5) * self.height / 5

    def click(self, row, seconds=None):
        self.app.click(self.widget, self.point(row, seconds))


def wait_for_total(app, total):
    def read():
        """The window's subtitle follows its title."""
        names = [name for name in app.texts() if name]
        return [name for before, name in zip(names, names[1:]) if before == "timed.syscap"]
    app.wait(lambda: total in read(), lambda: f"{total}, not {read()}")


def test_the_mouse_picks_a_range_a_thread_and_marks_for_every_view(app):
    timeline = Timeline(app)
    assert app.count_colours(timeline.widget) > 5
    app.keys("alt+2")
    app.drag(timeline.widget, timeline.point(0, 1.58), timeline.point(0, 1.52))
    app.wait(lambda: "hiccup" in app.texts() and "steady" not in app.texts(), "the spike alone")
    app.click(app.find("Remove the filter", "button"))
    timeline.click(1)
    app.wait_for_rows("Functions", [["100.0%", "100.0%", "work"]])
    timeline.click(1)
    timeline.click(2)
    wait_for_total(app, "230 samples")
    app.press("Slowest 10")
    wait_for_total(app, "218 samples")
    timeline.click(2, 1.5)
    wait_for_total(app, "110 samples")
    app.keys("alt+3")
    app.wait_for_rows("Top Down", [["100.0%", "0.0%", "prog"], ["90.9%", "0.0%", "main"], ["90.9%", "0.0%", "hiccup"],
                                   ["90.9%", "90.9%", "scan"], ["9.1%", "9.1%", "work"]])
    app.drag(timeline.widget, timeline.point(0, 2.5), timeline.point(0, 2.9))
    app.find("The selected time range has no mark with that name")
    app.keys("ctrl+0")
    wait_for_total(app, "3330 samples")


def test_the_keyboard_does_the_same_and_a_screen_reader_hears_it(app):
    timeline = Timeline(app).widget
    app.keys("ctrl+t")
    for keys, heard, total in [
        ("Down", "Thread prog 8 of prog: ran for 300.000 ms, waited for 2.700 s", "3330 samples"),
        ("Return", "selected", "300 samples"),
        ("Right Right shift+Right", "300.000 ms from 0.150 s: 50% running, 0% ready, 50% blocked", "60 samples"),
        ("Up space", "Thread prog 7", "360 samples"),
        ("Down Down w", "ui/frame: 11 marks, 200.000 ms in total, longest 100.000 ms", "110 samples"),
        ("Escape", "in total, longest", "3300 samples"),
    ]:
        app.keys(*keys.split())
        app.wait(lambda: heard in timeline.description, lambda: f"{heard} in {timeline.description}")
        wait_for_total(app, total)
    app.keys("ctrl+e")
    app.choose("Export the Profile", Path("part.svg").absolute())
    app.find("Exported as")
    assert "Filters: --tid 8,7" in Path("part.svg").read_text()


def test_the_bottom_up_tree_opens_and_closes(app):
    closed = [["90.1%", "scan"], ["9.0%", "work"], ["0.9%", "generated"]]
    opened = [closed[0], ["84.1%", "steady"], ["84.1%", "main"], ["6.0%", "hiccup"], *closed[1:]]
    app.keys("alt+4")
    app.wait_for_rows("Bottom Up", opened)
    app.click(app.find("scan", "label"), (-12, 8))
    app.wait_for_rows("Bottom Up", closed)
    app.click(app.find("scan", "label"))
    app.keys("Right")
    app.wait_for_rows("Bottom Up", opened)


def choose_from_menu(app, mnemonic):
    app.find("", "menu item")  # GTK 4.18 gives them no names
    app.keys(mnemonic)


def test_the_menu_focuses_and_hides(app):
    Timeline(app)
    app.keys("alt+2")
    app.click(app.find("hiccup", "label"), button=3)
    choose_from_menu(app, "f")
    wait_for_total(app, "200 samples")
    app.click(app.find("scan", "label"), button=3)
    choose_from_menu(app, "h")
    app.wait_for_rows("Functions", [["100.0%", "100.0%", "hiccup"], ["0.0%", "100.0%", "main"]])
    app.keys("ctrl+0")
    wait_for_total(app, "3330 samples")
    app.keys("alt+1", "Down", "Down", "shift+F10")
    choose_from_menu(app, "i")
    wait_for_total(app, "30 samples")


def test_a_right_click_that_slides_chooses_nothing_from_the_menu(app):
    graph = app.find("Call Tree")
    app.wait(lambda: app.count_colours(graph) > 5, "the graph")
    app.click(graph, (400, 54), button=3, slide=(20, 20))
    choose_from_menu(app, "f")
    wait_for_total(app, "2800 samples")
    app.keys("ctrl+0", "alt+2")
    app.click(app.find("hiccup", "label"), (4, 0), button=3, slide=(20, 16))
    choose_from_menu(app, "f")
    wait_for_total(app, "200 samples")


def test_the_source_pane_follows_the_selection_without_the_program(app):
    for path in Path().glob("prog*"):
        path.unlink()
    app.keys("alt+2", "ctrl+u")
    app.find("KEEP void scan (void) {", "label")
    app.press("Instructions")
    app.wait(lambda: any(re.fullmatch(r" *j[a-z]+ 0x\w+", text) for text in app.texts()), "a jump instruction")
    app.press("Instructions")
    app.click(app.find("work", "label"))
    app.find("HOT (steady) HOT (hiccup)", "label")


def test_another_capture_is_compared(app):
    app.keys("ctrl+d")
    app.choose("Choose the Old Capture", Path(timed.write("old.syscap", spike="steady")).absolute())
    app.find("The old capture is “old.syscap”")
    app.focus(r"^timed\.syscap$")
    app.click(app.find("scan · prog", "label"), button=3)
    choose_from_menu(app, "h")
    row = app.wait(lambda: next((row for row in app.widgets() if row.role == "row"
                                 and "hiccup · prog" in [part.name for part in row.walk()]), None), "the new function")
    assert {"+200.0 ms", "more"} <= {part.name for part in row.walk()}


def test_inlined_calls_are_shown_on_a_switch(start):
    capture, _ = profiles.known()
    inlined, = set(profiles.column(capture, "self", "--inlines")) - set(profiles.column(capture, "self"))
    app = start(capture)
    app.focus(r"^known\.syscap$")
    app.keys("alt+2")
    app.find("walk", "label")
    assert inlined not in app.texts()
    app.click(app.find("Inlined", "button"))
    app.find(inlined, "label")


def test_a_click_that_makes_the_flame_graph_fit_leaves_it_drawn(start):
    with syscap.Writer("deep.syscap") as out:
        names = profiles.write_names(out, [b"deep", b"flat"])
        out.sample(5, 1, names[:1] * 200)
        out.sample(5, 1, names[1:])
    app = start("deep.syscap")
    app.focus(r"^deep\.syscap$")
    graph = app.find("Call Tree")
    app.wait(lambda: app.count_colours(graph) > 5, "the graph")
    app.click(graph, (800, 54))
    app.wait(lambda: graph.description.startswith("flat"), lambda: graph.description)
    app.wait(lambda: app.count_colours(graph) > 5, "the zoomed graph")


def test_every_view_works_narrow_and_dark(start):
    app = start(timed.write(waits=True), ADW_DEBUG_COLOR_SCHEME="prefer-dark")
    app.focus(r"^timed\.syscap$")
    app.desktop.xdotool("windowsize", app.window, 420, 640)

    def fits():
        """The button is at the right end of the viewer."""
        x, _, width, _ = app.locate(app.find("Source", "button"))
        return x + width <= 420

    app.wait(fits, "a narrow window")
    for keys, text in [("alt+2", "Callers"), ("alt+3", "Its Callees"), ("alt+4", "Its Callers"), ("ctrl+u", "BURN"),
                       ("ctrl+u alt+5", "Frames Named")]:
        app.keys(*keys.split())
        app.find(text)
        assert fits()


def test_it_runs_under_wayland(start, desktop, folder):
    machine.need("weston")
    os.mkdir("run", 0o700)
    variables = {"XDG_RUNTIME_DIR": str(folder / "run"), "WAYLAND_DISPLAY": "wayland-test"}
    desktop.start("weston", "--backend=headless-backend.so", "--socket=wayland-test", "--idle-time=0", "--no-config",
                  "--log=weston.log", env=os.environ | variables)
    tools.wait_until(Path("run/wayland-test").exists)
    app = start(timed.write(), GDK_BACKEND="wayland", DISPLAY="", **variables)
    app.find("3330 samples")
    timeline = app.wait(lambda: next((w for w in app.widgets() if w.name == "Timeline" and w.description), None),
                        "rows")
    assert re.match("Thread prog 7", timeline.description) and app.locate(timeline)[2] > 500
