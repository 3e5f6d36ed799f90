/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The second pass over a perf.data file or folder: its records in time order. */
#pragma once

#include "import/capsym-perf-scan-private.h"

/* Passes the records that @scan has queued, and then all others, to @func. Error messages are
 * clauses, to follow "Cannot read FILE: ". */
gboolean capsym_perf_foreach_sorted (const CapsymPerfScan *scan, CapsymPerfRecordFunc func,
                                     gpointer user_data, CapsymProgress *progress, GError **error);
