/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-capture-private.h"

#include "base/capsym-io-private.h"
#include "base/capsym-sort-private.h"
#include "capture/capsym-note-private.h"
#include "capture/capsym-unpack-private.h"

#include <fcntl.h>

#define BLOCK_SIZE (2 * CAPSYM_MIB)
#define N_RECENT_THREADS 256

G_DEFINE_FINAL_TYPE (CapsymCapture, capsym_capture, G_TYPE_OBJECT)

typedef struct
{
  CapsymSampledThread *recent_threads[N_RECENT_THREADS];
  guint64 timestamp_offset; /* of the previous frame, if that is a plain timestamp */
  gint64 last_time;
} Pass;

static guint
hash_thread (gconstpointer data)
{
  const CapsymSampledThread *thread = data;
  return (guint)thread->pid * 31 + (guint)thread->tid;
}

static gboolean
equal_threads (gconstpointer a, gconstpointer b)
{
  const CapsymSampledThread *left = a, *right = b;
  return left->pid == right->pid && left->tid == right->tid;
}

static void
capsym_capture_init (CapsymCapture *self)
{
  self->fd = self->original_fd = -1;
  self->side_band = g_array_new (FALSE, FALSE, sizeof (CapsymFrame));
  self->side_band_bytes = g_ptr_array_new_with_free_func (g_free);
  self->threads = g_hash_table_new_full (hash_thread, equal_threads, g_free, NULL);
  self->block_offsets = g_array_new (FALSE, FALSE, sizeof (guint64));
  self->symbol_ranges = g_array_new (FALSE, FALSE, sizeof (CapsymRange));
  self->embedded = capsym_embedded_new ();
  capsym_event_table_init (&self->event_table);
}

static void
capsym_capture_finalize (GObject *object)
{
  CapsymCapture *self = CAPSYM_CAPTURE (object);

  capsym_close (&self->fd);
  capsym_close (&self->original_fd);
  g_free (self->path);
  capsym_origin_clear (&self->origin);
  capsym_event_table_clear (&self->event_table);
  g_array_unref (self->side_band);
  g_ptr_array_unref (self->side_band_bytes);
  g_hash_table_unref (self->threads);
  g_array_unref (self->block_offsets);
  g_array_unref (self->symbol_ranges);
  capsym_embedded_free (self->embedded);
  g_clear_pointer (&self->marks, g_ptr_array_unref);
  G_OBJECT_CLASS (capsym_capture_parent_class)->finalize (object);
}

static void
capsym_capture_class_init (CapsymCaptureClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_capture_finalize;
}

static gboolean
refuse (const CapsymCapture *self, const char *why, GError **error)
{
  g_autofree char *shown = g_filename_display_name (self->path);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, _ ("Cannot read “%s”: %s"), shown, why);
  return FALSE;
}

static gboolean
unpack (CapsymCapture *self, GCancellable *cancellable, GError **error)
{
  g_autofree char *shown = g_filename_display_name (self->path);
  struct stat status;

  self->original_fd = self->fd;
  self->fd = capsym_unpack_capture (self->original_fd, &self->compression, cancellable, error);
  if (self->fd < 0)
    {
      g_prefix_error (error, _ ("Cannot read “%s”: "), shown);
      return FALSE;
    }
  if (fstat (self->fd, &status) != 0)
    return capsym_set_errno_error (error, errno, _ ("Cannot read"), self->path);
  self->size = status.st_size;
  return self->size > 0 || S_ISREG (self->status.st_mode)
         || refuse (self, _ ("it is not a regular file, and no data could be read from it"), error);
}

static gboolean
open_plain_bytes (CapsymCapture *self, GCancellable *cancellable, GError **error)
{
  if (fstat (self->fd, &self->status) != 0)
    return capsym_set_errno_error (error, errno, _ ("Cannot read"), self->path);
  if (S_ISFIFO (self->status.st_mode) || S_ISSOCK (self->status.st_mode))
    return unpack (self, cancellable, error);
  if (!S_ISREG (self->status.st_mode))
    return refuse (self,
                   S_ISDIR (self->status.st_mode) ? _ ("it is a folder, not a capture")
                                                  : _ ("it is neither a file nor a pipe"),
                   error);

  self->size = self->status.st_size;
  return capsym_compression_of_fd (self->fd) == CAPSYM_COMPRESSION_NONE
         || unpack (self, cancellable, error);
}

