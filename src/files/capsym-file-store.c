#include "files/capsym-file-store-private.h"

#include "base/capsym-io-private.h"
#include "base/capsym-text-private.h"
#include "files/capsym-debug-prefetcher-private.h"
#include "files/capsym-elf-private.h"
#include "files/capsym-mapped-file-private.h"
#include "files/capsym-vdso-private.h"
#include "process/capsym-map-kind-private.h"

#include <sys/resource.h>

/* So that one large copy does not hold up the small ones. */
#define N_COPYING_THREADS 2

struct _CapsymHeldFile
{
  CapsymFileStore *store;
  struct stat status;
  char *build_id;
  CapsymFile *file; /* guarded by the store's mutex, like what follows */
  gboolean was_taken;
  GSList *debug_files; /* the CapsymHeldFile of what may be its debug files */
};

typedef struct
{
  gint32 pid;
  gint64 time;
  guint64 start;
} MapKey;

struct _CapsymFileStore
{
  guint64 copy_budget;
  CapsymFileCopies *copies;
  CapsymJitFiles *jit_files;
  GCancellable *finishing;

  GMutex mutex; /* guards all that follows */
  GThreadPool *copiers;
  CapsymDebugPrefetcher *prefetcher;
  gboolean unpacks;
  CapsymFile *compat_vdso;
  GHashTable *files;  /* a set of CapsymHeldFile */
  GHashTable *maps;   /* from MapKey to CapsymHeldFile */
  GHashTable *latest; /* from what the kernel reports of a file to its CapsymHeldFile */
  GHashTable *parents;
  guint n_open;
  guint max_open;
};

static guint
hash_held (gconstpointer data)
{
  return ((const CapsymHeldFile *)data)->status.st_ino;
}

/* A rebuild may reuse the inode, and a copy may restore the modification time. */
static gboolean
equal_held (gconstpointer a, gconstpointer b)
{
  const struct stat *left = &((const CapsymHeldFile *)a)->status,
                    *right = &((const CapsymHeldFile *)b)->status;
  return capsym_is_same_file (left, right) && left->st_size == right->st_size
         && capsym_timespec_ns (left->st_ctim) == capsym_timespec_ns (right->st_ctim);
}

static void
free_held (gpointer data)
{
  CapsymHeldFile *held = data;
  g_clear_pointer (&held->file, capsym_file_unref);
  g_slist_free (held->debug_files);
  g_free (held->build_id);
  g_free (held);
}

static guint
hash_map_key (gconstpointer data)
{
  const MapKey *key = data;
  return (g_int64_hash (&key->time) * 31 + g_int64_hash (&key->start)) * 31 + key->pid;
}

static gboolean
equal_map_keys (gconstpointer a, gconstpointer b)
{
  const MapKey *left = a, *right = b;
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
  self->finishing = g_cancellable_new ();
  self->files = g_hash_table_new_full (hash_held, equal_held, free_held, NULL);
  self->maps = g_hash_table_new_full (hash_map_key, equal_map_keys, g_free, NULL);
  self->latest = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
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

  g_mutex_lock (&self->mutex);
  GThreadPool *copiers = g_steal_pointer (&self->copiers);
  g_mutex_unlock (&self->mutex);

  g_cancellable_cancel (self->finishing);
  if (copiers != NULL)
    g_thread_pool_free (copiers, TRUE, TRUE);
  if (self->jit_files != NULL)
    capsym_jit_files_finish (self->jit_files);
}

