/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From a capture to a writer that continues it, and from a writer to a capture. */
#include "capture/capsym-capture-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-writer-private.h"

static GArray *
list_kept_ranges (const CapsymCapture *capture)
{
  GArray *kept = g_array_new (FALSE, FALSE, sizeof (CapsymRange));
  guint64 start = CAPSYM_HEADER_SIZE;

  for (guint i = 0; i < capture->symbol_ranges->len; i++)
    {
      const CapsymRange *symbols = &g_array_index (capture->symbol_ranges, CapsymRange, i);

      g_array_append_vals (kept, &(CapsymRange){ start, symbols->start }, 1);
      start = symbols->end;
    }
  return g_array_append_vals (kept, &(CapsymRange){ start, capture->frames_end }, 1);
}

CapsymWriter *
capsym_writer_new_for_copy (int fd, const char *name, CapsymCapture *capture,
                            const CapsymStackSink *sink, GCancellable *cancellable, GError **error)
{
  g_autoptr (CapsymWriter) writer
      = capsym_writer_new_with_header (fd, name, &capture->header, error);

  if (writer == NULL)
    return NULL;

  CapsymHeadStart *head_start
      = capsym_head_start_new (capture->fd, fd, (CapsymRange){ CAPSYM_HEADER_SIZE, capture->size });
  const gboolean is_indexed
      = capsym_capture_index_frames (capture, sink, head_start, cancellable, error);
  const guint64 copied_end
      = head_start != NULL ? capsym_head_start_finish (head_start) : CAPSYM_HEADER_SIZE;

  if (!is_indexed)
    return NULL;

  g_autoptr (GArray) kept = list_kept_ranges (capture);
  CapsymRange *first = &g_array_index (kept, CapsymRange, 0);

  first->start = MIN (copied_end, first->end);
  if (ftruncate (fd, (off_t)first->start) != 0)
    {
      capsym_set_errno_error (error, errno, _ ("Cannot write"), name);
      return NULL;
    }
  return capsym_writer_copy_in_background (writer, capture->fd, kept, capture->end_time, error)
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
