/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-session-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"

G_DEFINE_FINAL_TYPE (CapsymSession, capsym_session, G_TYPE_OBJECT)

/* On a writer: a reference to the session that writes to it. */
#define SESSION_KEY "capsym-session"

static void
capsym_session_init (CapsymSession *self)
{
  self->store = capsym_file_store_new (CAPSYM_MAX_FILE_COPY_BYTES, 0);
  self->generated_code = capsym_generated_code_new ();
  self->interpreters = capsym_interpreters_new ();
  self->maps = capsym_live_processes_new ();
  self->map_listeners = g_ptr_array_new ();
  self->pids_with_mountinfo = g_hash_table_new (NULL, NULL);
  self->decoded_time = G_MAXINT64;
  g_mutex_init (&self->mutex);
  g_mutex_init (&self->cut_mutex);
  g_cond_init (&self->has_decoded);
}

static void
capsym_session_finalize (GObject *object)
{
  CapsymSession *self = CAPSYM_SESSION (object);

  g_clear_pointer (&self->kernel_watch, capsym_kernel_watch_free);
  g_clear_pointer (&self->name_cache, capsym_name_cache_free);
  capsym_file_store_free (self->store);
  capsym_generated_code_free (self->generated_code);
  capsym_interpreters_free (self->interpreters);
  capsym_live_processes_free (self->maps);
  g_free (self->command_line);
  g_ptr_array_unref (self->map_listeners);
  g_hash_table_unref (self->pids_with_mountinfo);
  g_mutex_clear (&self->mutex);
  g_mutex_clear (&self->cut_mutex);
  g_cond_clear (&self->has_decoded);
  G_OBJECT_CLASS (capsym_session_parent_class)->finalize (object);
}

static void
capsym_session_class_init (CapsymSessionClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_session_finalize;
}

CapsymSession *
capsym_session_new (void)
{
  return g_object_new (capsym_session_get_type (), NULL);
}

static void
describe_boot (CapsymWriter *writer)
{
  g_auto (CapsymOrigin) origin = { .exact_wall_offset_ns = capsym_get_wall_offset_ns () };

  capsym_origin_describe_this_boot (&origin);
  capsym_origin_write (&origin, writer, capsym_writer_get_begin_time (writer));
}

void
capsym_session_set_writer (CapsymSession *self, CapsymWriter *writer)
{
  describe_boot (writer);
  g_object_set_data_full (G_OBJECT (writer), SESSION_KEY, g_object_ref (self), g_object_unref);

  g_mutex_lock (&self->mutex);
  CapsymWriter *previous = g_atomic_pointer_exchange (&self->writer, writer);
  g_hash_table_remove_all (self->pids_with_mountinfo);
  g_mutex_unlock (&self->mutex);

  if (previous != NULL && previous != writer)
    g_object_set_data (G_OBJECT (previous), SESSION_KEY, NULL);
}

void
capsym_session_end (CapsymSession *self)
{
  g_mutex_lock (&self->mutex);
  g_ptr_array_set_size (self->map_listeners, 0);
  g_mutex_unlock (&self->mutex);
  g_object_set_data (G_OBJECT (capsym_session_get_writer (self)), SESSION_KEY, NULL);
}

CapsymWriter *
capsym_session_get_writer (CapsymSession *self)
{
  return g_atomic_pointer_get (&self->writer);
}

CapsymSession *
capsym_session_find (CapsymWriter *writer)
{
  return g_object_get_data (G_OBJECT (writer), SESSION_KEY);
}

void
capsym_session_add_map_listener (CapsymSession *self, CapsymSource *source)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_ptr_array_add (self->map_listeners, source);
}

void
capsym_session_announce_map (CapsymSession *self, const CapsymMap *map, guint64 device,
                             gboolean may_reuse)
{
  if (!may_reuse || !capsym_file_store_note_repeated_map (self->store, map, device))
    capsym_file_store_note_map (self->store, map, device);
  capsym_generated_code_note_map (self->generated_code, map);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  for (guint i = 0; i < self->map_listeners->len; i++)
    capsym_source_map_added (self->map_listeners->pdata[i], map);
}

void
capsym_session_embed (CapsymSession *self, const char *path, gint64 time)
{
  g_autoptr (GBytes) contents = capsym_read_file (path, NULL);
  if (contents != NULL)
    capsym_writer_add_file (capsym_session_get_writer (self), time, path, contents);
}

void
capsym_session_embed_mountinfo (CapsymSession *self, gint32 pid, gint64 time)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/mountinfo", pid);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  if (g_hash_table_add (self->pids_with_mountinfo, GINT_TO_POINTER (pid)))
    capsym_session_embed (self, path, time);
}

void
capsym_session_forget_process (CapsymSession *self, gint32 pid)
{
  capsym_file_store_forget_process (self->store, pid);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_hash_table_remove (self->pids_with_mountinfo, GINT_TO_POINTER (pid));
}

gint64
capsym_session_cut (CapsymSession *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->cut_mutex);

  self->cut_time = capsym_now ();
  while (self->decoded_time < self->cut_time)
    g_cond_wait (&self->has_decoded, &self->cut_mutex);
  return self->cut_time;
}

gint64
capsym_session_get_cut_time (CapsymSession *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->cut_mutex);
  return self->cut_time;
}

gint64
capsym_session_get_decoded_time (CapsymSession *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->cut_mutex);
  return self->decoded_time;
}

void
capsym_session_set_decoded_time (CapsymSession *self, gint64 time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->cut_mutex);

  self->decoded_time = time;
  g_cond_broadcast (&self->has_decoded);
}
