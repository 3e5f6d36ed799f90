/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A libdw handle that sees only the sections that lines need, already unpacked.
 *
 * Given the file itself, libdw would unpack every section without a bound, refuse zstd, and open
 * whatever paths the file names. It is for tasks in a worker process. Error messages are clauses of
 * a sentence. */
#pragma once

#include "files/capsym-unpack-private.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Zeros after each section. They end any string, and leave room to write a short one. */
#define CAPSYM_DWARF_PADDING 32

typedef struct
{
  guint8 *image; /* an ELF file of those sections */
  gsize size;
  CapsymCursor sections[CAPSYM_N_LINE_SECTIONS];
  Elf *elf;
  Dwarf *dwarf;
} CapsymDwarf;

/* With @is_split, reads the `.dwo` sections. */
CapsymDwarf *capsym_dwarf_new (const CapsymElf *elf, gboolean is_split, guint n_workers,
                               GError **error);

/* A `.dwo` file with copies of @sections, for the machine that @elf is for. */
CapsymDwarf *capsym_dwarf_new_from_sections (const CapsymElf *elf,
                                             const CapsymCursor sections[CAPSYM_N_LINE_SECTIONS]);
void capsym_dwarf_free (CapsymDwarf *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymDwarf, capsym_dwarf_free)

static inline const char *
capsym_dwarf_get_string (Dwarf_Die *entry, guint name)
{
  Dwarf_Attribute attribute;
  return dwarf_formstring (dwarf_attr (entry, name, &attribute));
}

static inline gboolean
capsym_dwarf_get_number (Dwarf_Die *entry, guint name, Dwarf_Word *number)
{
  Dwarf_Attribute attribute;
  return dwarf_formudata (dwarf_attr (entry, name, &attribute), number) == 0;
}

static inline guint
capsym_dwarf_get_split_attribute (Dwarf_Die *skeleton)
{
  return dwarf_hasattr (skeleton, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name;
}

/* The path of the `.dwo` file that @skeleton names, or NULL. */
char *capsym_dwarf_dup_split_path (Dwarf_Die *skeleton);
