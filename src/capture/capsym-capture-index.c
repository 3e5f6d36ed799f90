/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The one pass over a capture when it is opened, which keeps all but the samples in memory. */
#include "capture/capsym-capture-private.h"

#include "base/capsym-io-private.h"
#include "base/capsym-sort-private.h"
#include "capture/capsym-note-private.h"

#define MIN_BLOCK_SIZE (CAPSYM_MIB / 4)
#define MAX_BLOCK_SIZE (2 * CAPSYM_MIB)
#define USUAL_N_BLOCKS 64
#define N_RECENT_THREADS 256

typedef struct
{
  CapsymSampledThread *recent_threads[N_RECENT_THREADS];
  guint64 timestamp_offset; /* of the previous frame, if that is a plain timestamp */
  gint64 last_time;
  const CapsymStackSink *sink; /* NULL once it has had enough */
  guint n_samples;
  CapsymSample samples[CAPSYM_SAMPLE_BATCH_SIZE];
} Pass;

static void
add_sampled_thread (CapsymCapture *self, Pass *pass, const CapsymFrame *frame)
{
  const CapsymSampledThread seen = { frame->pid, frame->stack.tid, frame->time, frame->time };
  CapsymSampledThread **recent = &pass->recent_threads[(guint)seen.tid % N_RECENT_THREADS];

  if (*recent == NULL || !capsym_sampled_threads_equal (*recent, &seen))
    *recent = g_hash_table_lookup (self->threads, &seen);
  if (*recent == NULL)
    {
      *recent = g_memdup2 (&seen, sizeof seen);
      g_hash_table_add (self->threads, *recent);
    }
  (*recent)->first_time = MIN ((*recent)->first_time, frame->time);
  (*recent)->last_time = MAX ((*recent)->last_time, frame->time);
}

static void
keep_side_band (CapsymCapture *self, const CapsymFrame *frame)
{
  guint8 *bytes = g_memdup2 (frame->bytes, frame->length);
  CapsymFrame kept = { .offset = frame->offset };

  capsym_frame_decode (&kept, bytes, frame->length, self->swap);
  g_ptr_array_add (self->side_band_bytes, bytes);
  g_array_append_val (self->side_band, kept);
}

static void
keep_note (CapsymCapture *self, const CapsymFrame *frame)
{
  if (capsym_note_is (frame, CAPSYM_NOTE_LOST))
    self->n_lost += capsym_note_get_number (frame, "count");
  else if (capsym_note_is (frame, CAPSYM_NOTE_THROTTLED))
    self->n_throttles += capsym_note_get_number (frame, "count");
  else if (capsym_note_is (frame, CAPSYM_NOTE_COUNTED))
    capsym_event_table_add_count (&self->event_table, frame);
  else if (capsym_note_is (frame, CAPSYM_NOTE_TRIMMED))
    capsym_event_table_add_trimmed (&self->event_table, frame);
  else if (capsym_note_is (frame, CAPSYM_NOTE_RECORDING))
    capsym_origin_read_note (&self->origin, frame);
  else if (capsym_note_is (frame, CAPSYM_NOTE_EVENT))
    capsym_event_table_add_note (&self->event_table, frame);
  else if (g_str_has_prefix (frame->metadata.id, CAPSYM_NOTE_PREFIX))
    keep_side_band (self, frame);
}

static gboolean
is_symbols_file (const char *path)
{
  static const char *const names[]
      = { CAPSYM_SYMBOLS_FILE, CAPSYM_SYMBOLS_FILE ".gz", CAPSYM_INDEX_FILE, NULL };
  return g_strv_contains (names, path);
}

static void
keep_chunk (CapsymCapture *self, const Pass *pass, const CapsymFrame *frame)
{
  capsym_embedded_add_chunk (self->embedded, frame);
  if (!is_symbols_file (frame->chunk.path))
    return;

  /* The spacer frame before our symbols is replaced with them, or each bundling would add one. */
  const CapsymRange range = { pass->timestamp_offset != 0 ? pass->timestamp_offset : frame->offset,
                              frame->offset + frame->length };
  CapsymRange *last = capsym_array_find_floor (self->symbol_ranges, range.start);
  if (last != NULL && last->end == range.start)
    last->end = range.end;
  else
    g_array_append_val (self->symbol_ranges, range);
}

static void
offer_batch (Pass *pass, guint64 end_offset)
{
  if (pass->n_samples > 0
      && !pass->sink->take (pass->samples, pass->n_samples, end_offset, pass->sink->user_data))
    pass->sink = NULL;
  pass->n_samples = 0;
}

