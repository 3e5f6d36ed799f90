/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-numbered-files-private.h"

#include "base/capsym-io-private.h"

#define SUFFIX ".syscap"

typedef struct
{
  char *path;
  struct stat status;
} Published;

struct _CapsymNumberedFiles
{
  char *head; /* what comes before the number, and after it */
  char *tail;
  guint64 next_number;
  guint max_files;
  GQueue published; /* oldest first; empty if there is no limit */
};

static void
free_published (gpointer file)
{
  g_free (((Published *)file)->path);
  g_free (file);
}

void
capsym_numbered_files_free (CapsymNumberedFiles *self)
{
  g_free (self->head);
  g_free (self->tail);
  g_queue_clear_full (&self->published, free_published);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymNumberedFiles, capsym_numbered_files_free)

static guint64
find_highest_number (const CapsymNumberedFiles *self)
{
  g_autofree char *folder_path = g_path_get_dirname (self->head);
  g_autofree char *prefix = g_path_get_basename (self->head);
  g_autoptr (GDir) folder = g_dir_open (folder_path, 0, NULL);
  guint64 highest = 0;

  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    {
      char *end = NULL;
      const guint64 number = g_str_has_prefix (name, prefix)
                                 ? g_ascii_strtoull (name + strlen (prefix), &end, 10)
                                 : 0;

      if (number > highest && number < G_MAXINT64 && g_strcmp0 (end, self->tail) == 0)
        highest = number;
    }
  return highest;
}

/* The number goes before `.syscap`, or else before an ending that asks for compression. */
static const char *
find_tail (const char *path)
{
  const char *suffix = g_strrstr (path, SUFFIX);

  if (suffix != NULL && strchr (suffix, '/') == NULL)
    return suffix;
  return strrchr (path, capsym_compression_of_name (path) != CAPSYM_COMPRESSION_NONE ? '.' : '\0');
}

CapsymNumberedFiles *
capsym_numbered_files_new (const char *path, guint max_files, GError **error)
{
  if (capsym_path_is_standard_stream (path))
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
          _ ("--keep and --rotate write numbered files, so they cannot write to standard output"));
      return NULL;
    }
  if (*path == '\0' || g_file_test (path, G_FILE_TEST_IS_DIR))
    {
      capsym_set_errno_error (error, *path != '\0' ? EISDIR : ENOENT, _ ("Cannot write"), path);
      return NULL;
    }

  g_autoptr (CapsymNumberedFiles) self = g_new0 (CapsymNumberedFiles, 1);
  const char *tail = find_tail (path);

  self->head = g_strdup_printf ("%.*s.", (int)(tail - path), path);
  self->tail = g_strdup (tail);
  self->next_number = find_highest_number (self) + 1;
  self->max_files = max_files;

  g_autofree char *first_path = capsym_numbered_files_dup_next_path (self);
  g_autoptr (CapsymOutput) trial = capsym_output_new (first_path, FALSE, error);
  return trial != NULL ? g_steal_pointer (&self) : NULL;
}

char *
capsym_numbered_files_dup_next_path (CapsymNumberedFiles *self)
{
  for (struct stat status;; self->next_number++)
    {
      g_autofree char *path = g_strdup_printf ("%s%" G_GUINT64_FORMAT "%s", self->head,
                                               self->next_number, self->tail);

      if (lstat (path, &status) != 0)
        return g_steal_pointer (&path);
    }
}

/* Another file may have taken its name, and even its inode. */
static void
delete_if_unchanged (const Published *file)
{
  struct stat status;

  if (lstat (file->path, &status) == 0 && capsym_is_same_file (&status, &file->status)
      && status.st_size == file->status.st_size
      && capsym_timespec_ns (status.st_mtim) == capsym_timespec_ns (file->status.st_mtim))
    unlink (file->path);
}

gboolean
capsym_numbered_files_publish (CapsymNumberedFiles *self, CapsymOutput *output, const char *path,
                               GError **error)
{
  struct stat status;

  if (!capsym_output_publish (output, FALSE, error))
    return FALSE;

  self->next_number++;
  if (self->max_files > 0 && lstat (path, &status) == 0)
    g_queue_push_tail (&self->published,
                       g_memdup2 (&(Published){ g_strdup (path), status }, sizeof (Published)));
  if (self->published.length > self->max_files)
    {
      Published *oldest = g_queue_pop_head (&self->published);

      delete_if_unchanged (oldest);
      free_published (oldest);
    }
  return TRUE;
}