static gboolean
read_header (CapsymCapture *self, GError **error)
{
  const CapsymFileHeader *header = &self->header;
  const gssize got = capsym_read_at (self->fd, &self->header, sizeof *header, 0);
  if (got < 0)
    return capsym_set_errno_error (error, errno, _ ("Cannot read"), self->path);
  if (got == 0)
    return refuse (self, _ ("the file is empty"), error);
  if (memcmp (header, "PERFILE2", 8) == 0 || memcmp (header, "2ELIFREP", 8) == 0)
    return refuse (self, _ ("it is a perf.data file; convert it with “capsym import”"), error);
  if (GUINT32_FROM_LE (header->magic) != CAPSYM_MAGIC)
    return refuse (self, _ ("it is not a Sysprof capture, the format that capsym records"), error);
  if (got < CAPSYM_HEADER_SIZE)
    return refuse (self, _ ("the capture ends inside its header"), error);
  if (header->version != 1)
    return refuse (self, _ ("it has an unknown version of the Sysprof format"), error);

  self->swap = capsym_file_header_is_swapped (header);
  CapsymCursor times = capsym_cursor (&header->begin_time, 16, self->swap);
  self->begin_time = (gint64)capsym_cursor_u64 (&times);
  self->end_time = (gint64)capsym_cursor_u64 (&times);
  return TRUE;
}

static void
add_sampled_thread (CapsymCapture *self, Pass *pass, const CapsymFrame *frame)
{
  const CapsymSampledThread seen = { frame->pid, frame->stack.tid, frame->time, frame->time };
  CapsymSampledThread **recent = &pass->recent_threads[(guint)seen.tid % N_RECENT_THREADS];

  if (*recent == NULL || !equal_threads (*recent, &seen))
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
index_frame (CapsymCapture *self, Pass *pass, const CapsymFrame *frame)
{
  switch (frame->type)
    {
    case CAPSYM_FRAME_SAMPLE:
    case CAPSYM_FRAME_TRACE:
    case CAPSYM_FRAME_ALLOCATION:
    case CAPSYM_FRAME_EXTRA_SAMPLE:
      add_sampled_thread (self, pass, frame);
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
capsym_capture_index_frames (CapsymCapture *self, GCancellable *cancellable, GError **error)
{
  g_auto (CapsymFrameReader) reader = { 0 };
  Pass pass = { .last_time = self->begin_time };
  guint64 block_offset = CAPSYM_HEADER_SIZE;
  CapsymFrame frame;

  capsym_frame_reader_init (&reader, self->fd, self->swap, block_offset,
                            MAX (self->size, CAPSYM_HEADER_SIZE));
  g_array_append_val (self->block_offsets, block_offset);
  while (capsym_frame_reader_next (&reader, &frame))
    {
      if (frame.offset - block_offset >= BLOCK_SIZE)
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

static CapsymCapture *
begin_with_fd (int fd, const char *name, GCancellable *cancellable, GError **error)
{
  g_autoptr (CapsymCapture) self = g_object_new (CAPSYM_TYPE_CAPTURE, NULL);
  self->path = g_strdup (name);
  self->fd = fcntl (fd, F_DUPFD_CLOEXEC, 3);
  if (self->fd < 0)
    {
      capsym_set_errno_error (error, errno, _ ("Cannot read"), name);
      return NULL;
    }
  return open_plain_bytes (self, cancellable, error) && read_header (self, error)
             ? g_steal_pointer (&self)
             : NULL;
}

CapsymCapture *
capsym_capture_begin_opening (const char *path, GCancellable *cancellable, GError **error)
{
  if (capsym_path_is_standard_stream (path))
    return begin_with_fd (STDIN_FILENO, _ ("standard input"), cancellable, error);

  /* Opening a FIFO would otherwise wait for a writer. */
  capsym_autofd int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0)
    {
      capsym_set_errno_error (error, errno, _ ("Cannot read"), path);
      return NULL;
    }
  return begin_with_fd (fd, path, cancellable, error);
}

/* Takes @begun, which may be NULL. */
static CapsymCapture *
finish_opening (CapsymCapture *begun, GCancellable *cancellable, GError **error)
{
  g_autoptr (CapsymCapture) self = begun;

  return self != NULL && capsym_capture_index_frames (self, cancellable, error)
             ? g_steal_pointer (&self)
             : NULL;
}

CapsymCapture *
capsym_capture_open_fd (int fd, const char *name, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (fd >= 0 && name != NULL, NULL);
  return finish_opening (begin_with_fd (fd, name, cancellable, error), cancellable, error);
}

CapsymCapture *
capsym_capture_open (const char *path, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);
  return finish_opening (capsym_capture_begin_opening (path, cancellable, error), cancellable,
                         error);
}

guint64
capsym_capture_get_n_samples (CapsymCapture *self)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (self), 0);
  return self->n_frames[CAPSYM_FRAME_SAMPLE];
}

guint64
capsym_capture_get_n_lost (CapsymCapture *self)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (self), 0);
  return self->n_lost;
}

