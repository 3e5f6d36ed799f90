/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Samples that carry counter values, as with `perf record -e '{cycles,instructions}:S'`. Only the
 * group's leader fires; each member gets a sample there that weighs the change of its counter. */
#pragma once

#include "import/capsym-perf-header-private.h"
#include "perf/capsym-perf-queue-private.h"

typedef struct _CapsymPerfCounters CapsymPerfCounters;

/* For the first pass: sets `is_read` of the events whose counters @sample carries. */
void capsym_perf_counters_mark_events (CapsymPerfHeader *header, CapsymPerfSample sample);

/* Borrows @header. */
CapsymPerfCounters *capsym_perf_counters_new (const CapsymPerfHeader *header,
                                              CapsymPerfRecordFunc func, gpointer user_data);
void capsym_perf_counters_free (CapsymPerfCounters *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymPerfCounters, capsym_perf_counters_free)

/* Takes records in time order and passes them to the function. A sample with counter values is
 * passed once for each counter that has changed. */
void capsym_perf_counters_add (CapsymPerfCounters *self, const CapsymPerfRecord *record);
