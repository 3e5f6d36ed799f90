/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-parts-private.h"

#include "base/capsym-text-private.h"

#define PART_PREFIX CAPSYM_PERF_HEADER_FILE "."

/* Well above the number of processors that Linux supports. */
#define MAX_PART_NUMBER 65535

static void
clear_part (gpointer part)
{
  capsym_file_unref (((CapsymPerfPart *)part)->file);
}

/* One more than the highest number in a part's name. */
static guint64
count_parts (const char *folder)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  guint64 count = 0, number;
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    if (g_str_has_prefix (name, PART_PREFIX)
        && g_ascii_string_to_unsigned (name + strlen (PART_PREFIX), 10, 0, MAX_PART_NUMBER, &number,
                                       NULL))
      count = MAX (count, number + 1);
  return count;
}

static gboolean
open_thread_parts (GArray *parts, const char *folder, CapsymProgress *progress, GError **error)
{
  const guint count = count_parts (folder);
  gboolean has_gap = FALSE;

  for (guint i = 0; i < count; i++)
    {
      g_autofree char *path = g_strdup_printf ("%s/" PART_PREFIX "%u", folder, i);
      g_autofree char *shown = g_filename_display_name (path);
      g_autoptr (GError) cause = NULL;
      CapsymFile *file = capsym_file_open (path, &cause);

      if (file != NULL)
        g_array_append_vals (parts, &(CapsymPerfPart){ file, 0, file->size }, 1);
      else if (!g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
        {
          g_propagate_prefixed_error (error, g_steal_pointer (&cause), "%s: ", shown);
          return FALSE;
        }
      else if (!has_gap)
        {
          capsym_progress_warn (
              progress, _ ("“%s” is missing, so the records of some CPUs are left out"), shown);
          has_gap = TRUE;
        }
    }
  return TRUE;
}

GArray *
capsym_perf_parts_open (const CapsymFile *file, const CapsymPerfHeader *header,
                        CapsymProgress *progress, GError **error)
{
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (CapsymPerfPart));
  g_autofree char *folder = g_path_get_dirname (file->path);
  const CapsymPerfPart first
      = { capsym_file_ref ((CapsymFile *)file), header->data_begin, header->data_end };

  g_array_set_clear_func (parts, clear_part);
  g_array_append_val (parts, first);

  /* A header under another name, or on standard input, is not in its folder. */
  if (header->is_in_folder
      && g_str_equal (capsym_path_get_name (file->path), CAPSYM_PERF_HEADER_FILE)
      && !open_thread_parts (parts, folder, progress, error))
    return NULL;
  return g_steal_pointer (&parts);
}
