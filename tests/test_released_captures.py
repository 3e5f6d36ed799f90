# SPDX-License-Identifier: LGPL-2.1-or-later
"""A capture written by a release opens whole in every later one. See released/README.md."""
import json
import shutil

import pytest

from support import syscap
from support.tools import CAPTURES, capsym, stock_names, table_names

RELEASED = sorted(CAPTURES.glob("capsym-*/*.syscap"))


def each_capture(captures):
    return pytest.mark.parametrize("capture", captures, ids=lambda path: f"{path.parent.name}/{path.stem}")


def assert_holds(expected, actual, where):
    """Fields may have been added since."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, where
            assert_holds(value, actual[key], f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(expected) == len(actual), where
        for index, pair in enumerate(zip(expected, actual)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert expected == actual, where


def read_expected(capture):
    """{a command's arguments: what the release printed}"""
    return json.loads(capture.with_suffix(".json").read_text("utf-8"))


def read_output(view, capture):
    text = capsym(*view.split(), capture).stdout
    return json.loads(text) if "--json" in view else text.splitlines()


def test_the_captures_of_0_1_hold_all_that_it_could_write():
    captures = [syscap.Capture(path) for path in RELEASED if path.parent.name == "capsym-0.1"]
    frames = [frame for capture in captures for frame in capture.frames]
    assert {capture.order for capture in captures} == {"<", ">"}
    assert {frame.type for frame in frames} >= {syscap.SAMPLE, syscap.ALLOCATION, syscap.MARK, syscap.CTRSET}
    assert {syscap.c_string(frame.body) for frame in frames if frame.type == syscap.METADATA} == {
        f"capsym.{note}" for note in "recording exec in-exec thread kernel-map kernel-symbol lost gap".split()}


@each_capture(RELEASED)
def test_reads_as_it_did(capture):
    for view, expected in read_expected(capture).items():
        assert_holds(expected, read_output(view, capture), view)


@each_capture(RELEASED)
def test_bundles_again_without_loss(capture):
    expected = read_expected(capture)
    shutil.copy(capture, "again")
    capsym("bundle", "again")
    assert read_output("info --json", "again")["samples"] == expected["info --json"]["samples"]
    if expected["info --json"]["bundled"]:
        view = "export --format=folded --inlines"
        assert read_output(view, "again") == expected[view]


def has_named_samples(capture):
    info = read_expected(capture)["info --json"]
    return info["bundled"] and info["samples"] > 0 and info["allocations"] == 0


@each_capture(list(filter(has_named_samples, RELEASED)))
def test_stock_sysprof_reads_the_same_names(capture):
    assert [names for _, names in stock_names(capture)] == [[name or "?" for name in names]
                                                            for names in table_names(capture)]
