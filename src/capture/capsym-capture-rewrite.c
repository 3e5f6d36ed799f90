/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From a capture to a writer that continues it, and from a writer to a capture. */
#include "capture/capsym-capture-private.h"

#include "capture/capsym-writer-private.h"

CapsymWriter *
capsym_writer_new_for_copy (int fd, const char *name, CapsymCapture *capture, GError **error)
{
  g_autoptr (CapsymWriter) writer
      = capsym_writer_new_with_header (fd, name, &capture->header, error);
  g_autoptr (GArray) kept = g_array_new (FALSE, FALSE, sizeof (CapsymRange));
  guint64 start = CAPSYM_HEADER_SIZE;

  for (guint i = 0; i < capture->symbol_ranges->len; i++)
    {
      const CapsymRange *symbols = &g_array_index (capture->symbol_ranges, CapsymRange, i);

      g_array_append_vals (kept, &(CapsymRange){ start, symbols->start }, 1);
      start = symbols->end;
    }
  g_array_append_vals (kept, &(CapsymRange){ start, capture->frames_end }, 1);

  return writer != NULL
                 && capsym_writer_copy_in_background (writer, capture->fd, kept, capture->end_time,
                                                      error)
             ? g_steal_pointer (&writer)
             : NULL;
}

CapsymCapture *
capsym_writer_dup_capture (CapsymWriter *writer, GCancellable *cancellable, GError **error)
{
  return capsym_writer_flush (writer, error) ? capsym_capture_open_fd (
             capsym_writer_get_fd (writer), capsym_writer_get_path (writer), cancellable, error)
                                             : NULL;
}
