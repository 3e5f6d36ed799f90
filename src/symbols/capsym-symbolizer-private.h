/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Names the addresses of a capture from what the capture holds: its symbol index if that can be
 * read, or else what stock Sysprof embeds. Every reader of names goes through it, and it never
 * opens a binary. Several threads may look up at once. */
#pragma once

#include "capture/capsym-sample-private.h"
#include "symbols/capsym-stock-symbols-private.h"

typedef struct
{
  CapsymCapture *capture;
  CapsymProcessTable *processes;
  CapsymSymbolIndex *index; /* NULL if the capture has none that can be read */
  CapsymSymbolTable *table; /* NULL too if there is an index, which is preferred */
  char *warning;            /* why embedded symbols were passed over, or NULL */

  const CapsymFunction *unknown; /* stands in for a stack without addresses */
  const CapsymFunction *cut;     /* stands in for the missing callers of a cut stack */

  /* These stand for a thread's state at the leaf of a stack. */
  const CapsymFunction *running;
  const CapsymFunction *ready;
  const CapsymFunction *blocked;

  const CapsymFunction *unknown_data; /* stands in for a data address that was not bundled */

  CapsymStockSymbols *stock; /* made when it is first needed */
  GMutex stock_lock;
} CapsymSymbolizer;

CapsymSymbolizer *capsym_symbolizer_new (CapsymCapture *capture);
CapsymSymbolizer *capsym_symbolizer_ref (CapsymSymbolizer *self);
void capsym_symbolizer_unref (CapsymSymbolizer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymSymbolizer, capsym_symbolizer_unref)

static inline gboolean
capsym_symbolizer_is_bundled (const CapsymSymbolizer *self)
{
  return self->index != NULL || self->table != NULL;
}

/* For capsym_stack_walk(). */
static inline CapsymRange
capsym_symbolizer_get_kernel_range (const CapsymSymbolizer *self)
{
  return self->index != NULL ? self->index->kernel_range : (CapsymRange){ 0 };
}

/* What @result points to lasts as long as the symbolizer. */
void capsym_symbolizer_lookup (CapsymSymbolizer *self, gint32 pid, gint64 time,
                               CapsymAddress address, CapsymSymbolized *result);

/* The CapsymSymbolized of each address of @sample, leaf first. Folded code has the name by which it
 * was called, if that is known. */
GArray *capsym_symbolizer_name_stack (CapsymSymbolizer *self, const CapsymSample *sample);
