/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-file-store-private.h"

#include "base/capsym-text-private.h"
#include "files/capsym-debug-prefetcher-private.h"
#include "files/capsym-elf-private.h"
#include "files/capsym-mapped-file-private.h"
#include "files/capsym-vdso-private.h"
#include "process/capsym-map-kind-private.h"

#include <sys/resource.h>

/* Tells one map of a recording from all others. */
typedef struct
{
  gint32 pid;
  gint64 time;
  guint64 start;
} MapId;

/* The file that a path last led to. */
typedef struct
{
  CapsymHeldFile *held;
  gint64 checked_time; /* maps up to this time are known to be of that file */
} LatestFile;

struct _CapsymFileStore
{
  guint64 copy_budget;
  CapsymFileCopies *copies;
  CapsymJitFiles *jit_files;
  CapsymHeldFileSet *held_files;
  guint max_open;

  GMutex mutex;                      /* guards all that follows */
  CapsymDebugPrefetcher *prefetcher; /* NULL before capsym_file_store_start_keeping() */
  gboolean unpacks;
  CapsymFile *compat_vdso;

  GHashTable *maps;    /* from MapId to CapsymHeldFile */
  GHashTable *latest;  /* from dup_file_key() to a LatestFile */
  GHashTable *parents; /* from a pid to its parent's */
};

static guint
hash_map_key (gconstpointer data)
{
  const MapId *key = data;
  return (g_int64_hash (&key->time) * 31 + g_int64_hash (&key->start)) * 31 + key->pid;
}

static gboolean
equal_map_keys (gconstpointer a, gconstpointer b)
{
  const MapId *left = a, *right = b;
  return left->pid == right->pid && left->time == right->time && left->start == right->start;
}

CapsymFileStore *
capsym_file_store_new (guint64 copy_budget, guint max_open)
{
  CapsymFileStore *self = g_new0 (CapsymFileStore, 1);
  struct rlimit limit = { 0 };

  getrlimit (RLIMIT_NOFILE, &limit);
  g_mutex_init (&self->mutex);
  self->copy_budget = copy_budget;
  self->max_open = max_open > 0 ? max_open : MIN (limit.rlim_cur / 2, G_MAXUINT);
  self->held_files = capsym_held_file_set_new (self->max_open);
  self->maps = g_hash_table_new_full (hash_map_key, equal_map_keys, g_free, NULL);
  self->latest = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->parents = g_hash_table_new (NULL, NULL);
  return self;
}

void
capsym_file_store_finish (CapsymFileStore *self)
{
  g_mutex_lock (&self->mutex);
  CapsymDebugPrefetcher *prefetcher = g_steal_pointer (&self->prefetcher);
  g_mutex_unlock (&self->mutex);
  g_clear_pointer (&prefetcher, capsym_debug_prefetcher_free);

  capsym_held_file_set_finish (self->held_files);
  if (self->jit_files != NULL)
    capsym_jit_files_finish (self->jit_files);
}

void
capsym_file_store_freeze (CapsymFileStore *self)
{
  if (self->jit_files != NULL)
    capsym_jit_files_freeze (self->jit_files);
}

void
capsym_file_store_free (CapsymFileStore *self)
{
  capsym_file_store_finish (self);
  g_clear_pointer (&self->jit_files, capsym_jit_files_free);
  g_clear_pointer (&self->copies, capsym_file_copies_free);
  g_clear_pointer (&self->compat_vdso, capsym_file_unref);
  capsym_held_file_set_free (self->held_files);
  g_hash_table_unref (self->maps);
  g_hash_table_unref (self->latest);

  g_hash_table_unref (self->parents);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

static gboolean
has_build_id (CapsymFile *file, const CapsymMap *map, gpointer held_files)
{
  return capsym_build_id_matches (map->build_id,
                                  capsym_held_file_set_identify (held_files, file)->build_id);
}

/* @pid is the process that mapped @file. */
static void
keep (CapsymFileStore *self, CapsymHeldFile *held, CapsymFile *file, gint32 pid)
{
  gboolean is_packaged;
  if (!capsym_held_file_take (held, file, &is_packaged))
    return;

  g_mutex_lock (&self->mutex);
  if (self->prefetcher != NULL && !is_packaged)
    capsym_debug_prefetcher_search (self->prefetcher, held, pid);
  else if (self->prefetcher != NULL && self->unpacks && capsym_path_is_c_library (file->path))
    capsym_debug_prefetcher_unpack (self->prefetcher, held);
  g_mutex_unlock (&self->mutex);
  capsym_held_file_copy (held, file);
}

void
capsym_file_store_start_unpacking (CapsymFileStore *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  self->unpacks = TRUE;
}

void
capsym_file_store_start_keeping (CapsymFileStore *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  if (self->copies != NULL)
    return;

  self->copies = capsym_file_copies_new (self->copy_budget);
  self->jit_files = capsym_jit_files_new (self->copies);

  self->prefetcher = capsym_debug_prefetcher_new (self->max_open / 2);
  capsym_held_file_set_start_keeping (self->held_files, self->copies);
}

static void
keep_compat_vdso (CapsymFileStore *self, const CapsymMap *map)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  if (self->prefetcher != NULL && self->compat_vdso == NULL)
    self->compat_vdso = capsym_vdso_read_compat (map);
}

