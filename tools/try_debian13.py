# SPDX-License-Identifier: LGPL-2.1-or-later
"""Builds and tests on Debian 13, with warnings as errors. Usage, as root: try_debian13.py FOLDER [PYTEST_ARGUMENT…]"""
import subprocess
import sys
from pathlib import Path

import debian
from commands import copy_sources

# The copy has no .git, as a tarball has none. The first ./dev installs the packages and builds.
SCRIPT = """cd /usr/src/capsym
export CAPSYM_SETUP='-Dwerror=true -Dc_link_args=-Wl,--fatal-warnings --fatal-meson-warnings'
[ $# = 0 ] || exec ./dev test "$@"
./dev test --version
exec meson test -C _build --verbose
"""


def main(folder: Path, pytest_arguments: list[str]) -> int:
    root = folder / "trixie"
    debian.bootstrap(root, "trixie")
    copy_sources(root / "usr/src/capsym")
    return subprocess.run(debian.inside(root, "sh", "-ec", SCRIPT, "sh", *pytest_arguments)).returncode


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
