/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-shares-private.h"

static GArray *
new_table (guint n_groups)
{
  return g_array_set_size (g_array_sized_new (FALSE, TRUE, sizeof (CapsymGroupWeight), n_groups),
                           n_groups);
}

static inline void
count (GArray *table, guint group, guint stack, guint64 weight, gboolean is_leaf)
{
  CapsymGroupWeight *share = &g_array_index (table, CapsymGroupWeight, group);

  if (share->last_stack != stack + 1)
    capsym_weight_add (&share->total_weight, weight);
  if (is_leaf)
    capsym_weight_add (&share->self_weight, weight);
  share->group = group;
  share->last_stack = stack + 1;
}

static void
drop_empty (GArray *table)
{
  guint n_kept = 0;

  for (guint i = 0; i < table->len; i++)
    if (g_array_index (table, CapsymGroupWeight, i).total_weight > 0)
      g_array_index (table, CapsymGroupWeight, n_kept++)
          = g_array_index (table, CapsymGroupWeight, i);
  g_array_set_size (table, n_kept);
}

static int
compare_totals (gconstpointer a, gconstpointer b)
{
  const CapsymGroupWeight *left = a, *right = b;
  return left->total_weight != right->total_weight
             ? CAPSYM_COMPARE (right->total_weight, left->total_weight)
             : CAPSYM_COMPARE (left->group, right->group);
}

static int
compare_selves (gconstpointer a, gconstpointer b)
{
  const CapsymGroupWeight *left = a, *right = b;
  return left->self_weight != right->self_weight
             ? CAPSYM_COMPARE (right->self_weight, left->self_weight)
             : compare_totals (a, b);
}

GArray *
capsym_shares_new (const CapsymStacks *stacks, const guint *frame_groups, guint n_groups)
{
  GArray *table = new_table (n_groups);

  for (guint i = 0; i < stacks->stacks->len; i++)
    {
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, i);

      capsym_stack_prefetch (stack + MIN (8, stacks->stacks->len - 1 - i));
      for (guint j = 0; j < stack->depth; j++)
        count (table, frame_groups[stack->frames[j]], i, stack->weight, j + 1 == stack->depth);
    }
  drop_empty (table);
  g_array_sort (table, compare_selves);
  return table;
}

GArray *
capsym_shares_new_of_calls (const CapsymStacks *stacks, guint function, gboolean callers)
{
  GArray *table = new_table (stacks->functions->len);

  for (guint i = 0; i < stacks->stacks->len; i++)
    {
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, i);

      for (guint j = 1; j < stack->depth; j++)
        {
          const guint caller = capsym_stacks_get_frame (stacks, stack->frames[j - 1])->function;
          const guint callee = capsym_stacks_get_frame (stacks, stack->frames[j])->function;

          if ((callers ? callee : caller) == function)
            count (table, callers ? caller : callee, i, stack->weight, j + 1 == stack->depth);
        }
    }
  drop_empty (table);
  g_array_sort (table, compare_totals);
  return table;
}
