/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The symbol table that stock readers use: a GSequence of records ordered by unsigned pid and then
 * address, with a string pool. No two records of a pid overlap, and no two with the same name
 * touch. Its stored form is `__symbols__`. */
#pragma once

#include "base/capsym-timed-range-map-private.h"
#include "symbols/capsym-string-pool-private.h"

typedef struct
{
  guint64 begin;
  guint64 end; /* exclusive */
  guint32 pid;
  guint32 name; /* offsets in the string pool */
  guint32 tag;
} CapsymSymbolRecord;

typedef struct
{
  GSequence *records; /* to read; only capsym_symbol_table_add() changes it */
  CapsymStringPool *strings;

  /* Private. */
  gboolean is_part;
  CapsymSymbolRecord *last; /* in the table's order, or NULL */
  GSequenceIter *end;
  GPtrArray *blocks; /* the arrays that the records are allocated from */
  CapsymSymbolRecord *spare;
  guint n_spare;
} CapsymSymbolTable;

CapsymSymbolTable *capsym_symbol_table_new (void);
void capsym_symbol_table_free (CapsymSymbolTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymSymbolTable, capsym_symbol_table_free)

/* Adds @record, and joins it with the records of the same pid, name and tag that it touches or
 * overlaps. Where it overlaps a record of another name, the new one wins, as with mmap(): the other
 * keeps only its addresses outside @record. Any order works, and the table's own is fastest. */
void capsym_symbol_table_add (CapsymSymbolTable *self, CapsymSymbolRecord record);

/* An empty table that borrows the strings of @whole, for another thread to fill with one pid. */
CapsymSymbolTable *capsym_symbol_table_new_part (const CapsymSymbolTable *whole);

/* Returns its CapsymSymbolRecord in order. */
GArray *capsym_symbol_table_list_records (const CapsymSymbolTable *self);

/* Also narrows @span to the addresses with the same answer. For one thread at a time. */
const CapsymSymbolRecord *capsym_symbol_table_lookup (const CapsymSymbolTable *self, guint32 pid,
                                                      guint64 address, CapsymSpan *span);

static inline const char *
capsym_symbol_table_get_string (const CapsymSymbolTable *self, guint32 offset)
{
  return capsym_string_pool_get_data (self->strings) + offset;
}

/* The stored form of a table whose records are those of @lists, one array after the other. With
 * @swap, in the other byte order than this machine's. */
GBytes *capsym_symbol_records_to_blob (GArray *const *lists, guint n_lists,
                                       const CapsymStringPool *strings, gboolean swap,
                                       GError **error);

/* Reads the blobs of every Sysprof, and turns the inclusive ends of version 3 into exclusive. */
CapsymSymbolTable *capsym_symbol_table_new_from_blob (GBytes *blob, gboolean swap, GError **error);
