/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Whole reads, writes and copies, and bounded gzip. */
#pragma once

#include "base/capsym-text-private.h"

#include <sys/stat.h>

/* Sets "@what “@path”: strerror". Always returns FALSE. */
gboolean capsym_set_errno_error (GError **error, int errno_value, const char *what,
                                 const char *path);

/* Returns the bytes read, fewer only at the end of the file, or -1 with errno. */
gssize capsym_read_at (int fd, gpointer buffer, gsize size, guint64 offset);

/* These two return FALSE with errno. A source that ends early gives ENODATA. */
gboolean capsym_write_at (int fd, gconstpointer buffer, gsize size, guint64 offset);
gboolean capsym_copy_range (int from_fd, guint64 from_offset, int to_fd, guint64 to_offset,
                            guint64 size);

/* Returns a descriptor for a file without a name in the temporary folder, or -1. */
int capsym_open_temporary (GError **error);

static inline gboolean
capsym_is_same_file (const struct stat *one, const struct stat *other)
{
  return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* Follows links. */
gboolean capsym_path_is_file (const char *path, const struct stat *status);

/* Reads a file that may have no size (in /proc, or a pipe), up to CAPSYM_MAX_UNPACKED_SIZE. */
GBytes *capsym_read_file (const char *path, GError **error);

/* Reads such a file in little memory. @func gets it in pieces that end with a line, less a UTF-8
 * byte order mark. */
typedef void (*CapsymLinesFunc) (CapsymText lines, gpointer user_data);
gboolean capsym_read_lines (const char *path, CapsymLinesFunc func, gpointer user_data,
                            GError **error);

/* Reads a short text file of /proc or /sys, less surrounding space. NULL if it cannot be read. */
char *capsym_read_text (const char *path_format, ...) G_GNUC_PRINTF (1, 2);

/* These two fail with G_IO_ERROR_MESSAGE_TOO_LARGE past CAPSYM_MAX_UNPACKED_SIZE. */
GBytes *capsym_gzip (GBytes *bytes, GError **error);
GBytes *capsym_gunzip (GBytes *bytes, GError **error);
GBytes *capsym_decompress (GConverter *decompressor, GBytes *bytes, GError **error);

/* Sets the error for input past CAPSYM_MAX_UNPACKED_SIZE. Always returns FALSE. */
gboolean capsym_set_too_large_error (GError **error);
