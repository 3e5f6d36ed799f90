/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the numbers of a profile are: one event, counted in samples or in its own unit. */
#pragma once

#include "capture/capsym-sample-private.h"
#include "profile/capsym-filter-private.h"

typedef struct
{
  CapsymEvent *event;  /* borrowed from the capture */
  CapsymWeight weight; /* never CAPSYM_WEIGHT_AUTO */
} CapsymMetric;

/* Fails if @filter asks for an event or a weight that @capture does not have. */
gboolean capsym_metric_init (CapsymMetric *self, const CapsymFilter *filter,
                             const CapsymCapture *capture, GError **error);

/* What @sample adds to a profile, which is 0 if it is of another event. */
static inline guint64
capsym_metric_weigh (const CapsymMetric *self, const CapsymSample *sample)
{
  if (!capsym_event_includes (self->event, sample->event))
    return 0;
  return self->weight == CAPSYM_WEIGHT_SAMPLES ? sample->weight > 0 : sample->weight;
}

/* Cuts @part, whose weight is in this metric, to the times that @filter takes. FALSE if nothing is
 * left. A sample that is merely counted keeps its whole count. */
static inline gboolean
capsym_metric_clip (const CapsymMetric *self, const CapsymFilter *filter, gint64 begin_time,
                    CapsymSample *part)
{
  const guint64 weight = part->weight;

  if (capsym_filter_chooses_times (filter) && !capsym_filter_clip (filter, begin_time, part))
    return FALSE;
  if (self->weight == CAPSYM_WEIGHT_SAMPLES)
    part->weight = weight;
  return part->weight > 0;
}

/* Such as "12 samples", "1.25 s" or "12 page-faults". */
char *capsym_metric_dup_amount (const CapsymMetric *self, guint64 amount);

/* The stable keyword for the unit of the numbers: `samples`, or that of the event's unit. */
const char *capsym_metric_get_unit_keyword (const CapsymMetric *self);
