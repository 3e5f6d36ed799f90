/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reading the lines and inlined calls of one ELF file's sampled addresses. */
#pragma once

#include "files/capsym-dwarf-private.h"
#include "resolve/elf/capsym-folded-code-private.h"

/* A `.dwp` file: many `.dwo` files in one, which libdw 0.188 cannot read. */
typedef struct _CapsymDwarfPackage CapsymDwarfPackage;

/* NULL unless @file is a package that has that unit. */
CapsymDwarfPackage *capsym_dwarf_package_new (CapsymFile *file, guint64 unit_id);
void capsym_dwarf_package_free (CapsymDwarfPackage *self);

/* The `.dwo` file that the unit came from, or NULL. */
CapsymDwarf *capsym_dwarf_package_extract (const CapsymDwarfPackage *self, guint64 unit_id);

/* A sampled address in one compilation unit, and the inlined call that it lies in. */
typedef struct
{
  guint64 vaddr;
  CapsymOffsetRange *range;
  gconstpointer owner; /* the entry of the innermost function that is known to cover it */
  const char *inlined;
  const CapsymLine *caller;
  guint32 start_line;
  const CapsymFunction *callee;
} CapsymDwarfAddress;

typedef struct
{
  CapsymElfJob *job;
  GArray *code;               /* the sorted CapsymExtent of the sections of code */
  GHashTable *names;          /* of functions, by the address of the symbol or entry in the DWARF */
  GHashTable *folded_by_name; /* or NULL */
  CapsymDwarfPackage *package; /* once one is found */
  gboolean is_damaged;

  /* Of the unit that is being read. */
  GArray *addresses;
  const char *folder;
  gboolean has_scopes; /* it may be C++ */
  Dwarf_Files *files;
  GHashTable *paths;     /* whole paths, by the address of libdw's string */
  guint64 discarded_end; /* code that the linker dropped claims the addresses below this */
} CapsymDwarfReader;

/* Whether a range that begins at @vaddr is of code that the linker kept. */
gboolean capsym_dwarf_reader_is_code (const CapsymDwarfReader *self, guint64 vaddr);

/* Returns the whole path of libdw's @name, or NULL for NULL. */
const char *capsym_dwarf_reader_get_path (CapsymDwarfReader *self, const char *name);

/* Gives the addresses their inlined calls, in one walk through @unit. */
void capsym_dwarf_reader_find_inlines (CapsymDwarfReader *self, Dwarf_Die *unit);

/* Finds the unit that @skeleton stands for. */
gboolean capsym_dwarf_reader_find_split_unit (CapsymDwarfReader *self, Dwarf_Die *skeleton,
                                              Dwarf_Die *unit, GError **error);

/* The name of the function of @entry, with its scopes; or NULL. */
const char *capsym_dwarf_reader_get_name (CapsymDwarfReader *self, Dwarf_Die *entry);

/* The line at which it is declared, or 0. */
guint32 capsym_dwarf_get_start_line (Dwarf_Die *entry);

/* Moves on to the entry that the attribute @name of @entry refers to. */
gboolean capsym_dwarf_follow (Dwarf_Die *entry, guint name);

/* Takes true aliases out of the job's folded code, and sets `folded_by_name` if any is left. */
void capsym_dwarf_reader_check_folded (CapsymDwarfReader *self, Dwarf *dwarf);

/* These two need `folded_by_name`. The first is told of the function whose lines @address has. */
void capsym_dwarf_reader_note_owner (CapsymDwarfReader *self, Dwarf_Die *function,
                                     const CapsymDwarfAddress *address);
void capsym_dwarf_reader_note_call (CapsymDwarfReader *self, Dwarf_Die *call);
