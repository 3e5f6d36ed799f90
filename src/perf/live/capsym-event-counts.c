/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/live/capsym-event-counts-private.h"

typedef struct
{
  guint64 count;
  guint64 time_enabled;
  guint64 time_running;
  guint64 n_lost; /* stays 0 where the kernel does not give it */
} Reading;

static Reading
read_event (const CapsymOpenedEvent *event)
{
  Reading reading = { 0 };
  return read (event->fd, &reading, sizeof reading) > 0 ? reading : (Reading){ 0 };
}

guint64
capsym_perf_events_count_lost (const CapsymPerfEvents *self)
{
  guint64 total = 0;

  for (guint i = 0; i < self->opened->len; i++)
    {
      const CapsymOpenedEvent *event = &g_array_index (self->opened, CapsymOpenedEvent, i);
      total += event->ring_kind != CAPSYM_RING_COPIES ? read_event (event).n_lost : 0;
    }
  return total;
}

/* When there are more hardware events than counters, each has one for only part of the time. The
 * tracking event that was opened with it always runs, and so tells the whole time. */
guint64
capsym_perf_events_count (const CapsymPerfEvents *self, const CapsymSampledEvent *sampled)
{
  Reading tracking = { 0 };
  double whole_time = 0;
  guint64 count = 0, time_running = 0;

  for (guint i = 0; i < self->opened->len; i++)
    {
      const CapsymOpenedEvent *event = &g_array_index (self->opened, CapsymOpenedEvent, i);

      if (event->ring_kind == CAPSYM_RING_TRACKING)
        tracking = read_event (event);
      else if (event->ring_kind == CAPSYM_RING_SAMPLES && event->sampled == sampled)
        {
          const Reading reading = read_event (event);

          count += reading.count;
          time_running += reading.time_running;
          whole_time += (double)reading.time_enabled * (double)tracking.time_running
                        / (double)MAX (tracking.time_enabled, 1);
        }
    }

  const double scale = whole_time / (double)MAX (time_running, 1);
  return sampled->attr.type != PERF_TYPE_SOFTWARE && sampled->attr.type != PERF_TYPE_TRACEPOINT
                 && scale > 1
             ? (guint64)MIN ((double)count * scale, (double)G_MAXINT64)
             : count;
}

guint64
capsym_perf_events_get_running_time (const CapsymPerfEvents *self)
{
  guint64 total_ns = 0;

  for (guint i = 0; i < self->opened->len && self->pids->len > 0; i++)
    {
      const CapsymOpenedEvent *event = &g_array_index (self->opened, CapsymOpenedEvent, i);
      total_ns += event->ring_kind == CAPSYM_RING_TRACKING && event->is_of_thread
                      ? read_event (event).time_running
                      : 0;
    }
  return total_ns;
}
