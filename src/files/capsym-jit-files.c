/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-jit-files-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-origin-private.h"
#include "files/capsym-mapped-file-private.h"
#include "files/capsym-root-private.h"
#include "process/capsym-map-kind-private.h"
#include "process/capsym-proc-private.h"
#include "process/capsym-proc-text-private.h"

#include <fcntl.h>

#define MIN_POLL_INTERVAL_NS (CAPSYM_JIT_POLL_MS * CAPSYM_NS_PER_MS / 2)

/* Both a file's time and a process's start are kept in clock ticks. */
#define TICK_SLACK_NS (30 * CAPSYM_NS_PER_MS)

/* A process that has generated code. */
typedef struct
{
  gint32 pid;
  gint32 own_pid; /* in its pid namespace */
  uid_t uid;
  gint64 start_wall_ns;
  int folder_fd; /* its /tmp */
  gboolean has_exited;
  gint64 last_look; /* when its perf map was last measured or missed */
  CapsymJitFile *perf_map;
  GPtrArray *jitdumps;
} Watch;

struct _CapsymJitFiles
{
  GMutex mutex;
  CapsymFileCopies *copies;
  GHashTable *watches;
  GHashTable *files;   /* from a pid to an array of CapsymJitFile */
  GHashTable *execs;   /* when a watched pid last went on to another program, in wall time */
  GHashTable *growing; /* from a CapsymFile to its CapsymJitFile, which is not in `files` yet */
  GHashTable *frozen;  /* a copy of both, or NULL */
  gint64 last_poll;
  gboolean has_perf_map; /* at that poll */
};

CapsymFile *
capsym_perf_map_open (int folder_fd, gint32 pid, uid_t owner, gint64 since_wall_ns, GError **error)
{
  g_autofree char *path = g_strdup_printf ("/tmp/perf-%d.map", pid);
  capsym_autofd int path_fd
      = openat (folder_fd, path + strlen ("/tmp/"), O_PATH | O_NOFOLLOW | O_CLOEXEC);
  struct stat status;
  CapsymFile *file = NULL;

  if (path_fd < 0 || fstat (path_fd, &status) != 0)
    capsym_set_errno_clause (error, folder_fd < 0 ? ENOENT : errno);
  else if (S_ISLNK (status.st_mode))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                         N_ ("it is a symbolic link"));
  else if (status.st_uid != 0 && status.st_uid != owner)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                         N_ ("its owner is neither the profiled user nor root"));
  else if (capsym_timespec_ns (status.st_mtim) < capsym_time_add (since_wall_ns, -TICK_SLACK_NS))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                         N_ ("it is older than the process"));
  else
    file = capsym_file_open_located (path_fd, path, error);

  if (file == NULL)
    g_prefix_error (error, "%s: ", path);
  return file;
}

static void
free_jit_file (gpointer data)
{
  CapsymJitFile *entry = data;
  g_clear_pointer (&entry->file, capsym_file_unref);
  g_free (entry->refusal);
  g_array_unref (entry->growth);
  g_free (entry);
}

static void
free_watch (gpointer data)
{
  Watch *watch = data;
  capsym_close (&watch->folder_fd);
  g_ptr_array_unref (watch->jitdumps);
  g_free (watch);
}

CapsymJitFiles *
capsym_jit_files_new (CapsymFileCopies *copies)
{
  CapsymJitFiles *self = g_new0 (CapsymJitFiles, 1);

  g_mutex_init (&self->mutex);
  self->copies = copies;
  self->growing = g_hash_table_new_full (NULL, NULL, NULL, free_jit_file);
  self->execs = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->watches = g_hash_table_new_full (NULL, NULL, NULL, free_watch);
  self->files = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  return self;
}

