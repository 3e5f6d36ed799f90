/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-eh-frame-private.h"

#include "base/capsym-sort-private.h"

GArray *
capsym_eh_frame_read_extents (const CapsymElf *elf)
{
  g_auto (CapsymFrameTable) table = { 0 };

  if (elf == NULL)
    return g_array_new (FALSE, FALSE, sizeof (CapsymExtent));
  capsym_frame_table_init_eh_frame (&table, elf);

  g_autoptr (GArray) keyed = capsym_frame_table_list (&table);
  GArray *extents = g_array_sized_new (FALSE, FALSE, sizeof (CapsymExtent), keyed->len);
  for (guint i = 0; i < keyed->len; i++)
    {
      const CapsymSortItem *item = &g_array_index (keyed, CapsymSortItem, i);
      const CapsymExtent extent = { item->key, item->value };
      g_array_append_val (extents, extent);
    }
  return extents;
}

const CapsymExtent *
capsym_extents_find (GArray *extents, guint64 vaddr)
{
  const CapsymExtent *extent = capsym_array_find_floor (extents, vaddr);
  return extent != NULL && vaddr - extent->vaddr < extent->size ? extent : NULL;
}

const CapsymExtent *
capsym_extents_find_next (GArray *extents, guint64 vaddr)
{
  const gsize index
      = capsym_count_up_to (extents->data, extents->len, sizeof (CapsymExtent), vaddr);
  return index < extents->len ? &g_array_index (extents, CapsymExtent, index) : NULL;
}
