/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-flight-recorder-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"
#include "record/capsym-frame-log-private.h"
#include "record/capsym-numbered-files-private.h"
#include "record/capsym-symbols-source-private.h"

#include <sys/mman.h>

#define FORGET_INTERVAL_NS CAPSYM_NS_PER_SECOND

/* Samples beyond this end a period early, or shorten what is kept. */
#define MAX_LOG_SIZE (1024 * CAPSYM_MIB)

struct _CapsymFlightRecorder
{
  CapsymFlightOptions options;
  GObject *recorder;
  const GPtrArray *sources;
  CapsymFrameLog *log;
  CapsymNumberedFiles *files;
  CapsymSession *session;
  GCancellable *cancellable;
  GThread *thread;

  /* Only that thread uses these while it runs. */
  gint64 earliest_time; /* of what the log still has in full */
  gboolean has_overflowed;

  GMutex mutex; /* guards all that follows */
  GCond wake;
  gboolean is_requested;
  gint64 stop_time; /* or 0 */
};

CapsymFlightRecorder *
capsym_flight_recorder_new (const char *path, const CapsymFlightOptions *options, GObject *recorder,
                            const GPtrArray *sources, GError **error)
{
  CapsymNumberedFiles *files = capsym_numbered_files_new (path, options->max_files, error);
  if (files == NULL)
    return NULL;

  CapsymFlightRecorder *self = g_new (CapsymFlightRecorder, 1);

  *self = (CapsymFlightRecorder){ *options, recorder, sources, capsym_frame_log_new (), files };
  self->earliest_time = capsym_writer_get_begin_time (capsym_frame_log_get_writer (self->log));
  g_mutex_init (&self->mutex);
  g_cond_init (&self->wake);
  return self;
}

void
capsym_flight_recorder_free (CapsymFlightRecorder *self)
{
  capsym_frame_log_free (self->log);
  capsym_numbered_files_free (self->files);
  g_mutex_clear (&self->mutex);
  g_cond_clear (&self->wake);
  g_free (self);
}

CapsymWriter *
capsym_flight_recorder_get_writer (const CapsymFlightRecorder *self)
{
  return capsym_frame_log_get_writer (self->log);
}

guint64
capsym_flight_recorder_get_size (const CapsymFlightRecorder *self)
{
  return capsym_frame_log_get_size (self->log);
}

static gint64
get_begin_time (const CapsymFlightRecorder *self, gint64 end)
{
  return self->options.rotates
             ? self->earliest_time
             : CLAMP (capsym_time_add (end, -self->options.length_ns), self->earliest_time, end);
}

static CapsymWriter *
new_writer (int fd, const char *name, gint64 begin, gint64 end, GError **error)
{
  const CapsymFileHeader header
      = capsym_file_header_new (begin, begin + capsym_get_wall_offset_ns ());
  CapsymWriter *writer = capsym_writer_new_with_header (fd, name, &header, error);

  if (writer != NULL)
    capsym_writer_fix_end_time (writer, end);
  return writer;
}

static gboolean
add_names (CapsymFlightRecorder *self, CapsymWriter *writer, gboolean is_last, GError **error)
{
  for (guint i = 0; i < self->sources->len; i++)
    if (CAPSYM_IS_SYMBOLS_SOURCE (self->sources->pdata[i]))
      {
        g_autoptr (CapsymCapture) capture
            = capsym_writer_dup_capture (writer, self->cancellable, error);

        return capture != NULL
               && capsym_symbols_source_embed (self->sources->pdata[i], capture, writer, !is_last,
                                               self->cancellable, error);
      }
  return TRUE;
}

/* Writes a file from @begin to @end, and returns its path. If only its names are missing, it is
 * still written, and @error is set too. */
static char *
save (CapsymFlightRecorder *self, gint64 begin, gint64 end, gboolean is_last, GError **error)
{
  g_autofree char *path = capsym_numbered_files_dup_next_path (self->files);
  g_autoptr (CapsymOutput) output = capsym_output_new (path, FALSE, error);
  g_autoptr (CapsymWriter) writer
      = output != NULL ? new_writer (capsym_output_get_fd (output), path, begin, end, error) : NULL;
  g_autoptr (GError) names_error = NULL;

  if (self->options.rotates)
    {
      capsym_frame_log_move (self->log, begin, end, writer);
      self->earliest_time = end;
    }
  else if (writer != NULL)
    capsym_frame_log_copy (self->log, begin, end, writer);
  if (writer == NULL)
    return NULL;

  add_names (self, writer, is_last, &names_error);
  if (!capsym_writer_flush (writer, error))
    return NULL;

  /* Freeing the writer would touch the file again. */
  g_clear_object (&writer);
  if (!capsym_numbered_files_publish (self->files, output, path, error))
    return NULL;
  if (names_error != NULL)
    g_propagate_error (error, g_steal_pointer (&names_error));
  return g_steal_pointer (&path);
}

static void
save_now (CapsymFlightRecorder *self)
{
  g_autoptr (GError) error = NULL;
  gint64 end = capsym_session_cut (self->session);

  /* The sampler would note these only when it stops, which may be weeks away. The second cut makes
   * the file reach to the notes. */
  if (capsym_interpreters_note_problems (self->session->interpreters,
                                         capsym_frame_log_get_writer (self->log)))
    end = capsym_session_cut (self->session);

  g_autofree char *path = save (self, get_begin_time (self, end), end, FALSE, &error);

  if (error != NULL)
    {
      g_autofree char *message
          = g_strdup_printf (path == NULL ? _ ("%s; that file is skipped, and recording continues")
                                          : _ ("%s; the file is saved without symbols"),
                             error->message);
      g_signal_emit_by_name (self->recorder, "warning", message);
    }
  if (path != NULL)
    g_signal_emit_by_name (self->recorder, "saved", path);
}

