/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-sort-private.h"

#include "base/capsym-private.h"

#include <string.h>

#define FEW_ITEMS 48
#define DIGIT_BITS 8
#define N_BUCKETS (1 << DIGIT_BITS)

static void
insertion_sort (CapsymSortItem *items, gsize n_items)
{
  for (gsize i = 1; i < n_items; i++)
    {
      const CapsymSortItem item = items[i];
      gsize at = i;
      for (; at > 0 && items[at - 1].key > item.key; at--)
        items[at] = items[at - 1];
      items[at] = item;
    }
}

/* Splits by the highest bits that differ. Addresses cluster, so most bits are never looked at. */
static void
radix_sort (CapsymSortItem *items, CapsymSortItem *spare, gsize n_items)
{
  if (n_items <= FEW_ITEMS)
    {
      insertion_sort (items, n_items);
      return;
    }

  guint64 differing = 0;
  gboolean sorted = TRUE;
  for (gsize i = 1; i < n_items; i++)
    {
      differing |= items[i].key ^ items[0].key;
      sorted &= items[i - 1].key <= items[i].key;
    }
  if (sorted)
    return;

  const int shift = MAX (64 - __builtin_clzll (differing) - DIGIT_BITS, 0);
  gsize ends[N_BUCKETS + 1] = { 0 };
  for (gsize i = 0; i < n_items; i++)
    ends[(items[i].key >> shift) % N_BUCKETS + 1]++;
  for (guint bucket = 0; bucket < N_BUCKETS; bucket++)
    ends[bucket + 1] += ends[bucket];
  for (gsize i = 0; i < n_items; i++)
    spare[ends[(items[i].key >> shift) % N_BUCKETS]++] = items[i];
  memcpy (items, spare, n_items * sizeof *items);

  gsize begin = 0;
  for (guint bucket = 0; shift > 0 && bucket < N_BUCKETS; begin = ends[bucket++])
    if (ends[bucket] - begin > 1)
      radix_sort (items + begin, spare, ends[bucket] - begin);
}

void
capsym_sort_items (CapsymSortItem *items, gsize n_items)
{
  g_autofree CapsymSortItem *spare = n_items > FEW_ITEMS ? g_new (CapsymSortItem, n_items) : NULL;
  radix_sort (items, spare, n_items);
}

int
capsym_compare_keys (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (*(const guint64 *)a, *(const guint64 *)b);
}
