/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Stacks share long beginnings, which a sort by comparisons would read again and again. This one
 * packs the next few frames of each into a number, and goes on only among equal numbers. */
#include "profile/capsym-stacks-private.h"

#include "base/capsym-sort-private.h"

/* Items of the order that are equal up to `depth`. */
typedef struct
{
  guint start;
  guint count;
  guint depth;
} Run;

int
capsym_stack_compare (gconstpointer a, gconstpointer b)
{
  const CapsymStack *left = a, *right = b;
  const guint shared = capsym_stack_count_shared (left, right);

  return shared < left->depth && shared < right->depth
             ? CAPSYM_COMPARE (left->frames[shared], right->frames[shared])
             : CAPSYM_COMPARE (left->depth, right->depth);
}

/* A stack that has ended packs as zeros, and so comes before those that go on. */
static guint64
pack_frames (const CapsymStack *stack, guint depth, guint bits, guint n_packed)
{
  guint64 key = 0;

  for (guint i = depth; i < depth + n_packed; i++)
    key = key << bits | (i < stack->depth ? stack->frames[i] + 1 : 0);
  return key;
}

void
capsym_stacks_sort_order (const CapsymStack *stacks, guint n_frames, GArray *order)
{
  const guint bits = g_bit_storage (n_frames), n_packed = 64 / bits;
  const guint64 last_frame_mask = (G_GUINT64_CONSTANT (1) << bits) - 1;
  g_autoptr (GArray) runs = g_array_new (FALSE, FALSE, sizeof (Run));

  g_array_append_vals (runs, &(Run){ 0, order->len, 0 }, order->len > 1);
  while (runs->len > 0)
    {
      const Run run = g_array_index (runs, Run, runs->len - 1);
      CapsymSortItem *items = &g_array_index (order, CapsymSortItem, run.start);

      g_array_set_size (runs, runs->len - 1);
      for (guint i = 0; i < run.count; i++)
        items[i].key = pack_frames (&stacks[items[i].value], run.depth, bits, n_packed);
      capsym_sort_items (items, run.count);
      for (guint first = 0, end = 1; first < run.count; first = end++)
        {
          while (end < run.count && items[end].key == items[first].key)
            end++;
          if (end - first > 1 && (items[first].key & last_frame_mask) != 0)
            g_array_append_vals (runs,
                                 &(Run){ run.start + first, end - first, run.depth + n_packed }, 1);
        }
    }
}
