/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-name-cache-private.h"

#include "base/capsym-sort-private.h"
#include "files/capsym-file-locator-private.h"

struct _CapsymNameCache
{
  GMutex mutex;
  GHashTable *modules; /* by CapsymHeldFile, with an offset range for each offset so far */
};

CapsymNameCache *
capsym_name_cache_new (void)
{
  CapsymNameCache *self = g_new (CapsymNameCache, 1);

  g_mutex_init (&self->mutex);
  self->modules = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)capsym_module_free);
  return self;
}

void
capsym_name_cache_free (CapsymNameCache *self)
{
  g_hash_table_unref (self->modules);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

/* It leaves the cache while it is in use, since a file may be two modules, under two paths. */
static CapsymModule *
take_known (CapsymNameCache *self, CapsymHeldFile *held, const char *path)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  CapsymModule *known = g_hash_table_lookup (self->modules, held);

  if (known == NULL || !g_str_equal (known->path, path))
    return NULL;
  g_hash_table_steal (self->modules, held);
  return known;
}

static void
copy_range (CapsymModule *module, CapsymOffsetRange *range, const CapsymOffsetRange *from)
{
  range->function
      = from->function != NULL ? capsym_module_copy_function (module, from->function) : NULL;
  range->line = capsym_module_copy_line (module, from->line);
}

static void
copy_description (CapsymModule *module, const CapsymModule *from)
{
  module->build_id = capsym_module_intern (module, from->build_id);
  module->architecture = capsym_module_intern (module, from->architecture);
  module->verified = capsym_module_intern (module, from->verified);
  module->debug_file = capsym_module_intern (module, from->debug_file);
  module->text_vaddr = from->text_vaddr;
}

/* What may depend on the offsets is taken only if it says something. */
static void
add_findings (CapsymModule *module, const CapsymModule *from)
{
  if (module->names_from == NULL)
    module->names_from = capsym_module_intern (module, from->names_from);
  if (module->lines_problem == NULL)
    module->lines_problem = capsym_module_intern (module, from->lines_problem);
  if (from->problem != CAPSYM_PROBLEM_NONE)
    capsym_module_set_problem (module, from->problem, from->problem_detail);
}

static gboolean
is_from_held_file (const CapsymModule *module)
{
  return g_strcmp0 (module->verified, CAPSYM_VERIFIED_HELD) == 0;
}

/* Returns FALSE if the files are no longer those that @known was made from, as when a debug file
 * has been installed. */
static gboolean
add_missing (CapsymModule *known, const CapsymModule *module, CapsymResolveFunc resolve,
             gconstpointer user_data)
{
  g_autoptr (CapsymModule) fresh = capsym_module_new (known->kind, known->path);

  for (guint i = 0; i < module->ranges->len; i++)
    {
      const CapsymOffsetRange *range = &g_array_index (module->ranges, CapsymOffsetRange, i);

      if (capsym_module_find_range (known, range->start) == NULL)
        g_array_append_vals (fresh->ranges, range, 1);
    }
  if (fresh->ranges->len == 0)
    return TRUE;

  resolve (fresh, user_data);
  if (!is_from_held_file (fresh) || g_strcmp0 (fresh->debug_file, known->debug_file) != 0)
    return FALSE;

  for (guint i = 0; i < fresh->ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (fresh->ranges, CapsymOffsetRange, i);
      copy_range (known, range, range);
    }
  g_array_sort (g_array_append_vals (known->ranges, fresh->ranges->data, fresh->ranges->len),
                capsym_compare_keys);
  add_findings (known, fresh);
  return TRUE;
}

/* @from has each offset of @module. */
static void
fill (CapsymModule *module, const CapsymModule *from)
{
  for (guint i = 0; i < module->ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (module->ranges, CapsymOffsetRange, i);
      copy_range (module, range, capsym_module_find_range (from, range->start));
    }
  copy_description (module, from);
  add_findings (module, from);
}

void
capsym_name_cache_resolve (CapsymNameCache *self, CapsymHeldFile *held, CapsymModule *module,
                           CapsymResolveFunc resolve, gconstpointer user_data)
{
  g_autoptr (CapsymModule) known = take_known (self, held, module->path);

  if (known == NULL || !add_missing (known, module, resolve, user_data))
    {
      g_clear_pointer (&known, capsym_module_free);
      known = capsym_module_new (module->kind, module->path);
      g_array_append_vals (known->ranges, module->ranges->data, module->ranges->len);
      resolve (known, user_data);
    }
  fill (module, known);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  if (is_from_held_file (known))
    g_hash_table_insert (self->modules, held, g_steal_pointer (&known));
}

static gboolean
is_released (gpointer held, gpointer module, gpointer unused)
{
  return !capsym_held_file_is_used (held);
}

void
capsym_name_cache_sweep (CapsymNameCache *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_hash_table_foreach_remove (self->modules, is_released, NULL);
}
