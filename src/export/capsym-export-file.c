/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "export/capsym-export-file-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-unpack-private.h"

#include <fcntl.h>
#include <gio/gunixoutputstream.h>

#define BUFFER_SIZE ((gsize)256 * 1024)
#define GZIP_LEVEL 1

#define IS_CAPTURE _ ("it is a capture; choose another name")
#define NOT_PLAIN _ ("it is a link or no regular file; remove it or choose another folder")

static gboolean
is_capture_or_perf_data (const char *path)
{
  capsym_autofd int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  guint32 head[2] = { 0 };

  return fd >= 0 && capsym_read_at (fd, head, sizeof head, 0) > 0
         && (capsym_fd_is_capture (fd) || memcmp (head, "PERFILE2", 8) == 0
             || memcmp (head, "2ELIFREP", 8) == 0);
}

static gboolean
refuse (const CapsymExportFile *self, const char *why, GError **error)
{
  g_autofree char *shown = g_filename_display_name (self->path);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, _ ("Cannot write “%s”: %s"), shown,
               why);
  return FALSE;
}

static gboolean
take_fd (CapsymExportFile *self, int fd, GError **error)
{
  self->fd = fd;
  return fd >= 0 || capsym_set_errno_error (error, errno, _ ("Cannot write"), self->path);
}

static gboolean
open_output (CapsymExportFile *self, gboolean replace, GError **error)
{
  self->output = capsym_output_new_plain (self->path, replace, error);
  return self->output != NULL
         && take_fd (self, fcntl (capsym_output_get_fd (self->output), F_DUPFD_CLOEXEC, 3), error);
}

static gboolean
open_for_replacing (CapsymExportFile *self, const char *path, const CapsymCapture *input,
                    GError **error)
{
  struct stat status, out_status;
  const gboolean exists
      = (path != NULL ? stat (path, &status) : fstat (STDOUT_FILENO, &status)) == 0;
  const gboolean is_file = exists && S_ISREG (status.st_mode);

  if (is_file
      && (capsym_is_same_file (&status, &input->status)
          || (path != NULL && is_capture_or_perf_data (path))))
    return refuse (self, IS_CAPTURE, error);

  /* With `-o /dev/stdout >FILE`, replacing FILE would leave the shell holding the old file. */
  if (path == NULL
      || (exists && fstat (STDOUT_FILENO, &out_status) == 0
          && capsym_is_same_file (&status, &out_status)))
    return take_fd (self, fcntl (STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), error);
  if (exists && !is_file)
    return take_fd (self, open (path, O_WRONLY | O_CLOEXEC | O_NOCTTY), error);
  if (!open_output (self, TRUE, error))
    return FALSE;
  if (is_file)
    capsym_output_copy_access (self->output, &status);
  return TRUE;
}

static CapsymExportFile *
create (const char *path, GCancellable *cancellable)
{
  CapsymExportFile *self = g_new (CapsymExportFile, 1);

  *self = (CapsymExportFile){ g_strdup (path), .fd = -1, .original_size = -1,
                              .cancellable = cancellable };
  return self;
}

static CapsymExportFile *
add_stream (CapsymExportFile *self, gboolean gzip)
{
  g_autoptr (GOutputStream) unbuffered = g_unix_output_stream_new (self->fd, FALSE);

  self->stream = g_buffered_output_stream_new_sized (unbuffered, BUFFER_SIZE);
  if (gzip)
    {
      g_autoptr (GZlibCompressor) compressor
          = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, GZIP_LEVEL);
      g_autoptr (GOutputStream) buffered = self->stream;

      self->stream = g_converter_output_stream_new (buffered, G_CONVERTER (compressor));
    }
  return self;
}

