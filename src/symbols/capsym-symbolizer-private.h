/* The names that a capture holds, from `__symbols_detail__` if it can be read, else from what stock
 * Sysprof embeds. It reads nothing but the capture. Several threads may look up at once. */
#pragma once

#include "process/capsym-process-table-private.h"
#include "symbols/capsym-symbol-index-private.h"
#include "symbols/capsym-symbol-table-private.h"

typedef struct _CapsymSymbolizer CapsymSymbolizer;

/* What is at an address. All of it lasts as long as the CapsymSymbolizer. */
typedef struct
{
  const CapsymFunction *function; /* a placeholder where there is no name; it has the module */
  const CapsymLine *line;         /* or NULL */
  guint64 offset;                 /* in the module; of the call, for a return address */
  CapsymSpan span;                /* the answer for this address holds at the times in here */
} CapsymSymbolized;

/* Borrows @processes. Symbols that cannot be read count as absent: see the warning. */
CapsymSymbolizer *capsym_symbolizer_new (CapsymCapture *capture,
                                         const CapsymProcessTable *processes);
void capsym_symbolizer_free (CapsymSymbolizer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymSymbolizer, capsym_symbolizer_free)

/* Whether the capture has a symbol table of either kind. */
gboolean capsym_symbolizer_is_bundled (const CapsymSymbolizer *self);

/* Why embedded symbols were passed over, or NULL. */
const char *capsym_symbolizer_get_warning (const CapsymSymbolizer *self);

/* NULL where the capture has none that can be read. */
const CapsymSymbolIndex *capsym_symbolizer_get_index (const CapsymSymbolizer *self);
const CapsymSymbolTable *capsym_symbolizer_get_table (CapsymSymbolizer *self);

/* For capsym_stack_walk(). */
CapsymRange capsym_symbolizer_get_kernel_range (const CapsymSymbolizer *self);

void capsym_symbolizer_lookup (CapsymSymbolizer *self, gint32 pid, gint64 time,
                               CapsymAddress address, CapsymSymbolized *hit);
