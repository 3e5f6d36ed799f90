# SPDX-License-Identifier: LGPL-2.1-or-later
"""Has a release write one small capture of each kind. Usage, as root: make_captures.py PREFIX FOLDER"""
import os
import shutil
import struct
import sys
import tempfile
from pathlib import Path

from support import perfdata, syscap
from support.syscap import KERNEL, USER
from support.tools import Elf, build, build_demo_sysroot, run

IMAGE, MODULE, BPF = 0xFFFFFFFF81000000, 0xFFFFFFFFC0000000, 0xFFFFFFFFC0800000
KALLSYMS = f"""{IMAGE:x} T _text
{IMAGE + 0x100:x} T vfs_read
{IMAGE + 0x300:x} T _etext
{MODULE:x} t disk_read\t[disk]
"""
PROGRAM = """
KEEP void touch(void) { char *p = malloc(1 << 20); for (int i = 0; i < 20; i++) ((volatile char *)p)[i << 12] = 1; }
KEEP void spin(void) { BURN(40); }
KEEP void *work(void *unused) { spin(); return NULL; }
int main(int argc, char **argv) {
  pthread_t thread;
  if (argc > 1) return argc > 2 ? execv(argv[0], (argv[argc - 1] = NULL, argv)) : 0;
  touch(); pthread_create(&thread, NULL, work, NULL); spin(); pthread_join(thread, NULL);
}"""


def drop_machine_files(path):
    """Removes the embedded copies of /proc, which list the recording machine's mounts."""
    capture = syscap.Capture(path)
    kept = (frame.raw for frame in capture.frames
            if not (frame.type == syscap.FILE_CHUNK and frame.body[4:].startswith(b"/proc/")))
    Path(path).write_bytes(capture.header + b"".join(kept))


def make_recordings(capsym):
    program = build("prog", PROGRAM, "-g", "-pthread")

    def record(name, *options, command=(program,), counters=False):
        no_counters = [] if counters else ["--no-cpu", "--no-memory", "--no-disk", "--no-network"]
        run(capsym, "record", *no_counters, *options, name, "--", *command)
        drop_machine_files(name)

    record("fixed-frequency.syscap", "--event=cpu-clock", "--frequency=250")
    record("second", "--event=cpu-clock", "--frequency=250")
    run(capsym, "merge", "fixed-frequency.syscap", "second", "-o", "merged.syscap")
    record("no-decode.syscap", "--no-decode", "--frequency=250")
    record("page-faults.syscap", "--event=page-faults")
    record("in-exec.syscap", "--frequency=5000", command=[program, *"12345678"])

    with syscap.Writer("marks") as out:
        out.frame(syscap.MARK, 5, 1, struct.pack("q24s40s", 1000, b"Demo", b"Step") + b"the first\0")
    record("marks-counters.syscap", "--use-trace-fd", "--frequency=250", counters=True,
           command=["bash", "-c", "cat marks >&$SYSPROF_TRACE_FD; sleep 0.6; exec ./prog"])


def make_bundles(capsym, demo, stack):
    for name, order in ("big-endian.syscap", ">"), ("allocations.syscap", "<"):
        with syscap.Writer(name, order) as out:
            out.process(1, 10, "demo")
            demo.map(out, 2, 10, "/opt/demo/demo")
            for n in range(3):
                if order == ">":
                    out.sample(10 + n, 10, stack[n:])
                else:
                    out.allocation(10 + n, 10, 0x1000 + 0x1000 * n, 100 << n, stack[n:])
        run(capsym, "bundle", "--sysroot=sysroot", name)


def make_import(capsym, demo, stack):
    """With a kernel module, a BPF program and lost records, which a short recording does not meet."""
    data = perfdata.PerfData()
    data.map(0, -1, IMAGE, IMAGE + 0x300, IMAGE, "[kernel.kallsyms]_text", mode=perfdata.KERNEL_MODE)
    data.map(0, -1, MODULE, MODULE + 0x1000, 0, "/lib/modules/disk.ko", mode=perfdata.KERNEL_MODE)
    data.comm(1, 10, "demo", is_exec=True)
    demo.map(data, 2, 10, "/opt/demo/demo")
    data.add(17, 0, data.pack("QIHH", BPF, 0x100, 1, 0) + b"bpf_prog_filter\0", 10, 3)
    for n, address in enumerate([IMAGE + 0x110, MODULE + 0x10, BPF + 0x10]):
        data.sample(10 + n, 10, [KERNEL, address, USER, *stack], mode=perfdata.KERNEL_MODE)
    data.sample(20, 10, [USER, *stack])
    data.lost(30, 7)
    Path("perf.data").write_bytes(data.as_file())
    Path("kallsyms").write_text(KALLSYMS)
    run(capsym, "import", "--sysroot=sysroot", "--kallsyms=kallsyms", "perf.data", "-o", "imported.syscap")


def make_gap(capsym):
    """The program stops its recorder while it makes more maps than the ring holds."""
    program = build("flood", """KEEP void spin(void) { BURN(40); }
    int main(void) {
      spin(); usleep(200000); kill(getppid(), SIGSTOP); usleep(50000);
      for (int i = 0; i < 70000; i++) munmap(mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
      kill(getppid(), SIGCONT); usleep(200000); mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      usleep(200000); spin();
    }""")
    run(capsym, "record", "--no-cpu", "--no-memory", "--no-disk", "--no-network", "--frequency=100", "--buffer-size=2",
        "gap.syscap", "--", program)
    drop_machine_files("gap.syscap")

    # Thousands of those maps were recorded, and no sample is in one.
    capture = syscap.Capture("gap.syscap")
    flood = {frame for frame, *_, path, _ in capture.maps() if "anon" in path}
    Path("gap.syscap").write_bytes(capture.header + b"".join(f.raw for f in capture.frames if f not in flood))


def main(prefix, folder):
    capsym = prefix / "bin/capsym"
    with tempfile.TemporaryDirectory(prefix="demo-") as scratch:
        os.chdir(scratch)
        demo = Elf(build_demo_sysroot() / "opt/demo/demo")
        stack = [demo[name] + 5 for name in ("demo_leaf", "demo_middle", "demo_outer", "main")]
        make_recordings(capsym)
        make_bundles(capsym, demo, stack)
        make_import(capsym, demo, stack)
        make_gap(capsym)
        for capture in Path().glob("*.syscap"):
            if not (folder / capture).exists():
                shutil.copyfile(capture, folder / capture)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
