/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-job-private.h"

/* All warnings go in one label, and a damaged file can cause thousands. */
#define MAX_WARNINGS 20

G_DEFINE_FINAL_TYPE (CapsymJob, capsym_job, G_TYPE_OBJECT)

static void
capsym_job_finalize (GObject *object)
{
  CapsymJob *self = CAPSYM_JOB (object);

  g_free (self->title);
  g_object_unref (self->cancellable);
  g_clear_object (&self->recorder);
  g_clear_object (&self->draft);
  g_clear_object (&self->document);
  g_free (self->path);
  g_clear_object (&self->profile);
  g_clear_object (&self->filter);
  g_clear_object (&self->output);
  g_free (self->settings);
  g_object_unref (self->stopping);
  g_mutex_clear (&self->mutex);
  g_free (self->activity);
  g_ptr_array_unref (self->warnings);
  G_OBJECT_CLASS (capsym_job_parent_class)->finalize (object);
}

static void
capsym_job_class_init (CapsymJobClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_job_finalize;
}

static void
capsym_job_init (CapsymJob *self)
{
  g_mutex_init (&self->mutex);
  self->cancellable = g_cancellable_new ();
  self->stopping = g_cancellable_new ();
  self->fraction = -1;
  self->warnings = g_ptr_array_new_null_terminated (1, g_free, TRUE);
}

CapsymJob *
capsym_job_new (const char *title, CapsymJobFunc func)
{
  CapsymJob *self = g_object_new (CAPSYM_TYPE_JOB, NULL);

  self->title = g_strdup (title);
  self->func = func;
  return self;
}

static void
run_in_thread (GTask *task, gpointer job, gpointer task_data, GCancellable *cancellable)
{
  GError *error = NULL;
  gpointer outcome = CAPSYM_JOB (job)->func (job, &error);

  if (outcome != NULL)
    g_task_return_pointer (task, outcome, g_object_unref);
  else
    g_task_return_error (task, error);
}

void
capsym_job_start (CapsymJob *self, GAsyncReadyCallback callback, gpointer user_data)
{
  /* GTask is not given the cancellable, or it would drop the result of a job that finished
   * anyway. */
  g_autoptr (GTask) task = g_task_new (self, NULL, callback, user_data);
  g_task_run_in_thread (task, run_in_thread);
}

gpointer
capsym_job_finish (CapsymJob *self, GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

void
capsym_job_watch (CapsymJob *self, gpointer source)
{
  g_signal_connect_object (source, "warning", G_CALLBACK (capsym_job_warn), self,
                           G_CONNECT_SWAPPED);
  if (CAPSYM_IS_SYMBOLS_SOURCE (source))
    g_signal_connect_object (source, "progress", G_CALLBACK (capsym_job_set_progress), self,
                             G_CONNECT_SWAPPED);
}

void
capsym_job_set_progress (CapsymJob *self, const char *activity, double fraction)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  g_free (self->activity);
  self->activity = g_strdup (activity);
  self->fraction = fraction;
}

char *
capsym_job_dup_progress (CapsymJob *self, double *fraction)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  *fraction = self->fraction;
  return g_strdup (self->activity != NULL ? self->activity : "");
}

CapsymRecordingState
capsym_job_get_recording (CapsymJob *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  CapsymRecorder *recorder = self->recorder;

  if (recorder == NULL || self->elsewhere.duration_ns > 0)
    return self->elsewhere;
  return (CapsymRecordingState){ capsym_recorder_is_recording (recorder),
                                 capsym_recorder_get_duration (recorder),
                                 capsym_recorder_get_n_samples (recorder),
                                 capsym_recorder_get_size (recorder) };
}

void
capsym_job_set_recording (CapsymJob *self, const CapsymRecordingState *state)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  self->elsewhere = *state;
}

void
capsym_job_stop_recording (CapsymJob *self)
{
  capsym_recorder_stop (self->recorder);
  g_cancellable_cancel (self->stopping);
}

void
capsym_job_warn (CapsymJob *self, const char *message)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  /* A source and the capture that it wrote may warn of the same thing. */
  if (g_ptr_array_find_with_equal_func (self->warnings, message, g_str_equal, NULL))
    return;
  if (self->warnings->len < MAX_WARNINGS)
    g_ptr_array_add (self->warnings, g_utf8_make_valid (message, -1));
  else if (self->warnings->len == MAX_WARNINGS)
    g_ptr_array_add (self->warnings, g_strdup (_ ("More warnings are left out")));
}

char *
capsym_job_dup_warnings (CapsymJob *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return self->warnings->len > 0 ? g_strjoinv ("\n", (char **)self->warnings->pdata) : NULL;
}