static gboolean
open_for_appending (CapsymExportFile *self, GBytes **existing, GError **error)
{
  struct stat status;

  self->fd = open (self->path, O_RDWR | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  if (self->fd < 0 || fstat (self->fd, &status) != 0)
    return capsym_set_errno_error (error, errno, _ ("Cannot write"), self->path);
  if (!S_ISREG (status.st_mode) || status.st_nlink != 1)
    return refuse (self, NOT_PLAIN, error);
  if (is_capture_or_perf_data (self->path))
    return refuse (self, IS_CAPTURE, error);
  if ((guint64)status.st_size > CAPSYM_MAX_UNPACKED_SIZE)
    return capsym_set_errno_error (error, EFBIG, _ ("Cannot read"), self->path);

  g_autofree char *text = g_malloc (status.st_size + 1);
  const gssize got = capsym_read_at (self->fd, text, status.st_size, 0);
  if (got < 0)
    return capsym_set_errno_error (error, errno, _ ("Cannot read"), self->path);
  *existing = g_bytes_new_take (g_steal_pointer (&text), got);
  self->original_size = got;
  return TRUE;
}

CapsymExportFile *
capsym_export_file_new_in (const char *folder, const char *name, GBytes **existing,
                           const CapsymCapture *input, GCancellable *cancellable, GError **error)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autoptr (CapsymExportFile) self = create (path, cancellable);
  struct stat status;
  gboolean is_open;

  if (lstat (path, &status) != 0)
    is_open = open_output (self, FALSE, error);
  else if (!S_ISREG (status.st_mode))
    is_open = refuse (self, NOT_PLAIN, error);
  else
    is_open = existing != NULL ? open_for_appending (self, existing, error)
                               : open_for_replacing (self, path, input, error);
  return is_open ? add_stream (g_steal_pointer (&self), FALSE) : NULL;
}

CapsymExportFile *
capsym_export_file_new (const char *path, gboolean gzip, const CapsymCapture *input,
                        GCancellable *cancellable, GError **error)
{
  g_autoptr (CapsymExportFile) self
      = create (path != NULL ? path : _ ("standard output"), cancellable);
  return open_for_replacing (self, path, input, error) ? add_stream (g_steal_pointer (&self), gzip)
                                                       : NULL;
}

void
capsym_export_file_free (CapsymExportFile *self)
{
  /* Closing writes what is buffered, so it must come before the truncation. */
  if (self->stream != NULL)
    g_output_stream_close (self->stream, self->cancellable, NULL);
  if (self->original_size >= 0 && ftruncate (self->fd, self->original_size) != 0)
    g_debug ("The file keeps what was appended: %s", g_strerror (errno));
  g_clear_object (&self->stream);
  capsym_close (&self->fd);
  g_clear_pointer (&self->output, capsym_output_free);
  g_free (self->path);
  g_free (self);
}

/* GIO says "Error writing to file descriptor: CAUSE". This names the file instead. */
static gboolean
set_write_error (const CapsymExportFile *self, const GError *cause, GError **error)
{
  g_autofree char *shown = g_filename_display_name (self->path);
  const char *colon = strstr (cause->message, ": ");

  g_set_error (error, cause->domain, cause->code, _ ("Cannot write “%s”: %s"), shown,
               colon != NULL ? colon + 2 : cause->message);
  return FALSE;
}

gboolean
capsym_export_file_write_bytes (CapsymExportFile *self, const void *data, gsize size,
                                GError **error)
{
  g_autoptr (GError) cause = NULL;

  return g_output_stream_write_all (self->stream, data, size, NULL, self->cancellable, &cause)
         || set_write_error (self, cause, error);
}

gboolean
capsym_export_file_write (CapsymExportFile *self, GString *text, GError **error)
{
  if (!capsym_export_file_write_bytes (self, text->str, text->len, error))
    return FALSE;
  g_string_truncate (text, 0);
  return TRUE;
}

gboolean
capsym_export_file_finish (CapsymExportFile *self, GError **error)
{
  g_autoptr (GError) cause = NULL;

  if (g_cancellable_set_error_if_cancelled (self->cancellable, &cause)
      || !g_output_stream_close (self->stream, self->cancellable, &cause))
    return set_write_error (self, cause, error);
  self->original_size = -1;
  return self->output == NULL || capsym_output_publish (self->output, FALSE, error);
}

void
capsym_append_number (GString *text, guint64 number)
{
  char digits[20], *first = digits + sizeof digits;

  do
    *--first = (char)('0' + number % 10);
  while ((number /= 10) > 0);
  g_string_append_len (text, first, digits + sizeof digits - first);
}
