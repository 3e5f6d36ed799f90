/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-frame-log-private.h"

#include "capture/capsym-note-private.h"
#include "record/capsym-side-band-log-private.h"

/* Frames that tell of a moment or a span, in the order of their arrival. */
typedef struct
{
  GByteArray *frames;
  gint64 last_time;
  gint64 moved_until; /* what lies before this has been moved out already */
} Block;

struct _CapsymFrameLog
{
  CapsymWriter *writer;

  /* Guards the next three. */
  GMutex mutex;
  GQueue blocks;
  guint64 size;

  /* Side-band frames wait here, since the threads that write them may hold the session's locks. */
  GByteArray *arrived;
  CapsymSideBandLog *side_band;
};

static Block *
new_block (gint64 moved_until)
{
  return g_memdup2 (&(Block){ g_byte_array_new (), G_MININT64, moved_until }, sizeof (Block));
}

static void
free_block (gpointer block)
{
  g_byte_array_unref (((Block *)block)->frames);
  g_free (block);
}

static gboolean
next_frame (guint8 *frames, gsize size, gsize *offset, CapsymFrame *frame)
{
  if (*offset == size || !capsym_frame_decode (frame, frames + *offset, size - *offset, FALSE))
    return FALSE;
  *offset += frame->length;
  return TRUE;
}

static gboolean
is_lasting_sample (const CapsymFrame *frame)
{
  return capsym_frame_has_stack (frame) && frame->stack.duration_ns > 0;
}

static gint64
get_last_time (const CapsymFrame *frame)
{
  return capsym_time_add (frame->time,
                          is_lasting_sample (frame)          ? (gint64)frame->stack.duration_ns - 1
                          : frame->type == CAPSYM_FRAME_MARK ? MAX (frame->mark.duration_ns, 0)
                                                             : 0);
}

static void
add_to_block (Block *block, const CapsymFrame *frame)
{
  g_byte_array_append (block->frames, frame->bytes, frame->length);
  block->last_time = MAX (block->last_time, get_last_time (frame));
}

/* Takes @block. */
static void
add_block (CapsymFrameLog *self, Block *block)
{
  const guint size = block->frames->len;
  if (size == 0)
    {
      free_block (block);
      return;
    }

  /* An array that has grown has up to twice the room that it needs. */
  g_autoptr (GByteArray) grown = block->frames;
  block->frames = g_byte_array_new_take (g_memdup2 (grown->data, size), size);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_queue_push_tail (&self->blocks, block);
  self->size += size;
}

static gboolean
is_side_band (const CapsymFrame *frame)
{
  switch (frame->type)
    {
    case CAPSYM_FRAME_MAP:
    case CAPSYM_FRAME_PROCESS:
    case CAPSYM_FRAME_FORK:
    case CAPSYM_FRAME_EXIT:
    case CAPSYM_FRAME_JITMAP:
    case CAPSYM_FRAME_OVERLAY:
    case CAPSYM_FRAME_COUNTER_DEFINE:
    case CAPSYM_FRAME_FILE_CHUNK:
      return TRUE;
    default:
      return frame->type == CAPSYM_FRAME_METADATA && !capsym_note_is (frame, CAPSYM_NOTE_LOST);
    }
}

/* The two notes are totals of the whole recording, which would be wrong for any part of it. */
static gboolean
is_left_out (const CapsymFrame *frame)
{
  return capsym_note_is (frame, CAPSYM_NOTE_COUNTED)
         || capsym_note_is (frame, CAPSYM_NOTE_THROTTLED)
         || (frame->type == CAPSYM_FRAME_TIMESTAMP && frame->cpu == CAPSYM_SPACER_CPU);
}

static void
receive (guint8 *frames, gsize size, gpointer data)
{
  CapsymFrameLog *self = data;
  Block *block = new_block (G_MININT64);
  CapsymFrame frame;

  g_mutex_lock (&self->mutex);
  for (gsize offset = 0; next_frame (frames, size, &offset, &frame);)
    if (is_left_out (&frame))
      continue;
    else if (is_side_band (&frame))
      g_byte_array_append (self->arrived, frame.bytes, frame.length);
    else
      add_to_block (block, &frame);
  g_mutex_unlock (&self->mutex);
  add_block (self, block);
}

CapsymFrameLog *
capsym_frame_log_new (void)
{
  CapsymFrameLog *self = g_new0 (CapsymFrameLog, 1);

  g_mutex_init (&self->mutex);
  self->arrived = g_byte_array_new ();
  self->side_band = capsym_side_band_log_new ();
  self->writer = capsym_writer_new_for_sink (receive, self);
  return self;
}

void
capsym_frame_log_free (CapsymFrameLog *self)
{
  capsym_writer_close_sink (self->writer);
  g_object_unref (self->writer);
  g_queue_clear_full (&self->blocks, free_block);
  g_byte_array_unref (self->arrived);
  capsym_side_band_log_free (self->side_band);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

CapsymWriter *
capsym_frame_log_get_writer (const CapsymFrameLog *self)
{
  return self->writer;
}

guint64
capsym_frame_log_get_size (CapsymFrameLog *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return self->size;
}

gint64
capsym_frame_log_find_start (CapsymFrameLog *self, guint64 size)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  guint64 left = self->size;
  gint64 start = G_MININT64;

  for (const GList *link = self->blocks.head; left > size; link = link->next)
    {
      const Block *block = link->data;

      left -= block->frames->len;
      start = MAX (start, capsym_time_add (block->last_time, 1));
    }
  return start;
}

