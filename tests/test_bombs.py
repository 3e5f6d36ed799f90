# SPDX-License-Identifier: LGPL-2.1-or-later
"""Small embedded files that would take far too much memory or time. Each runs under a cap on both."""
import gzip
import struct

import pytest
from gi.repository import GLib

from support import syscap
from support.syscap import KERNEL, USER
from support.tools import Elf, build, capsym, folded, limit_memory, table_names

CAPPED = {"preexec_fn": limit_memory, "timeout": 60}
LONG = b"\0" + b"".join(bytes([letter]) * 16000 + b"\0" for letter in b"abcdefgh")


@pytest.fixture
def lib():
    return Elf(build("lib.so", "HOT(one)", "-shared", "-fPIC"))


def write_capture(lib, name, contents):
    with syscap.Writer("c") as out:
        out.embed(1, name, contents)
        lib.map(out, 1, 7)
        out.sample(5, 7, [KERNEL, 0xFFFFFFFF81000000, USER, lib["one"]])


def rows(kind, data):
    return GLib.Variant.new_from_bytes(GLib.VariantType("a" + kind), GLib.Bytes(data), True)


def detail(modules):
    root = GLib.VariantDict()
    root.insert_value("strings", rows("y", LONG))
    root.insert_value("mappings", rows("(ttxxtiuuu)", b""))
    root.insert_value("modules", GLib.Variant.new_array(GLib.VariantType("a{sv}"), modules))
    return gzip.compress(struct.pack("<Q", 1) + root.end().get_data_as_bytes().get_data(), 1)


def module(**arrays):
    keys = GLib.VariantDict()
    keys.insert_value("path", rows("y", b"/m\0"))
    for key, value in arrays.items():
        keys.insert_value(key, value)
    return keys.end()


def test_a_gzip_bomb(lib):
    packer = gzip.zlib.compressobj(9, wbits=31)
    block = packer.compress(bytes(1 << 20)) + packer.flush(gzip.zlib.Z_FULL_FLUSH)
    more = packer.compress(bytes(1 << 20)) + packer.flush(gzip.zlib.Z_FULL_FLUSH)
    write_capture(lib, "/proc/kallsyms.gz", block + more * 4000)
    assert "larger than the limit" in capsym("bundle", "c", "--jobs=1", **CAPPED).stderr
    assert table_names("c") == [["(kernel)", "one"]]


@pytest.mark.parametrize("line", [b"a\n", b"1 0 0:1 / / rw - tmpfs a " + b"o," * 20_000_000 + b"\n"],
                         ids=["lines", "options"])
def test_an_endless_mount_table(lib, line):
    write_capture(lib, "/proc/7/mountinfo.gz", gzip.compress(line * (50_000_000 // len(line)), 1))
    capsym("bundle", "c", "--jobs=1", **CAPPED)
    assert table_names("c") == [["(kernel)", "one"]]


def test_a_table_that_names_every_tail_of_its_strings(lib):
    start = 32 * (len(LONG) + 1)
    records = b"".join(struct.pack("<QQ4I", n + 1, n + 2, 8, start + n, 0, 0) for n in range(len(LONG)))
    write_capture(lib, "__symbols__", records + bytes(32) + LONG)
    listed = capsym("symbols", "c", **CAPPED).stdout.splitlines()[1:]
    assert [line.split()[-1] for line in listed] == [letter * 16000 for letter in "abcdefgh"]


@pytest.mark.parametrize("shape", ["tails", "repeats", "modules"])
def test_a_detail_that_names_its_strings_over_and_over(lib, shape):
    def lines(offsets):
        return module(lines=rows("(uuuu)", b"".join(struct.pack("<4I", 0, offset, 1, 0) for offset in offsets)))

    starts = range(1, len(LONG), 16001)
    modules = {"tails": lambda: [lines(range(len(LONG)))],
               "repeats": lambda: [lines(starts)] * 20_000,
               "modules": lambda: [module()] * 400_000}[shape]()
    write_capture(lib, "__symbols_detail__", detail(modules))
    assert ("damaged" in capsym("info", "c", **CAPPED).stderr) == (shape == "modules")
    capsym("bundle", "c", "--jobs=1", **CAPPED)
    assert list(folded("c")) == ["pid-7;one;(kernel)"]