/* All that the kernel reports about the file of @map. */
static char *
dup_file_key (const CapsymMap *map, guint64 device)
{
  return g_strdup_printf ("%s %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %s",
                          map->build_id != NULL ? map->build_id : "", device, map->inode,
                          map->path);
}

static void
assign (CapsymFileStore *self, const CapsymMap *map, CapsymHeldFile *held)
{
  const MapId key = { map->pid, map->time, map->start };
  g_hash_table_insert (self->maps, g_memdup2 (&key, sizeof key), held);
}

/* One check serves all the maps that were made before it, which in a loop are many. */
static gboolean
check_unchanged (LatestFile *latest, const CapsymMap *map)
{
  const gint64 now = capsym_now ();
  struct stat status;

  if (stat (map->path, &status) != 0)
    return map->build_id != NULL;
  if (capsym_timespec_ns (status.st_ctim) > capsym_timespec_ns (latest->held->status.st_ctim))
    return FALSE;
  latest->checked_time = now;
  return TRUE;
}

gboolean
capsym_file_store_note_repeated_map (CapsymFileStore *self, const CapsymMap *map, guint64 device)
{
  /* A memfd has no path to look at, and may be a JIT's. */
  if (capsym_map_get_kind (map) != CAPSYM_MAP_FILE)
    return FALSE;

  g_autofree char *file_key = dup_file_key (map, device);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  LatestFile *latest = g_hash_table_lookup (self->latest, file_key);

  if (latest == NULL || (map->time > latest->checked_time && !check_unchanged (latest, map))
      || !capsym_held_file_use (latest->held, TRUE))
    return FALSE;
  assign (self, map, latest->held);
  return TRUE;
}

void
capsym_file_store_note_map (CapsymFileStore *self, const CapsymMap *map, guint64 device)
{
  if (self->jit_files != NULL)
    capsym_jit_files_note_map (self->jit_files, map, device);
  if (capsym_map_get_kind (map) == CAPSYM_MAP_VDSO && capsym_vdso_is_compat (map))
    keep_compat_vdso (self, map);
  if (!capsym_map_kind_has_file (capsym_map_get_kind (map)))
    return;

  g_mutex_lock (&self->mutex);
  const gint32 parent_pid
      = GPOINTER_TO_INT (g_hash_table_lookup (self->parents, GINT_TO_POINTER (map->pid)));
  g_mutex_unlock (&self->mutex);

  g_autoptr (CapsymFile) file
      = capsym_mapped_file_open (map, device, parent_pid, has_build_id, self->held_files);
  if (file == NULL)
    return;

  CapsymHeldFile *held = capsym_held_file_set_identify (self->held_files, file);
  capsym_held_file_use (held, FALSE);
  keep (self, held, file, map->pid);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  assign (self, map, held);
  g_hash_table_insert (self->latest, dup_file_key (map, device),
                       g_memdup2 (&(LatestFile){ held }, sizeof (LatestFile)));
}

void
capsym_file_store_note_fork (CapsymFileStore *self, gint32 parent_pid, gint32 child_pid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_hash_table_insert (self->parents, GINT_TO_POINTER (child_pid), GINT_TO_POINTER (parent_pid));
}

void
capsym_file_store_forget_map (CapsymFileStore *self, const CapsymMap *map)
{
  CapsymHeldFile *held = capsym_file_store_find (self, map);
  if (held == NULL)
    return;

  g_mutex_lock (&self->mutex);
  g_hash_table_remove (self->maps, &(MapId){ map->pid, map->time, map->start });
  g_mutex_unlock (&self->mutex);
  capsym_held_file_unuse (held);
}

void
capsym_file_store_forget_process (CapsymFileStore *self, gint32 pid)
{
  if (self->jit_files != NULL)
    capsym_jit_files_forget (self->jit_files, pid);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_hash_table_remove (self->parents, GINT_TO_POINTER (pid));
}

CapsymHeldFile *
capsym_file_store_find (CapsymFileStore *self, const CapsymMap *map)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return g_hash_table_lookup (self->maps, &(MapId){ map->pid, map->time, map->start });
}

void
capsym_file_store_complete_map (CapsymFileStore *self, CapsymMap *map)
{
  const CapsymHeldFile *held = capsym_file_store_find (self, map);

  if (held != NULL && held->build_id != NULL)
    map->build_id = held->build_id;
  if (held != NULL && map->inode == 0)
    map->inode = held->status.st_ino;
}

CapsymJitFiles *
capsym_file_store_get_jit_files (CapsymFileStore *self)
{
  return self->jit_files;
}

CapsymFile *
capsym_file_store_dup_compat_vdso (CapsymFileStore *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return self->compat_vdso != NULL ? capsym_file_ref (self->compat_vdso) : NULL;
}
