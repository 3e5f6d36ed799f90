/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The stubs through which a file calls shared libraries. No symbol table lists them. */
#pragma once

#include "resolve/elf/capsym-elf-relocations-private.h"

typedef struct
{
  guint64 vaddr;
  guint64 size;
  guint64 slot; /* the address of the GOT entry that it jumps through */
} CapsymPltStub;

/* Returns the sorted CapsymPltStub of @section. Linkers order and size them as they like, so each
 * is decoded. */
GArray *capsym_elf_plt_read (const CapsymElf *elf, const CapsymSection *section,
                             CapsymRelocations *relocations);

gboolean capsym_section_is_plt (const CapsymSection *section);
