/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-sorter-private.h"

/* Records that are further out of order than this are sorted in pieces. */
#define MAX_QUEUE_SIZE (256 * CAPSYM_MIB)
#define MIN_FLUSH_SIZE (CAPSYM_MIB / 16)

/* How much is read from one part before the next part to read is chosen. */
#define BATCH_SIZE ((gsize)64 * 1024)

typedef struct
{
  const CapsymPerfPart *part;
  CapsymPerfStream *stream;
  CapsymPerfRounds rounds;
} PartReader;

typedef struct
{
  const CapsymPerfScan *scan;
  CapsymPerfRecordFunc func;
  gpointer user_data;
  CapsymProgress *progress;
  gint64 latest_time;
  gint64 overflow_time; /* the latest time when the queue was last too large */
  guint64 flush_size;   /* of the queue, at which it is next flushed */
} Sorter;

static void
clear_reader (gpointer reader)
{
  g_clear_pointer (&((PartReader *)reader)->stream, capsym_perf_stream_free);
}

static void
queue_record (Sorter *self, PartReader *reader, guint32 type, CapsymCursor bytes)
{
  CapsymPerfRecord record;
  const CapsymPerfFileEvent *event
      = capsym_perf_header_parse (self->scan->header, type, bytes.at, bytes.left, &record);

  if (event == NULL || !capsym_perf_record_is_for_second_pass (&record, event))
    return;

  /* Without a time of its own, a record comes just after those before it. */
  const gint64 time = record.time > 0 ? record.time : capsym_time_add (self->latest_time, 1);
  self->latest_time = MAX (self->latest_time, time);
  reader->rounds.latest_time = MAX (reader->rounds.latest_time, time);
  reader->rounds.complete_time
      = MAX (reader->rounds.complete_time, time - reader->part->max_delay_ns);
  capsym_perf_queue_push (self->scan->queue, time, bytes.at, bytes.left, &event->layout);
}

static gboolean
read_batch (Sorter *self, PartReader *reader, GError **error)
{
  CapsymCursor bytes;
  guint32 type;

  for (gsize size = 0; size < BATCH_SIZE; size += bytes.left)
    {
      if (!capsym_perf_stream_next (reader->stream, &type, &bytes))
        {
          g_autoptr (CapsymPerfStream) stream = g_steal_pointer (&reader->stream);
          return capsym_perf_stream_finish (stream, error);
        }
      if (type == CAPSYM_PERF_FINISHED_ROUND && !reader->part->has_late_records)
        capsym_perf_rounds_finish_one (&reader->rounds);
      else if (type < CAPSYM_PERF_HEADER_ATTR)
        queue_record (self, reader, type, bytes);
    }
  return TRUE;
}

/* A flush looks at every queued record, so the next one waits until the queue has doubled. */
static void
flush_if_due (Sorter *self, gint64 complete_time)
{
  const CapsymPerfScan *scan = self->scan;

  if (capsym_perf_queue_get_size (scan->queue) < self->flush_size)
    return;

  capsym_perf_queue_flush (scan->queue, complete_time, self->func, self->user_data);
  while (capsym_perf_queue_get_size (scan->queue) > MAX_QUEUE_SIZE / 4 * 3)
    {
      capsym_perf_queue_flush (scan->queue, self->overflow_time, self->func, self->user_data);
      self->overflow_time = self->latest_time;
    }
  self->flush_size
      = CLAMP (2 * capsym_perf_queue_get_size (scan->queue), MIN_FLUSH_SIZE, MAX_QUEUE_SIZE);
  capsym_progress_report (self->progress, _ ("Converting records"),
                          MIN ((double)(self->latest_time - scan->begin_time)
                                   / ((double)(scan->end_time - scan->begin_time) + 1),
                               1));
}

/* The reader that holds back the others, or NULL once all have ended. */
static PartReader *
find_furthest_behind (const GArray *readers)
{
  PartReader *found = NULL;

  for (guint i = 0; i < readers->len; i++)
    {
      PartReader *reader = &g_array_index (readers, PartReader, i);
      if (reader->stream != NULL
          && (found == NULL || reader->rounds.complete_time < found->rounds.complete_time))
        found = reader;
    }
  return found;
}

gboolean
capsym_perf_foreach_sorted (const CapsymPerfScan *scan, CapsymPerfRecordFunc func,
                            gpointer user_data, CapsymProgress *progress, GError **error)
{
  g_autoptr (GArray) readers = g_array_new (FALSE, FALSE, sizeof (PartReader));
  Sorter self = { scan, func, user_data, progress, .latest_time = scan->begin_time };
  PartReader *reader;

  g_array_set_clear_func (readers, clear_reader);
  for (guint i = 0; i < scan->parts->len; i++)
    {
      const CapsymPerfPart *part = &g_array_index (scan->parts, CapsymPerfPart, i);
      CapsymPerfStream *stream = capsym_perf_stream_new (part->file, part->begin, part->end,
                                                         scan->header->swap, progress->cancellable);
      g_array_append_vals (readers, (&(PartReader){ part, stream }), 1);
    }

  while ((reader = find_furthest_behind (readers)) != NULL)
    {
      flush_if_due (&self, reader->rounds.complete_time);
      if (!read_batch (&self, reader, error))
        return FALSE;
    }
  capsym_perf_queue_flush (scan->queue, G_MAXINT64, func, user_data);
  return TRUE;
}