guint64
capsym_capture_get_n_throttles (CapsymCapture *self)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (self), 0);
  return self->n_throttles;
}

gint64
capsym_capture_get_begin_time (CapsymCapture *self)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (self), 0);
  return self->begin_time;
}

GPtrArray *
capsym_capture_list_events (CapsymCapture *self)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (self), NULL);

  GPtrArray *events = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < self->event_table.events->len; i++)
    g_ptr_array_add (events, g_object_ref (self->event_table.events->pdata[i]));
  return events;
}

gint64
capsym_capture_get_duration (CapsymCapture *self)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (self), 0);
  return capsym_time_between (self->begin_time, self->end_time);
}

guint64
capsym_capture_get_n_damaged_bytes (CapsymCapture *self)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (self), 0);
  return MAX (self->size, self->frames_end) - self->frames_end;
}

char *
capsym_capture_dup_damage_warning (CapsymCapture *self)
{
  const gulong count = capsym_capture_get_n_damaged_bytes (self);
  if (count == 0)
    return NULL;

  g_autofree char *shown = g_filename_display_name (self->path);
  return g_strdup_printf (
      g_dngettext (GETTEXT_PACKAGE, "“%s” is cut short or damaged: the last %lu byte is left out",
                   "“%s” is cut short or damaged: the last %lu bytes are left out", count),
      shown, count);
}

GBytes *
capsym_capture_dup_file (CapsymCapture *self, const char *path, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (self) && path != NULL, NULL);
  return capsym_embedded_read (self->embedded, self->fd, path, error);
}

gboolean
capsym_capture_has_file (const CapsymCapture *self, const char *path)
{
  return capsym_embedded_contains (self->embedded, path);
}

void
capsym_capture_read_block (const CapsymCapture *self, guint block, CapsymFrameReader *reader)
{
  const guint64 *offsets = &g_array_index (self->block_offsets, guint64, block);
  capsym_frame_reader_init (reader, self->fd, self->swap, offsets[0], offsets[1]);
}

void
capsym_capture_read_all (const CapsymCapture *self, CapsymFrameReader *reader)
{
  capsym_frame_reader_init (reader, self->fd, self->swap, CAPSYM_HEADER_SIZE, self->frames_end);
}

gboolean
capsym_capture_check_reader (const CapsymCapture *self, const CapsymFrameReader *reader,
                             GError **error)
{
  if (reader->errno_value != 0)
    return capsym_set_errno_error (error, reader->errno_value, _ ("Cannot read"), self->path);
  return reader->offset == reader->end
         || refuse (self, _ ("it changed while it was being read"), error);
}

gboolean
capsym_capture_foreach_frame (const CapsymCapture *self, CapsymFrameFunc func, gpointer user_data,
                              GCancellable *cancellable, GError **error)
{
  for (guint block = 0; block < capsym_capture_get_n_blocks (self); block++)
    {
      g_auto (CapsymFrameReader) reader = { 0 };
      CapsymFrame frame;

      capsym_capture_read_block (self, block, &reader);
      while (capsym_frame_reader_next (&reader, &frame))
        func (&frame, user_data);
      if (!capsym_capture_check_reader (self, &reader, error)
          || g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
    }
  return TRUE;
}