void
capsym_jit_files_free (CapsymJitFiles *self)
{
  g_hash_table_unref (self->watches);
  g_hash_table_unref (self->files);
  g_hash_table_unref (self->execs);
  g_hash_table_unref (self->growing);
  g_clear_pointer (&self->frozen, g_hash_table_unref);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

static CapsymJitFile *
add_entry (CapsymJitFiles *self, gint32 pid, gint64 time, CapsymFile *file, gboolean is_jitdump)
{
  GPtrArray *entries = g_hash_table_lookup (self->files, GINT_TO_POINTER (pid));
  CapsymJitFile *entry = g_new (CapsymJitFile, 1);

  if (entries == NULL)
    {
      entries = g_ptr_array_new_with_free_func (free_jit_file);
      g_hash_table_insert (self->files, GINT_TO_POINTER (pid), entries);
    }
  *entry = (CapsymJitFile){ pid, time, is_jitdump, file,
                            .growth = g_array_new (FALSE, FALSE, sizeof (CapsymGrowthStep)) };
  g_ptr_array_add (entries, entry);
  return entry;
}

static Watch *
start_watch (CapsymJitFiles *self, const CapsymMap *map)
{
  capsym_autofd int root_fd = capsym_root_open_for_pid (map->pid);
  g_autofree char *status = capsym_read_text ("/proc/%d/status", map->pid);
  if (root_fd < 0 || status == NULL)
    return NULL;

  const gint32 own_pid = (gint32)capsym_proc_find_number (status, "\nNSpid:\t", G_MAXUINT);
  Watch *watch = g_new (Watch, 1);
  *watch = (Watch){
    .pid = map->pid,
    .own_pid = own_pid != 0 ? own_pid : map->pid,
    .uid = capsym_proc_find_number (status, "\nUid:\t", 1),
    .start_wall_ns = capsym_proc_get_start_wall_ns (map->pid),
    .folder_fd = capsym_root_locate (root_fd, "/tmp"),
    .last_look = G_MININT64,
    .perf_map = add_entry (self, map->pid, map->time, NULL, FALSE),
    .jitdumps = g_ptr_array_new (),
  };

  /* A perf map written before the last exec describes the previous program's code. */
  const gint64 *exec_wall_ns = g_hash_table_lookup (self->execs, GINT_TO_POINTER (map->pid));
  if (exec_wall_ns != NULL)
    watch->start_wall_ns = MAX (watch->start_wall_ns, *exec_wall_ns);
  g_hash_table_insert (self->watches, GINT_TO_POINTER (map->pid), watch);
  return watch;
}

static void
forget_growth (Watch *watch)
{
  g_array_set_size (watch->perf_map->growth, 0);
  watch->last_look = G_MININT64;
}

/* A perf map that was created anew replaces the held one; if it was deleted, the held one stays. */
static void
look_for_perf_map (Watch *watch)
{
  g_autoptr (GError) error = NULL;
  CapsymFile *file = capsym_perf_map_open (watch->folder_fd, watch->own_pid, watch->uid,
                                           watch->start_wall_ns, &error);
  CapsymJitFile *entry = watch->perf_map;

  if (file != NULL)
    {
      if (entry->file != NULL && !capsym_is_same_file (&entry->file->status, &file->status))
        forget_growth (watch);
      g_clear_pointer (&entry->file, capsym_file_unref);
      g_clear_pointer (&entry->refusal, g_free);
      entry->file = file;
    }
  else if (entry->file == NULL && entry->refusal == NULL && error->code != G_IO_ERROR_NOT_FOUND)
    entry->refusal = g_strdup (error->message);
}

/* A perf map has no times, so its size over time stands in for them. */
static void
measure_perf_map (Watch *watch)
{
  const gint64 look = capsym_now ();
  CapsymJitFile *entry = watch->perf_map;
  GArray *growth = entry->growth;
  struct stat status;

  if (entry->file == NULL)
    look_for_perf_map (watch);
  if (entry->file != NULL && fstat (entry->file->fd, &status) == 0)
    {
      const guint64 size = status.st_size;
      const guint64 old_size
          = growth->len > 0 ? g_array_index (growth, CapsymGrowthStep, growth->len - 1).size : 0;

      if (size < old_size)
        forget_growth (watch);
      if (size != old_size)
        g_array_append_vals (growth, &(CapsymGrowthStep){ size, watch->last_look, capsym_now () },
                             1);
    }
  watch->last_look = look;
}

static void
copy_as_it_is_now (CapsymJitFiles *self, CapsymJitFile *entry)
{
  CapsymFile *file = entry->file;
  if (file == NULL || fstat (file->fd, &file->status) != 0)
    return;

  file->size = file->status.st_size;
  CapsymFile *copy = capsym_file_copies_add (self->copies, file, NULL);
  if (copy != NULL)
    {
      entry->file = copy;
      capsym_file_unref (file);
    }
}

static gboolean
end_watch (gpointer pid, gpointer data, gpointer self)
{
  Watch *watch = data;

  look_for_perf_map (watch);
  measure_perf_map (watch);
  copy_as_it_is_now (self, watch->perf_map);
  for (guint i = 0; i < watch->jitdumps->len; i++)
    copy_as_it_is_now (self, watch->jitdumps->pdata[i]);
  return TRUE;
}

/* The main thread may end before the others. /proc/PID/task has two links, and one for each
 * thread. */
static gboolean
has_gone (const Watch *watch)
{
  g_autofree char *threads
      = watch->has_exited ? g_strdup_printf ("/proc/%d/task", watch->pid) : NULL;
  struct stat status;
  return threads != NULL && (stat (threads, &status) != 0 || status.st_nlink <= 3);
}

static gboolean
poll_watch (gpointer pid, gpointer data, gpointer user_data)
{
  CapsymJitFiles *self = user_data;
  Watch *watch = data;

  if (has_gone (watch))
    return end_watch (pid, watch, self);
  measure_perf_map (watch);
  self->has_perf_map |= watch->perf_map->file != NULL;
  return FALSE;
}

void
capsym_jit_files_note_map (CapsymJitFiles *self, const CapsymMap *map, guint64 device)
{
  const CapsymMapKind kind = capsym_map_get_kind (map);
  if (kind != CAPSYM_MAP_JITDUMP && !capsym_map_kind_may_hold_jit_code (kind))
    return;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  Watch *watch = g_hash_table_lookup (self->watches, GINT_TO_POINTER (map->pid));
  if (watch == NULL && (watch = start_watch (self, map)) != NULL)
    measure_perf_map (watch);

  CapsymFile *jitdump = watch != NULL && kind == CAPSYM_MAP_JITDUMP && map->build_id == NULL
                            ? capsym_mapped_file_open (map, device, 0, NULL, NULL)
                            : NULL;
  if (jitdump != NULL)
    g_ptr_array_add (watch->jitdumps, add_entry (self, map->pid, map->time, jitdump, TRUE));
}

void
capsym_jit_files_note_exec (CapsymJitFiles *self, gint32 pid, gint64 time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  Watch *watch = g_hash_table_lookup (self->watches, GINT_TO_POINTER (pid));

  if (watch == NULL || watch->perf_map->time >= time)
    return;

  const gint64 wall_ns = time + capsym_get_wall_offset_ns ();
  end_watch (NULL, watch, self);
  g_hash_table_remove (self->watches, GINT_TO_POINTER (pid));
  g_hash_table_insert (self->execs, GINT_TO_POINTER (pid), g_memdup2 (&wall_ns, sizeof wall_ns));
}

void
capsym_jit_files_note_exit (CapsymJitFiles *self, gint32 pid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  Watch *watch = g_hash_table_lookup (self->watches, GINT_TO_POINTER (pid));
  if (watch == NULL)
    return;

  watch->has_exited = TRUE;
  if (poll_watch (NULL, watch, self))
    g_hash_table_remove (self->watches, GINT_TO_POINTER (pid));
}

gboolean
capsym_jit_files_hold (CapsymJitFiles *self, gint32 pid, gboolean is_jitdump)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  Watch *watch = g_hash_table_lookup (self->watches, GINT_TO_POINTER (pid));
  if (watch == NULL)
    return FALSE;

  measure_perf_map (watch);
  return is_jitdump ? watch->jitdumps->len > 0 : watch->perf_map->file != NULL;
}

