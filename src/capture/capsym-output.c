/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-output-private.h"

#include "base/capsym-io-private.h"
#include "base/capsym-owner-private.h"
#include "capture/capsym-replace-guard-private.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

struct _CapsymOutput
{
  int fd;
  char *given_path;
  char *path;           /* with links resolved */
  char *temporary_path; /* only while the file has such a name */
  gboolean replace;
  gboolean trusts_mode; /* FALSE where every file is executable, as on FAT and WSL's drives */
  gboolean is_live;
  gboolean is_standard_output;
  CapsymCompression compression;
  GCancellable *cancellable;
};

void
capsym_output_free (CapsymOutput *self)
{
  if (self->temporary_path != NULL)
    unlink (self->temporary_path);
  capsym_close (&self->fd);
  g_free (self->given_path);
  g_free (self->path);
  g_free (self->temporary_path);
  g_free (self);
}

static gboolean
fail (const CapsymOutput *self, int errno_value, GError **error)
{
  if (errno_value != EEXIST)
    return capsym_set_errno_error (error, errno_value, _ ("Cannot write"), self->given_path);

  g_autofree char *shown = g_filename_display_name (self->given_path);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS, _ ("“%s” already exists"), shown);
  return FALSE;
}

/* Sets `path`, and @exists if a regular file is there. */
static gboolean
resolve_path (CapsymOutput *self, gboolean *exists, GError **error)
{
  struct stat status;

  *exists = stat (self->given_path, &status) == 0;
  if (!*exists)
    {
      if (errno != ENOENT || *self->given_path == '\0')
        return fail (self, errno, error);
      self->path = g_strdup (self->given_path);
      return self->replace || lstat (self->path, &status) != 0 || fail (self, EEXIST, error);
    }
  if (S_ISDIR (status.st_mode))
    return fail (self, EISDIR, error);
  if (!S_ISREG (status.st_mode))
    {
      g_autofree char *shown = g_filename_display_name (self->given_path);
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE,
                   _ ("Cannot write “%s”: it is not a regular file"), shown);
      return FALSE;
    }
  self->path = realpath (self->given_path, NULL);
  return self->path != NULL || fail (self, self->replace ? errno : EEXIST, error);
}

/* G_IO_ERROR_EXISTS comes last, since callers answer it by offering to replace the file. */
static gboolean
check_existing (const CapsymOutput *self, GError **error)
{
  return capsym_check_replaceable (self->given_path, self->trusts_mode, error)
         && (self->replace || fail (self, EEXIST, error));
}

/* A rename would get round a file's write protection. */
static gboolean
check_writable (const CapsymOutput *self, GError **error)
{
  return faccessat (AT_FDCWD, self->given_path, W_OK, AT_EACCESS) == 0 || fail (self, errno, error);
}

static char *
dup_temporary_path (const CapsymOutput *self)
{
  g_autofree char *folder = g_path_get_dirname (self->path);
  return g_strdup_printf ("%s/.capsym-%08x%08x", folder, g_random_int (), g_random_int ());
}

/* Returns an errno value, or 0. */
static int
create_file (CapsymOutput *self)
{
  g_autofree char *folder = g_path_get_dirname (self->path);
  struct stat status;

  self->fd = open (folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (self->fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR))
    {
      /* NFS and FAT have no nameless files. */
      self->temporary_path = dup_temporary_path (self);
      self->fd = open (self->temporary_path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    }
  if (self->fd < 0 || fstat (self->fd, &status) != 0)
    return errno;

  self->trusts_mode = (status.st_mode & S_IXUSR) == 0;
  capsym_give_to_sudo_user (self->fd);
  return 0;
}

CapsymOutput *
capsym_output_new_plain (const char *path, gboolean replace, GError **error)
{
  g_autoptr (CapsymOutput) self = g_new0 (CapsymOutput, 1);
  gboolean exists;

  self->fd = -1;
  self->given_path = g_strdup (path);
  self->replace = replace;
  self->trusts_mode = TRUE;
  if (!resolve_path (self, &exists, error))
    return NULL;

  const int errno_value = create_file (self);
  if ((exists && !(check_existing (self, error) && check_writable (self, error)))
      || (errno_value != 0 && !fail (self, errno_value, error)))
    return NULL;
  return g_steal_pointer (&self);
}

/* For an @error that is a clause. Always returns FALSE. */
static gboolean
add_path_to_error (const char *path, GError **error)
{
  g_autofree char *shown = g_filename_display_name (path);
  g_prefix_error (error, _ ("Cannot write “%s”: "), shown);
  return FALSE;
}

static CapsymOutput *
new_for_standard_output (GError **error)
{
  if (isatty (STDOUT_FILENO))
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
          _ ("Cannot write a capture to a terminal; redirect the output to a file or a pipe"));
      return NULL;
    }

  /* If the caller closed it, the number may now be that of a descriptor of ours. */
  if (fcntl (STDOUT_FILENO, F_GETFD) != 0)
    {
      capsym_set_errno_error (error, EBADF, _ ("Cannot write"), _ ("standard output"));
      return NULL;
    }

  /* Writing the symbols needs the frames to be read again, so they cannot go straight to a pipe. */
  g_autoptr (CapsymOutput) self = g_new0 (CapsymOutput, 1);

  self->given_path = g_strdup (_ ("standard output"));
  self->is_standard_output = TRUE;
  self->fd = capsym_open_temporary (error);
  return self->fd >= 0 ? g_steal_pointer (&self) : NULL;
}

