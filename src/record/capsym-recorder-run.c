/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The run of a CapsymRecorder: takes its sources through their steps, and saves the capture. */
#include "record/capsym-recorder-private.h"

#include "capture/capsym-capture-private.h"
#include "capture/capsym-output-private.h"
#include "capture/capsym-writer-private.h"
#include "record/capsym-delivery-private.h"
#include "record/capsym-session-member-private.h"
#include "record/capsym-timer-private.h"

#include <glib-unix.h>

/* How often the file is flushed, and the recorded processes are checked for having ended. */
#define TICK_MS 100

/* How long sources still have to answer once there is a reason not to wait for them. */
#define GRACE_NS (2 * CAPSYM_NS_PER_SECOND)

/* Any one source of @awaited, or NULL if it is empty. */
static CapsymSource *
get_awaited (CapsymRecorder *self, GHashTable *awaited)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  GHashTableIter iter;
  gpointer source;

  g_hash_table_iter_init (&iter, awaited);
  return g_hash_table_iter_next (&iter, &source, NULL) ? source : NULL;
}

static gboolean
should_stop (CapsymRecorder *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return self->should_stop;
}

static gboolean
check_failure (CapsymRecorder *self, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  if (self->failure != NULL)
    g_propagate_error (error, g_error_copy (self->failure));
  return self->failure == NULL;
}

static gboolean
wake_up (gpointer data)
{
  return G_SOURCE_CONTINUE;
}

/* Waits until @awaited is empty. After a failure, a cancellation or, with @ends_at_stop, a stop, it
 * waits only for the grace period, and then fails the recording. */
static void
wait_for_sources (CapsymRecorder *self, GHashTable *awaited, gboolean ends_at_stop,
                  GCancellable *cancellable)
{
  GSource *timer = capsym_timer_start (TICK_MS, wake_up, NULL);
  gint64 deadline = G_MAXINT64;
  CapsymSource *silent;

  while ((silent = get_awaited (self, awaited)) != NULL && capsym_now () < deadline)
    {
      if (!check_failure (self, NULL) || g_cancellable_is_cancelled (cancellable)
          || (ends_at_stop && should_stop (self)))
        deadline = MIN (deadline, capsym_now () + GRACE_NS);
      g_main_context_iteration (self->context, TRUE);
    }
  capsym_timer_stop (timer);
  if (silent == NULL)
    return;

  g_autoptr (GError) error = NULL;
  if (!g_cancellable_set_error_if_cancelled (cancellable, &error))
    g_set_error (&error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                 _ ("The recording was stopped before the source %s was ready"),
                 G_OBJECT_TYPE_NAME (silent));
  capsym_recorder_fail (self, error);
}

static void
prepare_sources (CapsymRecorder *self, GCancellable *cancellable)
{
  g_mutex_lock (&self->mutex);
  for (guint i = 0; i < self->sources->len; i++)
    {
      g_hash_table_add (self->unready, self->sources->pdata[i]);
      g_hash_table_add (self->unfinished, self->sources->pdata[i]);
    }
  g_mutex_unlock (&self->mutex);

  for (guint i = 0; i < self->sources->len; i++)
    capsym_source_prepare (self->sources->pdata[i]);
  wait_for_sources (self, self->unready, TRUE, cancellable);
}

static void
stop_sources (CapsymRecorder *self, GCancellable *cancellable)
{
  g_mutex_lock (&self->mutex);
  self->is_stopping = TRUE;
  g_mutex_unlock (&self->mutex);

  for (guint i = 0; i < self->sources->len; i++)
    capsym_source_stop (self->sources->pdata[i]);
  wait_for_sources (self, self->unfinished, FALSE, cancellable);
}

static gboolean
on_tick (gpointer data)
{
  CapsymRecorder *self = data;
  g_autoptr (GError) error = NULL;

  if (!capsym_writer_flush (self->writer, &error))
    capsym_recorder_fail (self, error);
  else if (!should_stop (self) && capsym_targets_have_ended (&self->targets))
    capsym_recorder_stop (self);
  return G_SOURCE_CONTINUE;
}

static gboolean
on_command_ended (int fd, GIOCondition condition, gpointer self)
{
  on_tick (self);
  return G_SOURCE_REMOVE;
}

