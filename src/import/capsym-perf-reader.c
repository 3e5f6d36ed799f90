/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-reader-private.h"

/* How much is read from one part before the next part to read is chosen. */
#define TURN_SIZE ((gsize)64 * 1024)

#define BATCH_SIZE (4 * TURN_SIZE)
#define N_BATCHES 4

typedef struct
{
  const CapsymPerfPart *part;
  CapsymPerfStream *stream; /* NULL at its end */
  CapsymPerfRounds rounds;
} PartReader;

typedef struct
{
  CapsymPerfQueue *records;
  CapsymPerfReadTimes times;
  gboolean is_last;
} Batch;

struct _CapsymPerfReader
{
  GThread *thread; /* NULL if none could be started, so that the caller fills each batch */
  Batch batches[N_BATCHES];
  GAsyncQueue *empty;
  GAsyncQueue *filled;

  /* The thread's. */
  const CapsymPerfHeader *header;
  GArray *parts;
  gint64 latest_time;
  GError *error;
};

static void
clear_part (gpointer reader)
{
  g_clear_pointer (&((PartReader *)reader)->stream, capsym_perf_stream_free);
}

static void
queue_record (CapsymPerfReader *self, PartReader *reader, guint32 type, CapsymCursor bytes,
              CapsymPerfQueue *queue)
{
  CapsymPerfRounds *rounds = &reader->rounds;
  CapsymPerfRecord record;
  const CapsymPerfFileEvent *event
      = capsym_perf_header_parse (self->header, type, bytes.at, bytes.left, &record);

  if (event == NULL || !capsym_perf_record_is_for_second_pass (&record, event))
    return;

  /* Without a time of its own, a record comes just after those before it. */
  const gint64 time = record.time > 0 ? record.time : capsym_time_add (self->latest_time, 1);
  self->latest_time = MAX (self->latest_time, time);
  rounds->latest_time = MAX (rounds->latest_time, time);
  rounds->complete_time = MAX (rounds->complete_time, time - reader->part->max_delay_ns);
  capsym_perf_queue_push (queue, time, bytes.at, bytes.left, &event->layout);
}

static void
take_turn (CapsymPerfReader *self, PartReader *reader, CapsymPerfQueue *queue)
{
  CapsymCursor bytes;
  guint32 type;

  for (gsize size = 0; size < TURN_SIZE; size += bytes.left)
    {
      if (!capsym_perf_stream_next (reader->stream, &type, &bytes))
        {
          capsym_perf_stream_finish (reader->stream, &self->error);
          clear_part (reader);
          return;
        }
      if (type == CAPSYM_PERF_FINISHED_ROUND && !reader->part->has_late_records)
        capsym_perf_rounds_finish_one (&reader->rounds);
      else if (type < CAPSYM_PERF_HEADER_ATTR)
        queue_record (self, reader, type, bytes, queue);
    }
}

/* The part that holds back the others, or NULL once all have ended or one has failed. */
static PartReader *
find_furthest_behind (const CapsymPerfReader *self)
{
  PartReader *found = NULL;

  for (guint i = 0; self->error == NULL && i < self->parts->len; i++)
    {
      PartReader *reader = &g_array_index (self->parts, PartReader, i);

      if (reader->stream != NULL
          && (found == NULL || reader->rounds.complete_time < found->rounds.complete_time))
        found = reader;
    }
  return found;
}

/* Returns whether more are to come. */
static gboolean
fill_batch (CapsymPerfReader *self)
{
  Batch *batch = g_async_queue_pop (self->empty);
  PartReader *reader;

  while ((reader = find_furthest_behind (self)) != NULL
         && capsym_perf_queue_get_size (batch->records) < BATCH_SIZE)
    take_turn (self, reader, batch->records);
  batch->is_last = reader == NULL;
  batch->times
      = (CapsymPerfReadTimes){ self->latest_time,
                               reader != NULL ? reader->rounds.complete_time : G_MAXINT64 };
  g_async_queue_push (self->filled, batch);
  return reader != NULL;
}

static gpointer
fill_all (gpointer self)
{
  while (fill_batch (self))
    continue;
  return NULL;
}

CapsymPerfReader *
capsym_perf_reader_new (const CapsymPerfScan *scan, GCancellable *cancellable)
{
  CapsymPerfReader *self = g_new (CapsymPerfReader, 1);

  *self = (CapsymPerfReader){ .empty = g_async_queue_new (),
                              .filled = g_async_queue_new (),
                              .header = scan->header,
                              .parts = g_array_new (FALSE, FALSE, sizeof (PartReader)),
                              .latest_time = scan->begin_time };
  g_array_set_clear_func (self->parts, clear_part);
  for (guint i = 0; i < scan->parts->len; i++)
    {
      const CapsymPerfPart *part = &g_array_index (scan->parts, CapsymPerfPart, i);
      CapsymPerfStream *stream = capsym_perf_stream_new (part->file, part->begin, part->end,
                                                         scan->header->swap, cancellable);

      g_array_append_vals (self->parts, (&(PartReader){ part, stream }), 1);
    }
  for (guint i = 0; i < N_BATCHES; i++)
    {
      self->batches[i].records = capsym_perf_queue_new ();
      g_async_queue_push (self->empty, &self->batches[i]);
    }
  self->thread = g_thread_try_new ("capsym-read", fill_all, self, NULL);
  return self;
}

gboolean
capsym_perf_reader_next (CapsymPerfReader *self, CapsymPerfQueue *queue, CapsymPerfReadTimes *times)
{
  if (self->thread == NULL)
    fill_batch (self);

  Batch *batch = g_async_queue_pop (self->filled);
  const gboolean is_last = batch->is_last;

  capsym_perf_queue_take_all (queue, batch->records);
  *times = batch->times;
  g_async_queue_push (self->empty, batch);
  return !is_last;
}

gboolean
capsym_perf_reader_finish (CapsymPerfReader *self, GError **error)
{
  if (self->thread != NULL)
    g_thread_join (self->thread);

  const gboolean is_whole = self->error == NULL;

  if (!is_whole)
    g_propagate_error (error, self->error);
  for (guint i = 0; i < N_BATCHES; i++)
    capsym_perf_queue_free (self->batches[i].records);
  g_async_queue_unref (self->empty);
  g_async_queue_unref (self->filled);
  g_array_unref (self->parts);
  g_free (self);
  return is_whole;
}
