/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-io-private.h"

#include <fcntl.h>
#include <sys/sendfile.h>

#if HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif

#define GZIP_LEVEL 1
#define BLOCK_SIZE 65536

gboolean
capsym_set_errno_error (GError **error, int errno_value, const char *what, const char *path)
{
  g_autofree char *shown = g_filename_display_name (path);
  /* Translators: a failure such as "Cannot read", a file, and the cause */
  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (errno_value), _ ("%s “%s”: %s"), what,
               shown, g_strerror (errno_value));
  return FALSE;
}

gboolean
capsym_set_too_large_error (GError **error)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
               _ ("it is larger than the limit of %u MiB"),
               (guint)(CAPSYM_MAX_UNPACKED_SIZE / CAPSYM_MIB));
  return FALSE;
}

gssize
capsym_read_at (int fd, gpointer buffer, gsize size, guint64 offset)
{
  gsize done = 0;
  while (done < size)
    {
      const gssize got = TEMP_FAILURE_RETRY (
          pread (fd, (char *)buffer + done, size - done, (off_t)(offset + done)));
      if (got < 0)
        return -1;
      if (got == 0)
        break;
      done += got;
    }
  return (gssize)done;
}

gboolean
capsym_write_at (int fd, gconstpointer buffer, gsize size, guint64 offset)
{
  for (gsize done = 0; done < size;)
    {
      const gssize put = TEMP_FAILURE_RETRY (
          pwrite (fd, (const char *)buffer + done, size - done, (off_t)(offset + done)));
      if (put < 0)
        return FALSE;
      done += put;
    }
  return TRUE;
}

gboolean
capsym_copy_range (int from_fd, guint64 from_offset, int to_fd, guint64 to_offset, guint64 size)
{
  off_t from = (off_t)from_offset, to = (off_t)to_offset;
  const off_t end = from + (off_t)size;

  /* This shares blocks where the file system can, but does not cross file systems. */
  while (from < end
         && copy_file_range (from_fd, &from, to_fd, &to, MIN (end - from, G_MAXINT32), 0) > 0)
    continue;

  if (from < end && lseek (to_fd, to, SEEK_SET) < 0)
    return FALSE;
  while (from < end)
    {
      const gssize sent
          = TEMP_FAILURE_RETRY (sendfile (to_fd, from_fd, &from, MIN (end - from, G_MAXINT32)));
      if (sent == 0)
        errno = ENODATA;
      if (sent <= 0)
        return FALSE;
    }
  return TRUE;
}

int
capsym_open_temporary (GError **error)
{
  g_autofree char *path = NULL;
  const int fd = g_file_open_tmp ("capsym-XXXXXX", &path, error);

  if (fd >= 0)
    {
      unlink (path);
      fcntl (fd, F_SETFD, FD_CLOEXEC);
    }
  return fd;
}

gboolean
capsym_path_is_file (const char *path, const struct stat *status)
{
  struct stat there;
  return stat (path, &there) == 0 && capsym_is_same_file (&there, status);
}

typedef void (*BlockFunc) (const char *block, gsize size, gpointer user_data);

static gboolean
read_blocks (const char *path, BlockFunc func, gpointer user_data, GError **error)
{
  capsym_autofd int fd = open (path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  struct stat status;
  gsize total = 0;
  gssize got = fd >= 0 ? fstat (fd, &status) : -1;

  /* Pipes and the files of /proc have no size, so only reading them tells. */
  while (got >= 0 && (guint64)status.st_size < CAPSYM_MAX_UNPACKED_SIZE)
    {
      char block[BLOCK_SIZE];

      got = TEMP_FAILURE_RETRY (read (fd, block, sizeof block));
      if (got == 0)
        return TRUE;
      if (got < 0 || (total += got) >= CAPSYM_MAX_UNPACKED_SIZE)
        break;
      func (block, got, user_data);
    }
  if (got < 0)
    capsym_set_errno_error (error, errno, _ ("Cannot read"), path);
  else
    {
      g_autofree char *shown = g_filename_display_name (path);

      g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                   _ ("Cannot read “%s”: it must be smaller than %u MiB"), shown,
                   (guint)(CAPSYM_MAX_UNPACKED_SIZE / CAPSYM_MIB));
    }
  return FALSE;
}

static void
append_block (const char *block, gsize size, gpointer string)
{
  g_string_append_len (string, block, (gssize)size);
}

GBytes *
capsym_read_file (const char *path, GError **error)
{
  g_autoptr (GString) contents = g_string_new (NULL);

  return read_blocks (path, append_block, contents, error)
             ? g_string_free_to_bytes (g_steal_pointer (&contents))
             : NULL;
}

