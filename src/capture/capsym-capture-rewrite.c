/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From a capture to a writer that continues it, and from a writer to a capture. */
#include "capture/capsym-capture-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-writer-private.h"

#define COPY_STEP CAPSYM_MIB

typedef struct
{
  const CapsymCapture *capture;
  int to_fd;
  guint64 end; /* of what has been copied */
  gint is_stopped;
} HeadStart;

/* A failure is left for the real copy to run into and report. */
static gpointer
copy_ahead (gpointer data)
{
  HeadStart *copy = data;

  while (!g_atomic_int_get (&copy->is_stopped) && copy->end + COPY_STEP <= copy->capture->size
         && capsym_copy_range (copy->capture->fd, copy->end, copy->to_fd, copy->end, COPY_STEP))
    copy->end += COPY_STEP;
  return NULL;
}

/* Indexing keeps one processor busy, so another begins the copy: what has to be left out is nearly
 * always at the end. Sets @copied_end. */
static gboolean
index_while_copying (CapsymCapture *capture, const CapsymStackSink *sink, int to_fd,
                     guint64 *copied_end, GCancellable *cancellable, GError **error)
{
  HeadStart copy = { capture, to_fd, CAPSYM_HEADER_SIZE };
  GThread *thread = capture->size > COPY_STEP
                        ? g_thread_try_new ("capsym-copy", copy_ahead, &copy, NULL)
                        : NULL;
  const gboolean is_indexed = capsym_capture_index_frames (capture, sink, cancellable, error);

  g_atomic_int_set (&copy.is_stopped, TRUE);
  if (thread != NULL)
    g_thread_join (thread);
  *copied_end = copy.end;
  return is_indexed;
}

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
  guint64 copied_end;

  if (writer == NULL || !index_while_copying (capture, sink, fd, &copied_end, cancellable, error))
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