CapsymFile *
capsym_jit_files_open_jitdump (CapsymJitFiles *self, const CapsymMap *map)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const GPtrArray *entries = capsym_jit_files_get (self, map->pid);

  for (guint i = 0; entries != NULL && i < entries->len; i++)
    {
      const CapsymJitFile *entry = entries->pdata[i];
      if (!entry->is_jitdump || entry->time != map->time)
        continue;

      /* A copy never changes. */
      return entry->file->is_private
                 ? capsym_file_ref (entry->file)
                 : capsym_file_open_located (entry->file->fd, entry->file->path, NULL);
    }
  return NULL;
}

void
capsym_jit_files_add (CapsymJitFiles *self, gint32 pid, gint64 time, CapsymFile *file,
                      gboolean is_jitdump)
{
  CapsymJitFile copied = { .file = capsym_file_ref (file) };

  copy_as_it_is_now (self, &copied);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  add_entry (self, pid, time, copied.file, is_jitdump);
  g_hash_table_remove (self->growing, file);
}

void
capsym_jit_files_add_growing (CapsymJitFiles *self, gint32 pid, gint64 time, CapsymFile *jitdump)
{
  const CapsymJitFile entry = { pid, time, TRUE, capsym_file_ref (jitdump),
                                .growth = g_array_new (FALSE, FALSE, sizeof (CapsymGrowthStep)) };
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  g_hash_table_insert (self->growing, jitdump, g_memdup2 (&entry, sizeof entry));
}

