/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-sorter-private.h"

#include "import/capsym-perf-reader-private.h"

/* Records that are further out of order than this are sorted in pieces. */
#define MAX_QUEUE_SIZE (256 * CAPSYM_MIB)

typedef struct
{
  const CapsymPerfScan *scan;
  CapsymPerfRecordFunc func;
  gpointer user_data;
  CapsymProgress *progress;
  gint64 overflow_time; /* the latest time when the queue was last too large */
  guint64 flush_size;   /* of the queue, at which it is next flushed */
} Sorter;

/* A flush looks at every queued record, so the next one waits until the queue has doubled. */
static void
flush_if_due (Sorter *self, CapsymPerfReadTimes times)
{
  const CapsymPerfScan *scan = self->scan;

  if (capsym_perf_queue_get_size (scan->queue) < self->flush_size)
    return;

  capsym_perf_queue_flush (scan->queue, times.complete, self->func, self->user_data);
  while (capsym_perf_queue_get_size (scan->queue) > MAX_QUEUE_SIZE / 4 * 3)
    {
      capsym_perf_queue_flush (scan->queue, self->overflow_time, self->func, self->user_data);
      self->overflow_time = times.latest;
    }
  self->flush_size = MIN (2 * capsym_perf_queue_get_size (scan->queue), MAX_QUEUE_SIZE);
  capsym_progress_report (self->progress, _ ("Converting records"),
                          MIN ((double)(times.latest - scan->begin_time)
                                   / ((double)(scan->end_time - scan->begin_time) + 1),
                               1));
}

gboolean
capsym_perf_foreach_sorted (const CapsymPerfScan *scan, CapsymPerfRecordFunc func,
                            gpointer user_data, CapsymProgress *progress, GError **error)
{
  CapsymPerfReader *reader = capsym_perf_reader_new (scan, progress->cancellable);
  Sorter self = { scan, func, user_data, progress };
  CapsymPerfReadTimes times;

  while (capsym_perf_reader_next (reader, scan->queue, &times))
    flush_if_due (&self, times);
  if (!capsym_perf_reader_finish (reader, error))
    return FALSE;
  capsym_perf_queue_flush (scan->queue, G_MAXINT64, func, user_data);
  return TRUE;
}
