/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-stream-private.h"

#include "base/capsym-io-private.h"

#include <fcntl.h>

static gboolean
set_errno_clause (GError **error)
{
  const int errno_value = errno;

  g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (errno_value),
                       g_strerror (errno_value));
  return FALSE;
}

static gboolean
is_regular_file (int fd)
{
  struct stat status;
  return fstat (fd, &status) == 0 && S_ISREG (status.st_mode);
}

/* Returns early if the work is cancelled. */
static void
wait_for (int fd, GIOCondition condition, GCancellable *cancellable)
{
  GPollFD fds[2] = { { fd, condition } };
  const gboolean can_cancel = g_cancellable_make_pollfd (cancellable, &fds[1]);

  TEMP_FAILURE_RETRY (g_poll (fds, 1 + can_cancel, -1));
  if (can_cancel)
    g_cancellable_release_fd (cancellable);
}

/* Adds what there is to the block. */
static gboolean
fill (CapsymStream *self, GError **error)
{
  guint8 *at = self->block + self->filled;
  const gsize room = CAPSYM_STREAM_BLOCK_SIZE - self->filled;
  gssize got = -1;

  /* Polling a FIFO that nobody writes to would never end, so it is read first where that is safe.
   */
  for (gboolean waits = !self->is_file && !(fcntl (self->fd, F_GETFL) & O_NONBLOCK); got < 0;
       waits = TRUE)
    {
      if (waits)
        wait_for (self->fd, G_IO_IN, self->cancellable);
      if (g_cancellable_set_error_if_cancelled (self->cancellable, error))
        return FALSE;
      got = self->is_file ? capsym_read_at (self->fd, at, room, self->n_read)
                          : read (self->fd, at, room);
      if (got < 0 && errno != EAGAIN && errno != EINTR)
        return set_errno_clause (error);
    }
  self->filled += got;
  self->n_read += got;
  self->is_at_end = got == 0;
  return TRUE;
}

void
capsym_stream_init_compressing (CapsymStream *self, int fd, CapsymCompression compression,
                                GCancellable *cancellable)
{
  *self = (CapsymStream){ .compression = compression,
                          .fd = fd,
                          .is_file = is_regular_file (fd),
                          .cancellable = cancellable,
                          .converter = capsym_compressor_new (compression),
                          .block = g_malloc (CAPSYM_STREAM_BLOCK_SIZE) };
}

gboolean
capsym_stream_init_unpacking (CapsymStream *self, int fd, GCancellable *cancellable, GError **error)
{
  capsym_stream_init_compressing (self, fd, CAPSYM_COMPRESSION_NONE, cancellable);
  while (self->filled < CAPSYM_COMPRESSION_MAGIC_SIZE && !self->is_at_end)
    if (!fill (self, error))
      return FALSE;

  self->compression = capsym_compression_of_content (self->block, self->filled);
  if (!capsym_compression_check (self->compression, error))
    return FALSE;
  self->converter = capsym_decompressor_new (self->compression);
  return TRUE;
}

void
capsym_stream_clear (CapsymStream *self)
{
  g_clear_object (&self->converter);
  g_clear_pointer (&self->block, g_free);
}

/* Takes from the block. Returns the bytes made, which may be none, or -1. */
static gssize
convert (CapsymStream *self, guint8 *out, gsize size, GError **error)
{
  const guint8 *in = self->block + self->used;
  gsize n_taken = MIN (self->filled - self->used, size), n_made = n_taken;

  if (self->converter == NULL)
    memcpy (out, in, n_taken);
  else
    {
      /* Compressed files that were joined end to end are one file. */
      if (self->is_finished)
        g_converter_reset (self->converter);

      const GConverterResult result
          = g_converter_convert (self->converter, in, self->filled - self->used, out, size,
                                 self->is_at_end ? G_CONVERTER_INPUT_AT_END : G_CONVERTER_NO_FLAGS,
                                 &n_taken, &n_made, error);
      if (result == G_CONVERTER_ERROR)
        return -1;
      self->is_finished = result == G_CONVERTER_FINISHED;
    }
  self->used += n_taken;
  return (gssize)n_made;
}

gssize
capsym_stream_read (CapsymStream *self, gpointer buffer, gsize size, GError **error)
{
  gsize done = 0;

  while (done < size)
    {
      if (self->used == self->filled && !self->is_at_end)
        {
          self->used = self->filled = 0;
          if (!fill (self, error))
            return -1;
        }
      if (self->used == self->filled && (self->converter == NULL || self->is_finished))
        break;

      const gssize made = convert (self, (guint8 *)buffer + done, size - done, error);
      if (made < 0)
        return -1;
      done += made;
    }
  return (gssize)done;
}

static gboolean
write_all (int fd, const guint8 *data, gsize size, GCancellable *cancellable, GError **error)
{
  /* A pipe that polls as writable takes PIPE_BUF bytes without blocking. */
  const gsize step = is_regular_file (fd) ? size : PIPE_BUF;

  for (gsize done = 0; done < size;)
    {
      wait_for (fd, G_IO_OUT, cancellable);
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;

      const gssize put = write (fd, data + done, MIN (size - done, step));
      if (put < 0 && errno != EAGAIN && errno != EINTR)
        return set_errno_clause (error);
      done += MAX (put, 0);
    }
  return TRUE;
}

gboolean
capsym_stream_copy_to (CapsymStream *self, int fd, GError **error)
{
  g_autofree guint8 *block = g_malloc (CAPSYM_STREAM_BLOCK_SIZE);
  gssize size;

  while ((size = capsym_stream_read (self, block, CAPSYM_STREAM_BLOCK_SIZE, error)) > 0)
    if (!write_all (fd, block, size, self->cancellable, error))
      return FALSE;
  return size == 0;
}
