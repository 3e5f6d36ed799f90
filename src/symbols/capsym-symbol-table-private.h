/* The symbol table that stock readers use: a GSequence of records ordered by unsigned pid and then
 * address, with a string pool. Its stored form is `__symbols__`. */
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

/* The order of the table. */
int capsym_symbol_record_compare (gconstpointer a, gconstpointer b, gpointer user_data);

typedef struct
{
  GSequence *records;
  CapsymStringPool *strings;
  GPtrArray *storage; /* the GArrays that the sequence points into */
} CapsymSymbolTable;

CapsymSymbolTable *capsym_symbol_table_new (void);
void capsym_symbol_table_free (CapsymSymbolTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymSymbolTable, capsym_symbol_table_free)

/* A run of records, sorted and without overlap, which any thread can prepare for the table. */
typedef struct
{
  GArray *records;
  GSequence *sequence;
} CapsymSymbolTableRun;

/* Takes @records, an array of CapsymSymbolRecord. */
CapsymSymbolTableRun capsym_symbol_table_run_new (GArray *records);
void capsym_symbol_table_run_clear (CapsymSymbolTableRun *run);

/* Moves @run to its place in the order, where it must fit between two records. */
void capsym_symbol_table_insert_run (CapsymSymbolTable *self, CapsymSymbolTableRun *run);

/* Also narrows @span to the addresses with the same answer. For one thread at a time. */
const CapsymSymbolRecord *capsym_symbol_table_lookup (const CapsymSymbolTable *self, guint32 pid,
                                                      guint64 address, CapsymSpan *span);

static inline const char *
capsym_symbol_table_get_string (const CapsymSymbolTable *self, guint32 offset)
{
  return capsym_string_pool_get_data (self->strings) + offset;
}

/* With @swap, in the other byte order than this machine's. */
GBytes *capsym_symbol_table_to_blob (const CapsymSymbolTable *self, gboolean swap, GError **error);

/* Reads the blobs of every Sysprof, and turns the inclusive ends of version 3 into exclusive. */
CapsymSymbolTable *capsym_symbol_table_new_from_blob (GBytes *blob, gboolean swap, GError **error);
