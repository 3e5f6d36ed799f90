/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The functions in the symbol tables of ELF files, by address. */
#pragma once

#include "resolve/elf/capsym-elf-relocations-private.h"

typedef struct
{
  guint64 vaddr;
  guint64 size;     /* once finished, for one that had none, up to the next symbol */
  const char *name; /* as in the file, perhaps with `@VERSION` */
  const char *file; /* of a local symbol, as the table says; or NULL */
  guint64 section_end;
  guint8 info;
  gboolean had_size;
  gboolean is_own; /* from the `.symtab` of the file that ran, which nothing overrules */
  gint enclosing;  /* once finished, the index of the function around it, or -1 */
} CapsymElfSymbol;

typedef struct
{
  GArray *entries;
  GArray *aliases;    /* once finished: all symbols of the addresses that have several, sorted */
  guint64 text_vaddr; /* where the file that ran has `.text`, or 0 */
  GPtrArray *strings; /* the GBytes that the names lie in */
  gboolean wants_variables; /* in place of functions */
} CapsymElfSymbols;

CapsymElfSymbols *capsym_elf_symbols_new (guint64 text_vaddr);
void capsym_elf_symbols_free (CapsymElfSymbols *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymElfSymbols, capsym_elf_symbols_free)

/* Adds the table of type SHT_SYMTAB or SHT_DYNSYM in @elf, and returns whether it had any function.
 * @code is the file that ran, and @relocations are its; any of the three may be NULL. */
gboolean capsym_elf_symbols_add (CapsymElfSymbols *self, const CapsymElf *elf, GElf_Word table_type,
                                 const CapsymElf *code, CapsymRelocations *relocations);

/* Sorts the symbols, keeps one of each set of aliases, and gives a size to those without one.
 * Nothing may be added afterwards. */
void capsym_elf_symbols_finish (CapsymElfSymbols *self);

/* The innermost function that covers @vaddr, or NULL. */
const CapsymElfSymbol *capsym_elf_symbols_find (const CapsymElfSymbols *self, guint64 vaddr);

/* Unlike `name@@VERSION`, `name@VERSION` is an alias that only old programs use. */
gboolean capsym_symbol_is_current (const char *name);

/* The source file of a static symbol, or NULL. */
const char *capsym_elf_symbol_get_source_file (const CapsymElfSymbol *symbol);

/* The length of @name without a version. */
static inline gsize
capsym_symbol_get_length (const char *name)
{
  return *name != '\0' ? 1 + strcspn (name + 1, "@") : 0;
}
