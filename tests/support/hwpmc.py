# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writing logs as the kernel of FreeBSD 13 or 14 does on amd64, by its sys/dev/hwpmc/hwpmc_logging.c."""
import struct

TICKS_PER_MS = 2_000_000
FIRST_TICK = 10**12


class Log:
    """Times are in milliseconds."""

    def __init__(self, release=14, rate=TICKS_PER_MS * 1000):
        self.release, self.data = release, b""
        self.add(3, 0, struct.pack("<IIQqq64s", (release - 4) << 24, 0x93, rate, 1_700_000_000, 0, b"GenuineIntel"))

    def add(self, kind, time, body):
        body += bytes(-len(body) % 8)
        self.data += struct.pack("<HBB4xQ", 16 + len(body), kind, 0xEE, FIRST_TICK + time * TICKS_PER_MS) + body

    def counter(self, counter, event, period, name=None):
        fields = struct.pack("<III4xQ", counter, event, 0, period)
        self.add(17, 0, fields + name.encode().ljust(56, b"\0")) if name else self.add(5, 0, fields)

    def exec(self, time, pid, path, *addresses):
        """In 13 the entry point; in 14 the loader's base and how far the program was moved."""
        self.add(9, time, struct.pack(f"<iI{len(addresses)}Q", pid, 0, *addresses) + path.encode() + b"\0")

    def map(self, time, pid, start, path):
        self.add(14, time, struct.pack("<i4xQ", pid, start) + path.encode() + b"\0")

    def unmap(self, time, pid, start, end):
        self.add(15, time, struct.pack("<i4xQQ", pid, start, end))

    def fork(self, time, parent, child):
        self.add(11, time, struct.pack("<ii", parent, child))

    def process(self, time, pid, name):
        self.add(20, time, struct.pack("<iI20s", pid, 0, name.encode()))

    def thread(self, time, pid, tid, name):
        self.add(18, time, struct.pack("<iiI4x20s", tid, pid, 0, name.encode()))

    def sample(self, time, pid, addresses, counter=1, tid=100001):
        is_user = addresses[0] < 2**63
        self.add(16, time, struct.pack(f"<iiII{len(addresses)}Q", pid, tid, counter, 1 << 16 | is_user, *addresses))


def everything(release):
    log = Log(release)
    log.counter(1, 7, 65536)
    log.counter(2, 8, 1, "LOCK.FAILED")
    log.process(0, 7, "sh")
    log.thread(0, 7, 100001, "worker")
    log.map(0, -1, 0xFFFFFFFF80200000, "kernel")
    log.exec(1, 7, "/bin/prog", *[0x1000] * (release - 12))
    log.map(2, 7, 0x2000, "/lib/libc.so.7")
    log.fork(3, 7, 8)
    for counter in 1, 2, 3:
        log.sample(4, 8, [0xFFFFFFFF80200010, 0x2010], counter)
    log.unmap(5, 7, 0x2000, 0x3000)
    log.add(2, 6, b"")
    return log
