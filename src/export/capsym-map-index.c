/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "export/capsym-map-index-private.h"

#include "process/capsym-map-kind-private.h"

static char *
dup_key (guint64 bias, const char *path)
{
  return g_strdup_printf ("%" G_GINT64_MODIFIER "x %s", bias, path);
}

CapsymMapIndex *
capsym_map_index_new (const CapsymProcessTable *processes)
{
  GHashTable *self
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);

  for (guint i = 0; i < capsym_process_table_get_count (processes); i++)
    {
      const GPtrArray *maps = capsym_process_table_get (processes, i)->maps;

      for (guint j = 0; maps != NULL && j < maps->len; j++)
        {
          CapsymMap *map = maps->pdata[j];
          g_autofree char *path = capsym_map_dup_path (map);
          g_autofree char *key = dup_key (map->start - map->file_offset, path);
          GPtrArray *alike = g_hash_table_lookup (self, key);

          if (alike == NULL)
            g_hash_table_insert (self, g_steal_pointer (&key), alike = g_ptr_array_new ());
          g_ptr_array_add (alike, map);
        }
    }
  return self;
}

const CapsymMap *
capsym_map_index_find (CapsymMapIndex *self, const CapsymLocation *location)
{
  const CapsymModule *module = location->function->module;
  const guint64 address = location->bias + location->offset;
  g_autofree char *key = dup_key (location->bias, module->path);
  const GPtrArray *alike = g_hash_table_lookup (self, key);

  /* Latest first: the dynamic linker maps a whole file, and then each segment over that. */
  for (guint i = alike != NULL ? alike->len : 0; i-- > 0;)
    {
      const CapsymMap *map = alike->pdata[i];

      if (address >= map->start && address < map->end
          && (map->build_id == NULL || module->build_id == NULL
              || g_str_equal (map->build_id, module->build_id)))
        return map;
    }
  return NULL;
}
