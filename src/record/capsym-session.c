#include "record/capsym-session-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"

#define SESSION_KEY "capsym-session"

static void
free_session (gpointer data)
{
  CapsymSession *self = data;

  g_clear_pointer (&self->kernel_watch, capsym_kernel_watch_free);
  capsym_file_store_free (self->store);
  capsym_live_processes_free (self->maps);
  g_free (self->command_line);
  g_ptr_array_unref (self->watchers);
  g_hash_table_unref (self->described_pids);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

CapsymSession *
capsym_session_peek (CapsymWriter *writer)
{
  return g_object_get_data (G_OBJECT (writer), SESSION_KEY);
}

CapsymSession *
capsym_session_ensure (CapsymWriter *writer)
{
  CapsymSession *self = capsym_session_peek (writer);
  if (self != NULL)
    return self;

  self = g_new0 (CapsymSession, 1);
  self->writer = writer;
  self->store = capsym_file_store_new (CAPSYM_MAX_FILE_COPY_BYTES, 0);
  self->maps = capsym_live_processes_new ();
  self->watchers = g_ptr_array_new ();
  self->described_pids = g_hash_table_new (NULL, NULL);
  g_mutex_init (&self->mutex);
  g_object_set_data_full (G_OBJECT (writer), SESSION_KEY, self, free_session);

  g_auto (CapsymOrigin) origin = { .exact_wall_offset_ns = capsym_get_wall_offset_ns () };
  capsym_origin_describe_this_boot (&origin);
  capsym_origin_write (&origin, writer, capsym_writer_get_begin_time (writer));
  return self;
}

void
capsym_session_end (CapsymWriter *writer)
{
  g_object_set_data (G_OBJECT (writer), SESSION_KEY, NULL);
}

void
capsym_session_announce_map (CapsymSession *self, const CapsymMap *map, guint64 device,
                             gboolean is_in_haste)
{
  if (!is_in_haste || !capsym_file_store_note_repeated_map (self->store, map, device))
    capsym_file_store_note_map (self->store, map, device);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  for (guint i = 0; i < self->watchers->len; i++)
    capsym_source_map_added (self->watchers->pdata[i], map);
}

void
capsym_session_embed (CapsymSession *self, const char *path, gint64 time)
{
  g_autoptr (GBytes) contents = capsym_read_file (path, NULL);
  if (contents != NULL)
    capsym_writer_add_file (self->writer, time, path, contents);
}

void
capsym_session_describe_mounts (CapsymSession *self, gint32 pid, gint64 time)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/mountinfo", pid);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  if (g_hash_table_add (self->described_pids, GINT_TO_POINTER (pid)))
    capsym_session_embed (self, path, time);
}
