# SPDX-License-Identifier: LGPL-2.1-or-later
"""Builds the command as one static file, for this machine or for another architecture."""
import os
import platform
import shutil
from pathlib import Path

import debian
from commands import TOP, run, say

# Debian's name for each machine.
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}

# Debian's cross gcc cannot be installed beside gcc-multilib, which the tests need.
CROSS_TOOLS = ["clang", "ld.lld"]
CROSS_PACKAGES = ["libbz2-dev", "libc6-dev", "libdw-dev", "libglib2.0-dev", "libiberty-dev", "liblzma-dev",
                  "libprotobuf-c-dev", "libzstd-dev"]
FEATURES = ["demangle", "jvmti", "pprof", "xz", "zstd"]


class Toolchain:
    """The compiler for one machine. For another machine than this one, `sysroot` has Debian's libraries."""

    def __init__(self, folder: Path, machine: str) -> None:
        self.folder, self.machine = folder / machine, machine
        self.sysroot, self.cross_file = self.folder / "sysroot", self.folder / "cross.ini"
        self.is_cross = machine != platform.machine()
        self.cc = ["cc"]
        if self.is_cross:
            self.cc = ["clang", f"--target={machine}-linux-gnu", f"--sysroot={self.sysroot}", "-fuse-ld=lld",
                       "-Qunused-arguments"]

    def is_installed(self) -> bool:
        return not self.is_cross or all(map(shutil.which, CROSS_TOOLS))

    def unpack_sysroot(self) -> None:
        shutil.rmtree(self.sysroot, ignore_errors=True)
        archive = debian.Archive(self.folder, debian.find_archive()[1], ARCHITECTURES[self.machine])
        libgcc = f"libgcc-{run('gcc', '-dumpversion').strip()}-dev"
        archive.unpack([*CROSS_PACKAGES, libgcc], self.sysroot, with_dependencies=True)
        if not (self.sysroot / "lib").exists():
            (self.sysroot / "lib").symlink_to("usr/lib")
        for link in list(self.sysroot.rglob("*.so*")):
            if link.is_symlink() and (target := os.readlink(link)).startswith("/"):
                link.unlink()
                link.symlink_to(self.sysroot / target[1:])

    def write_cross_file(self) -> None:
        search = [f"{self.sysroot}/usr/{name}/pkgconfig" for name in (f"lib/{self.machine}-linux-gnu", "share")]
        self.cross_file.write_text(
            f"[binaries]\nc = {self.cc}\nar = 'ar'\npkgconfig = 'pkg-config'\n"
            f"[properties]\nsys_root = '{self.sysroot}'\npkg_config_libdir = {search}\n"
            f"[host_machine]\nsystem = 'linux'\nendian = 'little'\n"
            f"cpu_family = '{self.machine}'\ncpu = '{self.machine}'\n")


def build(toolchain: Toolchain) -> Path:
    """Returns the program. A later call builds only what has changed."""
    say(f"building the self-contained recorder for {toolchain.machine}")
    folder = toolchain.folder / "build"
    if toolchain.is_cross and not toolchain.cross_file.exists():
        toolchain.unpack_sysroot()
        toolchain.write_cross_file()
    if not (folder / "build.ninja").exists():
        run("meson", "setup", folder, TOP, "-Dstatic=true", "-Ddebug=false", "-Doptimization=2", "-Dc_link_args=-s",
            "-Dauto_features=disabled", *(f"-D{name}=enabled" for name in FEATURES),
            *(["--cross-file", toolchain.cross_file] if toolchain.is_cross else []))
    run("ninja", "-C", folder, "packaging/static/capsym")
    return folder / "packaging/static/capsym"
