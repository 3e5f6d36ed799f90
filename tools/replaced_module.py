# SPDX-License-Identifier: LGPL-2.1-or-later
"""Records on Debian's kernel under qemu, while a module is unloaded and replaced, and checks the names."""
import json
import shutil
from pathlib import Path

from commands import run
from guest import Guest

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

# Debian's own module `loop` works first. A module is named up to the recorder's last look at it, and each new module
# makes the recorder read kallsyms before it looks again. That takes seconds under emulation, so each stays loaded long.
SCRIPT = """insmod /loop.ko; dd if=/dev/zero of=/disk bs=1M count=8; losetup /dev/loop0 /disk
capsym record /out/c --frequency=200 --no-decode -a -- sh -c '
  timeout 3 sh -c "while :; do dd if=/dev/loop0 of=/dev/null bs=512 iflag=direct 2>&-; done"
  for build in old new; do
    insmod /$build.ko; sleep 1; timeout 2 cat /proc/spin >/dev/null; sleep 10; rmmod spin; sleep 1
  done'
"""


def build_modules(guest: Guest) -> None:
    for build in "old", "new":
        source = guest.folder / "builds" / build
        source.mkdir(parents=True)
        (source / "spin.c").write_text(MODULE.replace("NAME", build))
        (source / "Makefile").write_text("obj-m := spin.o\n")
        run("make", "-C", f"/usr/src/linux-headers-{guest.kernel}", f"M={source}", "modules")
        shutil.copy(source / "spin.ko", guest.root / f"{build}.ko")
    shutil.copy(next(guest.image.rglob("loop.ko*")), guest.root / "loop.ko")


def find_kernel() -> str:
    """The one whose headers are installed."""
    return max(Path("/usr/src").glob("linux-headers-*-cloud-amd64")).name.removeprefix("linux-headers-")


def check(guest: Guest, capsym: Path) -> None:
    build_modules(guest)
    capture = guest.run(SCRIPT) / "c"

    # Without the embedded kallsyms, only the files can name the modules.
    capture.write_bytes(capture.read_bytes().replace(b"/proc/kallsyms", b"/proc/nothing_"))
    run(capsym, "bundle", capture, "--sysroot", guest.image, "--debug-dir", guest.folder / "builds")
    totals: dict[str, int] = {}
    for seconds in range(int(json.loads(run(capsym, "info", "--json", capture))["duration_ns"] / 1e9) + 1):
        report = run(capsym, "report", "--json", "--inlines", f"--time={seconds},{seconds + 1}", capture)
        rows = json.loads(report)["rows"]
        names = {row["name"]: row["total"] for row in rows if row["module"] in ("[spin]", "[loop]")}
        assert not {"old_read", "new_read"} <= set(names), f"both builds at {seconds} s"
        assert "old_read" not in names or "new_read" not in totals, "the old build after the new one"
        totals |= {name: totals.get(name, 0) + count for name, count in names.items()}
    print(f"Linux {guest.kernel}, a replaced module: {totals}")
    assert min(totals.get(name, 0) for name in ("old_read", "old_step", "new_read", "new_step")) > 100
    assert totals.get("loop_process_work", 0) > 0 and not any("+0x" in name for name in totals)
