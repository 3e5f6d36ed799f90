/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-held-file-private.h"

#include "base/capsym-io-private.h"
#include "files/capsym-elf-private.h"

/* Several threads copy, so that one large file does not hold up the small ones. */
#define N_COPYING_THREADS 2

/* A toolchain's or a browser's libraries cost more to copy than the rest of a recording. */
#define MIN_SETTLED_SIZE (32 * CAPSYM_MIB)
#define MIN_SETTLED_AGE_NS (3600 * CAPSYM_NS_PER_SECOND)

struct _CapsymHeldFileSet
{
  CapsymFileCopies *copies;
  GCancellable *finishing;
  guint max_open;

  GMutex mutex;         /* guards all that follows */
  GThreadPool *copiers; /* NULL unless the set is holding files */
  GHashTable *files;
  guint n_open;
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

CapsymHeldFileSet *
capsym_held_file_set_new (guint max_open)
{
  CapsymHeldFileSet *self = g_new0 (CapsymHeldFileSet, 1);

  g_mutex_init (&self->mutex);
  self->max_open = max_open;
  self->finishing = g_cancellable_new ();
  self->files = g_hash_table_new_full (hash_held, equal_held, free_held, NULL);
  return self;
}

void
capsym_held_file_set_finish (CapsymHeldFileSet *self)
{
  g_mutex_lock (&self->mutex);
  GThreadPool *copiers = g_steal_pointer (&self->copiers);
  g_mutex_unlock (&self->mutex);

  g_cancellable_cancel (self->finishing);
  if (copiers != NULL)
    g_thread_pool_free (copiers, TRUE, TRUE);
}

void
capsym_held_file_set_free (CapsymHeldFileSet *self)
{
  capsym_held_file_set_finish (self);
  g_object_unref (self->finishing);
  g_hash_table_unref (self->files);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

/* Swaps the open @file of @held for a copy, if the original did not change meanwhile. With too
 * many files open it is closed even without one. */
static void
copy_and_close (CapsymHeldFileSet *self, CapsymHeldFile *held, CapsymFile *file)
{
  g_autoptr (CapsymFile) copy = capsym_file_copies_add (self->copies, file, self->finishing);
  g_autofree char *build_id = copy != NULL ? capsym_file_dup_build_id (copy) : NULL;
  const gboolean is_faithful = copy != NULL && !capsym_file_has_changed (file)
                               && g_strcmp0 (build_id, held->build_id) == 0;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  if (held->is_counted && (is_faithful || self->n_open > self->max_open))
    {
      capsym_file_unref (held->file);
      held->file = is_faithful ? g_steal_pointer (&copy) : NULL;
      held->is_counted = FALSE;
      self->n_open--;
    }
}

static void
run_copier (gpointer held, gpointer self)
{
  g_autoptr (CapsymFile) file = capsym_held_file_open (held);
  if (file != NULL)
    copy_and_close (self, held, file);
}

static int
compare_sizes (gconstpointer a, gconstpointer b, gpointer user_data)
{
  return CAPSYM_COMPARE (((const CapsymHeldFile *)a)->status.st_size,
                         ((const CapsymHeldFile *)b)->status.st_size);
}

CapsymHeldFile *
capsym_held_file_set_identify (CapsymHeldFileSet *self, CapsymFile *file)
{
  const CapsymHeldFile key = { .set = self, .status = file->status };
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

void
capsym_held_file_set_start_keeping (CapsymHeldFileSet *self, CapsymFileCopies *copies)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  self->copies = copies;
  self->copiers = g_thread_pool_new (run_copier, self, N_COPYING_THREADS, FALSE, NULL);
  g_thread_pool_set_sort_function (self->copiers, compare_sizes, NULL);
}

/* Whether nothing is likely to write into it. If something does, it only loses its names. */
static gboolean
is_settled (const CapsymFile *file)
{
  return capsym_file_is_packaged (file)
         || (file->size >= MIN_SETTLED_SIZE
             && capsym_clock_ns (CLOCK_REALTIME) - capsym_timespec_ns (file->status.st_mtim)
                    >= MIN_SETTLED_AGE_NS);
}

/* Opens @file again through our own mounts, so that a container's are not kept busy. */
static CapsymFile *
reopen_if_settled (const CapsymFile *file)
{
  if (!is_settled (file))
    return NULL;

  g_autoptr (CapsymFile) ours = capsym_file_open (file->path, NULL);
  return ours != NULL
                 && equal_held (&(CapsymHeldFile){ .status = ours->status },
                                &(CapsymHeldFile){ .status = file->status })
             ? g_steal_pointer (&ours)
             : NULL;
}

gboolean
capsym_held_file_use (CapsymHeldFile *self, gboolean only_if_used)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->set->mutex);

  self->n_users += self->n_users > 0 || !only_if_used;
  return self->n_users > 0;
}

gboolean
capsym_held_file_is_used (CapsymHeldFile *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->set->mutex);
  return self->n_users > 0;
}

void
capsym_held_file_unuse (CapsymHeldFile *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->set->mutex);

  for (GSList *unused = g_slist_prepend (NULL, self); unused != NULL;)
    {
      CapsymHeldFile *held = unused->data;

      unused = g_slist_delete_link (unused, unused);
      if (--held->n_users > 0)
        continue;
      g_clear_pointer (&held->file, capsym_file_unref);
      held->set->n_open -= held->is_counted;
      held->was_taken = held->is_counted = FALSE;
      unused = g_slist_concat (g_steal_pointer (&held->debug_files), unused);
    }
}

gboolean
capsym_held_file_take (CapsymHeldFile *self, CapsymFile *file, gboolean *is_packaged)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->set->mutex);
  if (self->set->copiers == NULL || self->was_taken)
    return FALSE;

  CapsymFile *settled = reopen_if_settled (file);
  self->was_taken = TRUE;
  self->stays_open = settled != NULL;
  *is_packaged = settled != NULL && capsym_file_is_packaged (file);
  self->file = settled != NULL ? settled : capsym_file_ref (file);
  return TRUE;
}

void
capsym_held_file_copy (CapsymHeldFile *self, CapsymFile *file)
{
  CapsymHeldFileSet *set = self->set;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&set->mutex);

  if (self->file == NULL || self->is_counted)
    return;
  self->is_counted = TRUE;
  if (++set->n_open > set->max_open)
    {
      g_clear_pointer (&locker, g_mutex_locker_free);
      copy_and_close (set, self, file);
    }
  else if (!self->stays_open && set->copiers != NULL)
    g_thread_pool_push (set->copiers, self, NULL);
}

void
capsym_held_file_add_debug_file (CapsymHeldFile *self, CapsymFile *file)
{
  CapsymHeldFile *debug_file = capsym_held_file_set_identify (self->set, file);

  capsym_held_file_use (debug_file, FALSE);
  if (capsym_held_file_take (debug_file, file, &(gboolean){ FALSE }))
    capsym_held_file_copy (debug_file, file);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->set->mutex);
  self->debug_files = g_slist_append (self->debug_files, debug_file);
}

CapsymFile *
capsym_held_file_open (CapsymHeldFile *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->set->mutex);
  return self->file != NULL && !capsym_file_has_changed (self->file) ? capsym_file_ref (self->file)
                                                                     : NULL;
}

CapsymHeldFile *
capsym_held_file_get_debug_file (CapsymHeldFile *self, guint index)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->set->mutex);
  return g_slist_nth_data (self->debug_files, index);
}
