# SPDX-License-Identifier: LGPL-2.1-or-later
"""Records on Debian's kernel under qemu, while a module is unloaded and replaced, and checks the names."""
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

MODULE = """#include <linux/module.h>
#include <linux/proc_fs.h>
static volatile int sink;
static __always_inline void NAME_step(void) { for (int i = 0; i < 1000000; i++) sink++; }
static ssize_t NAME_read(struct file *f, char __user *to, size_t n, loff_t *at) { NAME_step(); return 1; }
static const struct proc_ops ops = { .proc_read = NAME_read };
static int __init start(void) { proc_create("spin", 0444, NULL, &ops); return 0; }
static void __exit stop(void) { remove_proc_entry("spin", NULL); }
module_init(start);
module_exit(stop);
MODULE_LICENSE("GPL");
"""

# Debian's own module `loop` works first.
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev
insmod /loop.ko; dd if=/dev/zero of=/disk bs=1M count=8; losetup /dev/loop0 /disk
capsym record /c --frequency=200 --no-decode -a -- sh -c '
  timeout 3 sh -c "while :; do dd if=/dev/loop0 of=/dev/null bs=512 iflag=direct 2>&-; done"
  for build in old new; do
    insmod /$build.ko; sleep 1; timeout 2 cat /proc/spin >/dev/null; sleep 1; rmmod spin; sleep 1
  done'
stty -F /dev/ttyS1 raw; gzip </c >/dev/ttyS1
poweroff -f
"""


def run(*argv: object, cwd: Path | None = None) -> str:
    return subprocess.run(list(map(str, argv)), check=True, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, text=True,
                          cwd=cwd, timeout=600).stdout


def make_root(capsym: Path, folder: Path, release: str) -> None:
    root = folder / "root"
    for name in "bin", "proc", "sys", "dev", "tmp", "var/tmp":
        (root / name).mkdir(parents=True)
    for build in "old", "new":
        source = folder / "builds" / build
        source.mkdir(parents=True)
        (source / "spin.c").write_text(MODULE.replace("NAME", build))
        (source / "Makefile").write_text("obj-m := spin.o\n")
        run("make", "-C", f"/usr/src/linux-headers-{release}", f"M={source}", "modules")
        shutil.copy(source / "spin.ko", root / f"{build}.ko")
    shutil.copy(next((folder / "image").rglob("loop.ko*")), root / "loop.ko")
    for program in capsym, Path("/bin/busybox"):
        shutil.copy(program, root / "bin")
    for library in re.findall(r"/\S+", run("ldd", capsym)):
        (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, root / library[1:])
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    run("sh", "-c", "find . | busybox cpio -o -H newc >../initrd", cwd=root)


def main(capsym: Path, folder: Path) -> None:
    release = max(Path("/usr/src").glob("linux-headers-*-cloud-amd64")).name.removeprefix("linux-headers-")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    run("apt-get", "download", f"linux-image-{release}", cwd=folder)
    run("dpkg-deb", "-x", next(folder.glob("*.deb")), folder / "image")
    make_root(capsym, folder, release)
    (folder / "console").write_text(run(
        "qemu-system-x86_64", "-m", 512, "-display", "none", "-nic", "none", "-no-reboot", "-serial", "stdio",
        "-serial", f"file:{folder}/c.gz", "-kernel", folder / f"image/boot/vmlinuz-{release}",
        "-initrd", folder / "initrd", "-append", "console=ttyS0 quiet panic=-1"))
    run("gzip", "-d", folder / "c.gz")

    # Without the embedded kallsyms, only the files can name the modules.
    capture = folder / "c"
    capture.write_bytes(capture.read_bytes().replace(b"/proc/kallsyms", b"/proc/nothing_"))
    run(capsym, "bundle", capture, "--sysroot", folder / "image", "--debug-dir", folder / "builds")
    totals: dict[str, int] = {}
    for seconds in range(int(json.loads(run(capsym, "info", "--json", capture))["duration_ns"] / 1e9) + 1):
        report = run(capsym, "report", "--json", "--inlines", f"--time={seconds},{seconds + 1}", capture)
        rows = json.loads(report)["rows"]
        names = {row["name"]: row["total"] for row in rows if row["module"] in ("[spin]", "[loop]")}
        assert not {"old_read", "new_read"} <= set(names), f"both builds at {seconds} s"
        assert "old_read" not in names or "new_read" not in totals, "the old build after the new one"
        totals |= {name: totals.get(name, 0) + count for name, count in names.items()}
    print(f"Linux {release}: {totals}")
    assert min(totals.get(name, 0) for name in ("old_read", "old_step", "new_read", "new_step")) > 100
    assert totals.get("loop_process_work", 0) > 0 and not any("+0x" in name for name in totals)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