gboolean
capsym_jit_files_poll (CapsymJitFiles *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const gint64 now = capsym_now ();

  if (now - self->last_poll >= MIN_POLL_INTERVAL_NS)
    {
      self->last_poll = now;
      self->has_perf_map = FALSE;
      g_hash_table_foreach_remove (self->watches, poll_watch, self);
    }
  return self->has_perf_map;
}

void
capsym_jit_files_finish (CapsymJitFiles *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_hash_table_foreach_remove (self->watches, end_watch, self);
  g_clear_pointer (&self->frozen, g_hash_table_unref);
}

static void
freeze_entry (gpointer data, gpointer frozen)
{
  CapsymJitFile *entry = g_memdup2 (data, sizeof *entry);
  GPtrArray *entries = g_hash_table_lookup (frozen, GINT_TO_POINTER (entry->pid));
  CapsymFile *file = entry->file;
  struct stat status;

  entry->refusal = g_strdup (entry->refusal);
  entry->growth = g_array_copy (entry->growth);
  if (file != NULL && file->bytes == NULL && !file->is_private && fstat (file->fd, &status) == 0)
    {
      entry->file = capsym_file_new_part (file, 0, status.st_size, file->path);
      entry->file->status = status;
    }
  else if (file != NULL)
    capsym_file_ref (file);

  if (entries == NULL)
    g_hash_table_insert (frozen, GINT_TO_POINTER (entry->pid),
                         entries = g_ptr_array_new_with_free_func (free_jit_file));
  g_ptr_array_add (entries, entry);
}

static void
freeze_entries (gpointer pid, gpointer entries, gpointer frozen)
{
  g_ptr_array_foreach (entries, freeze_entry, frozen);
}

static void
freeze_growing (gpointer file, gpointer entry, gpointer frozen)
{
  freeze_entry (entry, frozen);
}

void
capsym_jit_files_freeze (CapsymJitFiles *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  g_clear_pointer (&self->frozen, g_hash_table_unref);
  self->frozen = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  g_hash_table_foreach (self->files, freeze_entries, self->frozen);
  g_hash_table_foreach (self->growing, freeze_growing, self->frozen);
}

void
capsym_jit_files_forget (CapsymJitFiles *self, gint32 pid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  if (g_hash_table_contains (self->watches, GINT_TO_POINTER (pid)))
    return;
  g_hash_table_remove (self->files, GINT_TO_POINTER (pid));
  g_hash_table_remove (self->execs, GINT_TO_POINTER (pid));
}

const GPtrArray *
capsym_jit_files_get (const CapsymJitFiles *self, gint32 pid)
{
  return g_hash_table_lookup (self->frozen != NULL ? self->frozen : self->files,
                              GINT_TO_POINTER (pid));
}