void
capsym_frame_log_forget_samples (CapsymFrameLog *self, gint64 time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  for (GList *link = self->blocks.head, *next; link != NULL; link = next)
    {
      Block *block = link->data;

      next = link->next;
      if (block->last_time >= time)
        continue;
      self->size -= block->frames->len;
      free_block (block);
      g_queue_delete_link (&self->blocks, link);
    }
}

static void
catch_up (CapsymFrameLog *self)
{
  CapsymFrame frame;

  capsym_writer_flush (self->writer, NULL);
  g_mutex_lock (&self->mutex);
  g_autoptr (GByteArray) arrived = self->arrived;
  self->arrived = g_byte_array_new ();
  g_mutex_unlock (&self->mutex);

  for (gsize offset = 0; next_frame (arrived->data, arrived->len, &offset, &frame);)
    capsym_side_band_log_add (self->side_band, &frame);
}

void
capsym_frame_log_forget_side_band (CapsymFrameLog *self, gint64 time, CapsymSession *session)
{
  catch_up (self);
  capsym_side_band_log_forget (self->side_band, time, session);
}

/* The part of @weight that falls before @time. Parts that meet add up to the whole exactly. */
static guint64
get_weight_before (const CapsymFrame *frame, guint64 weight, gint64 time)
{
  const guint64 passed_ns = time - frame->time;

  return weight == frame->stack.duration_ns ? passed_ns
         : passed_ns == frame->stack.duration_ns
             ? weight
             : (guint64)((double)weight * (double)passed_ns / (double)frame->stack.duration_ns);
}

static void
write_frame (const CapsymFrameLog *self, const CapsymFrame *frame, gint64 begin, gint64 end,
             CapsymWriter *writer)
{
  const gint64 last_time = get_last_time (frame);

  if (writer == NULL || frame->time >= end || last_time < begin)
    return;
  if (!is_lasting_sample (frame) || (frame->time >= begin && last_time < end))
    {
      capsym_writer_copy_frame (writer, frame->bytes, frame->length);
      return;
    }

  const gint64 from = MAX (frame->time, begin), until = MIN (last_time, end - 1) + 1;
  const guint64 weight = frame->stack.has_weight
                             ? frame->stack.weight
                             : capsym_writer_get_event_period (self->writer, frame->stack.event_id);

  capsym_writer_write_sample (
      writer, &(CapsymNewSample){ from, frame->cpu, frame->pid, frame->stack.tid,
                                  frame->stack.addresses, frame->stack.n_addresses,
                                  capsym_frame_get_stack_end (frame), frame->stack.event_id, TRUE,
                                  get_weight_before (frame, weight, until)
                                      - get_weight_before (frame, weight, from),
                                  until - from });
}

/* Returns the blocks that there are now. Their side band is then written, whenever it arrived. */
static GQueue
begin_writing (CapsymFrameLog *self, gint64 begin, gboolean steals, CapsymWriter *writer)
{
  GQueue blocks = G_QUEUE_INIT;

  capsym_writer_flush (self->writer, NULL);
  g_mutex_lock (&self->mutex);
  for (const GList *link = self->blocks.head; link != NULL; link = link->next)
    g_queue_push_tail (&blocks, link->data);
  if (steals)
    {
      g_queue_clear (&self->blocks);
      self->size = 0;
    }
  g_mutex_unlock (&self->mutex);

  catch_up (self);
  if (writer != NULL)
    capsym_side_band_log_write (self->side_band, begin, writer);
  return blocks;
}

void
capsym_frame_log_copy (CapsymFrameLog *self, gint64 begin, gint64 end, CapsymWriter *writer)
{
  GQueue blocks = begin_writing (self, begin, FALSE, writer);
  CapsymFrame frame;

  for (const Block *block; (block = g_queue_pop_head (&blocks)) != NULL;)
    for (gsize offset = 0; next_frame (block->frames->data, block->frames->len, &offset, &frame);)
      write_frame (self, &frame, begin, end, writer);
}

void
capsym_frame_log_move (CapsymFrameLog *self, gint64 begin, gint64 end, CapsymWriter *writer)
{
  GQueue blocks = begin_writing (self, begin, TRUE, writer);
  Block *rest = new_block (end);
  CapsymFrame frame;

  for (Block *block; (block = g_queue_pop_head (&blocks)) != NULL; free_block (block))
    for (gsize offset = 0; next_frame (block->frames->data, block->frames->len, &offset, &frame);)
      {
        write_frame (self, &frame, block->moved_until, end, writer);
        if ((is_lasting_sample (&frame) ? get_last_time (&frame) : frame.time) >= end)
          add_to_block (rest, &frame);
      }
  add_block (self, rest);
}
