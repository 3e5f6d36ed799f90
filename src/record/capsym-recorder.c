/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-recorder-private.h"

#include "capture/capsym-capture-private.h"
#include "capture/capsym-output-private.h"
#include "capture/capsym-writer-private.h"
#include "record/capsym-delivery-private.h"
#include "record/capsym-flight-recorder-private.h"
#include "record/capsym-session-member-private.h"
#include "record/capsym-spawn-private.h"
#include "record/capsym-targets-private.h"
#include "record/capsym-timer-private.h"

#include <glib-unix.h>

/* How often the file is flushed, and the recorded processes are checked for having ended. */
#define TICK_MS 100

/* How long sources still have to answer once there is a reason not to wait for them. */
#define GRACE_NS (2 * CAPSYM_NS_PER_SECOND)

struct _CapsymRecorder
{
  GObject parent_instance;

  char *path;
  CapsymOutputFlags flags;
  GPtrArray *sources;
  CapsymTargets targets;
  CapsymFlightOptions flight_options;
  GMainContext *context;

  GMutex mutex; /* guards all that follows */
  gboolean has_run;
  char *saved_path;
  CapsymWriter *writer;
  CapsymFlightRecorder *flight; /* NULL unless a flight recording is running */
  GHashTable *unready;          /* the sources that have yet to answer the prepare step */
  GHashTable *unfinished;       /* and the stop step */
  GError *failure;
  gboolean should_stop;
  gboolean is_stopping; /* the stop step has begun */
  gint32 command_pid;
  gint64 start_time;
  gint64 stop_time;
};

G_DEFINE_FINAL_TYPE (CapsymRecorder, capsym_recorder, G_TYPE_OBJECT)

static void
capsym_recorder_init (CapsymRecorder *self)
{
  self->sources = g_ptr_array_new_with_free_func (g_object_unref);
  self->targets.pids = g_array_new (FALSE, FALSE, sizeof (gint32));
  self->context = g_main_context_new ();
  self->unready = g_hash_table_new (NULL, NULL);
  self->unfinished = g_hash_table_new (NULL, NULL);
  g_mutex_init (&self->mutex);
}

static void
capsym_recorder_finalize (GObject *object)
{
  CapsymRecorder *self = CAPSYM_RECORDER (object);

  g_free (self->path);
  g_free (self->saved_path);
  g_ptr_array_unref (self->sources);
  g_array_unref (self->targets.pids);
  g_clear_object (&self->targets.spawn);
  g_free (self->targets.cgroup_name);
  g_clear_pointer (&self->targets.cgroup, capsym_cgroup_free);
  g_clear_object (&self->writer);
  g_main_context_unref (self->context);
  g_hash_table_unref (self->unready);
  g_hash_table_unref (self->unfinished);
  g_clear_error (&self->failure);
  g_mutex_clear (&self->mutex);
  G_OBJECT_CLASS (capsym_recorder_parent_class)->finalize (object);
}

static void
capsym_recorder_class_init (CapsymRecorderClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_recorder_finalize;

  /**
   * CapsymRecorder::saved:
   * @self: the recorder
   * @path: (type filename): the new capture
   *
   * A snapshot or a rotated file is finished. It is emitted on a thread of the recorder's, and not
   * for the last file, which capsym_recorder_get_saved_path() gives.
   *
   * Since: 0.2
   */
  g_signal_new ("saved", CAPSYM_TYPE_RECORDER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                1, G_TYPE_STRING);

  /**
   * CapsymRecorder::warning:
   * @self: the recorder
   * @message: one line for the user
   *
   * A snapshot or a rotated file is missing or less than was asked for, and the recording goes on.
   * It is emitted on the same thread.
   *
   * Since: 0.2
   */
  g_signal_new ("warning", CAPSYM_TYPE_RECORDER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, G_TYPE_STRING);
}

CapsymRecorder *
capsym_recorder_new (const char *path, CapsymOutputFlags flags)
{
  g_return_val_if_fail (path != NULL, NULL);

  CapsymRecorder *self = g_object_new (CAPSYM_TYPE_RECORDER, NULL);
  self->path = g_strdup (path);
  self->flags = flags;
  return self;
}

void
capsym_recorder_stop (CapsymRecorder *self)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self));
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  self->should_stop = TRUE;
  g_main_context_wakeup (self->context);
}

/* Keeps the first failure, and stops. */
static void
fail (CapsymRecorder *self, const GError *error)
{
  g_mutex_lock (&self->mutex);
  if (self->failure == NULL)
    self->failure = g_error_copy (error);
  g_mutex_unlock (&self->mutex);
  capsym_recorder_stop (self);
}

static void
on_ready (CapsymRecorder *self, CapsymSource *source)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_hash_table_remove (self->unready, source);
  g_main_context_wakeup (self->context);
}

