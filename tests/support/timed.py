# SPDX-License-Identifier: LGPL-2.1-or-later
"""A capture of three seconds with a spike, marks and waits."""
from pathlib import Path

from . import profiles, syscap, tools

MS = 10**6
SOURCE = """KEEP void scan (void) {
  BURN (1);
}
HOT (steady) HOT (hiccup) HOT (work) HOT (nap)
int main (void) { return 0; }
"""

# Each is (start, duration) in milliseconds.
FRAMES = [(start, 10) for start in range(100, 1100, 100)] + [(1450, 100)]


def write(path="timed.syscap", spike="hiccup", waits=False):
    """Thread 7 has a sample each millisecond: main;steady;scan, but main;hiccup;scan from 1.4 s to 1.6 s.
    Thread 8 has 300 in `work` in the first 1.5 s, and process 9 has 30 in generated code."""
    Path("prog.c").write_text(SOURCE)
    elf = tools.Elf(tools.build("prog", '#include "prog.c"', "-g"))

    def stack(names):
        return [elf[name] + 1 for name in names.split()]

    with syscap.Writer(path, begin=0, end=3000 * MS) as out:
        out.event(0, "cpu-clock", "nanoseconds", frequency=1000, period=MS)
        for number, name in enumerate(["running", "ready", "wait"] * waits, 1):
            out.event(number, name, "nanoseconds")
        out.process(0, 7, "prog")
        out.process(0, 9, "other")
        elf.map(out, 0, 7)
        generated = profiles.write_names(out, [b"generated"])
        for ms in range(3000):
            out.sample(ms * MS, 7, stack(f"scan {spike if 1400 <= ms < 1600 else 'steady'} main"))
            if ms % 5 == 0 and ms < 1500:
                out.sample(ms * MS, 7, stack("work"), tid=8)
            if ms % 100 == 1:
                out.sample(ms * MS, 9, generated)
        if waits:
            out.sample(0, 7, stack("scan steady main"), event=1, weight=3000 * MS, duration=3000 * MS)
            out.sample(0, 7, stack("work"), tid=8, event=1, weight=300 * MS, duration=300 * MS)
            out.sample(300 * MS, 7, stack("nap work"), tid=8, event=3, weight=2700 * MS, duration=2700 * MS)
        for start, duration in FRAMES:
            out.mark(start * MS, 7, duration * MS, "ui", "frame", f"at {start}")
        out.mark(2000 * MS, 9, 150 * MS, "net", "request")
    tools.capsym("bundle", "--embed=source,code", path)
    return path
