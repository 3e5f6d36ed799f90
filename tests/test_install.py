# SPDX-License-Identifier: LGPL-2.1-or-later
"""capsym as it is installed. Two builds serve all tests: a whole one from a clone, and the least one from the tarball.
Their sources and build folders are gone before anything runs."""
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import machine, syscap, tools

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
PROGRAM = "HOT(busy) int main(void) { busy(); }"


@dataclass
class Installed:
    prefix: Path
    sources: dict
    dependencies: set

    def run(self, program, *args, **options):
        """Runs a program of the prefix, which needs no variable to find its parts."""
        return tools.run(self.prefix / "bin" / program, *args, **options)

    def environment(self, **more):
        return os.environ | more | {"PKG_CONFIG_PATH": f"{self.prefix}/lib/pkgconfig",
                                    "LD_LIBRARY_PATH": f"{self.prefix}/lib",
                                    "GI_TYPELIB_PATH": f"{self.prefix}/lib/girepository-1.0"}

    def flags(self, package):
        return shlex.split(tools.run("pkg-config", "--cflags", "--libs", package, env=self.environment()).stdout)


def clone_working_tree(scratch):
    """A clone of what committing every change would give."""
    git = [*GIT, "--git-dir", scratch / "origin", "--work-tree", tools.TOP]
    tools.run(*GIT, "init", "--bare", scratch / "origin")
    tools.run(*git, "add", "--all", cwd=tools.TOP)
    tools.run(*git, "commit", "--no-verify", "-m", "Snapshot")
    tools.run(*GIT, "clone", scratch / "origin", scratch / "clone")
    return scratch / "clone"


def install(source, prefix, *options):
    sources = {path.relative_to(source): path.read_bytes()
               for path in source.rglob("*") if path.is_file() and ".git" not in path.parts}
    tools.run("meson", "setup", "_build", "--prefix", prefix, "--libdir=lib", "--buildtype=plain", "-Dtests=disabled",
              *options, cwd=source)
    tools.run("meson", "install", "-C", source / "_build", timeout=1200)
    dependencies = json.loads(tools.run("meson", "introspect", "--dependencies", source / "_build").stdout)
    # Newer mesons also list the parts of the C library, and what the build declares for itself.
    names = {dependency["name"] for dependency in dependencies}
    return Installed(prefix, sources, {name for name in names if not re.fullmatch(r"dl|dep\d+", name)})


@pytest.fixture(scope="module")
def installations():
    machine.need("git", "meson", "xz")
    with tempfile.TemporaryDirectory(prefix="capsym-install-") as name:
        top = Path(name).resolve()
        scratch = top / "scratch"
        scratch.mkdir()
        clone = clone_working_tree(scratch)
        whole = install(clone, top / "whole")

        tools.run("meson", "dist", "--no-tests", "-C", clone / "_build")
        tarball, = (clone / "_build/meson-dist").glob("*.tar.xz")
        tools.run("tar", "-xf", tarball, "-C", scratch)
        least = install(scratch / tarball.name.removesuffix(".tar.xz"), top / "least", "-Dauto_features=disabled")
        shutil.rmtree(scratch)
        yield {"whole": whole, "least": least}


@pytest.fixture(params=["whole", "least"])
def either(request, installations):
    return installations[request.param]


@pytest.fixture
def whole(installations):
    return installations["whole"]


@pytest.fixture
def least(installations):
    return installations["least"]


def list_needed(path):
    return set(re.findall(r"\(NEEDED\).*\[(.+?)\.so", tools.run("readelf", "-dW", path).stdout))


def test_records_and_bundles(either):
    machine.need("perf_event")
    program = tools.build("program", PROGRAM)
    either.run("capsym", "record", "at-once.syscap", "--", program)
    either.run("capsym", "record", "--no-decode", "later.syscap", "--", program)
    either.run("capsym", "bundle", "later.syscap")
    program.unlink()
    for capture in ("at-once.syscap", "later.syscap"):
        assert ["busy", "main"] in [names[:2] for names in tools.table_names(capture)]
        assert "busy" in either.run("capsym", "report", capture).stdout


def test_the_tarball_holds_all_that_a_clone_does(whole, least):
    assert whole.sources == least.sources


def test_the_tarball_holds_no_prebuilt_program(least):
    assert Path("meson.build") in least.sources
    assert [name for name, data in least.sources.items() if data.startswith((b"\x7fELF", b"!<arch>"))] == []


def test_the_least_build_needs_only_glib_elfutils_and_their_zlib(least):
    assert least.dependencies <= {"glib-2.0", "gobject-2.0", "gio-2.0", "gio-unix-2.0", "libelf", "libdw", "zlib"}
    for binary in ("bin/capsym", "lib/libcapsym.so"):
        needed = {name for name in list_needed(least.prefix / binary) if not name.startswith("ld-")}
        assert {"libglib-2.0", "libelf"} <= needed
        assert needed <= {"libglib-2.0", "libgobject-2.0", "libgio-2.0", "libelf", "libdw", "libz", "libc", "libm"}
    assert "built without" in least.run("capsym", "sysprof", status=1).stderr


