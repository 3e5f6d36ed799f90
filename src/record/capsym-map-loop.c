/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-map-loop-private.h"

#include "process/capsym-map-kind-private.h"

/* More than an exec repeats of the program before it, in the same process. */
#define MIN_REPEATS 16

gboolean
capsym_map_loop_add (CapsymMapLoop *self, const CapsymMap *map)
{
  if (capsym_map_get_kind (map) != CAPSYM_MAP_FILE)
    {
      self->n_repeats = 0;
      return FALSE;
    }

  const guint file = map->build_id != NULL ? g_str_hash (map->build_id) : (guint)map->inode;
  const guint hash = (g_str_hash (map->path) * 31 + file) * 31 + map->pid;
  guint *seen = &self->seen[hash % G_N_ELEMENTS (self->seen)];

  /* One new map does not end a loop, since two of its files may share an index. */
  self->n_repeats = *seen == hash ? MIN (self->n_repeats + 1, 2 * MIN_REPEATS)
                                  : self->n_repeats - MIN (self->n_repeats, 2);
  const gboolean is_repeat = *seen == hash;
  *seen = hash;
  return is_repeat && self->n_repeats >= MIN_REPEATS;
}
