/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "process/capsym-shared-addresses-private.h"

#include "process/capsym-map-kind-private.h"

/* They are sorted, and do not overlap. */
typedef struct
{
  gint32 pid;
  guint64 start;
  guint64 end;
} Stretch;

static int
compare_maps (gconstpointer a, gconstpointer b)
{
  const CapsymMap *left = *(const CapsymMap *const *)a, *right = *(const CapsymMap *const *)b;
  return left->pid != right->pid ? CAPSYM_COMPARE (left->pid, right->pid)
                                 : CAPSYM_COMPARE (left->start, right->start);
}

static gboolean
is_same_code (const CapsymMap *left, const CapsymMap *right)
{
  return (left->inode == right->inode || left->inode == 0 || right->inode == 0)
         && g_str_equal (left->path, right->path);
}

static void
add_stretch (GArray *stretches, Stretch stretch)
{
  Stretch *last
      = stretches->len > 0 ? &g_array_index (stretches, Stretch, stretches->len - 1) : NULL;

  if (last != NULL && last->pid == stretch.pid && stretch.start <= last->end)
    last->end = MAX (last->end, stretch.end);
  else if (stretch.start < stretch.end)
    g_array_append_val (stretches, stretch);
}

CapsymSharedAddresses *
capsym_shared_addresses_new (const CapsymCapture *capture)
{
  GArray *stretches = g_array_new (FALSE, FALSE, sizeof (Stretch));
  g_autoptr (GPtrArray) maps = g_ptr_array_new ();
  const CapsymMap *furthest = NULL;

  for (guint i = 0; i < capture->side_band->len; i++)
    {
      const CapsymFrame *frame = &g_array_index (capture->side_band, CapsymFrame, i);

      if (frame->type == CAPSYM_FRAME_MAP && capsym_map_get_kind (&frame->map) == CAPSYM_MAP_FILE)
        g_ptr_array_add (maps, (gpointer)&frame->map);
    }
  g_ptr_array_sort (maps, compare_maps);

  /* Where a map overlaps any earlier one, it overlaps the one that reaches furthest. */
  for (guint i = 0; i < maps->len; i++)
    {
      const CapsymMap *map = maps->pdata[i];
      const gboolean overlaps
          = furthest != NULL && furthest->pid == map->pid && map->start < furthest->end;

      if (overlaps && !is_same_code (map, furthest))
        add_stretch (stretches, (Stretch){ map->pid, map->start, MIN (map->end, furthest->end) });
      if (!overlaps || map->end > furthest->end)
        furthest = map;
    }
  return stretches;
}

static int
compare_with_stretch (const void *a, const void *b)
{
  const Stretch *wanted = a, *stretch = b;

  return wanted->pid != stretch->pid
             ? CAPSYM_COMPARE (wanted->pid, stretch->pid)
             : (wanted->start >= stretch->end) - (wanted->start < stretch->start);
}

gboolean
capsym_shared_addresses_contain (const CapsymSharedAddresses *self, gint32 pid, guint64 address)
{
  return self->len > 0
         && bsearch (&(Stretch){ pid, address }, self->data, self->len, sizeof (Stretch),
                     compare_with_stretch)
                != NULL;
}
