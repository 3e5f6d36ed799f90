/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-runtimes-source.h"

#include "base/capsym-io-private.h"
#include "process/capsym-proc-text-private.h"
#include "record/capsym-session-member-private.h"
#include "record/capsym-source-private.h"
#include "record/capsym-spawn-private.h"
#include "runtimes/capsym-runtime-private.h"

#include <glib/gstdio.h>

/* How often a process whose runtime has no more to do is checked for having ended. */
#define IDLE_INTERVAL_MS 1000

#define RUNTIME_ADDRESS(name) &capsym_##name##_runtime,
static const CapsymRuntime *const runtimes[] = { CAPSYM_RUNTIMES (RUNTIME_ADDRESS) };

/* A process that was launched or named, and its thread. */
typedef struct
{
  CapsymRuntimesSource *source;
  const CapsymRuntime *runtime;
  CapsymRuntimeProcess *process;
  GThread *thread;
  gint has_ended; /* atomic: the process has, and its litter is gone */
} Follower;

struct _CapsymRuntimesSource
{
  GObject parent_instance;

  CapsymSessionLink link;
  CapsymRuntimeContext context;
  gboolean is_passive;
  GArray *pids;
  GPtrArray *temporary_paths;
  gint is_prepared;  /* atomic */
  gint n_unattached; /* atomic: the named processes, and 1 for the prepare step itself */

  GMutex mutex; /* guards all that follows */
  GPtrArray *followers;
  GHashTable *warnings;
};

static void capsym_runtimes_source_iface_init (CapsymSourceInterface *iface);
static void capsym_runtimes_source_member_init (CapsymSessionMemberInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (CapsymRuntimesSource, capsym_runtimes_source, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SOURCE,
                                                      capsym_runtimes_source_iface_init)
                                   G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SESSION_MEMBER,
                                                          capsym_runtimes_source_member_init))

static void
warn (const char *format, gint32 pid, const char *message, gpointer data)
{
  CapsymRuntimesSource *self = data;

  g_mutex_lock (&self->mutex);
  const gboolean is_new = g_hash_table_add (self->warnings, g_strdup_printf ("%d %s", pid, format));
  g_mutex_unlock (&self->mutex);
  if (is_new)
    capsym_source_emit_warning (CAPSYM_SOURCE (self), message);
}

/* Names are read from the runtimes' files as the recording ends, or not at all. */
static gboolean
is_active (CapsymRuntimesSource *self)
{
  return !self->is_passive && self->link.writer != NULL
         && capsym_file_store_get_jit_files (capsym_session_link_ensure (&self->link)->store)
                != NULL;
}

static void
count_attached (CapsymRuntimesSource *self)
{
  if (g_atomic_int_dec_and_test (&self->n_unattached))
    capsym_source_emit_ready (CAPSYM_SOURCE (self));
}

/* Returns whether the process has ended. */
static gboolean
sweep (CapsymRuntimeProcess *process)
{
  const gboolean has_ended = capsym_runtime_process_has_ended (process);

  capsym_litter_sweep (process->litter, has_ended);
  return has_ended;
}

static gpointer
run_follower (gpointer data)
{
  Follower *follower = data;
  CapsymRuntimeProcess *process = follower->process;

  if (follower->runtime->attach != NULL)
    follower->runtime->attach (process);
  if (process->role == CAPSYM_ROLE_NAMED)
    count_attached (follower->source);
  if (follower->runtime->follow != NULL)
    follower->runtime->follow (process);
  while (capsym_runtime_process_wait (process, IDLE_INTERVAL_MS))
    continue;
  if (sweep (process))
    {
      capsym_runtime_process_let_go (process);
      g_atomic_int_set (&follower->has_ended, TRUE);
    }
  return NULL;
}

static void
free_follower (gpointer data)
{
  Follower *follower = data;

  g_clear_pointer (&follower->thread, g_thread_join);
  sweep (follower->process);
  capsym_runtime_process_free (follower->process);
  g_free (follower);
}

/* Also forgets the processes that have ended, whose pids may be used again. */
static gboolean
is_followed (CapsymRuntimesSource *self, gint32 pid, const CapsymRuntime *runtime)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  for (guint i = self->followers->len; i-- > 0;)
    {
      const Follower *follower = self->followers->pdata[i];

      if (g_atomic_int_get (&follower->has_ended))
        g_ptr_array_remove_index_fast (self->followers, i);
      else if (follower->process->pid == pid && follower->runtime == runtime)
        return TRUE;
    }
  return FALSE;
}