static void
wait_for_end (CapsymRecorder *self)
{
  /* Where the kernel has no pidfd, the tick notices the end a little later. */
  const int pid_fd
      = self->targets.child != NULL ? capsym_child_get_pid_fd (self->targets.child) : -1;
  g_autoptr (GSource) ending = pid_fd >= 0 ? g_unix_fd_source_new (pid_fd, G_IO_IN) : NULL;
  GSource *tick = capsym_timer_start (TICK_MS, on_tick, self);

  if (ending != NULL)
    {
      g_source_set_callback (ending, G_SOURCE_FUNC (on_command_ended), self, NULL);
      g_source_attach (ending, self->context);
    }
  while (!should_stop (self))
    g_main_context_iteration (self->context, TRUE);
  capsym_timer_stop (tick);
  if (ending != NULL)
    g_source_destroy (ending);
}

static void
set_time (CapsymRecorder *self, gint64 *time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  *time = capsym_now ();
}

/* The output is published only once the command runs, so that a failed start replaces no file.
 * A flight recording has none. */
static gboolean
record (CapsymRecorder *self, CapsymSession *session, CapsymOutput *output,
        GCancellable *cancellable, GError **error)
{
  prepare_sources (self, cancellable);
  if (!check_failure (self, error) || g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;

  for (guint i = 0; i < self->sources->len; i++)
    capsym_source_start (self->sources->pdata[i]);
  if (!check_failure (self, error) || !capsym_writer_flush (self->writer, error)
      || (self->targets.child != NULL && !capsym_child_release (self->targets.child, error))
      || (output != NULL && !capsym_output_publish (output, FALSE, error)))
    return FALSE;

  set_time (self, &self->start_time);
  if (self->flight != NULL)
    capsym_flight_recorder_start (self->flight, session, cancellable);
  wait_for_end (self);
  if (self->flight != NULL)
    capsym_flight_recorder_stop (self->flight);
  set_time (self, &self->stop_time);
  capsym_writer_extend_to (self->writer, self->stop_time);
  return TRUE;
}

/* Fails if frames are missing, as after a shell's `>` has emptied the file. */
static CapsymCapture *
read_back (CapsymRecorder *self, GCancellable *cancellable, GError **error)
{
  const guint64 size = capsym_writer_get_size (self->writer);
  g_autoptr (CapsymCapture) capture = capsym_writer_dup_capture (self->writer, cancellable, error);
  if (capture == NULL || capture->frames_end >= size)
    return g_steal_pointer (&capture);

  g_autofree char *shown = g_filename_display_name (self->path);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
               _ ("Another program overwrote “%s” during the recording"), shown);
  return NULL;
}

static gboolean
supplement (CapsymRecorder *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (CapsymCapture) capture = NULL;

  for (guint i = 0; i < self->sources->len; i++)
    {
      if (CAPSYM_SOURCE_GET_IFACE (self->sources->pdata[i])->supplement == NULL)
        continue;

      /* Each source sees the frames that the sources before it have added. */
      if (capture != NULL && capture->frames_end != capsym_writer_get_size (self->writer))
        g_clear_object (&capture);
      if ((capture == NULL && (capture = read_back (self, cancellable, error)) == NULL)
          || !capsym_source_supplement (self->sources->pdata[i], capture, cancellable, error))
        return FALSE;
    }
  return capsym_writer_flush (self->writer, error);
}

static gboolean
finish_flight (CapsymRecorder *self, GError **error)
{
  char *path = NULL;
  const gboolean is_complete = capsym_flight_recorder_finish (self->flight, &path, error);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  self->saved_path = path;
  return is_complete;
}

static gboolean
run_sources (CapsymRecorder *self, CapsymSession *session, CapsymOutput *output,
             GCancellable *cancellable, GError **error)
{
  for (guint i = 0; i < self->sources->len; i++)
    {
      capsym_source_set_writer (self->sources->pdata[i], self->writer);
      capsym_session_add_map_listener (session, self->sources->pdata[i]);
    }
  if (!capsym_targets_prepare (&self->targets, self->sources, session, error))
    return FALSE;

  self->command_pid = session->command_pid;
  const gboolean has_recorded = record (self, session, output, cancellable, error);
  stop_sources (self, cancellable);

  /* The command is ended before the supplement step: a JIT may write its map only as it exits. */
  g_clear_pointer (&self->targets.child, capsym_child_free);
  return has_recorded
         && (self->flight != NULL ? finish_flight (self, error)
                                  : supplement (self, cancellable, error))
         && check_failure (self, error);
}

static void
share_session (CapsymRecorder *self, CapsymSession *session)
{
  for (guint i = 0; i < self->sources->len; i++)
    if (CAPSYM_IS_SESSION_MEMBER (self->sources->pdata[i]))
      capsym_session_member_set_session (self->sources->pdata[i], session);
}

static void
on_cancelled (GCancellable *cancellable, gpointer self)
{
  capsym_recorder_stop (self);
}

