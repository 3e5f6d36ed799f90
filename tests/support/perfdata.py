# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes small perf.data files, in either byte order, from the layouts of perf_event_open(2)."""
import struct
from pathlib import Path
from typing import NamedTuple

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCHES, REGS, STACK = (
    1 << n for n in range(14))
IDENTIFIER = 1 << 16
KERNEL_MODE, USER_MODE, GUEST_KERNEL_MODE = 1, 2, 4
USUAL = IP | TID | TIME | CALLCHAIN | IDENTIFIER
TIME_ENABLED, TIME_RUNNING, READ_ID, GROUP, READ_LOST = (1 << n for n in range(5))
USER_DEFERRED = 2**64 - 640
CPU_CLOCK, CONTEXT_SWITCHES, DUMMY, BPF_OUTPUT = (1, 0), (1, 3), (1, 9), (1, 10)
SUMMED_TIME = 2**64 - 2**32  # of the off-CPU samples that perf appends


class Event(NamedTuple):
    name: str
    fields: int = USUAL
    rate: int = 1000
    is_frequency: bool = False
    kind: tuple[int, int] = (0, 0)  # type and config
    read_format: int = TIME_ENABLED | READ_ID | GROUP
    inherit: bool = False


class PerfData:
    """`events` are the fields of Event; the n-th has the id n + 1."""

    def __init__(self, order="<", events=(("cycles", USUAL),), attr_size=128):
        self.order, self.attr_size, self.data, self.build_ids = order, attr_size, b"", b""
        self.events = [Event(*event) for event in events]
        self.command_line = []

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def record(self, kind, misc, body):
        body += bytes(-len(body) % 8)
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, misc, body, pid, time, tid=None):
        """A record other than a sample, with the first event's trailer."""
        fields = self.events[0].fields
        trailer = [(TID, self.pack("ii", pid, tid or pid)), (TIME, self.pack("Q", time)), (ID, self.pack("Q", 1)),
                   (STREAM_ID, bytes(8)), (CPU, bytes(8)), (IDENTIFIER, self.pack("Q", 1))]
        self.data += self.record(kind, misc, body + bytes(-len(body) % 8)
                                 + b"".join(part for bit, part in trailer if fields & bit))

    def map(self, time, pid, start, end, offset, path, inode=0, build_id=None, mode=USER_MODE):
        identity = struct.pack("B3x20s", len(build_id) // 2, bytes.fromhex(build_id)) if build_id else \
            self.pack("IIQQ", 8, 1, inode, 0)
        self.add(10, mode | (1 << 14) * bool(build_id), self.pack("iiQQQ", pid, pid, start, end - start, offset)
                 + identity + self.pack("II", 5, 2) + path.encode() + b"\0", pid, time)

    def comm(self, time, pid, name, is_exec=False):
        self.add(3, (1 << 13) * is_exec, self.pack("ii", pid, pid) + name.encode() + b"\0", pid, time)

    def lost(self, time, count):
        self.add(2, 0, self.pack("QQ", 1, count), 0, time)

    def throttle(self, time):
        for kind in (5, 6):
            self.add(kind, 0, self.pack("QQQ", time, 1, 1), 0, time)

    def finish_round(self):
        self.data += self.record(68, 0, b"")

    def exit(self, time, pid, tid):
        self.add(4, 0, self.pack("4iQ", pid, 1, tid, 1, time), pid, time, tid)

    def switch(self, time, pid, is_out, is_preempted=False):
        self.add(14, (1 << 13) * is_out | (1 << 14) * is_preempted, b"", pid, time)

    def off_cpu_sample(self, time, pid, tid, period, chain, event):
        """With its data in the raw field, as since Linux 6.16. The usual fields are of another thread."""
        is_summed = time >= SUMMED_TIME
        ids = tid << 32 | pid if is_summed else pid << 32 | tid
        self.sample(time, 0 if is_summed else 99, [], event, USER_MODE if is_summed else KERNEL_MODE, period=0, ip=1,
                    raw=self.pack(f"{len(chain) + 4}Q4x", ids, period, len(chain), *chain, 0))

    def deferred_chain(self, time, pid, cookie, chain, tid=None):
        """The rest of the chains that end in USER_DEFERRED and `cookie`. It has no context marker."""
        self.add(22, USER_MODE, self.pack(f"{len(chain) + 2}Q", cookie, len(chain), *chain), pid, time, tid)

    def counters(self, read_format, values):
        """`values` are by the event's index."""
        times = b"\xdd" * 8 * (read_format & (TIME_ENABLED | TIME_RUNNING)).bit_count()
        rows = [(self.pack("Q", value), self.pack("Q", n + 1) + bytes(8 * bool(read_format & READ_LOST)))
                for n, value in values.items()]
        if read_format & GROUP:
            return self.pack("Q", len(rows)) + times + b"".join(value + rest for value, rest in rows)
        return rows[0][0] + times + rows[0][1]

    def list_build_id(self, path, build_id, mode=USER_MODE):
        body = self.pack("i24s", -1, bytes.fromhex(build_id)) + path.encode() + b"\0"
        self.build_ids += self.record(0, mode, body)

    def sample(self, time, pid, chain, event=0, mode=USER_MODE, tid=None, period=1000, values=None, ip=None,
               raw=b"\xee" * 12):
        ip = ip or next(address for address in chain if address < 2**64 - 4095)
        parts = [
            (IDENTIFIER, self.pack("Q", event + 1)), (IP, self.pack("Q", ip)),
            (TID, self.pack("ii", pid, tid or pid)), (TIME, self.pack("Q", time)), (ADDR, b"\xaa" * 8),
            (ID, self.pack("Q", event + 1)), (STREAM_ID, b"\xbb" * 8), (CPU, bytes(8)),
            (PERIOD, self.pack("Q", period)),
            (READ, self.counters(self.events[event].read_format, values or {98: 1, 99: 1})),
            (CALLCHAIN, self.pack(f"{len(chain) + 1}Q", len(chain), *chain)), (RAW, self.pack("I", len(raw)) + raw),
            (BRANCHES, self.pack("Q", 1) + b"\xff" * 24), (REGS, bytes(8)), (STACK, bytes(8))]
        self.data += self.record(9, mode, b"".join(part for bit, part in parts if self.events[event].fields & bit))

    def attr(self, event):
        flags = bytearray(8)
        for bit, is_set in ((1, event.inherit), (10, event.is_frequency), (18, True)):  # 18 is sample_id_all
            flags[bit // 8] |= is_set << (bit % 8 if self.order == "<" else 7 - bit % 8)
        return (self.pack("IIQQQQ", event.kind[0], self.attr_size, event.kind[1], event.rate, event.fields,
                          event.read_format) + flags).ljust(self.attr_size, b"\0")

    def features(self):
        def text(value):
            size = len(value.encode()) // 64 * 64 + 64
            return self.pack(f"I{size}s", size, value.encode())
        names = b"".join(self.attr(event) + self.pack("I", 1) + text(event.name) + self.pack("Q", n + 1)
                         for n, event in enumerate(self.events))
        return {2: self.build_ids, 3: text("elsewhere"), 6: text("s390x"),
                11: self.pack("I", len(self.command_line)) + b"".join(map(text, self.command_line)),
                12: self.pack("II", len(self.events), self.attr_size) + names}

    def take_records(self):
        """The records so far, which are then forgotten."""
        data, self.data = self.data, b""
        return data

    def write_folder(self, path, parts):
        """As `perf record --threads` does: `parts` are what each thread read."""
        Path(path).mkdir()
        Path(path, "data").write_bytes(self.as_file(in_folder=True))
        for n, part in enumerate(parts):
            Path(path, f"data.{n}").write_bytes(part)

    def as_pipe(self):
        attrs = (self.record(64, 0, self.attr(event) + self.pack("Q", n + 1))
                 for n, event in enumerate(self.events))
        features = (self.record(80, 0, self.pack("Q", bit) + body) for bit, body in self.features().items())
        return self.pack("QQ", 0x32454C4946524550, 16) + b"".join([*attrs, *features, self.data])

    def as_file(self, finished=True, in_folder=False):
        ids = b"".join(self.pack("Q", n + 1) for n in range(len(self.events)))
        attrs = b"".join(self.attr(event) + self.pack("QQ", 104 + 8 * n, 8)
                         for n, event in enumerate(self.events))
        data_at, features = 104 + len(ids) + len(attrs), self.features() if finished else {}
        features |= {24: self.pack("Q", 1)} if in_folder else {}
        at, table = data_at + len(self.data) + 16 * len(features), b""
        for body in features.values():
            table, at = table + self.pack("QQ", at, len(body)), at + len(body)
        header = self.pack("10Q24x", 0x32454C4946524550, 104, self.attr_size + 16, 104 + len(ids), len(attrs), data_at,
                           len(self.data) * finished, 0, 0, sum(1 << bit for bit in features))
        return b"".join([header, ids, attrs, self.data, table, *features.values()])
