/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-sort-private.h"

#include "base/capsym-private.h"

#include <string.h>

#define FEW_ITEMS 48
#define DIGIT_BITS 8
#define N_BUCKETS (1 << DIGIT_BITS)

/* Keys that differ only in their low bits, as the addresses of one module do, are sorted from the
 * lowest digit up. That has no branch to mispredict, but passes over all items for each digit. */
#define MANY_ITEMS 512
#define MAX_PASSES 3
#define MAX_PASS_BITS 10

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

G_GNUC_NO_INLINE static void
sort_by_low_bits (CapsymSortItem *items, CapsymSortItem *spare, gsize n_items, guint n_bits)
{
  const guint n_passes = (n_bits + MAX_PASS_BITS - 1) / MAX_PASS_BITS;
  const guint pass_bits = (n_bits + n_passes - 1) / n_passes, mask = (1U << pass_bits) - 1;
  guint32 counts[MAX_PASSES][1 << MAX_PASS_BITS] = { 0 };
  CapsymSortItem *from = items, *to = spare;

  for (gsize i = 0; i < n_items; i++)
    {
      const guint64 key = items[i].key;

      counts[0][key & mask]++;
      counts[1][key >> pass_bits & mask]++;
      counts[2][key >> 2 * pass_bits & mask]++;
    }
  for (guint pass = 0; pass < n_passes; pass++)
    {
      guint32 *next = counts[pass];

      for (guint32 digit = 0, start = 0; digit <= mask; digit++)
        {
          start += next[digit];
          next[digit] = start - next[digit];
        }
      for (gsize i = 0; i < n_items; i++)
        to[next[from[i].key >> pass * pass_bits & mask]++] = from[i];
      from = to;
      to = from == items ? spare : items;
    }
  if (from != items)
    memcpy (items, from, n_items * sizeof *items);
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

  const int n_bits = 64 - __builtin_clzll (differing);

  if (n_items >= MANY_ITEMS && n_items <= G_MAXUINT32 && n_bits <= MAX_PASSES * MAX_PASS_BITS)
    {
      sort_by_low_bits (items, spare, n_items, n_bits);
      return;
    }

  const int shift = MAX (n_bits - DIGIT_BITS, 0);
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
