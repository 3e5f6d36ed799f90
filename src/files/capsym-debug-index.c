/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-debug-index-private.h"

#include "base/capsym-text-private.h"
#include "files/capsym-elf-private.h"

#include <fts.h>

/* As much of a build id as perf keeps. */
#define ID_KEY_LENGTH 40

struct _CapsymDebugIndex
{
  char **folders;
  GPtrArray *paths;
  GHashTable *by_name; /* both tables are built once, and map to arrays of `paths` */
  GHashTable *by_build_id;
};

CapsymDebugIndex *
capsym_debug_index_new (char **folders)
{
  CapsymDebugIndex *self = g_new0 (CapsymDebugIndex, 1);
  self->folders = folders;
  self->paths = g_ptr_array_new_with_free_func (g_free);
  return self;
}

void
capsym_debug_index_free (CapsymDebugIndex *self)
{
  g_clear_pointer (&self->by_name, g_hash_table_unref);
  g_clear_pointer (&self->by_build_id, g_hash_table_unref);
  g_ptr_array_unref (self->paths);
  g_free (self);
}

static GHashTable *
new_table (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
}

static void
add (GHashTable *table, const char *key, char *path)
{
  GPtrArray *paths = g_hash_table_lookup (table, key);

  if (paths == NULL)
    {
      paths = g_ptr_array_new ();
      g_hash_table_insert (table, g_strdup (key), paths);
    }
  g_ptr_array_add (paths, path);
}

static int
compare_entries (const FTSENT **a, const FTSENT **b)
{
  return strcmp ((*a)->fts_name, (*b)->fts_name);
}

static GHashTable *
read_folders (CapsymDebugIndex *self)
{
  GHashTable *by_name = new_table ();
  FTS *walk
      = self->folders != NULL && *self->folders != NULL ? fts_open (
            self->folders, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, compare_entries)
                                                        : NULL;
  const FTSENT *entry;

  if (walk == NULL)
    return by_name;
  for (guint n = 0; n < CAPSYM_MAX_DEBUG_DIR_ENTRIES && (entry = fts_read (walk)) != NULL; n++)
    if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
      {
        char *path = g_strdup (entry->fts_path);
        g_ptr_array_add (self->paths, path);
        add (by_name, entry->fts_name, path);
      }
  fts_close (walk);
  return by_name;
}

const GPtrArray *
capsym_debug_index_find_name (CapsymDebugIndex *self, const char *name)
{
  if (g_once_init_enter (&self->by_name))
    g_once_init_leave (&self->by_name, read_folders (self));
  return g_hash_table_lookup (self->by_name, name);
}

/* perf used to pad short ids with zeros. */
static char *
dup_id_key (const char *build_id)
{
  char *key = g_strnfill (ID_KEY_LENGTH, '0');
  memcpy (key, build_id, strnlen (build_id, ID_KEY_LENGTH));
  return key;
}

/* Most files of a build tree have these extensions, and need not be opened. */
static gboolean
is_source_or_object (const char *path)
{
  static const char *const suffixes[]
      = { ".a", ".c", ".cc", ".cpp", ".d", ".dwo", ".h", ".hpp", ".o", ".py", ".rs", NULL };
  const char *suffix = strrchr (capsym_path_get_name (path), '.');
  return suffix != NULL && g_strv_contains (suffixes, suffix);
}

static GHashTable *
read_build_ids (CapsymDebugIndex *self)
{
  GHashTable *by_build_id = new_table ();

  capsym_debug_index_find_name (self, "");
  for (guint i = 0; i < self->paths->len; i++)
    {
      char *path = self->paths->pdata[i];
      g_autoptr (CapsymFile) file
          = is_source_or_object (path) ? NULL : capsym_file_open (path, NULL);
      g_autofree char *build_id = file != NULL ? capsym_file_dup_build_id (file) : NULL;
      g_autofree char *key = build_id != NULL ? dup_id_key (build_id) : NULL;
      if (key != NULL)
        add (by_build_id, key, path);
    }
  return by_build_id;
}

const GPtrArray *
capsym_debug_index_find_build_id (CapsymDebugIndex *self, const char *build_id)
{
  g_autofree char *key = dup_id_key (build_id);

  if (g_once_init_enter (&self->by_build_id))
    g_once_init_leave (&self->by_build_id, read_build_ids (self));
  return g_hash_table_lookup (self->by_build_id, key);
}
