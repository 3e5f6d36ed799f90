# SPDX-License-Identifier: LGPL-2.1-or-later
"""Files and whole systems of other Debian releases and architectures, from the mirror that apt is set to."""
import re
import shutil
import sys
from pathlib import Path

from commands import run, say

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"

# The mounts belong to a namespace, so they end with the command. Unlike chroot, pivot_root lets
# programs make user namespaces.
ENTER = """root=$1; shift
mount --bind "$root" "$root"; cd "$root"
mount -t proc none proc; mount --rbind /sys sys; mount --rbind /dev dev
pivot_root . mnt; cd /; /bin/umount -l /mnt
hash -r
exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root DEBIAN_FRONTEND=noninteractive "$@"
"""


def find_archive() -> tuple[str, str]:
    """The mirror and the release of this system."""
    rows = run("apt-get", "indextargets", "--format", "$(REPO_URI) $(CODENAME)", "Label: Debian").splitlines()
    if not rows:
        sys.exit("dev: this needs a Debian mirror in apt's sources, and “apt-get update”")
    mirror, release = min(map(str.split, rows), key=lambda row: len(row[1]))
    return mirror, release


def list_sources(release: str) -> list[str]:
    """The release, and its security updates if this system has those."""
    updates = run("apt-get", "indextargets", "--format", "$(REPO_URI) $(CODENAME)", f"Codename: {release}-security")
    return [f"{find_archive()[0]} {release}", *set(updates.splitlines())]


def write_apt_settings(root: Path) -> None:
    """Gives another apt this one's proxies and its checks of dates."""
    settings = re.findall(r"(?mi)^Acquire::(?:https?::|Check-).*\n", run("apt-config", "dump"))
    (root / "etc/apt/apt.conf.d").mkdir(parents=True, exist_ok=True)
    (root / "etc/apt/apt.conf.d/50host").write_text("".join(settings))


class Archive:
    """An apt with a folder of its own. It needs no root and changes nothing on the system."""

    def __init__(self, folder: Path, release: str, architecture: str) -> None:
        self.folder = folder / f"apt-{release}-{architecture}"
        for name in "etc/apt/preferences.d", "var/lib/apt/lists/partial", "var/cache/apt/archives/partial":
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        write_apt_settings(self.folder)
        (self.folder / "status").touch()
        (self.folder / "etc/apt/sources.list").write_text(
            "".join(f"deb [signed-by={KEYRING}] {source} main\n" for source in list_sources(release)))
        (self.folder / "apt.conf").write_text(
            f'Dir "{self.folder}"; Dir::State::status "{self.folder}/status"; Acquire::Languages "none";\n'
            f'APT::Architecture "{architecture}"; APT::Architectures {{ "{architecture}"; }};\n')
        self.apt("apt-get", "update", "--error-on=any")

    def apt(self, *argv: str) -> str:
        return run("env", f"APT_CONFIG={self.folder}/apt.conf", *argv, cwd=self.folder)

    def list_dependencies(self, package: str) -> list[str]:
        return re.findall(r"Depends: (\S+)", self.apt("apt-cache", "depends", package))

    def unpack(self, packages: list[str], root: Path, with_dependencies: bool = False) -> None:
        """Puts the packages' files under `root`, and runs none of their scripts."""
        if with_dependencies:
            plan = self.apt("apt-get", "install", "--simulate", "--no-install-recommends", *packages)
            packages = re.findall(r"(?m)^Inst (\S+)", plan)
        self.apt("apt-get", "download", *packages)
        root.mkdir(parents=True, exist_ok=True)
        for package in self.folder.glob("*.deb"):
            run("dpkg-deb", "--extract", package, root)
            package.unlink()


def bootstrap(root: Path, release: str) -> None:
    """Makes a minimal system, unless an earlier call has. Needs root."""
    if (root / "etc/apt/apt.conf.d/50host").exists():
        return
    say(f"installing Debian {release} in {root}")
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    run("unshare", "--mount", "debootstrap", "--variant=minbase", release, root, find_archive()[0])
    shutil.copy("/etc/hosts", root / "etc")
    (root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\n# Packages start no services here.\nexit 101\n")
    (root / "usr/sbin/policy-rc.d").chmod(0o755)
    (root / "etc/dpkg/dpkg.cfg.d/no-sync").write_text("force-unsafe-io\n")
    write_apt_settings(root)


def inside(root: Path, *argv: object) -> list[str]:
    """The command that runs `argv` with `root` as its whole file system. Needs root."""
    return ["unshare", "--mount", "sh", "-ec", ENTER, "sh", str(root), *map(str, argv)]
