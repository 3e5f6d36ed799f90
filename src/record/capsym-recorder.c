/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-recorder-private.h"

#include "capture/capsym-output-private.h"
#include "capture/capsym-writer-private.h"
#include "record/capsym-spawn-private.h"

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

void
capsym_recorder_fail (CapsymRecorder *self, const GError *error)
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
  capsym_recorder_fail (self, error);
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
