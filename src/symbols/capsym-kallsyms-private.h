/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The functions in a copy of /proc/kallsyms or a System.map. It is a stored form of symbols too,
 * since Sysprof 45 and later embed it in place of kernel names. Any thread may read it. */
#pragma once

#include "base/capsym-private.h"
#include "base/capsym-sort-private.h"

#define CAPSYM_KALLSYMS_FILE "/proc/kallsyms"
#define CAPSYM_BPF_MODULE "bpf"

/* All zeros stand for no symbol. */
typedef struct
{
  guint64 start;
  guint64 end; /* the next higher address of any symbol, or 4096 bytes on at the end of a module */
  const char *name;
  const char *module; /* interned: NULL in the kernel's own image */
} CapsymKernelSymbol;

typedef struct
{
  /* Sorted, one for each address: the address, the offset in `names` and the index in `modules`. */
  CapsymSortItem *lines;
  guint n_lines;
  guint64 text_address;  /* of `_text`, or 0 */
  guint64 stext_address; /* of `_stext`, or 0 */
  gboolean is_hidden;    /* every address is zero, as under kptr_restrict */
  const char *odd_line;  /* the first that could not be read, or NULL */
  char *names;           /* each after the letter of its type */
  GPtrArray *modules;    /* one for each change from a line to the next; NULL is the first */
  GStringChunk *strings; /* the others */
} CapsymKallsyms;

/* Takes lines in any order. Fails if none is a symbol. */
CapsymKallsyms *capsym_kallsyms_new (GBytes *text, GError **error);
CapsymKallsyms *capsym_kallsyms_new_from_path (const char *path, GError **error);
CapsymKallsyms *capsym_kallsyms_ref (CapsymKallsyms *self);
void capsym_kallsyms_unref (CapsymKallsyms *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymKallsyms, capsym_kallsyms_unref)

/* The parser's last step. Of the lines for one address, it keeps the one to show. */
void capsym_kallsyms_sort_lines (CapsymKallsyms *self);

/* @self may be NULL. Only variables that can be written to are found. */
CapsymKernelSymbol capsym_kallsyms_find_function (const CapsymKallsyms *self, guint64 address);
CapsymKernelSymbol capsym_kallsyms_find_variable (const CapsymKallsyms *self, guint64 address);

/* For each @index below `n_lines`. The functions come by address, and do not overlap. */
CapsymKernelSymbol capsym_kallsyms_get_function (const CapsymKallsyms *self, guint index);

static inline const char *
capsym_kallsyms_get_module (const CapsymKallsyms *self, guint index)
{
  return self->modules->pdata[self->lines[index].extra];
}

/* Sorts @symbols and returns text that capsym_kallsyms_new() reads back with the same extents. The
 * text tells no time, so different symbols that shared an address are left out. */
GBytes *capsym_kallsyms_format (GArray *symbols);

/* Whether @name is one of ARM's or RISC-V's `$a`, `$d`, `$t` and `$x`, which are no functions. */
static inline gboolean
capsym_name_is_mapping_symbol (const char *name, gsize length)
{
  return length >= 2 && name[0] == '$' && name[1] != '\0' && strchr ("adtx", name[1]) != NULL
         && (length == 2 || name[2] == '.' || (name[1] == 'x' && name[2] == 'r'));
}
