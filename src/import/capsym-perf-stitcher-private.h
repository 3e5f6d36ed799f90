/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Stitches deferred call chains (`perf record --call-graph fp,defer`). Such a sample's chain ends
 * in a cookie. The user-space part follows in a record with that cookie, as the thread leaves the
 * kernel. */
#pragma once

#include "perf/capsym-perf-queue-private.h"

typedef struct _CapsymPerfStitcher CapsymPerfStitcher;

CapsymPerfStitcher *capsym_perf_stitcher_new (CapsymPerfRecordFunc func, gpointer user_data);
void capsym_perf_stitcher_free (CapsymPerfStitcher *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymPerfStitcher, capsym_perf_stitcher_free)

/* Takes records in time order and passes them to the function. A sample that has to wait for its
 * chain is passed later, with its own time. */
void capsym_perf_stitcher_add (CapsymPerfStitcher *self, const CapsymPerfRecord *record);

/* Passes the samples that still wait. Returns how many in all were passed without their callers. */
guint64 capsym_perf_stitcher_finish (CapsymPerfStitcher *self);
