#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints a line `TID NAME WEIGHT` for each thread of a capture, busiest first. Usage: threads.py CAPTURE"""
import sys

import gi

gi.require_version("Capsym", "1")
from gi.repository import Capsym  # noqa: E402

profile = Capsym.Profile.open(Capsym.Capture.open(sys.argv[1], None), None)
for thread in profile.list_totals(Capsym.Grouping.THREAD, None):
    print(thread.get_tid(), thread.get_name(), thread.get_self())
