/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-replace-private.h"

#include "capture/capsym-replace-guard-private.h"

static gboolean
check_unchanged (const CapsymCapture *capture, GError **error)
{
  const int fd = capture->original_fd >= 0 ? capture->original_fd : capture->fd;
  struct stat status;

  return (fstat (fd, &status) == 0 && status.st_size == capture->status.st_size
          && capsym_timespec_ns (status.st_mtim) == capsym_timespec_ns (capture->status.st_mtim))
         || capsym_set_still_written_error (error, capture->path);
}

gboolean
capsym_replace_capture (CapsymOutput *output, CapsymCapture *old, gboolean is_lossy, char **warning,
                        GError **error)
{
  const gboolean keeps_old = is_lossy || capsym_capture_get_n_damaged_bytes (old) > 0;
  g_autofree char *kept = NULL;

  capsym_output_copy_access (output, &old->status);
  if (old->compression != CAPSYM_COMPRESSION_NONE)
    capsym_output_set_compression (output, old->compression);
  if (!check_unchanged (old, error)
      || (keeps_old && (kept = capsym_output_keep_replaced (output, error)) == NULL))
    return FALSE;

  if (!capsym_output_publish (output, TRUE, error))
    {
      if (kept != NULL)
        unlink (kept);
      return FALSE;
    }
  if (kept != NULL)
    {
      g_autofree char *shown = g_filename_display_name (kept);
      *warning = g_strdup_printf (
          _ ("The original, with the bytes that could not be read, is kept as “%s”"), shown);
    }
  return TRUE;
}