typedef struct
{
  CapsymLinesFunc func;
  gpointer user_data;
  GString *unread;
  gboolean has_begun;
} LineReader;

static void
pass_lines (LineReader *reader, gsize length)
{
  const char *start = reader->unread->str;

  reader->func (reader->has_begun ? (CapsymText){ start, length }
                                  : capsym_text_from_data (start, length),
                reader->user_data);
  reader->has_begun = TRUE;
  g_string_erase (reader->unread, 0, (gssize)length);
}

static void
pass_whole_lines (const char *block, gsize size, gpointer data)
{
  LineReader *reader = data;
  const char *last_feed = memrchr (block, '\n', size);

  append_block (block, size, reader->unread);
  if (last_feed != NULL)
    pass_lines (reader, reader->unread->len - (block + size - (last_feed + 1)));
}

gboolean
capsym_read_lines (const char *path, CapsymLinesFunc func, gpointer user_data, GError **error)
{
  g_autoptr (GString) unread = g_string_new (NULL);
  LineReader reader = { func, user_data, unread };

  if (!read_blocks (path, pass_whole_lines, &reader, error))
    return FALSE;
  pass_lines (&reader, unread->len);
  return TRUE;
}

char *
capsym_read_text (const char *path_format, ...)
{
  va_list args;
  va_start (args, path_format);
  g_autofree char *path = g_strdup_vprintf (path_format, args);
  va_end (args);

  char *text = NULL;
  return g_file_get_contents (path, &text, NULL, NULL) ? g_strstrip (text) : NULL;
}

/* Keeps the output while it is no larger than @keep_up_to, and measures all of it. */
static GBytes *
convert (GConverter *converter, GBytes *bytes, gsize keep_up_to, gsize *total, GError **error)
{
  g_autoptr (GByteArray) out = g_byte_array_new ();
  gsize left = g_bytes_get_size (bytes);
  const guint8 *in = left > 0 ? g_bytes_get_data (bytes, NULL) : (const guint8 *)"";
  GConverterResult result;

  *total = 0;
  do
    {
      guint8 block[BLOCK_SIZE];
      gsize used, made;
      result = g_converter_convert (converter, in, left, block, sizeof block,
                                    G_CONVERTER_INPUT_AT_END, &used, &made, error);
      if (result == G_CONVERTER_ERROR)
        return NULL;
      *total += made;
      if (*total > CAPSYM_MAX_UNPACKED_SIZE)
        {
          capsym_set_too_large_error (error);
          return NULL;
        }
      if (*total <= keep_up_to)
        g_byte_array_append (out, block, made);
      in += used;
      left -= used;
    }
  while (result != G_CONVERTER_FINISHED);
  return g_byte_array_free_to_bytes (g_steal_pointer (&out));
}

GBytes *
capsym_gzip (GBytes *bytes, GError **error)
{
#if HAVE_LIBDEFLATE
  gsize size;
  gconstpointer data = g_bytes_get_data (bytes, &size);
  struct libdeflate_compressor *compressor = libdeflate_alloc_compressor (GZIP_LEVEL);

  if (compressor == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, g_strerror (ENOMEM));
      return NULL;
    }

  const gsize room = libdeflate_gzip_compress_bound (compressor, size);
  g_autofree guint8 *packed = g_malloc (room);

  size = libdeflate_gzip_compress (compressor, data, size, packed, room);
  libdeflate_free_compressor (compressor);
  if (size <= CAPSYM_MAX_UNPACKED_SIZE)
    return g_bytes_new_take (g_realloc (g_steal_pointer (&packed), size), size);
  capsym_set_too_large_error (error);
  return NULL;
#else
  g_autoptr (GZlibCompressor) gzip
      = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, GZIP_LEVEL);
  gsize total;
  return convert (G_CONVERTER (gzip), bytes, G_MAXSIZE, &total, error);
#endif
}

GBytes *
capsym_decompress (GConverter *decompressor, GBytes *bytes, GError **error)
{
  gsize total;

  /* Large output is measured before it is kept, so that a bomb is refused in little memory. */
  g_autoptr (GBytes) plain = convert (decompressor, bytes, 64 * CAPSYM_MIB, &total, error);
  if (plain == NULL || g_bytes_get_size (plain) == total)
    return g_steal_pointer (&plain);
  g_converter_reset (decompressor);
  return convert (decompressor, bytes, total, &total, error);
}

GBytes *
capsym_gunzip (GBytes *bytes, GError **error)
{
  g_autoptr (GZlibDecompressor) gunzip = g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP);
  return capsym_decompress (G_CONVERTER (gunzip), bytes, error);
}
