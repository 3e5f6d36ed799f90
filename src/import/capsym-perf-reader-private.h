/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads the records of all parts for the second pass, on a thread that stays a few batches ahead.
 */
#pragma once

#include "import/capsym-perf-scan-private.h"

typedef struct _CapsymPerfReader CapsymPerfReader;

typedef struct
{
  gint64 latest;   /* of the records so far */
  gint64 complete; /* no record that is still to come is older */
} CapsymPerfReadTimes;

/* Borrows both. */
CapsymPerfReader *capsym_perf_reader_new (const CapsymPerfScan *scan, GCancellable *cancellable);

/* Adds the next batch to @queue. Returns whether more are to come. */
gboolean capsym_perf_reader_next (CapsymPerfReader *self, CapsymPerfQueue *queue,
                                  CapsymPerfReadTimes *times);

/* Frees @self, once no more are to come. Fails if the reading ended early. */
gboolean capsym_perf_reader_finish (CapsymPerfReader *self, GError **error);
