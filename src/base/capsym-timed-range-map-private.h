/* What was at an address at a time. Each range hides what it overlaps, from its time on.
 *
 * It is a segment tree over the ranges' ends, so no pattern of overlaps makes building or looking
 * up slower than logarithmic. Once sealed, any thread may look up. */
#pragma once

#include "base/capsym-private.h"

/* Addresses `start` to `last` and times `from` to `until`, all inclusive. */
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

/* @end is exclusive. Among equal times the range added last wins. A NULL @value empties it. */
void capsym_timed_range_map_add (CapsymTimedRangeMap *self, guint64 start, guint64 end, gint64 from,
                                 gconstpointer value);
void capsym_timed_range_map_seal (CapsymTimedRangeMap *self);

/* Also narrows @span to where and when the answer is the same. A NULL history is empty. */
gconstpointer capsym_timed_range_map_lookup (const CapsymTimedRangeMap *self, guint64 address,
                                             gint64 time, CapsymSpan *span);
