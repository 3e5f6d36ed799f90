/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The MD5 sums of source files in DWARF 5's line tables, which libdw does not give. clang and rustc
 * write them; GCC does not. */
#pragma once

#include "files/capsym-elf-private.h"

typedef enum
{
  CAPSYM_CHECKSUM_UNKNOWN,
  CAPSYM_CHECKSUM_MATCHES,
  CAPSYM_CHECKSUM_DIFFERS,
} CapsymChecksumResult;

/* @elf may be NULL. A table that is damaged gives no sums. */
GHashTable *capsym_source_checksums_read (const CapsymElf *elf);

CapsymChecksumResult capsym_source_checksums_check (GHashTable *checksums, const char *path,
                                                    GBytes *contents);
