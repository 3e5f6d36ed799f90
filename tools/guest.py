# SPDX-License-Identifier: LGPL-2.1-or-later
"""A machine under qemu, with one of Debian's kernels and BusyBox."""
import base64
import re
import shutil
from pathlib import Path

import debian
from commands import run
from static_recorder import ARCHITECTURES

QEMU = {"x86_64": (["-cpu", "qemu64"], "ttyS0"), "aarch64": (["-machine", "virt", "-cpu", "cortex-a72"], "ttyAMA0")}

# The guest's clock counts instructions, so a busy host does not cost it samples.
COMMON_OPTIONS = "-icount shift=3,sleep=off -m 1024 -display none -nic none -no-reboot".split()

# The console is the only way out, so /out leaves through it as text.
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev
chmod 1777 /tmp /var/tmp
sh /script
dmesg -n 1; tar -cz out | uuencode -m out
poweroff -f
"""


class Guest:
    """Takes the newest kernel of a Debian release unless `kernel` names one. Files put under `root` are the guest's."""

    def __init__(self, folder: Path, machine: str, release: str, recorder: Path, kernel: str = "") -> None:
        self.folder, self.machine, self.root, self.image = folder, machine, folder / "root", folder / "image"
        shutil.rmtree(folder, ignore_errors=True)
        archive = debian.Archive(folder, release, ARCHITECTURES[machine])
        newest = archive.list_dependencies(f"linux-image-cloud-{ARCHITECTURES[machine]}")[0]
        self.kernel = kernel or newest.removeprefix("linux-image-")
        archive.unpack([f"linux-image-{self.kernel}", "busybox-static"], self.image)

        for name in "bin", "dev", "etc", "out", "proc", "sys", "tmp", "var/tmp":
            (self.root / name).mkdir(parents=True)
        shutil.copy(next(self.image.glob("**/bin/busybox")), self.root / "bin")
        shutil.copy(recorder, self.root / "bin/capsym")
        (self.root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n")
        (self.root / "init").write_text(INIT)
        (self.root / "init").chmod(0o755)

    def run(self, script: str) -> Path:
        """Boots, runs the script as root, and returns a copy of the guest's folder /out."""
        (self.root / "script").write_text(script)
        run("sh", "-c", "find . | busybox cpio -o -H newc -R 0:0 >../initrd", cwd=self.root)
        options, console = QEMU[self.machine]
        run(f"qemu-system-{self.machine}", *options, *COMMON_OPTIONS, "-serial", f"file:{self.folder}/console",
            "-kernel", self.image / f"boot/vmlinuz-{self.kernel}", "-initrd", self.folder / "initrd",
            "-append", f"console={console} quiet panic=-1", timeout=1200)
        text = (self.folder / "console").read_text(errors="replace")
        archive = re.search(r"(?s)begin-base64 \d+ out\n(.*)\n====\n", text)
        assert archive, f"the guest did not finish:\n{text}"
        (self.folder / "out.tar.gz").write_bytes(base64.b64decode(archive[1]))
        run("tar", "-xf", "out.tar.gz", cwd=self.folder)
        return self.folder / "out"