static void
keep_within_limit (CapsymFlightRecorder *self)
{
  const gint64 start = capsym_frame_log_find_start (self->log, MAX_LOG_SIZE);

  if (start == G_MININT64)
    return;
  if (!self->has_overflowed)
    g_signal_emit_by_name (
        self->recorder, "warning",
        _ ("The samples for one file need over 1 GiB of memory, so each file covers less time than "
           "requested; lower --frequency to use less memory"));
  self->has_overflowed = TRUE;
  if (self->options.rotates)
    save_now (self);
  else
    self->earliest_time = MAX (self->earliest_time, MIN (start, capsym_now ()));
}

/* What the decoder has yet to write may refer to anything that held until then. */
static void
forget (CapsymFlightRecorder *self, gint64 now)
{
  const gint64 end = MIN (now, capsym_session_get_decoded_time (self->session));

  if (end > self->earliest_time)
    self->earliest_time = get_begin_time (self, end);
  if (!self->options.rotates)
    capsym_frame_log_forget_samples (self->log, self->earliest_time);
  capsym_frame_log_forget_side_band (self->log, MIN (self->earliest_time, end), self->session);
  capsym_name_cache_sweep (self->session->name_cache);
}

typedef enum
{
  WAKE_TIME,
  WAKE_REQUEST,
  WAKE_STOP,
} Wake;

/* A request that came before the stop is still served. */
static Wake
rest (CapsymFlightRecorder *self, gint64 until)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  while (!self->is_requested && self->stop_time == 0
         && g_cond_wait_until (&self->wake, &self->mutex, until / 1000 + 1))
    continue;

  const Wake wake = self->is_requested     ? WAKE_REQUEST
                    : self->stop_time != 0 ? WAKE_STOP
                                           : WAKE_TIME;
  self->is_requested = FALSE;
  return wake;
}

static gpointer
run (gpointer data)
{
  CapsymFlightRecorder *self = data;
  const gint64 period_ns = self->options.length_ns;
  gint64 period_end
      = self->options.rotates ? capsym_time_add (capsym_now (), period_ns) : G_MAXINT64;

  for (Wake wake;
       (wake = rest (self, MIN (period_end, capsym_now () + FORGET_INTERVAL_NS))) != WAKE_STOP;)
    {
      const gint64 now = capsym_now ();

      if (wake == WAKE_REQUEST || now >= period_end)
        save_now (self);

      /* The periods keep their beat, even if one file took longer than a period to write. */
      if (now >= period_end)
        period_end += ((now - period_end) / period_ns + 1) * period_ns;
      keep_within_limit (self);
      forget (self, now);
    }
  return NULL;
}

void
capsym_flight_recorder_start (CapsymFlightRecorder *self, CapsymSession *session,
                              GCancellable *cancellable)
{
  self->session = session;
  session->name_cache = capsym_name_cache_new ();
  self->cancellable = cancellable;
  self->thread = g_thread_new ("capsym-flight", run, self);
}

void
capsym_flight_recorder_request (CapsymFlightRecorder *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  self->is_requested |= self->stop_time == 0;
  g_cond_signal (&self->wake);
}

void
capsym_flight_recorder_stop (CapsymFlightRecorder *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  self->stop_time = capsym_now ();
  g_cond_signal (&self->wake);
}

/* The sources read a copy in memory, and write to the log as before. */
static gboolean
supplement (CapsymFlightRecorder *self, gint64 begin, gint64 end, GError **error)
{
  const char *name = capsym_writer_get_path (capsym_frame_log_get_writer (self->log));
  capsym_autofd int fd = memfd_create ("capsym", MFD_CLOEXEC);
  g_autoptr (CapsymWriter) writer = new_writer (fd, name, begin, end, error);
  if (writer == NULL)
    return FALSE;

  capsym_frame_log_copy (self->log, begin, end, writer);
  g_autoptr (CapsymCapture) capture = capsym_writer_dup_capture (writer, self->cancellable, error);

  for (guint i = 0; capture != NULL && i < self->sources->len; i++)
    if (!CAPSYM_IS_SYMBOLS_SOURCE (self->sources->pdata[i])
        && !capsym_source_supplement (self->sources->pdata[i], capture, self->cancellable, error))
      return FALSE;
  return capture != NULL;
}

gboolean
capsym_flight_recorder_finish (CapsymFlightRecorder *self, char **path, GError **error)
{
  CapsymWriter *log_writer = capsym_frame_log_get_writer (self->log);
  g_autoptr (GError) supplement_error = NULL, save_error = NULL;

  g_thread_join (g_steal_pointer (&self->thread));
  capsym_writer_extend_to (log_writer, MAX (self->stop_time, self->earliest_time));

  const gint64 begin = get_begin_time (self, MAX (self->stop_time, self->earliest_time));
  supplement (self, begin, capsym_now (), &supplement_error);

  const gint64 end = MIN (capsym_writer_get_end_time (log_writer), capsym_now ()) + 1;
  *path = save (self, begin, end, TRUE, &save_error);
  if (save_error == NULL && supplement_error == NULL)
    return TRUE;
  g_propagate_error (error, g_error_copy (save_error != NULL ? save_error : supplement_error));
  return FALSE;
}
