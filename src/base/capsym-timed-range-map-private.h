/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Maps an address and a time to a value. A range that is added hides the ranges that it overlaps,
 * from its own time on, as a new mmap does.
 *
 * Ranges may be added in any order and between look-ups. Any number of threads may look up while
 * none adds. */
#pragma once

#include "base/capsym-private.h"

/* A rectangle of addresses (`start` to `last`) and times (`from` to `until`), all inclusive. A
 * look-up shrinks one to where its answer holds, so that the caller can cache the answer. */
typedef struct
{
  guint64 start;
  guint64 last;
  gint64 from;
  gint64 until;
} CapsymSpan;

#define CAPSYM_SPAN_ALL ((CapsymSpan){ 0, G_MAXUINT64, G_MININT64, G_MAXINT64 })

static inline gboolean
capsym_span_has_time (const CapsymSpan *span, gint64 time)
{
  return time >= span->from && time <= span->until;
}

static inline gboolean
capsym_span_contains (const CapsymSpan *span, guint64 address, gint64 time)
{
  return address >= span->start && address <= span->last && capsym_span_has_time (span, time);
}

static inline void
capsym_span_narrow_addresses (CapsymSpan *span, guint64 start, guint64 last)
{
  span->start = MAX (span->start, start);
  span->last = MIN (span->last, last);
}

static inline void
capsym_span_narrow_times (CapsymSpan *span, gint64 from, gint64 until)
{
  span->from = MAX (span->from, from);
  span->until = MIN (span->until, until);
}

typedef struct _CapsymTimedRangeMap CapsymTimedRangeMap;

CapsymTimedRangeMap *capsym_timed_range_map_new (void);
void capsym_timed_range_map_free (CapsymTimedRangeMap *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymTimedRangeMap, capsym_timed_range_map_free)

/* @end is exclusive. Among equal times the range added last wins. A NULL @value unmaps. */
void capsym_timed_range_map_add (CapsymTimedRangeMap *self, guint64 start, guint64 end, gint64 from,
                                 gconstpointer value);

/* Makes look-ups among the ranges added so far logarithmic; without it they are linear. It is
 * cheapest once after many additions, and may be called after each. */
void capsym_timed_range_map_build_index (CapsymTimedRangeMap *self);

/* Also narrows @span to where and when the answer is the same. A NULL map is empty. */
gconstpointer capsym_timed_range_map_lookup (const CapsymTimedRangeMap *self, guint64 address,
                                             gint64 time, CapsymSpan *span);
