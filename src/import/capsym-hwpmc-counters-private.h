/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The counters of a hwpmc log, as events. A whole-system event has a counter on each processor. */
#pragma once

#include "capture/capsym-writer-private.h"
#include "import/capsym-hwpmc-log-private.h"

typedef struct _CapsymHwpmcCounters CapsymHwpmcCounters;

CapsymHwpmcCounters *capsym_hwpmc_counters_new (void);
void capsym_hwpmc_counters_free (CapsymHwpmcCounters *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymHwpmcCounters, capsym_hwpmc_counters_free)

/* The first pass gives it every record. */
void capsym_hwpmc_counters_notice (CapsymHwpmcCounters *self, CapsymHwpmcRecord record);

/* Writes the sampled events: @first or, for NULL, the most sampled one before the others. Error
 * messages are clauses of a sentence. */
gboolean capsym_hwpmc_counters_write (CapsymHwpmcCounters *self, const char *first,
                                      CapsymWriter *writer, GError **error);

/* Sets the event and weight of a sample of counter @id. */
void capsym_hwpmc_counters_weigh (const CapsymHwpmcCounters *self, guint32 id,
                                  CapsymNewSample *sample);
