/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* perf.data files, through the decoder. What is written must be a whole capture. */
#include "fuzz.h"

#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"
#include "import/capsym-hwpmc-import-private.h"

#include <glib/gstdio.h>

/* An input that has this is split there into the files of a `--threads` folder. */
#define SEPARATOR "NEXTFILE"
#define MAX_FILES 4

static void
import_file (const CapsymFile *file)
{
  capsym_autofd int fd = fuzz_open_fd (NULL, 0);
  const CapsymSymbolOptions options = { 0 };
  CapsymProgress progress = { 0 };

  g_autoptr (CapsymWriter) writer
      = (capsym_hwpmc_log_is_in (file) ? capsym_hwpmc_import : capsym_perf_import) (
          &(CapsymImportRequest){ .file = file, .options = &options, .progress = &progress }, fd,
          "out", NULL);
  if (writer == NULL)
    return;

  g_autoptr (CapsymCapture) capture = capsym_writer_dup_capture (writer, NULL, NULL);
  g_assert_cmpuint (capsym_capture_get_n_damaged_bytes (capture)
                        + capture->n_frames[CAPSYM_FRAME_MALFORMED],
                    ==, 0);
}

static void
import_folder (const uint8_t *data, size_t size)
{
  g_autofree char *folder = g_dir_make_tmp ("fuzz-perf-XXXXXX", NULL);
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);

  for (const uint8_t *at = data, *end = data + size; at != NULL && paths->len < MAX_FILES;)
    {
      const uint8_t *next = memmem (at, end - at, SEPARATOR, strlen (SEPARATOR));
      char *path = paths->len == 0 ? g_strdup_printf ("%s/data", folder)
                                   : g_strdup_printf ("%s/data.%u", folder, paths->len - 1);

      g_ptr_array_add (paths, path);
      g_assert_true (g_file_set_contents_full (path, (const char *)at,
                                               (next != NULL ? next : end) - at,
                                               G_FILE_SET_CONTENTS_NONE, 0600, NULL));
      at = next != NULL ? next + strlen (SEPARATOR) : NULL;
    }

  g_autoptr (CapsymFile) file = capsym_perf_open (folder, NULL, NULL);
  import_file (file);
  for (guint i = 0; i < paths->len; i++)
    g_unlink (paths->pdata[i]);
  g_rmdir (folder);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (CapsymFile) file = fuzz_open_file (data, size);

  if (size > 0 && memmem (data, size, SEPARATOR, strlen (SEPARATOR)) != NULL)
    import_folder (data, size);
  else
    import_file (file);
  return 0;
}
