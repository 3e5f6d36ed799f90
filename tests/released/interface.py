# SPDX-License-Identifier: LGPL-2.1-or-later
"""Describes a build's interface in a form that can be stored and compared."""
import re
from pathlib import Path
from xml.etree import ElementTree

from support.tools import run

FOLDER = Path(__file__).resolve().parent

# Attributes that say nothing about how a caller is compiled or bound.
IGNORED = {"version", "deprecated", "deprecated-version", "stability", "getter", "setter", "get-property",
           "set-property"}
CALLABLES = {"function", "method", "constructor", "virtual-method", "callback", "signal"}
PROSE = {"doc", "doc-deprecated", "doc-version", "source-position", "attribute"}


def local_name(name):
    return name.rpartition("}")[2]


def describe(element):
    """An element's attributes, with those of its shape that a later release may not add to."""
    tag = local_name(element.tag)
    facts = {local_name(key): value for key, value in element.attrib.items() if local_name(key) not in IGNORED}
    if tag == "member":
        facts["name"] = element.get("name")  # not the `glib:name` that it gets with a GType
    if tag.endswith("parameter"):
        facts.pop("name", None)
    if tag in CALLABLES:
        facts |= {"n-parameters": len(element.findall("{*}parameters/*")), "throws": facts.get("throws", "0")}
    # Callers allocate plain structs, so those cannot grow. GObject allocates an interface's table.
    if tag == "record" and "is-gtype-struct-for" not in facts and element.find("{*}field") is not None:
        facts["n-fields"] = len(element.findall("{*}field"))
    return facts


def digest_gir(path):
    """{path of an element: its attributes}. Parameters and fields are keyed by position, so none can move."""
    digest = {}

    def add(parent, prefix):
        children = [child for child in parent if local_name(child.tag) not in PROSE
                    and not child.get("name", "").endswith("_VERSION")]
        for child in children:
            tag = local_name(child.tag)
            is_positional = tag in ("parameter", "instance-parameter", "field", "type", "array")
            label = [other for other in children if other.tag == child.tag].index(child) if is_positional \
                else child.get("name", "")
            key = f"{prefix}/{tag} {label}".strip()
            digest[key] = describe(child)
            add(child, key)

    add(ElementTree.parse(path).find("{*}namespace"), "")
    return digest


def list_flags(capsym):
    """{command: its flags, such as `-o=FILE` and `--force`}, from the help."""
    flags = {}
    for command in re.findall(r"(?m)^  ([a-z]+)  ", run(capsym, "--help").stdout):
        rows = re.findall(r"(?m)^  (?:(-\w), )?(--[\w-]+)(=\S+)?", run(capsym, command, "--help").stdout)
        flags[command] = [flag + value for *spellings, value in rows for flag in spellings if flag]
    return flags