static inline void
add_to_batch (Pass *pass, const CapsymFrame *frame)
{
  CapsymSample *sample = &pass->samples[pass->n_samples++];

  sample->pid = frame->pid;
  sample->time = frame->time;
  sample->n_addresses = frame->stack.n_addresses;
  sample->addresses = frame->stack.addresses;
  sample->data_address = frame->stack.data_address;
  if (pass->n_samples == G_N_ELEMENTS (pass->samples))
    offer_batch (pass, frame->offset + frame->length);
}

/* A batch lies in the reader's window, so it goes before that is refilled. */
static inline gboolean
read_frame (Pass *pass, CapsymFrameReader *reader, CapsymFrame *frame)
{
  if (capsym_frame_reader_next_in_window (reader, frame))
    return TRUE;
  offer_batch (pass, reader->offset);
  if (pass->sink == NULL && reader->head_start != NULL)
    capsym_head_start_stop_lending (reader->head_start);
  return capsym_frame_reader_next (reader, frame);
}

static void
index_frame (CapsymCapture *self, Pass *pass, const CapsymFrame *frame)
{
  switch (frame->type)
    {
    case CAPSYM_FRAME_SAMPLE:
    case CAPSYM_FRAME_TRACE:
    case CAPSYM_FRAME_ALLOCATION:
    case CAPSYM_FRAME_EXTRA_SAMPLE:
      add_sampled_thread (self, pass, frame);
      if (pass->sink != NULL)
        add_to_batch (pass, frame);
      capsym_event_table_add_sample (&self->event_table, frame);
      pass->last_time
          = MAX (pass->last_time, capsym_time_add (frame->time, (gint64)frame->stack.duration_ns));
      break;
    case CAPSYM_FRAME_MAP:
    case CAPSYM_FRAME_PROCESS:
    case CAPSYM_FRAME_FORK:
    case CAPSYM_FRAME_EXIT:
    case CAPSYM_FRAME_JITMAP:
    case CAPSYM_FRAME_OVERLAY:
      keep_side_band (self, frame);
      break;
    case CAPSYM_FRAME_METADATA:
      keep_note (self, frame);
      break;
    case CAPSYM_FRAME_FILE_CHUNK:
      keep_chunk (self, pass, frame);
      break;
    default:
      break;
    }

  self->n_frames[frame->type]++;
  if (frame->type != CAPSYM_FRAME_UNKNOWN && frame->type != CAPSYM_FRAME_MALFORMED)
    pass->last_time = MAX (pass->last_time, frame->time);
  const gboolean is_spacer = frame->type == CAPSYM_FRAME_TIMESTAMP
                             && frame->length == CAPSYM_FRAME_HEADER_SIZE && frame->pid == -1
                             && frame->cpu == CAPSYM_SPACER_CPU;
  pass->timestamp_offset = is_spacer ? frame->offset : 0;
}

gboolean
capsym_capture_index_frames (CapsymCapture *self, const CapsymStackSink *sink,
                             CapsymHeadStart *head_start, GCancellable *cancellable, GError **error)
{
  g_auto (CapsymFrameReader) reader = { 0 };
  Pass pass = { .last_time = self->begin_time, sink };
  const guint64 block_size = CLAMP (self->size / USUAL_N_BLOCKS, MIN_BLOCK_SIZE, MAX_BLOCK_SIZE);
  guint64 block_offset = CAPSYM_HEADER_SIZE;
  CapsymFrame frame;

  capsym_frame_reader_init (&reader, self->fd, self->swap, block_offset,
                            MAX (self->size, CAPSYM_HEADER_SIZE));
  reader.head_start = head_start;
  g_array_append_val (self->block_offsets, block_offset);
  while (read_frame (&pass, &reader, &frame))
    {
      if (frame.offset - block_offset >= block_size)
        {
          if (g_cancellable_set_error_if_cancelled (cancellable, error))
            return FALSE;
          block_offset = frame.offset;
          g_array_append_val (self->block_offsets, block_offset);
        }
      index_frame (self, &pass, &frame);
    }
  if (reader.errno_value != 0)
    return capsym_set_errno_error (error, reader.errno_value, _ ("Cannot read"), self->path);

  self->frames_end = reader.offset;
  g_array_append_val (self->block_offsets, self->frames_end);
  if (self->end_time <= self->begin_time)
    self->end_time = pass.last_time;
  capsym_origin_read_header (&self->origin, &self->header, self->begin_time);
  capsym_event_table_finish (&self->event_table, &self->origin);
  return TRUE;
}
