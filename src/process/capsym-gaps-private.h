/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A gap is a time in which a recording may have lost the record of a map, a fork or an exec. After
 * a gap any address may hold other code, so a map is trusted only until the next gap. */
#pragma once

#include "base/capsym-timed-range-map-private.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer.h"

void capsym_gap_write (CapsymWriter *writer, gint64 from, gint64 until);

/* NULL if the capture has none. */
CapsymTimedRangeMap *capsym_gaps_read (const CapsymCapture *capture);

/* Whether @time lies in a gap. Narrows the times of @span to that gap, or to those between two. */
gboolean capsym_gaps_contain (const CapsymTimedRangeMap *gaps, gint64 time, CapsymSpan *span);
