/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-rescue-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-output-private.h"

#define SUFFIX ".syscap"

/* Leaves room for the suffixes within NAME_MAX. */
#define MAX_STEM_LENGTH 200

static gboolean
save_copy (int fd, guint64 size, const char *path, GError **error)
{
  g_autoptr (CapsymOutput) output = capsym_output_new (path, FALSE, error);

  return output != NULL
         && (capsym_copy_range (fd, 0, capsym_output_get_fd (output), 0, size)
             || capsym_set_errno_error (error, errno, _ ("Cannot write"), path))
         && capsym_output_publish (output, TRUE, error);
}

/* For c.syscap: c.recovered.syscap, then c.recovered-2.syscap and so on. */
static char *
dup_free_path (const char *folder, const char *name)
{
  const gsize length = strlen (name) - (g_str_has_suffix (name, SUFFIX) ? strlen (SUFFIX) : 0);
  g_autofree char *stem = g_strndup (name, MIN (length, MAX_STEM_LENGTH));
  g_autofree char *start = g_build_filename (folder, *stem != '\0' ? stem : "capture", NULL);
  char *path = g_strconcat (start, ".recovered" SUFFIX, NULL);
  struct stat status;

  for (guint n = 2; lstat (path, &status) == 0; n++)
    {
      g_free (path);
      path = g_strdup_printf ("%s.recovered-%u" SUFFIX, start, n);
    }
  return path;
}

char *
capsym_rescue_if_displaced (int fd, const char *path, const char *start_folder, GError **error)
{
  g_autofree char *absolute
      = g_path_is_absolute (path) ? g_strdup (path) : g_build_filename (start_folder, path, NULL);
  struct stat status;

  if (fstat (fd, &status) != 0 || capsym_path_is_file (path, &status))
    return g_strdup (path);

  /* The host may have changed its current folder, and a file that was deleted can be put back. */
  if (capsym_path_is_file (absolute, &status) || save_copy (fd, status.st_size, absolute, NULL))
    return g_steal_pointer (&absolute);

  g_autofree char *name = g_path_get_basename (path), *own_folder = g_path_get_dirname (absolute);
  const char *const folders[] = { own_folder, start_folder, g_get_home_dir (), g_get_tmp_dir () };
  g_autoptr (GError) last_error = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (folders); i++)
    {
      g_autofree char *other = dup_free_path (folders[i], name);

      g_clear_error (&last_error);
      if (save_copy (fd, status.st_size, other, &last_error))
        return g_steal_pointer (&other);
    }

  g_autofree char *shown = g_filename_display_name (path);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
               _ ("“%s” was deleted, moved or replaced during the recording, and no copy could be "
                  "saved: %s"),
               shown, last_error->message);
  return NULL;
}
