# SPDX-License-Identifier: LGPL-2.1-or-later
"""Asking capsym about addresses of a file, by bundling a capture of it and reading `__symbols_detail__`."""
import bisect
import collections
import gzip
import struct

from gi.repository import GLib

from . import syscap
from .tools import capsym, info, run

# `frames` is (function, file, line) from the innermost inlined function outwards, or empty without a line.
Place = collections.namedtuple("Place", "name is_named frames")


def write_capture(elf, vaddrs, capture="c", **map_options):
    with syscap.Writer(capture) as out:
        elf.map(out, 1, 7, **map_options)
        for vaddr in vaddrs:
            out.sample(2, 7, [elf.base + vaddr])
    return capture


def read_places(capture):
    """The Place of each sample's first address."""
    parsed = syscap.Capture(capture)
    data = GLib.Bytes(gzip.decompress(parsed.files()["__symbols_detail__"][0])[8:])
    root = GLib.Variant.new_from_bytes(GLib.VariantType("a{sv}"), data, False)

    def raw(dictionary, key):
        return dictionary.lookup_value(key).get_data_as_bytes().get_data()

    def text(offset):
        return syscap.c_string(strings, offset) if offset else None

    def read_module(module):
        functions = list(struct.iter_unpack("<QQQII", raw(module, "functions")))
        lines = list(struct.iter_unpack("<4I", raw(module, "lines")))
        starts, places, last = [], [], 0
        for gap, extent, function, line in struct.iter_unpack("<QQII", raw(module, "places")):
            name, frames = text(functions[function][3]), []
            while line:
                inlined, file, number, line = lines[line - 1]
                frames.append((text(inlined) or name, text(file), number))
            starts.append(last + gap)
            places.append(Place(name, bool(functions[function][4] & 1), frames))
            last += gap + extent
        return lambda offset: places[bisect.bisect_right(starts, offset) - 1]

    def find(address):
        return next(modules[module](address - start + offset)
                    for start, end, _, _, offset, _, _, module, _ in mappings if start <= address < end)

    strings, stored = raw(root, "strings"), root.lookup_value("modules")
    modules = [read_module(stored.get_child_value(i)) for i in range(stored.n_children())]
    mappings = list(struct.iter_unpack("<QQqqQiIII", raw(root, "mappings")))
    return [find(addresses[0]) for _, addresses in parsed.stacks()]


def rebundle(*options, capture="c", **run_options):
    capsym("bundle", capture, *options, **run_options)
    return read_places(capture)


def look_up(elf, vaddrs, *options, **run_options):
    """Leaves the capture as `c`."""
    return rebundle(*options, capture=write_capture(elf, vaddrs), **run_options)


def names(places):
    return [place.name for place in places]


def chains(places):
    """The set of inlined chains, outermost first."""
    return {";".join(frame[0] for frame in reversed(place.frames)) for place in places}


def the_module(capture="c"):
    module, = info(capture)["modules"]
    return module


def sections(path):
    """{name: (address, file offset, size)}"""
    rows = (line.partition("]")[2].split() for line in run("readelf", "-SW", path).stdout.splitlines())
    return {row[0]: tuple(int(field, 16) for field in row[2:5]) for row in rows if row and row[0].startswith(".")}


def bytes_of(path, symbol):
    """Every address of a sized symbol."""
    rows = (line.split() for line in run("nm", "-S", path).stdout.splitlines())
    start, size = next((int(row[0], 16), int(row[1], 16)) for row in rows if row[3:] == [symbol])
    return list(range(start, start + size))
