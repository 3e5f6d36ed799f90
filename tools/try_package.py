# SPDX-License-Identifier: LGPL-2.1-or-later
"""Uses what package.py built, as an ordinary user, in new systems. Usage, as root: try_package.py PACKAGES FOLDER"""
import platform
import shutil
import sys
from pathlib import Path

import debian
import known_program
from commands import run

LIBRARY_USER = """#include <capsym.h>
int main (void) { return !CAPSYM_IS_SOURCE (capsym_symbols_source_new ()); }"""


def as_user(root: Path, script: str) -> str:
    return run(*debian.inside(root, "su", "-s", "/bin/sh", "nobody", "-c", f"set -e; cd /tmp; {script}"))


def install(root: Path, *packages: str) -> None:
    """Takes capsym's own packages from /packages, and no recommended ones, so that a missing dependency shows."""
    files = [f"/packages/{file.name}" for name in packages for file in (root / "packages").glob(f"{name}_*.deb")]
    others = [name for name in packages if "capsym" not in name]
    run(*debian.inside(root, "apt-get", "install", "--yes", "--no-install-recommends", *files, *others))


def try_debs(packages: Path, folder: Path) -> None:
    release = debian.find_archive()[1]
    base, root = folder / f"{release}-minimal", folder / "with-packages"
    debian.bootstrap(base, release)
    shutil.rmtree(root, ignore_errors=True)
    run("cp", "--archive", base, root)
    shutil.copytree(packages, root / "packages")
    known_program.install(root, "known", "cc")
    run(*debian.inside(root, "apt-get", "update"))

    install(root, "capsym", "capsym-common")
    known_program.check("The package capsym", as_user(root, "sh /opt/job /opt/known"))
    assert not list((root / "etc/systemd").rglob("capsym.service")), "installing has enabled the service"

    # The library bundles this capture, so it must find all its parts.
    install(root, "libcapsym1", "gir1.2-capsym-1", "python3-gi")
    hottest = as_user(root, """capsym record --no-decode later.syscap -- /opt/known
        python3 -c 'import gi; gi.require_version("Capsym", "1"); from gi.repository import Capsym
Capsym.SymbolsSource.new().bundle("later.syscap", "named.syscap", Capsym.OutputFlags.NONE, None)'
        python3 /usr/share/doc/capsym/examples/hottest.py named.syscap""")
    assert hottest.split()[1:3] == ["leaf", "/opt/known"], hottest

    install(root, "libcapsym-dev", "libcapsym-sysprof1", "capsym-app", "gcc")
    (root / "opt/user.c").write_text(LIBRARY_USER)
    as_user(root, "gcc /opt/user.c $(pkg-config --cflags --libs capsym-1); ./a.out; capsym-app --version")
    print("The other packages: Python bundles and reads a capture, a C program links, and capsym-app starts")


def try_without_glibc(recorder: Path, root: Path) -> None:
    """The system is like Alpine: BusyBox and musl."""
    shutil.rmtree(root, ignore_errors=True)
    for name in "bin", "dev", "etc", "lib", "mnt", "proc", "sys", "tmp":
        (root / name).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    (root / "etc/passwd").write_text("nobody:x:65534:65534::/:/bin/sh\n")
    (root / "etc/group").write_text("nobody:x:65534:\n")
    shutil.copy("/bin/busybox", root / "bin")
    run("chroot", root, "/bin/busybox", "--install", "-s", "/bin")
    shutil.copy(f"/lib/ld-musl-{platform.machine()}.so.1", root / "lib")
    shutil.copy(recorder, root / "bin/capsym")
    known_program.install(root, "known", "musl-gcc")
    known_program.check(f"{recorder.name} with musl", as_user(root, "sh /opt/job /opt/known"), start=".*;")


def main(packages: Path, folder: Path) -> None:
    recorders = list(packages.glob(f"capsym-*-{platform.machine()}"))
    if not recorders or not list(packages.glob("capsym_*.deb")):
        sys.exit("dev: run ./dev package first")
    try_without_glibc(recorders[0], folder / "without-glibc")
    try_debs(packages, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
