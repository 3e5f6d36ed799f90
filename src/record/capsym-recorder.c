#include "record/capsym-recorder.h"

#include "capture/capsym-capture-private.h"
#include "capture/capsym-output-private.h"
#include "capture/capsym-writer-private.h"
#include "record/capsym-targets-private.h"
#include "record/capsym-timer-private.h"

#include <glib-unix.h>
#include <sys/file.h>

/* How often the file is brought up to date, and the recorded processes are looked for. */
#define TICK_MS 100

struct _CapsymRecorder
{
  GObject parent_instance;

  char *path;
  CapsymOutputFlags flags;
  GPtrArray *sources;
  CapsymTargets targets;
  GMainContext *context;
  gboolean has_run;

  GMutex mutex; /* guards all that follows */
  CapsymWriter *writer;
  GHashTable *awaited; /* the sources that have yet to answer this step */
  GError *failure;
  gboolean should_stop;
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
  self->awaited = g_hash_table_new (NULL, NULL);
  g_mutex_init (&self->mutex);
}

static void
capsym_recorder_finalize (GObject *object)
{
  CapsymRecorder *self = CAPSYM_RECORDER (object);

  g_free (self->path);
  g_ptr_array_unref (self->sources);
  g_array_unref (self->targets.pids);
  g_clear_object (&self->targets.spawn);
  g_clear_object (&self->writer);
  g_main_context_unref (self->context);
  g_hash_table_unref (self->awaited);
  g_clear_error (&self->failure);
  g_mutex_clear (&self->mutex);
  G_OBJECT_CLASS (capsym_recorder_parent_class)->finalize (object);
}

static void
capsym_recorder_class_init (CapsymRecorderClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_recorder_finalize;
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
on_answer (CapsymRecorder *self, CapsymSource *source)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_hash_table_remove (self->awaited, source);
  g_main_context_wakeup (self->context);
}

static void
on_failed (CapsymRecorder *self, const GError *error, CapsymSource *source)
{
  fail (self, error);
  on_answer (self, source);
}

void
capsym_recorder_add_source (CapsymRecorder *self, CapsymSource *source)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self) && CAPSYM_IS_SOURCE (source) && !self->has_run);

  g_ptr_array_add (self->sources, g_object_ref (source));
  g_signal_connect_object (source, "ready", G_CALLBACK (on_answer), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (source, "finished", G_CALLBACK (on_answer), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (source, "failed", G_CALLBACK (on_failed), self, G_CONNECT_SWAPPED);
}

void
capsym_recorder_set_command (CapsymRecorder *self, CapsymSpawn *spawn)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self) && CAPSYM_IS_SPAWN (spawn) && !self->has_run);
  g_set_object (&self->targets.spawn, spawn);
}

void
capsym_recorder_add_pid (CapsymRecorder *self, gint32 pid)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self) && pid > 0 && !self->has_run);
  g_array_append_val (self->targets.pids, pid);
}

void
capsym_recorder_set_whole_system (CapsymRecorder *self, gboolean whole_system)
{
  g_return_if_fail (CAPSYM_IS_RECORDER (self) && !self->has_run);
  self->targets.whole_system = whole_system;
}

