# SPDX-License-Identifier: LGPL-2.1-or-later
"""The translations. A message that has none yet is no fault: it is shown in English."""
import gettext
import os
import re
from pathlib import Path

import pytest

from support import machine, places, tools

PO = tools.TOP / "po"

# A built capsym looks where it would be installed, so this points it to the test's folder.
REDIRECT = """
#include <dlfcn.h>
char *bindtextdomain(const char *domain, const char *folder) {
    char *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "bindtextdomain");
    return next(domain, ".");
}"""


def compile_catalogue(language):
    machine.need("msgfmt")
    catalogue = Path(language, "LC_MESSAGES/capsym.mo")
    catalogue.parent.mkdir(parents=True)
    tools.run("msgfmt", "--check", "-o", catalogue, PO / f"{language}.po")
    return gettext.translation("capsym", ".", [language])


@pytest.mark.parametrize("language", sorted(path.stem for path in PO.glob("*.po")))
def test_is_valid_and_listed(language):
    assert compile_catalogue(language).info()["language"] == language
    assert language in (PO / "LINGUAS").read_text().splitlines()


def test_german_is_marked_as_model_made():
    assert "model-made, not reviewed by a person" in compile_catalogue("de").info()["last-translator"]


@pytest.fixture
def speak():
    """Runs capsym with LANGUAGE set, and returns all that it printed."""
    machine.need("/usr/lib/locale/C.utf8")
    tools.run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-xc", "-", "-o", "redirect.so", "-ldl", input=REDIRECT)

    # LANGUAGE does not count in the C locale, and no other need be installed.
    Path("en_XX.UTF-8").symlink_to("/usr/lib/locale/C.utf8")
    environment = os.environ | {"LD_PRELOAD": "./redirect.so", "LOCPATH": os.getcwd(), "LC_ALL": "en_XX.UTF-8"}

    def speak(language, *args, status=0):
        result = tools.run(tools.CAPSYM, *args, env=environment | {"LANGUAGE": language}, status=status)
        return result.stdout + result.stderr
    return speak


def test_the_command_and_the_library_speak_german(speak):
    compile_catalogue("de")
    assert speak("en", "--help").startswith("Usage: capsym COMMAND")
    assert speak("de", "--help").startswith("Aufruf: capsym BEFEHL")
    assert "Fehler beim Lesen von »missing«: " in speak("de", "info", "missing", status=1)


@pytest.mark.parametrize("bundler, reader", [("de", "en"), ("en", "de")])
def test_reasons_are_in_the_readers_language(speak, bundler, reader):
    catalogue = compile_catalogue("de")
    elf = tools.Elf(tools.build("prog", "int main (void) {}", "-g", "-gsplit-dwarf"))
    next(Path().glob("*.dwo")).unlink()
    places.write_capture(elf, [elf.symbols["main"]], "lines")
    places.write_capture(elf, [elf.symbols["main"]], "names", build_id="12" * 20)
    for capture, clause in [("names", "its build id differs"),
                            ("lines", "inlined frames are in “%s”, which is missing, damaged or of another build")]:
        speak(bundler, "bundle", capture)
        shown = catalogue.gettext(clause) if reader == "de" else clause
        assert catalogue.gettext(clause) != clause and shown.rpartition("%s")[2] in speak(reader, "info", capture)


def test_columns_stay_in_line_under_headings_that_are_not_ascii(speak):
    compile_catalogue("de")
    capture = tools.CAPTURES / "sysprof-51-bundled.syscap"
    english, german = (speak(language, "symbols", capture).splitlines()[0] for language in ("en", "de"))
    assert "Größe" in german and german.index("Funktion") == english.index("Function")


@pytest.mark.parametrize("command", ["record", "bundle", "import", "merge", "info", "report", "symbols", "export"])
def test_options_are_described_in_german(speak, command):
    catalogue = compile_catalogue("de")
    english, german = (re.findall(r"^  -.*?  +(.+)", speak(language, command, "--help"), re.M)
                       for language in ("en", "de"))
    assert german != english
    for ours, theirs in zip(english, german, strict=True):
        # A description that lists the formats is put together from several messages.
        assert theirs == catalogue.gettext(ours) or "perf-map" in ours and theirs != ours
