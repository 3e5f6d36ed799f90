/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-file-private.h"

#include "base/capsym-clause-private.h"
#include "base/capsym-huge-pages-private.h"
#include "base/capsym-io-private.h"

#include <fcntl.h>

static CapsymFile *
new_file (const char *path, guint64 size)
{
  CapsymFile *self = g_atomic_rc_box_new0 (CapsymFile);
  self->path = g_strdup (path);
  self->size = size;
  self->fd = -1;
  return self;
}

CapsymFile *
capsym_file_new_take_fd (int fd, const char *path)
{
  CapsymFile *self = new_file (path, 0);
  self->fd = fd;
  if (fstat (fd, &self->status) == 0)
    self->size = self->status.st_size;
  return self;
}

CapsymFile *
capsym_file_new_for_bytes (GBytes *bytes, const char *path)
{
  CapsymFile *self = new_file (path, g_bytes_get_size (bytes));
  self->bytes = g_bytes_ref (bytes);
  return self;
}

CapsymFile *
capsym_file_new_part (CapsymFile *whole, guint64 offset, guint64 size, const char *path)
{
  CapsymFile *self = new_file (path, size);

  self->status = whole->status;
  self->whole = capsym_file_ref (whole);
  self->fd = whole->fd;
  self->base = whole->base + offset;
  self->is_private = whole->is_private;
  if (whole->bytes != NULL)
    self->bytes = g_bytes_new_from_bytes (whole->bytes, offset, size);
  return self;
}

void
capsym_set_errno_clause (GError **error, int errno_value)
{
  g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (errno_value),
                       capsym_clause_for_errno (errno_value));
}

CapsymFile *
capsym_file_open_located (int path_fd, const char *path, GError **error)
{
  struct stat status;

  /* Merely opening a device or a FIFO can block, or have effects. */
  if (fstat (path_fd, &status) != 0 || !S_ISREG (status.st_mode))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE,
                           N_ ("it is not a regular file"));
      return NULL;
    }

  g_autofree char *by_fd = g_strdup_printf ("/proc/self/fd/%d", path_fd);
  const int fd = open (by_fd, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0)
    {
      capsym_set_errno_clause (error, errno);
      return NULL;
    }
  return capsym_file_new_take_fd (fd, path);
}

CapsymFile *
capsym_file_open (const char *path, GError **error)
{
  capsym_autofd int path_fd = open (path, O_PATH | O_CLOEXEC);
  if (path_fd < 0)
    {
      capsym_set_errno_clause (error, errno);
      return NULL;
    }
  return capsym_file_open_located (path_fd, path, error);
}

CapsymFile *
capsym_file_ref (CapsymFile *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_file (gpointer data)
{
  CapsymFile *self = data;

  if (self->release != NULL)
    self->release (self);
  if (self->whole != NULL)
    capsym_file_unref (self->whole);
  else
    capsym_close (&self->fd);
  g_clear_pointer (&self->bytes, g_bytes_unref);
  g_clear_pointer (&self->unpacked, g_hash_table_unref);
  g_free (self->path);
}

void
capsym_file_unref (CapsymFile *self)
{
  g_atomic_rc_box_release_full (self, clear_file);
}

gboolean
capsym_file_read (const CapsymFile *self, guint64 offset, gpointer buffer, gsize size)
{
  if (offset > self->size || size > self->size - offset)
    return FALSE;
  capsym_huge_pages_prefault (buffer, size);
  if (self->bytes == NULL)
    return capsym_read_at (self->fd, buffer, size, self->base + offset) == (gssize)size;
  if (size > 0)
    memcpy (buffer, (const guint8 *)g_bytes_get_data (self->bytes, NULL) + offset, size);
  return TRUE;
}

GBytes *
capsym_file_read_part (const CapsymFile *self, guint64 offset, guint64 size)
{
  if (size > MIN (self->size, CAPSYM_MAX_UNPACKED_SIZE))
    return NULL;

  g_autofree guint8 *data = g_try_malloc (MAX (size, 1));
  return data != NULL && capsym_file_read (self, offset, data, size)
             ? g_bytes_new_take (g_steal_pointer (&data), size)
             : NULL;
}

GBytes *
capsym_file_read_all (const CapsymFile *self, GError **error)
{
  if (self->size > CAPSYM_MAX_UNPACKED_SIZE)
    {
      capsym_set_too_large_error (error);
      return NULL;
    }

  g_autofree guint8 *data = g_malloc (self->size);
  if (!capsym_file_read (self, 0, data, self->size))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT,
                           N_ ("it changed while it was being read"));
      return NULL;
    }
  return g_bytes_new_take (g_steal_pointer (&data), self->size);
}

gboolean
capsym_file_is_packaged (const CapsymFile *self)
{
  const char *path = self->path;
  const gboolean is_system_path
      = (g_str_has_prefix (path, "/usr/") && !g_str_has_prefix (path, "/usr/local/"))
        || g_str_has_prefix (path, "/lib") || g_str_has_prefix (path, "/bin/")
        || g_str_has_prefix (path, "/sbin/");

  return is_system_path && self->status.st_uid == 0
         && (self->status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

gboolean
capsym_file_has_changed (const CapsymFile *self)
{
  struct stat now;

  if (self->is_private || self->bytes != NULL)
    return FALSE;
  return fstat (self->fd, &now) != 0 || now.st_size != self->status.st_size
         || capsym_timespec_ns (now.st_mtim) != capsym_timespec_ns (self->status.st_mtim);
}
