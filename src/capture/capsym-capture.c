/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-capture-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-unpack-private.h"

#include <fcntl.h>

G_DEFINE_FINAL_TYPE (CapsymCapture, capsym_capture, G_TYPE_OBJECT)

static guint
hash_thread (gconstpointer data)
{
  const CapsymSampledThread *thread = data;
  return (guint)thread->pid * 31 + (guint)thread->tid;
}

static void
capsym_capture_init (CapsymCapture *self)
{
  self->fd = self->original_fd = -1;
  self->side_band = g_array_new (FALSE, FALSE, sizeof (CapsymFrame));
  self->side_band_bytes = g_ptr_array_new_with_free_func (g_free);
  self->threads = g_hash_table_new_full (hash_thread, capsym_sampled_threads_equal, g_free, NULL);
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

  return self != NULL && capsym_capture_index_frames (self, NULL, NULL, cancellable, error)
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
