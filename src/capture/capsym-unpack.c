/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-unpack-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-frame-private.h"

CapsymCompression
capsym_compression_of_fd (int fd)
{
  guint8 head[CAPSYM_COMPRESSION_MAGIC_SIZE];
  const gssize size = capsym_read_at (fd, head, sizeof head, 0);

  return capsym_compression_of_content (head, MAX (size, 0));
}

static gboolean
starts_as_capture (const guint8 *head, gssize size)
{
  const guint32 magic = GUINT32_TO_LE (CAPSYM_MAGIC);
  return size >= (gssize)sizeof magic && memcmp (head, &magic, sizeof magic) == 0;
}

gboolean
capsym_fd_is_capture (int fd)
{
  g_auto (CapsymStream) stream = { 0 };
  guint8 head[sizeof (guint32)];

  return capsym_stream_init_unpacking (&stream, fd, NULL, NULL)
         && starts_as_capture (head, capsym_stream_read (&stream, head, sizeof head, NULL));
}

static gboolean
check_size (const CapsymStream *stream, guint64 size, GError **error)
{
  if (size > CAPSYM_MAX_UNPACKED_CAPTURE_SIZE)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                 _ ("it is larger than the limit of %u GiB; unpack it to a file yourself"),
                 (guint)(CAPSYM_MAX_UNPACKED_CAPTURE_SIZE / CAPSYM_MIB / 1024));
  else if (size > CAPSYM_CAPTURE_RATIO_ALLOWANCE + CAPSYM_MAX_CAPTURE_RATIO * stream->n_read)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                 _ ("it unpacks to more than the limit of %u times its size; if you trust it, "
                    "unpack it with “%s -d”"),
                 CAPSYM_MAX_CAPTURE_RATIO, capsym_compression_get_program (stream->compression));
  else
    return TRUE;
  return FALSE;
}

/* Takes @cause. Always returns FALSE. */
static gboolean
explain (const CapsymStream *stream, GError *cause, GError **error)
{
  const char *program = capsym_compression_get_program (stream->compression);

  if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 _ ("it is cut short; copy it again, or pipe it through “%s -dc” to read the part "
                    "that is intact"),
                 program);
  else if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_INVALID_DATA))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 _ ("its %s data cannot be unpacked (%s); copy it again"), program, cause->message);
  else
    g_propagate_error (error, g_error_copy (cause));
  g_error_free (cause);
  return FALSE;
}

static gboolean
set_no_room_error (GError **error, const char *cause)
{
  g_autofree char *shown = g_filename_display_name (g_get_tmp_dir ());

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
               _ ("it cannot be unpacked in “%s” (%s); set TMPDIR to another folder"), shown,
               cause);
  return FALSE;
}

static gboolean
unpack (CapsymStream *stream, int to_fd, GError **error)
{
  g_autofree guint8 *block = g_malloc (CAPSYM_STREAM_BLOCK_SIZE);
  GError *cause = NULL;

  for (guint64 offset = 0;; offset += CAPSYM_STREAM_BLOCK_SIZE)
    {
      const gssize size = capsym_stream_read (stream, block, CAPSYM_STREAM_BLOCK_SIZE, &cause);

      if (size < 0)
        return explain (stream, cause, error);
      if (!check_size (stream, offset + size, error))
        return FALSE;
      if (!capsym_write_at (to_fd, block, size, offset))
        return set_no_room_error (error, g_strerror (errno));
      if ((gsize)size < CAPSYM_STREAM_BLOCK_SIZE
          || (offset == 0 && !starts_as_capture (block, size)))
        return TRUE;
    }
}

int
capsym_unpack_capture (int fd, CapsymCompression *compression, GCancellable *cancellable,
                       GError **error)
{
  g_auto (CapsymStream) stream = { 0 };
  g_autoptr (GError) cause = NULL;
  capsym_autofd int plain_fd = capsym_open_temporary (&cause);

  if ((plain_fd < 0 && !set_no_room_error (error, cause->message))
      || !capsym_stream_init_unpacking (&stream, fd, cancellable, error)
      || !unpack (&stream, plain_fd, error))
    return -1;
  *compression = stream.compression;
  return g_steal_fd (&plain_fd);
}
