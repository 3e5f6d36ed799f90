#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# What `meson test` runs. Usage: run-suite.sh BUILD_FOLDER
set -eu

# The tests use nearly every target, and meson builds only those that a test names.
meson compile -C "$1"
export CAPSYM_BUILD="$1"
cd "$(dirname "$0")/.."

# The system's Python sees the system's pytest and PyGObject.
python=$(command -v /usr/bin/python3 || command -v python3)
set --
if "$python" -c 'import xdist' 2>/dev/null; then set -- --numprocesses=auto --maxprocesses=4 --dist=loadfile; fi
exec "$python" -B -m pytest "$@"