static gboolean
run_session (CapsymRecorder *self, CapsymOutput *output, GCancellable *cancellable, GError **error)
{
  g_autoptr (CapsymSession) session = capsym_session_new ();
  const gulong handler
      = cancellable != NULL
            ? g_cancellable_connect (cancellable, G_CALLBACK (on_cancelled), self, NULL)
            : 0;

  capsym_session_set_writer (session, self->writer);
  share_session (self, session);
  g_main_context_push_thread_default (self->context);
  const gboolean is_complete = run_sources (self, session, output, cancellable, error);
  g_main_context_pop_thread_default (self->context);
  g_cancellable_disconnect (cancellable, handler);
  share_session (self, NULL);
  capsym_session_end (session);
  return is_complete;
}

/* Makes sure that what was recorded, complete or not, has a path. */
static gboolean
save (CapsymRecorder *self, CapsymOutput *output, const char *start_folder, GError **error)
{
  capsym_writer_flush (self->writer, NULL);
  char *path;
  const gboolean is_saved
      = capsym_deliver_recording (output, self->path, start_folder, &path, error);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  self->saved_path = path;
  return is_saved;
}

static gboolean
run_flight (CapsymRecorder *self, GCancellable *cancellable, GError **error)
{
  CapsymFlightRecorder *flight = capsym_flight_recorder_new (self->path, &self->flight_options,
                                                             G_OBJECT (self), self->sources, error);
  if (flight == NULL)
    return FALSE;

  g_mutex_lock (&self->mutex);
  self->flight = flight;
  self->writer = g_object_ref (capsym_flight_recorder_get_writer (flight));
  g_mutex_unlock (&self->mutex);

  const gboolean is_complete = run_session (self, NULL, cancellable, error);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_clear_pointer (&self->flight, capsym_flight_recorder_free);
  return is_complete;
}

static gboolean
run_into_file (CapsymRecorder *self, GCancellable *cancellable, GError **error)
{
  g_autofree char *start_folder = g_get_current_dir ();
  g_autoptr (CapsymOutput) output
      = capsym_output_new (self->path, (self->flags & CAPSYM_OUTPUT_REPLACE) != 0, error);
  CapsymWriter *writer
      = output != NULL ? capsym_writer_new_for_fd (capsym_output_get_fd (output), self->path, error)
                       : NULL;
  if (writer == NULL)
    return FALSE;

  g_mutex_lock (&self->mutex);
  self->writer = writer;
  g_mutex_unlock (&self->mutex);

  g_autoptr (GError) run_error = NULL;
  capsym_output_set_live (output, TRUE);
  const gboolean is_complete = run_session (self, output, cancellable, &run_error);
  const gboolean is_lost
      = capsym_recorder_get_duration (self) > 0 && !save (self, output, start_folder, error);
  capsym_output_set_live (output, FALSE);

  /* The loss of the whole capture matters more than why it was incomplete. */
  if (!is_complete && !is_lost)
    g_propagate_error (error, g_steal_pointer (&run_error));
  return is_complete && !is_lost;
}

static gboolean
run (CapsymRecorder *self, GCancellable *cancellable, GError **error)
{
  return capsym_targets_check (&self->targets, self->path, error)
         && (self->flight_options.length_ns > 0 ? run_flight : run_into_file) (self, cancellable,
                                                                               error);
}

/* Fails unless the recorder has a path and this is its first run. */
static gboolean
claim_run (CapsymRecorder *self, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const gboolean may_run = self->path != NULL && !self->has_run;

  if (self->path == NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_INITIALIZED,
                         _ ("The recorder has no file; create it with capsym_recorder_new()"));
  else if (self->has_run)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CLOSED,
                         _ ("A recorder runs only once; create another"));
  else
    self->has_run = TRUE;
  return may_run;
}

gboolean
capsym_recorder_run (CapsymRecorder *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_RECORDER (self), FALSE);
  return claim_run (self, error) && run (self, cancellable, error);
}

static void
run_in_thread (GTask *task, gpointer self, gpointer task_data, GCancellable *cancellable)
{
  GError *error = NULL;

  if (run (self, cancellable, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

void
capsym_recorder_run_async (CapsymRecorder *self, GCancellable *cancellable,
                           GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self));

  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, user_data);
  GError *error = NULL;

  g_task_set_check_cancellable (task, FALSE);
  if (claim_run (self, &error))
    g_task_run_in_thread (task, run_in_thread);
  else
    g_task_return_error (task, error);
}

gboolean
capsym_recorder_run_finish (CapsymRecorder *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (g_task_is_valid (result, self), FALSE);
  return g_task_propagate_boolean (G_TASK (result), error);
}