/* A source may finish before it is told to stop, and need not say so again. */
static void
on_finished (CapsymRecorder *self, CapsymSource *source)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_hash_table_remove (self->unready, source);
  g_hash_table_remove (self->unfinished, source);
  g_main_context_wakeup (self->context);
}

/* A source that fails before the stop step may still write its last frames in that step. */
static void
on_failed (CapsymRecorder *self, const GError *error, CapsymSource *source)
{
  fail (self, error);
  g_mutex_lock (&self->mutex);
  const gboolean is_stopping = self->is_stopping;
  g_mutex_unlock (&self->mutex);
  (is_stopping ? on_finished : on_ready) (self, source);
}

void
capsym_recorder_add_source (CapsymRecorder *self, CapsymSource *source)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self) && CAPSYM_IS_SOURCE (source) && !self->has_run);

  if (g_ptr_array_find (self->sources, source, NULL))
    return;
  g_ptr_array_add (self->sources, g_object_ref (source));
  g_signal_connect_object (source, "ready", G_CALLBACK (on_ready), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (source, "finished", G_CALLBACK (on_finished), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (source, "failed", G_CALLBACK (on_failed), self, G_CONNECT_SWAPPED);
}

void
capsym_recorder_set_command (CapsymRecorder *self, CapsymSpawn *spawn)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self) && CAPSYM_IS_SPAWN (spawn) && !self->has_run);
  g_set_object (&self->targets.spawn, spawn);
  spawn->prints_to_stderr = capsym_path_is_standard_stream (self->path);
}

void
capsym_recorder_add_pid (CapsymRecorder *self, gint32 pid)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self) && pid > 0 && !self->has_run);
  g_array_append_val (self->targets.pids, pid);
}

void
capsym_recorder_set_children (CapsymRecorder *self, gboolean with_children)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self) && !self->has_run);
  self->targets.with_children = with_children;
}

void
capsym_recorder_set_cgroup (CapsymRecorder *self, const char *path)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self) && !self->has_run);
  g_free (self->targets.cgroup_name);
  self->targets.cgroup_name = g_strdup (path);
}

void
capsym_recorder_set_whole_system (CapsymRecorder *self, gboolean whole_system)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self) && !self->has_run);
  self->targets.whole_system = whole_system;
}

void
capsym_recorder_set_keep (CapsymRecorder *self, gint64 duration_ns, guint max_files)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self) && duration_ns >= 0 && !self->has_run);
  self->flight_options = (CapsymFlightOptions){ duration_ns, FALSE, max_files };
}

void
capsym_recorder_set_rotate (CapsymRecorder *self, gint64 period_ns, guint max_files)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self) && period_ns >= 0 && !self->has_run);
  self->flight_options = (CapsymFlightOptions){ period_ns, TRUE, max_files };
}

gboolean
capsym_recorder_snapshot (CapsymRecorder *self)
{
  g_return_val_if_fail (CAPSYM_IS_RECORDER (self), FALSE);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const gboolean is_possible = self->flight != NULL && !self->should_stop;

  if (is_possible)
    capsym_flight_recorder_request (self->flight);
  return is_possible;
}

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
  fail (self, error);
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
    fail (self, error);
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

const char *
capsym_recorder_get_saved_path (CapsymRecorder *self)
{
  g_return_val_if_fail (CAPSYM_IS_RECORDER (self), NULL);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return self->saved_path;
}

gboolean
capsym_recorder_is_recording (CapsymRecorder *self)
{
  g_return_val_if_fail (CAPSYM_IS_RECORDER (self), FALSE);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return self->start_time != 0 && self->stop_time == 0;
}

gint32
capsym_recorder_get_command_pid (CapsymRecorder *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return self->start_time != 0 && !self->should_stop ? self->command_pid : 0;
}

gint64
capsym_recorder_get_duration (CapsymRecorder *self)
{
  g_return_val_if_fail (CAPSYM_IS_RECORDER (self), 0);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return self->start_time == 0
             ? 0
             : MAX ((self->stop_time != 0 ? self->stop_time : capsym_now ()) - self->start_time, 1);
}

guint64
capsym_recorder_get_n_samples (CapsymRecorder *self)
{
  g_return_val_if_fail (CAPSYM_IS_RECORDER (self), 0);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return self->writer != NULL ? capsym_writer_get_n_samples (self->writer) : 0;
}

guint64
capsym_recorder_get_size (CapsymRecorder *self)
{
  g_return_val_if_fail (CAPSYM_IS_RECORDER (self), 0);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  if (self->flight != NULL)
    return capsym_flight_recorder_get_size (self->flight);
  return self->writer != NULL ? capsym_writer_get_size (self->writer) : 0;
}

gboolean
capsym_recorder_get_command_status (CapsymRecorder *self, int *wait_status)
{
  g_return_val_if_fail (CAPSYM_IS_RECORDER (self) && wait_status != NULL, FALSE);
  *wait_status = self->targets.wait_status;
  return self->targets.command_has_ended && *wait_status != CAPSYM_UNKNOWN_WAIT_STATUS;
}