def test_each_header_stands_alone_in_c_and_cxx(least):
    machine.need("g++")
    headers = sorted((least.prefix / "include").rglob("*.h"))
    assert len(headers) > 1 and not [header for header in headers if "private" in header.name]
    strict = ["-fsyntax-only", "-Wall", "-Werror", *least.flags("capsym-1")]
    for header in headers:
        tools.run("gcc", "-std=c99", "-xc", "-", *strict, input=f'#include "{header}"')
    tools.run("g++", "-xc++", "-", *strict, input="#include <capsym.h>")


def test_c_example(either):
    machine.need("perf_event")
    tools.run("cc", "-Wall", "-Werror", tools.TOP / "examples/custom-source.c", "-o", "example",
              *either.flags("capsym-1"))
    result = tools.run("./example", "out.syscap", tools.build("program", PROGRAM), env=either.environment())
    assert "of frames named" in result.stdout
    assert ["busy", "main"] in [names[:2] for names in tools.table_names("out.syscap")]
    assert any(frame.type == syscap.MARK and b"Load\0" in frame.body for frame in syscap.Capture("out.syscap").frames)


def test_python_example(whole):
    machine.need("g-ir-scanner", "perf_event")
    program = tools.build("program", PROGRAM)
    whole.run("capsym", "record", "out.syscap", "--", program)
    program.unlink()
    example = [sys.executable, tools.TOP / "examples/hottest.py"]
    hottest = tools.run(*example, "out.syscap", env=whole.environment()).stdout.splitlines()[0]
    assert hottest.split()[1:] == ["busy", str(program)]
    assert "“missing.syscap”" in tools.run(*example, "missing.syscap", env=whole.environment(), status=1).stderr


def test_the_adapter_is_a_library_of_its_own(whole):
    machine.need(str(tools.BUILD / "tests/sysprof-profiler"))
    assert not [name for name in list_needed(whole.prefix / "lib/libcapsym.so") if "sysprof" in name]
    tools.build("user", """#include <capsym-sysprof.h>
        int main(void) { return !SYSPROF_IS_SOURCE(capsym_sysprof_source_new()); }""", *whole.flags("capsym-sysprof-1"))
    tools.run("./user", env=whole.environment())


def test_the_command_finds_its_installed_module(whole):
    machine.need(str(tools.BUILD / "tests/sysprof-profiler"))
    tools.build("sysprof", """#include <sysprof.h>
        int main(void) { sysprof_clock_init(); puts(G_OBJECT_TYPE_NAME(sysprof_symbols_source_new())); }""",
                *whole.flags("sysprof-4"))
    assert whole.run("capsym", "sysprof", env=os.environ | {"PATH": os.getcwd()}).stdout == "CapsymSysprofSource\n"


def test_the_library_finds_its_translations(least):
    """In a program that knows nothing of them."""
    machine.need("msgfmt", "/usr/lib/locale/C.utf8")
    Path("eo_XX.UTF-8").symlink_to("/usr/lib/locale/C.utf8")
    catalogue = least.prefix / "share/locale/eo/LC_MESSAGES/capsym.mo"
    catalogue.parent.mkdir(parents=True)
    tools.run("msgfmt", "-o", catalogue, "-", input='msgid "Cannot run"\nmsgstr "TRANSLATED"\n')
    tools.run("cc", tools.TOP / "examples/custom-source.c", "-o", "example", *least.flags("capsym-1"))
    result = tools.run("./example", "out.syscap", "./missing", status=1,
                       env=least.environment(LOCPATH=os.getcwd(), LC_ALL="eo_XX.UTF-8"))
    assert result.stderr.startswith("TRANSLATED “./missing”")


def test_data_files(whole):
    machine.need("msgfmt")
    languages = re.findall(r"^\w+", (tools.TOP / "po/LINGUAS").read_text(), re.M)
    for name in ("bash-completion/completions/capsym", "man/man1/capsym.1",
                 *(f"locale/{language}/LC_MESSAGES/capsym.mo" for language in languages)):
        assert (whole.prefix / "share" / name).is_file()


def test_the_api_reference_has_a_page_for_each_function(whole):
    machine.need("gi-docgen", "g-ir-scanner")
    pages = whole.prefix / "share/doc/capsym-1"
    text = re.sub("<.*?>", "", "".join(page.read_text() for page in pages.glob("*.html")))
    described = set(re.findall(r"(?m)^(capsym_\w+) \(", text))
    exported = tools.run("nm", "-D", "--defined-only", whole.prefix / "lib/libcapsym.so").stdout
    functions = {name for name in re.findall(r" T (\w+)", exported) if not name.endswith("_get_type")}
    assert "capsym_recorder_run" in functions and functions - described == set()
    assert 'href="class.Recorder.html"' in (pages / "overview.html").read_text()