static void
add_process (CapsymRuntimesSource *self, const CapsymRuntime *runtime, const CapsymMap *map,
             gboolean is_named)
{
  CapsymRuntimeProcess *process
      = capsym_runtime_process_new (&self->context, map->pid, map->time, is_named);

  if (runtime->notice != NULL)
    runtime->notice (process);
  if (process->role == CAPSYM_ROLE_OTHER || self->context.jit_files == NULL)
    {
      capsym_runtime_process_free (process);
      return;
    }

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  Follower *follower = g_new (Follower, 1);

  *follower = (Follower){ self, runtime, process };
  g_atomic_int_add (&self->n_unattached, is_named);
  follower->thread = g_thread_new ("capsym-runtime", run_follower, follower);
  g_ptr_array_add (self->followers, follower);
}

static void
look_at_map (CapsymRuntimesSource *self, const CapsymMap *map, gboolean is_named)
{
  for (gsize i = 0; i < G_N_ELEMENTS (runtimes); i++)
    if (runtimes[i]->open_interpreter == NULL
        && (self->context.jit_files != NULL || runtimes[i]->notice != NULL)
        && runtimes[i]->recognise (map) && !is_followed (self, map->pid, runtimes[i]))
      add_process (self, runtimes[i], map, is_named);
}

static void
add_interpreter (CapsymRuntimesSource *self, const CapsymRuntime *runtime, const CapsymMap *map)
{
  const CapsymSession *session = capsym_session_link_ensure (&self->link);
  CapsymHeldFile *held = capsym_file_store_find (session->store, map);
  g_autoptr (CapsymFile) file = held != NULL ? capsym_held_file_open (held) : NULL;
  CapsymInterpreter *interpreter;

  if (file != NULL && runtime->open_interpreter (map, file, &interpreter))
    capsym_interpreters_add (session->interpreters, map, interpreter);
}

static void
map_added (CapsymSource *source, const CapsymMap *map)
{
  CapsymRuntimesSource *self = CAPSYM_RUNTIMES_SOURCE (source);

  if (!g_atomic_int_get (&self->is_prepared))
    return;
  look_at_map (self, map, FALSE);
  for (gsize i = 0; i < G_N_ELEMENTS (runtimes) && !self->is_passive; i++)
    if (runtimes[i]->open_interpreter != NULL && runtimes[i]->recognise (map))
      add_interpreter (self, runtimes[i], map);
}

static void
set_writer (CapsymSource *source, CapsymWriter *writer)
{
  g_set_object (&CAPSYM_RUNTIMES_SOURCE (source)->link.writer, writer);
}

static void
modify_spawn (CapsymSource *source, CapsymSpawn *spawn)
{
  CapsymRuntimesSource *self = CAPSYM_RUNTIMES_SOURCE (source);
  if (!is_active (self))
    return;

  capsym_spawn_setenv (spawn, CAPSYM_RECORDING_VARIABLE, self->context.id);
  CapsymLaunch launch = { spawn->argv, spawn->environment,
                          spawn->folder != NULL ? spawn->folder : ".", self->temporary_paths };
  for (gsize i = 0; i < G_N_ELEMENTS (runtimes); i++)
    if (runtimes[i]->prepare_launch != NULL)
      runtimes[i]->prepare_launch (&launch);
  spawn->argv = launch.argv;
  spawn->environment = launch.environment;
}

static void
add_pid (CapsymSource *source, gint32 pid)
{
  g_array_append_val (CAPSYM_RUNTIMES_SOURCE (source)->pids, pid);
}

static void
look_at_named_process (CapsymRuntimesSource *self, gint32 pid)
{
  g_autofree char *text = capsym_read_text ("/proc/%d/maps", pid);
  g_autoptr (GArray) lines = capsym_proc_parse_maps (text, pid, capsym_now ());

  for (guint i = 0; i < lines->len; i++)
    if (g_array_index (lines, CapsymProcMap, i).is_executable)
      look_at_map (self, &g_array_index (lines, CapsymProcMap, i).map, TRUE);
}

