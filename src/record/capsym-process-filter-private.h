/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Where whole processors are sampled for the sake of a few processes, this tells the records of
 * those processes, and of the ones that they start, from all others. For one thread at a time. */
#pragma once

#include "perf/capsym-perf-record-private.h"

typedef struct _CapsymProcessFilter CapsymProcessFilter;

/* @pids are gint32. Any other process that is running now is left out. */
CapsymProcessFilter *capsym_process_filter_new (const GArray *pids);
void capsym_process_filter_free (CapsymProcessFilter *self);

/* Takes every record, in any order. A record that is about no process is never dropped. @self may
 * be NULL, and then drops nothing. */
gboolean capsym_process_filter_drops (CapsymProcessFilter *self, const CapsymPerfRecord *record);
