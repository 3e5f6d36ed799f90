# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes `.sframe` sections, in versions that the installed assembler may not know."""
import struct

AARCH64, AMD64 = 2, 3
FP, SP = 0, 1
SORTED, START_IS_RELATIVE_TO_FIELD = 1, 4
TWO_BYTES = 1
HEADER_SIZE = 28


def section(version, abi, functions):
    """Each function is (start from the section, size, rows), and each row (start, base register, offsets)."""
    index = data = b""
    for start, size, rows in functions:
        if version == 3:
            index += struct.pack("<qII", start - HEADER_SIZE - len(index), size, len(data))
            data += struct.pack("<HBBB", len(rows), TWO_BYTES, 0, 0)
        else:
            index += struct.pack("<iIIIB", start, size, len(data), len(rows), TWO_BYTES) + bytes(3 * (version == 2))
        for row_start, base, offsets in rows:
            data += struct.pack(f"<HB{len(offsets)}h", row_start, base | len(offsets) << 1 | TWO_BYTES << 5, *offsets)
    return struct.pack("<HBBBbbB5I", 0xDEE2, version, SORTED | START_IS_RELATIVE_TO_FIELD * (version == 3), abi, 0,
                       -8 * (abi == AMD64), 0, len(functions), sum(len(rows) for _, _, rows in functions), len(data),
                       0, len(index)) + index + data
