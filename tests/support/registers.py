# SPDX-License-Identifier: LGPL-2.1-or-later
"""Takes registers out of real samples, which leaves what /proc tells of a blocked thread."""
import struct

from .perfdata import ADDR, CALLCHAIN, CPU, ID, IDENTIFIER, IP, PERIOD, REGS, STREAM_ID, TID, TIME

SAMPLE, ATTR = 9, 64
SP_AND_IP = 0b11 << 7  # by perf's numbers for x86
BEFORE_CHAIN = IDENTIFIER | IP | TID | TIME | ADDR | ID | STREAM_ID | CPU | PERIOD


def keep_sp_and_ip(stream: bytes) -> bytes:
    """`stream` is from `perf record -o - --call-graph dwarf`, with one event."""
    parts, at, fields, mask = [stream[:16]], 16, 0, 0
    while at < len(stream):
        kind, _, size = struct.unpack_from("IHH", stream, at)
        record = bytearray(stream[at:at + size])
        at += size
        if kind == ATTR and struct.unpack_from("Q", record, 32)[0] & REGS:
            fields, mask = struct.unpack_from("Q48xQ", record, 32)
            struct.pack_into("Q", record, 88, SP_AND_IP)
        elif kind == SAMPLE:
            abi = 8 + 8 * (fields & BEFORE_CHAIN).bit_count()
            abi += 8 + 8 * struct.unpack_from("Q", record, abi)[0] if fields & CALLCHAIN else 0
            if struct.unpack_from("Q", record, abi)[0]:
                sp = abi + 8 + 8 * (mask & 0x7F).bit_count()
                record[abi + 8:abi + 8 + 8 * mask.bit_count()] = record[sp:sp + 16]
                struct.pack_into("H", record, 6, len(record))
        parts.append(bytes(record))
    return b"".join(parts)
