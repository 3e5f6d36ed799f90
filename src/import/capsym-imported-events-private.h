/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Decides which events of a perf.data file the capture has, in what order, and how they weigh. */
#pragma once

#include "base/capsym-progress-private.h"
#include "capture/capsym-origin-private.h"
#include "import/capsym-perf-header-private.h"

/* An event of the capture. It stands for several of the file where `--event` matches several. */
typedef struct
{
  const char *name;
  CapsymUnit unit;
  gboolean has_weights;
  guint64 frequency; /* or 0 */
  guint64 period;    /* what all or nearly all samples weigh, or 0 */
  gboolean is_off_cpu;
} CapsymImportedEvent;

/* Returns an array of CapsymImportedEvent, which borrows from @header and @wanted, and sets each of
 * the header's events' `layout.event_id` to its index there. The first is what @wanted names, or
 * the most sampled for NULL; @origin gets its description. perf's `offcpu-time` becomes `wait`,
 * unless @has_switches says that another event will have that name. Call it after the first pass.
 * Error messages are clauses, to follow "Cannot read FILE: ". */
GArray *capsym_imported_events_choose (CapsymPerfHeader *header, const char *wanted,
                                       gboolean has_switches, CapsymOrigin *origin,
                                       CapsymProgress *progress, GError **error);

void capsym_imported_events_write (const GArray *events, CapsymWriter *writer);
