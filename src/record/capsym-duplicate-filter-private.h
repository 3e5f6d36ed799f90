/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A thread that starts while we attach can inherit an event and also get its own. This keeps the
 * records of only one of them. */
#pragma once

#include "perf/live/capsym-perf-events-private.h"

typedef struct
{
  const CapsymPerfEvents *events;
  GHashTable *first_ids; /* for each event, processor and thread: the id that reported first */
} CapsymDuplicateFilter;

/* Borrows @events. */
void capsym_duplicate_filter_init (CapsymDuplicateFilter *self, const CapsymPerfEvents *events);
void capsym_duplicate_filter_clear (CapsymDuplicateFilter *self);

/* @record is a sample or a switch from @event. */
gboolean capsym_duplicate_filter_drops (CapsymDuplicateFilter *self,
                                        const CapsymSampledEvent *event,
                                        const CapsymPerfRecord *record);

/* For when @tid has become another thread's. */
void capsym_duplicate_filter_forget_thread (CapsymDuplicateFilter *self, gint32 tid);
