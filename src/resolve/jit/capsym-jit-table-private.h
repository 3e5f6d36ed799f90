/* The generated functions of one process, from its perf map and its jitdumps. */
#pragma once

#include "base/capsym-timed-range-map-private.h"
#include "files/capsym-file-private.h"

typedef struct
{
  guint64 offset; /* in the module, where functions lie end to end, since addresses are reused */
  guint64 address;
  guint64 size;
  gint64 time; /* G_MININT64 in a perf map */
  const char *name;
} CapsymJitSymbol;

typedef struct
{
  GArray *symbols; /* by offset */
  GStringChunk *names;
  CapsymTimedRangeMap *by_address;
  const char *path;    /* of the file that gave the symbols, or NULL */
  const char *source;  /* its keyword */
  const char *refusal; /* why a file was not used, or NULL */
} CapsymJitTable;

CapsymJitTable *capsym_jit_table_new (void);
void capsym_jit_table_free (CapsymJitTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymJitTable, capsym_jit_table_free)

/* Lines are `START SIZE NAME`, and a later one wins. Error messages are clauses of a sentence. */
gboolean capsym_jit_table_add_perf_map (CapsymJitTable *self, const CapsymFile *file,
                                        GError **error);

/* Each function holds from its time on if @has_same_clock. Otherwise only those count whose
 * addresses no other function ever had. A last record that is cut short is left out. */
gboolean capsym_jit_table_add_jitdump (CapsymJitTable *self, const CapsymFile *file,
                                       gboolean has_same_clock, GError **error);

/* Gives each function its module offset, and prepares look-ups. Nothing may be added afterwards. */
void capsym_jit_table_finish (CapsymJitTable *self);