static gboolean
is_awaiting (CapsymRecorder *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return g_hash_table_size (self->awaited) > 0;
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

static void
take_step_and_wait (CapsymRecorder *self, void (*step) (CapsymSource *), GCancellable *cancellable)
{
  g_mutex_lock (&self->mutex);
  for (guint i = 0; i < self->sources->len; i++)
    g_hash_table_add (self->awaited, self->sources->pdata[i]);
  g_mutex_unlock (&self->mutex);

  for (guint i = 0; i < self->sources->len; i++)
    step (self->sources->pdata[i]);
  while (is_awaiting (self) && !g_cancellable_is_cancelled (cancellable))
    g_main_context_iteration (self->context, TRUE);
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
  capsym_autofd int pid_fd = capsym_targets_open_ending (&self->targets);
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

/* The file replaces another only once the command is known to run. */
static gboolean
record (CapsymRecorder *self, CapsymOutput *output, GCancellable *cancellable, GError **error)
{
  take_step_and_wait (self, capsym_source_prepare, cancellable);
  if (!check_failure (self, error) || g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;

  for (guint i = 0; i < self->sources->len; i++)
    capsym_source_start (self->sources->pdata[i]);
  if (!check_failure (self, error) || !capsym_writer_flush (self->writer, error)
      || (self->targets.child != NULL && !capsym_child_release (self->targets.child, error))
      || !capsym_output_publish (output, FALSE, error))
    return FALSE;

  set_time (self, &self->start_time);
  wait_for_end (self);
  set_time (self, &self->stop_time);
  capsym_writer_extend_to (self->writer, self->stop_time);
  return TRUE;
}

static gboolean
supplement (CapsymRecorder *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (CapsymCapture) capture = NULL;

  for (guint i = 0; i < self->sources->len; i++)
    {
      if (CAPSYM_SOURCE_GET_IFACE (self->sources->pdata[i])->supplement == NULL)
        continue;

      /* Each sees what those before it have added. */
      if (capture != NULL && capture->frames_end != capsym_writer_get_size (self->writer))
        g_clear_object (&capture);
      if ((capture == NULL
           && (capture = capsym_writer_dup_capture (self->writer, cancellable, error)) == NULL)
          || !capsym_source_supplement (self->sources->pdata[i], capture, cancellable, error))
        return FALSE;
    }
  return capsym_writer_flush (self->writer, error);
}

static gboolean
run_sources (CapsymRecorder *self, CapsymOutput *output, GCancellable *cancellable, GError **error)
{
  CapsymSession *session = capsym_session_ensure (self->writer);

  for (guint i = 0; i < self->sources->len; i++)
    {
      capsym_source_set_writer (self->sources->pdata[i], self->writer);
      g_ptr_array_add (session->watchers, self->sources->pdata[i]);
    }
  if (!capsym_targets_introduce (&self->targets, self->sources, session, error))
    return FALSE;

  const gboolean has_recorded = record (self, output, cancellable, error);
  take_step_and_wait (self, capsym_source_stop, NULL);

  /* Before the supplement step, since a JIT may write its map only as it exits. */
  g_clear_pointer (&self->targets.child, capsym_child_free);
  return has_recorded && supplement (self, cancellable, error) && check_failure (self, error);
}

static void
on_cancelled (GCancellable *cancellable, gpointer self)
{
  capsym_recorder_stop (self);
}

gboolean
capsym_recorder_run (CapsymRecorder *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_RECORDER (self) && !self->has_run, FALSE);

  self->has_run = TRUE;
  g_autoptr (CapsymOutput) output
      = capsym_targets_check (&self->targets, error)
            ? capsym_output_new (self->path, (self->flags & CAPSYM_OUTPUT_REPLACE) != 0, error)
            : NULL;
  CapsymWriter *writer
      = output != NULL ? capsym_writer_new_for_fd (capsym_output_get_fd (output), self->path, error)
                       : NULL;
  if (writer == NULL)
    return FALSE;

  g_mutex_lock (&self->mutex);
  self->writer = writer;
  g_mutex_unlock (&self->mutex);

  const gulong handler
      = cancellable != NULL
            ? g_cancellable_connect (cancellable, G_CALLBACK (on_cancelled), self, NULL)
            : 0;

  /* The lock tells `bundle` not to replace the file under us. */
  flock (capsym_output_get_fd (output), LOCK_EX | LOCK_NB);
  g_main_context_push_thread_default (self->context);
  const gboolean is_complete = run_sources (self, output, cancellable, error);
  g_main_context_pop_thread_default (self->context);
  g_cancellable_disconnect (cancellable, handler);
  capsym_session_end (writer);
  capsym_writer_flush (writer, NULL);
  flock (capsym_output_get_fd (output), LOCK_UN);
  return is_complete;
}

static void
run_in_thread (GTask *task, gpointer self, gpointer task_data, GCancellable *cancellable)
{
  GError *error = NULL;

  if (capsym_recorder_run (self, cancellable, &error))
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
  g_task_set_check_cancellable (task, FALSE);
  g_task_run_in_thread (task, run_in_thread);
}

gboolean
capsym_recorder_run_finish (CapsymRecorder *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (g_task_is_valid (result, self), FALSE);
  return g_task_propagate_boolean (G_TASK (result), error);
}

gboolean
capsym_recorder_is_recording (CapsymRecorder *self)
{
  g_return_val_if_fail (CAPSYM_IS_RECORDER (self), FALSE);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return self->start_time != 0 && self->stop_time == 0;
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
  return self->writer != NULL ? capsym_writer_get_size (self->writer) : 0;
}

gboolean
capsym_recorder_get_command_status (CapsymRecorder *self, int *wait_status)
{
  g_return_val_if_fail (CAPSYM_IS_RECORDER (self) && wait_status != NULL, FALSE);
  *wait_status = self->targets.wait_status;
  return self->targets.command_has_ended;
}
