# SPDX-License-Identifier: LGPL-2.1-or-later
"""Builds the Debian packages and the self-contained recorders. Usage: package.py OUTPUT WORK_FOLDER [PART…]"""
import email.utils
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import static_recorder
from commands import TOP, copy_sources, run, say


def read_version() -> str:
    return str(json.loads(run("meson", "introspect", "--projectinfo", TOP / "meson.build"))["version"])


def make_changelog(version: str) -> str:
    maintainer, = re.findall(r"(?m)^Maintainer: (.*)", (TOP / "packaging/debian/control").read_text())
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    date = email.utils.formatdate(int(epoch) if epoch else None, localtime=True)
    return (f"capsym ({version}) unstable; urgency=medium\n\n"
            f"  * Build of capsym {version}.\n\n -- {maintainer}  {date}\n")


def build_debs(output: Path, folder: Path, version: str) -> None:
    say("building the Debian packages")
    shutil.rmtree(folder, ignore_errors=True)
    source = folder / "capsym"
    copy_sources(source)
    shutil.copytree(source / "packaging/debian", source / "debian")
    (source / "debian/changelog").write_text(make_changelog(version))

    # Debian 13 has no Sysprof 3.
    has_sysprof = subprocess.run(["pkg-config", "--exists", "sysprof-4"]).returncode == 0
    profiles = [] if has_sysprof else ["--build-profiles=pkg.capsym.nosysprof"]
    (folder / "log").write_text(run("dpkg-buildpackage", "--build=binary", "--no-sign", *profiles, cwd=source))
    print(run("lintian", "--fail-on=error", *folder.glob("*.changes")), end="")

    for old in output.glob("*.deb"):
        old.unlink()
    for package in folder.glob("*.deb"):
        shutil.copy(package, output)


def main(output: Path, folder: Path, parts: list[str]) -> None:
    known = ["debs", *static_recorder.ARCHITECTURES]
    if not set(parts) <= set(known):
        sys.exit(f"dev: the parts are {', '.join(known)}")
    version = read_version()
    output.mkdir(parents=True, exist_ok=True)
    for part in parts or known:
        if part == "debs":
            build_debs(output, folder / "debs", version)
        elif (toolchain := static_recorder.Toolchain(folder, part)).is_installed():
            program = static_recorder.build(toolchain)
            for old in output.glob(f"capsym-*-{part}"):
                old.unlink()
            shutil.copy(program, output / f"capsym-{version}-{part}")
        elif parts:
            sys.exit(f"dev: the recorder for {part} needs the packages clang and lld")
        else:
            say(f"leaving out the recorder for {part}, which needs the packages clang and lld")
    print(*sorted(output.iterdir()), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
