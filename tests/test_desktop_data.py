# SPDX-License-Identifier: LGPL-2.1-or-later
"""The app's desktop file, metainfo, icons, MIME types and man page, as the build makes them."""
import configparser
import re
import shutil
import xml.etree.ElementTree as ElementTree

import pytest

from support import machine, tools

APP_ID = "org.capsym.Profiler"
DESKTOP, METAINFO, MIME = (tools.BUILD / f"data/{APP_ID}.{kind}" for kind in ("desktop", "metainfo.xml", "mime.xml"))


@pytest.fixture(autouse=True)
def built():
    machine.need(str(DESKTOP))


def read_desktop_file():
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(DESKTOP, "utf-8")
    return parser["Desktop Entry"]


def test_desktop_file_is_valid_and_names_what_is_shipped():
    machine.need("desktop-file-validate")
    assert tools.run("desktop-file-validate", DESKTOP).stdout == ""
    entry = read_desktop_file()
    assert (tools.BUILD / "src/app" / entry["Exec"].split()[0]).is_file()
    for suffix in (".svg", "-symbolic.svg"):
        assert ElementTree.parse(tools.TOP / "data" / (entry["Icon"] + suffix)).getroot().tag.endswith("}svg")


def test_metainfo_is_valid_and_agrees_with_the_desktop_file():
    machine.need("appstreamcli")
    report = tools.run("appstreamcli", "validate", "--no-net", "--no-color", METAINFO, status=None)
    faults = {line.split()[2] for line in report.stdout.splitlines() if line.startswith(("E: ", "W: "))}

    # The project has no homepage to give.
    assert faults <= {"url-homepage-missing"}, report.stdout
    assert report.returncode == 0 or faults
    component = ElementTree.parse(METAINFO)
    assert component.findtext("launchable") == DESKTOP.name
    assert ({kind.text for kind in component.iterfind("provides/mediatype")}
            == set(read_desktop_file()["MimeType"].rstrip(";").split(";")))


def test_man_page_renders_and_has_the_options_of_the_help(monkeypatch):
    machine.need("man")
    monkeypatch.setenv("MANWIDTH", "80")
    page = tools.run("man", "--warnings", "-l", tools.TOP / "data/capsym-app.1")
    assert page.stderr == ""
    section, = re.findall(r"(?ms)^OPTIONS$(.*?)^\w", page.stdout)
    option = r"(?<![\w-])--?[a-z][\w-]*"
    listed = re.findall(option, tools.run(tools.BUILD / "src/app/capsym-app", "--help").stdout)
    assert "--version" in listed and sorted(re.findall(option, section)) == sorted(listed)


@pytest.mark.parametrize("name, start, expected", [
    ("a.syscap", None, "application/x-sysprof-capture"),
    ("no-suffix", None, "application/x-sysprof-capture"),
    ("perf.data", b"PERFILE2", "application/x-perf-data"),
    ("perf.data.old", b"PERFILE2", "application/x-perf-data"),
    ("big-endian", b"2ELIFREP", "application/x-perf-data"),
])
def test_files_get_a_type_that_the_app_opens(folder, monkeypatch, name, start, expected):
    machine.need("update-mime-database", "gio")
    (folder / "mime/packages").mkdir(parents=True)
    shutil.copy(MIME, "mime/packages")
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    monkeypatch.setenv("XDG_DATA_DIRS", str(folder))
    monkeypatch.setenv("GIO_USE_VFS", "local")
    assert tools.run("update-mime-database", "mime").stderr == ""

    capture = tools.CAPTURES / "sysprof-51-bundled.syscap"
    (folder / name).write_bytes(start + bytes(96) if start else capture.read_bytes())
    assert f"content-type: {expected}\n" in tools.run("gio", "info", "-a", "standard::content-type", name).stdout
    assert expected in read_desktop_file()["MimeType"].split(";")