static void
prepare (CapsymSource *source)
{
  CapsymRuntimesSource *self = CAPSYM_RUNTIMES_SOURCE (source);
  if (!capsym_source_require_writer (source, self->link.writer))
    return;

  const CapsymSession *session = capsym_session_link_ensure (&self->link);
  self->context.generated_code = session->generated_code;
  if (is_active (self))
    self->context.jit_files = capsym_file_store_get_jit_files (session->store);
  for (guint i = 0; i < self->pids->len; i++)
    if (g_array_index (self->pids, gint32, i) != session->command_pid)
      look_at_named_process (self, g_array_index (self->pids, gint32, i));
  g_atomic_int_set (&self->is_prepared, TRUE);
  count_attached (self);
}

/* The threads use the mutex, so they are joined without it. */
static GPtrArray *
end_followers (CapsymRuntimesSource *self)
{
  g_cancellable_cancel (self->context.stop);
  g_mutex_lock (&self->mutex);
  GPtrArray *followers = self->followers;
  self->followers = g_ptr_array_new_with_free_func (free_follower);
  g_mutex_unlock (&self->mutex);

  for (guint i = 0; i < followers->len; i++)
    g_clear_pointer (&((Follower *)followers->pdata[i])->thread, g_thread_join);
  return followers;
}

static void
stop (CapsymSource *source)
{
  CapsymRuntimesSource *self = CAPSYM_RUNTIMES_SOURCE (source);
  GPtrArray *followers = end_followers (self);

  g_mutex_lock (&self->mutex);
  g_ptr_array_extend_and_steal (self->followers, followers);
  g_mutex_unlock (&self->mutex);
  for (guint i = self->temporary_paths->len; i-- > 0;)
    g_remove (self->temporary_paths->pdata[i]);
  capsym_source_emit_finished (source);
}

/* The command has been ended by now, which may have left more litter. */
static gboolean
supplement (CapsymSource *source, CapsymCapture *capture, GCancellable *cancellable, GError **error)
{
  g_ptr_array_unref (end_followers (CAPSYM_RUNTIMES_SOURCE (source)));
  return TRUE;
}

static CapsymSessionLink *
get_link (CapsymSessionMember *member)
{
  return &CAPSYM_RUNTIMES_SOURCE (member)->link;
}

static void
capsym_runtimes_source_member_init (CapsymSessionMemberInterface *iface)
{
  iface->get_link = get_link;
}

static void
capsym_runtimes_source_iface_init (CapsymSourceInterface *iface)
{
  iface->set_writer = set_writer;
  iface->modify_spawn = modify_spawn;
  iface->add_pid = add_pid;
  iface->prepare = prepare;
  iface->map_added = map_added;
  iface->stop = stop;
  iface->supplement = supplement;
}

static void
capsym_runtimes_source_finalize (GObject *object)
{
  CapsymRuntimesSource *self = CAPSYM_RUNTIMES_SOURCE (object);

  g_ptr_array_unref (end_followers (self));
  g_ptr_array_unref (self->followers);
  capsym_session_link_clear (&self->link);
  g_free (self->context.id);
  g_object_unref (self->context.stop);
  g_array_unref (self->pids);
  g_ptr_array_unref (self->temporary_paths);
  g_hash_table_unref (self->warnings);
  g_mutex_clear (&self->mutex);
  G_OBJECT_CLASS (capsym_runtimes_source_parent_class)->finalize (object);
}

static void
capsym_runtimes_source_class_init (CapsymRuntimesSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_runtimes_source_finalize;
}

static void
capsym_runtimes_source_init (CapsymRuntimesSource *self)
{
  self->context = (CapsymRuntimeContext){ .id = g_uuid_string_random (),
                                          .start_wall_ns = capsym_clock_ns (CLOCK_REALTIME_COARSE),
                                          .stop = g_cancellable_new (),
                                          .warn = warn,
                                          .user_data = self };
  self->pids = g_array_new (FALSE, FALSE, sizeof (gint32));
  self->temporary_paths = g_ptr_array_new_with_free_func (g_free);
  self->n_unattached = 1;
  self->followers = g_ptr_array_new_with_free_func (free_follower);
  self->warnings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_mutex_init (&self->mutex);
}

CapsymRuntimesSource *
capsym_runtimes_source_new (void)
{
  return g_object_new (CAPSYM_TYPE_RUNTIMES_SOURCE, NULL);
}

void
capsym_runtimes_source_set_passive (CapsymRuntimesSource *self, gboolean is_passive)
{
  g_return_if_fail (CAPSYM_IS_RUNTIMES_SOURCE (self));
  self->is_passive = is_passive;
}
