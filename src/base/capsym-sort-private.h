/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sorting and searching by address. With millions of items, qsort's callbacks would take most of
 * a run. */
#pragma once

#include <glib.h>

typedef struct
{
  guint64 key;
  guint32 value;
  guint32 extra;
} CapsymSortItem;

/* Sorts by key. Items with equal keys keep their order. */
void capsym_sort_items (CapsymSortItem *items, gsize n_items);

/* For sorting any items that begin with a guint64 key. */
int capsym_compare_keys (gconstpointer a, gconstpointer b);

/* Counts the items whose key is at most @key. Items are sorted and begin with a guint64 key. */
static inline gsize
capsym_count_up_to (gconstpointer items, gsize n_items, gsize item_size, guint64 key)
{
  gsize low = 0;

  /* Written so that it needs no branch, since half of those would be mispredicted. */
  for (gsize n_left = n_items; n_left > 0; n_left /= 2)
    {
      const guint64 middle
          = *(const guint64 *)((const char *)items + (low + n_left / 2) * item_size);

      __builtin_prefetch ((const char *)items + (low + n_left / 4) * item_size);
      __builtin_prefetch ((const char *)items + (low + n_left - n_left / 4) * item_size);
      low += -(gsize)(middle <= key) & (n_left - n_left / 2);
    }
  return low;
}

/* The last item of @array whose key is at most @key, or NULL. */
static inline gpointer
capsym_array_find_floor (const GArray *array, guint64 key)
{
  const gsize item_size = g_array_get_element_size ((GArray *)array);
  const gsize count = capsym_count_up_to (array->data, array->len, item_size, key);
  return count > 0 ? array->data + (count - 1) * item_size : NULL;
}

/* The first key in @array that is above @key, or G_MAXUINT64. */
static inline guint64
capsym_array_find_next_key (const GArray *array, guint64 key)
{
  const gsize item_size = g_array_get_element_size ((GArray *)array);
  const gsize count = capsym_count_up_to (array->data, array->len, item_size, key);
  return count < array->len ? *(const guint64 *)(array->data + count * item_size) : G_MAXUINT64;
}
