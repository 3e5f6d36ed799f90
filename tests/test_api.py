# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the libraries export is kept for ever, and all of it reaches the bindings."""
import os
import sys
from xml.etree import ElementTree

import pytest

from support import machine, tools

GIR = tools.BUILD / "src/Capsym-1.gir"
CORE, C, GLIB = (f"{{http://www.gtk.org/introspection/{name}/1.0}}" for name in ("core", "c", "glib"))


def list_exported(library):
    machine.need("nm", str(tools.BUILD / library))
    return set(tools.run("nm", "-D", "--defined-only", "-j", tools.BUILD / library).stdout.split())


def read_gir():
    machine.need(str(GIR))
    return list(ElementTree.parse(GIR).iter())


@pytest.mark.parametrize("library", ["src/libcapsym", "src/sysprof/libcapsym-sysprof"])
def test_exports_are_as_listed(library):
    lines = (tools.TOP / f"{library}.symbols").read_text().splitlines()
    listed, exported = {line for line in lines if not line.startswith("#")}, list_exported(f"{library}.so")
    assert not listed - exported, "removing a symbol breaks the programs that use it"
    assert not exported - listed, f"if these are to be kept for ever, add them to {library}.symbols"


def test_introspection_has_every_export():
    elements = read_gir()
    functions = {element.get(f"{C}identifier") for element in elements if element.tag != f"{CORE}member"}
    types = {element.get(f"{GLIB}get-type") for element in elements}
    assert (functions | types) - {None} == list_exported("src/libcapsym.so")
    assert [element.attrib for element in elements if element.get("introspectable") == "0"] == []


def test_lists_keep_their_elements():
    """Our arrays unref their elements, so a binding that took them as well would free each twice."""
    transfers = {element.get("transfer-ownership") for element in read_gir()
                 if element.tag == f"{CORE}return-value" and element.find("*[@name='GLib.PtrArray']") is not None}
    assert transfers and "full" not in transfers


def test_the_api_is_documented():
    kinds = {CORE + name for name in ("class", "interface", "enumeration", "bitfield", "member", "constructor",
                                      "function", "method", "property")} | {f"{GLIB}signal"}
    assert [element.get(f"{C}identifier") or element.get("name") for element in read_gir()
            if element.tag in kinds and element.find(f".//{CORE}doc") is None] == []


def test_a_source_in_python():
    machine.need(str(GIR), "perf_event")
    program = tools.build("program", "HOT(busy) int main(void) { busy(); }")
    result = tools.run(sys.executable, "-", program, input="""if True:
        import sys, gi
        gi.require_version("Capsym", "1")
        from gi.repository import Capsym, GLib, GObject

        class Notes(GObject.Object, Capsym.Source):
            def do_set_writer(self, writer):
                self.writer = writer

            def do_supplement(self, capture, cancellable):
                self.writer.add_file(0, "notes", GLib.Bytes(b"%d" % capture.get_n_samples()))
                return True

        recorder = Capsym.Recorder.new("out.syscap", Capsym.OutputFlags.REPLACE)
        recorder.set_command(Capsym.Spawn.new(sys.argv[1:]))
        for source in (Capsym.SamplerSource(unwind=Capsym.Unwind.FP), Notes(),
                       Capsym.SymbolsSource(sysroot="/", debug_dirs=["."], lines=False)):
            recorder.add_source(source)
        recorder.run(None)
        print(Capsym.Capture.open("out.syscap", None).dup_file("notes").get_data().decode())
        """, env=os.environ | {"GI_TYPELIB_PATH": str(GIR.parent), "LD_LIBRARY_PATH": str(GIR.parent)})
    stacks = tools.table_names("out.syscap")
    assert int(result.stdout) == len(stacks)
    assert ["busy", "main"] in [names[:2] for names in stacks]


def test_every_enum_has_a_type():
    enums = [element for element in read_gir() if element.tag in (CORE + "enumeration", CORE + "bitfield")]
    assert enums and [element.get("name") for element in enums if element.get(f"{GLIB}get-type") is None] == []
