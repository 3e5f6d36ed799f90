/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gathers the names of several captures, stack by stack, for the one capture that they become. It
 * reads nothing but those captures. */
#pragma once

#include "capture/capsym-frame-copier-private.h"
#include "symbols/capsym-symbolizer-private.h"

typedef struct _CapsymSymbolMerger CapsymSymbolMerger;

/* All of it is borrowed. */
typedef struct
{
  const char *name; /* for messages */
  CapsymSymbolizer *symbolizer;
  gint64 first_time; /* of all its stacks */
  gint64 last_time;
  gint64 time_shift_ns;
  CapsymFrameCopier *copier;
} CapsymSymbolMergerInput;

CapsymSymbolMerger *capsym_symbol_merger_new (CapsymRange kernel_range, gboolean user_only,
                                              gboolean is_one_kernel);
void capsym_symbol_merger_free (CapsymSymbolMerger *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymSymbolMerger, capsym_symbol_merger_free)

/* The stacks that follow are of @input, whose name must outlast the merger. */
void capsym_symbol_merger_begin_input (CapsymSymbolMerger *self,
                                       const CapsymSymbolMergerInput *input);

/* @sample is as the input has it, and @new_pid is its process in the result. */
void capsym_symbol_merger_add_sample (CapsymSymbolMerger *self, const CapsymSample *sample,
                                      gint32 new_pid);

/* Returns a finished index that covers every sampled address. Fails if kernel names clash. */
CapsymSymbolIndex *capsym_symbol_merger_finish (CapsymSymbolMerger *self, GError **error);