void
capsym_file_store_free (CapsymFileStore *self)
{
  capsym_file_store_finish (self);
  g_clear_pointer (&self->jit_files, capsym_jit_files_free);
  g_clear_pointer (&self->copies, capsym_file_copies_free);
  g_clear_pointer (&self->compat_vdso, capsym_file_unref);
  g_object_unref (self->finishing);
  g_hash_table_unref (self->maps);
  g_hash_table_unref (self->latest);
  g_hash_table_unref (self->files);
  g_hash_table_unref (self->parents);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

/* Swaps the open @file of @held for a copy, if that is sure to be faithful. */
static void
copy_and_let_go (CapsymFileStore *self, CapsymHeldFile *held, CapsymFile *file)
{
  g_autoptr (CapsymFile) copy = capsym_file_copies_add (self->copies, file, self->finishing);
  g_autofree char *build_id = copy != NULL ? capsym_file_dup_build_id (copy) : NULL;
  const gboolean is_faithful = copy != NULL && !capsym_file_has_changed (file)
                               && g_strcmp0 (build_id, held->build_id) == 0;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  if (is_faithful || self->n_open > self->max_open)
    {
      capsym_file_unref (held->file);
      held->file = is_faithful ? g_steal_pointer (&copy) : NULL;
      self->n_open--;
    }
}

static void
run_copier (gpointer held, gpointer self)
{
  g_autoptr (CapsymFile) file = capsym_held_file_open (held);
  if (file != NULL)
    copy_and_let_go (self, held, file);
}

static int
compare_sizes (gconstpointer a, gconstpointer b, gpointer user_data)
{
  return CAPSYM_COMPARE (((const CapsymHeldFile *)a)->status.st_size,
                         ((const CapsymHeldFile *)b)->status.st_size);
}

static CapsymHeldFile *
identify (CapsymFileStore *self, CapsymFile *file)
{
  const CapsymHeldFile key = { .store = self, .status = file->status };
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  CapsymHeldFile *held = g_hash_table_lookup (self->files, &key);

  if (held == NULL)
    {
      held = g_memdup2 (&key, sizeof key);
      held->build_id = capsym_file_dup_build_id (file);
      g_hash_table_add (self->files, held);
    }
  return held;
}

static gboolean
has_build_id (CapsymFile *file, const CapsymMap *map, gpointer self)
{
  return capsym_build_id_matches (map->build_id, identify (self, file)->build_id);
}

/* Opens @file again through our own mounts, so that a container's are not kept busy. */
static CapsymFile *
reopen_if_packaged (const CapsymFile *file)
{
  if (!capsym_file_is_packaged (file))
    return NULL;

  g_autoptr (CapsymFile) ours = capsym_file_open (file->path, NULL);
  return ours != NULL
                 && equal_held (&(CapsymHeldFile){ .status = ours->status },
                                &(CapsymHeldFile){ .status = file->status })
             ? g_steal_pointer (&ours)
             : NULL;
}

/* @pid is the process that mapped @file, or 0 for a companion. */
static void
keep (CapsymFileStore *self, CapsymHeldFile *held, CapsymFile *file, gint32 pid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  if (self->copiers == NULL || held->was_taken)
    return;

  CapsymFile *packaged = reopen_if_packaged (file);
  held->was_taken = TRUE;
  held->file = packaged != NULL ? packaged : capsym_file_ref (file);
  if (self->prefetcher != NULL && pid != 0 && packaged == NULL)
    capsym_debug_prefetcher_search (self->prefetcher, held, pid);
  else if (self->prefetcher != NULL && pid != 0 && self->unpacks
           && g_str_has_prefix (capsym_path_get_name (file->path), "libc.so."))
    capsym_debug_prefetcher_unpack (self->prefetcher, held);

  if (++self->n_open > self->max_open)
    {
      g_clear_pointer (&locker, g_mutex_locker_free);
      copy_and_let_go (self, held, file);
    }
  else if (packaged == NULL)
    g_thread_pool_push (self->copiers, held, NULL);
}

void
capsym_held_file_add_debug_file (CapsymHeldFile *self, CapsymFile *file)
{
  CapsymHeldFile *debug_file = identify (self->store, file);

  keep (self->store, debug_file, file, 0);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->store->mutex);
  self->debug_files = g_slist_append (self->debug_files, debug_file);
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
  self->copiers = g_thread_pool_new (run_copier, self, N_COPYING_THREADS, FALSE, NULL);
  self->prefetcher = capsym_debug_prefetcher_new (self->max_open / 2);
  g_thread_pool_set_sort_function (self->copiers, compare_sizes, NULL);
}

static void
keep_compat_vdso (CapsymFileStore *self, const CapsymMap *map)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  if (self->copiers != NULL && self->compat_vdso == NULL)
    self->compat_vdso = capsym_vdso_read_compat (map);
}

static char *
dup_report (const CapsymMap *map, guint64 device)
{
  return g_strdup_printf ("%s %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %s",
                          map->build_id != NULL ? map->build_id : "", device, map->inode,
                          map->path);
}

static void
assign (CapsymFileStore *self, const CapsymMap *map, CapsymHeldFile *held)
{
  const MapKey key = { map->pid, map->time, map->start };
  g_hash_table_insert (self->maps, g_memdup2 (&key, sizeof key), held);
}

gboolean
capsym_file_store_note_repeated_map (CapsymFileStore *self, const CapsymMap *map, guint64 device)
{
  /* A memfd has no path to look at, and may be a JIT's. */
  if (capsym_map_get_kind (map) != CAPSYM_MAP_FILE)
    return FALSE;

  g_autofree char *report = dup_report (map, device);
  struct stat status;
  const gboolean exists = stat (map->path, &status) == 0;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  CapsymHeldFile *held = g_hash_table_lookup (self->latest, report);

  if (held == NULL
      || (exists ? capsym_timespec_ns (status.st_ctim) > capsym_timespec_ns (held->status.st_ctim)
                 : map->build_id == NULL))
    return FALSE;
  assign (self, map, held);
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
      = capsym_mapped_file_open (map, device, parent_pid, has_build_id, self);
  if (file == NULL)
    return;

  CapsymHeldFile *held = identify (self, file);
  keep (self, held, file, map->pid);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  assign (self, map, held);
  g_hash_table_insert (self->latest, dup_report (map, device), held);
}

void
capsym_file_store_note_fork (CapsymFileStore *self, gint32 parent_pid, gint32 child_pid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_hash_table_insert (self->parents, GINT_TO_POINTER (child_pid), GINT_TO_POINTER (parent_pid));
}

CapsymHeldFile *
capsym_file_store_find (CapsymFileStore *self, const CapsymMap *map)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return g_hash_table_lookup (self->maps, &(MapKey){ map->pid, map->time, map->start });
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
capsym_held_file_open (CapsymHeldFile *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->store->mutex);
  return self->file != NULL && !capsym_file_has_changed (self->file) ? capsym_file_ref (self->file)
                                                                     : NULL;
}

CapsymHeldFile *
capsym_held_file_get_debug_file (CapsymHeldFile *self, guint index)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->store->mutex);
  return g_slist_nth_data (self->debug_files, index);
}

CapsymFile *
capsym_file_store_dup_compat_vdso (CapsymFileStore *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return self->compat_vdso != NULL ? capsym_file_ref (self->compat_vdso) : NULL;
}