CapsymOutput *
capsym_output_new (const char *path, gboolean replace, GError **error)
{
  const CapsymCompression compression = capsym_compression_of_name (path);

  if (capsym_path_is_standard_stream (path))
    return new_for_standard_output (error);
  if (!capsym_compression_check (compression, error) && !add_path_to_error (path, error))
    return NULL;

  CapsymOutput *self = capsym_output_new_plain (path, replace, error);
  if (self != NULL)
    self->compression = compression;
  return self;
}

void
capsym_output_set_compression (CapsymOutput *self, CapsymCompression compression)
{
  self->compression = compression;
}

void
capsym_output_set_cancellable (CapsymOutput *self, GCancellable *cancellable)
{
  self->cancellable = cancellable;
}

void
capsym_output_set_live (CapsymOutput *self, gboolean is_live)
{
  self->is_live = is_live;
  flock (self->fd, is_live ? LOCK_EX | LOCK_NB : LOCK_UN);
}

int
capsym_output_get_fd (const CapsymOutput *self)
{
  return self->fd;
}

void
capsym_output_copy_access (CapsymOutput *self, const struct stat *status)
{
  capsym_give_to (self->fd, status->st_uid, status->st_gid);
  fchmod (self->fd, status->st_mode & ACCESSPERMS);
}

char *
capsym_output_keep_replaced (CapsymOutput *self, GError **error)
{
  for (guint n = 0;; n++)
    {
      g_autofree char *kept = n == 0 ? g_strconcat (self->path, ".orig", NULL)
                                     : g_strdup_printf ("%s.orig.%u", self->path, n);
      if (link (self->path, kept) == 0)
        return g_steal_pointer (&kept);
      if (errno != EEXIST)
        {
          capsym_set_errno_error (error, errno, _ ("Cannot keep the original as"), kept);
          return NULL;
        }
    }
}

static gboolean
give_name (const CapsymOutput *self, const char *path)
{
  g_autofree char *by_fd = g_strdup_printf ("/proc/self/fd/%d", self->fd);
  return linkat (AT_FDCWD, by_fd, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static gboolean
publish_plain (CapsymOutput *self, gboolean sync, GError **error)
{
  if (sync && fdatasync (self->fd) != 0)
    return fail (self, errno, error);

  if (self->temporary_path == NULL)
    {
      if (give_name (self, self->path))
        return TRUE;
      if (errno != EEXIST)
        return fail (self, errno, error);
      if (!check_existing (self, error))
        return FALSE;

      /* Only a file with a name can replace another. */
      self->temporary_path = dup_temporary_path (self);
      if (!give_name (self, self->temporary_path))
        return fail (self, errno, error);
    }
  else if (access (self->path, F_OK) == 0 && !check_existing (self, error))
    return FALSE;

  if (rename (self->temporary_path, self->path) != 0)
    return fail (self, errno, error);
  g_clear_pointer (&self->temporary_path, g_free);
  return TRUE;
}

static gboolean
copy_to (const CapsymOutput *self, int fd, GError **error)
{
  g_auto (CapsymStream) stream = { 0 };

  capsym_stream_init_compressing (&stream, self->fd, self->compression, self->cancellable);
  return capsym_stream_copy_to (&stream, fd, error) || add_path_to_error (self->given_path, error);
}

static gboolean
publish_compressed (const CapsymOutput *self, gboolean sync, GError **error)
{
  g_autoptr (CapsymOutput) compressed
      = capsym_output_new_plain (self->given_path, self->replace, error);
  struct stat status;

  if (compressed != NULL && fstat (self->fd, &status) == 0)
    capsym_output_copy_access (compressed, &status);
  return compressed != NULL && copy_to (self, compressed->fd, error)
         && publish_plain (compressed, sync, error);
}

gboolean
capsym_output_publish (CapsymOutput *self, gboolean sync, GError **error)
{
  if (self->is_standard_output)
    return self->is_live || copy_to (self, STDOUT_FILENO, error);
  return self->is_live || self->compression == CAPSYM_COMPRESSION_NONE
             ? publish_plain (self, sync, error)
             : publish_compressed (self, sync, error);
}

gboolean
capsym_output_finish_live (CapsymOutput *self, GError **error)
{
  struct stat status;

  capsym_output_set_live (self, FALSE);
  if (self->is_standard_output)
    return copy_to (self, STDOUT_FILENO, error);

  /* Whatever else has taken the path meanwhile stays. */
  if (self->compression == CAPSYM_COMPRESSION_NONE || fstat (self->fd, &status) != 0
      || !capsym_path_is_file (self->given_path, &status))
    return TRUE;
  self->replace = TRUE;
  return publish_compressed (self, TRUE, error);
}
