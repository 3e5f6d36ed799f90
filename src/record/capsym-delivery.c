/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-delivery-private.h"

#include "record/capsym-rescue-private.h"

#define UNSENT_NAME "unsent.syscap"

/* A recording cannot be repeated, so one that the reader did not take is kept. */
static gboolean
send_or_keep (CapsymOutput *output, const char *start_folder, GError **error)
{
  g_autoptr (GError) cause = NULL;

  if (capsym_output_finish_live (output, &cause))
    return TRUE;

  g_autofree char *kept
      = capsym_rescue_if_displaced (capsym_output_get_fd (output), UNSENT_NAME, start_folder, NULL);
  g_autofree char *shown = kept != NULL ? g_filename_display_name (kept) : NULL;

  if (kept != NULL)
    g_set_error (error, cause->domain, cause->code, _ ("%s; the capture is saved as “%s”"),
                 cause->message, shown);
  else
    g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

gboolean
capsym_deliver_recording (CapsymOutput *output, const char *path, const char *start_folder,
                          char **saved_path, GError **error)
{
  if (capsym_path_is_standard_stream (path))
    {
      *saved_path = send_or_keep (output, start_folder, error) ? g_strdup (path) : NULL;
      return *saved_path != NULL;
    }
  *saved_path
      = capsym_rescue_if_displaced (capsym_output_get_fd (output), path, start_folder, error);
  return *saved_path != NULL && capsym_output_finish_live (output, error);
}
