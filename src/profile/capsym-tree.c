/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-tree-private.h"

#include "base/capsym-sort-private.h"

/* The sorted paths, with how many frames each shares with the one before. */
typedef struct
{
  const guint32 *frames;
  guint depth;
  guint n_shared;
  guint64 weight;
} Path;

/* A node whose children are being added. The paths from `next` to `end` are still to be taken. */
typedef struct
{
  guint node;
  guint last_child;
  guint next;
  guint end;
} OpenNode;

static CapsymNode *
get_node (GArray *nodes, guint node)
{
  return &g_array_index (nodes, CapsymNode, node);
}

static GArray *
new_nodes (void)
{
  return g_array_set_size (g_array_new (FALSE, TRUE, sizeof (CapsymNode)), 1);
}

static guint
add_child (GArray *nodes, OpenNode *parent, guint item, guint64 weight)
{
  const CapsymNode node = { .parent = parent->node,
                            .depth = get_node (nodes, parent->node)->depth + 1,
                            .item = item,
                            .total_weight = weight };

  if (parent->last_child != 0)
    get_node (nodes, parent->last_child)->next_sibling = nodes->len;
  parent->last_child = nodes->len;
  g_array_append_val (nodes, node);
  return parent->last_child;
}

/* Adds @paths below @top. A node that is too light is never made, nor are the frames below it read.
 */
static void
add_paths (GArray *nodes, guint top, const GArray *paths, guint64 min_weight)
{
  const Path *all = (const Path *)paths->data;
  g_autoptr (GArray) open = g_array_new (FALSE, FALSE, sizeof (OpenNode));

  g_array_append_vals (open, &(OpenNode){ top, 0, 0, paths->len }, 1);
  while (open->len > 0)
    {
      const guint depth = open->len - 1;
      OpenNode *parent = &g_array_index (open, OpenNode, depth);
      const guint first = parent->next;
      guint64 weight = 0;

      if (first == parent->end)
        {
          g_array_set_size (open, depth);
          continue;
        }
      do
        capsym_weight_add (&weight, all[parent->next++].weight);
      while (parent->next < parent->end && all[parent->next].n_shared > depth);

      if (all[first].depth == depth)
        capsym_weight_add (&get_node (nodes, parent->node)->self_weight, weight);
      else if (weight >= min_weight)
        {
          const OpenNode child = { add_child (nodes, parent, all[first].frames[depth], weight), 0,
                                   first, parent->next };

          g_array_append_val (open, child);
        }
    }
}

/* Returns its weight, added to @total. */
static guint64
append_path (GArray *paths, const CapsymStack *previous, const CapsymStack *stack, guint64 weight,
             guint64 total)
{
  g_array_append_vals (
      paths,
      &(Path){ stack->frames, stack->depth,
               paths->len > 0 && previous != NULL ? capsym_stack_count_shared (previous, stack) : 0,
               weight },
      1);
  capsym_weight_add (&total, weight);
  return total;
}

GArray *
capsym_tree_new (const CapsymStacks *stacks, guint64 min_weight)
{
  g_autoptr (GArray) paths = g_array_new (FALSE, FALSE, sizeof (Path));
  GArray *nodes = new_nodes ();
  const CapsymStack *previous = NULL;
  OpenNode root = { 0 };
  guint64 weight = 0;

  for (guint i = 0; i < stacks->rows->len; i++)
    {
      const CapsymTaskStack *row = capsym_stacks_get_row (stacks, i);
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, row->stack);

      if (i + 16 < stacks->rows->len)
        {
          __builtin_prefetch (capsym_stacks_get_stack (stacks, row[16].stack));
          capsym_stack_prefetch (capsym_stacks_get_stack (stacks, row[8].stack));
        }
      weight = append_path (paths, previous, stack, row->weight, weight);
      previous = stack;
      if (i + 1 < stacks->rows->len && row[1].task == row->task)
        continue;

      if (weight >= min_weight)
        add_paths (nodes, add_child (nodes, &root, row->task, weight), paths, min_weight);
      capsym_weight_add (&get_node (nodes, 0)->total_weight, weight);
      g_array_set_size (paths, 0);
      weight = 0;
    }
  return nodes;
}

GArray *
capsym_tree_new_of_callers (const CapsymStacks *stacks, const gboolean *is_wanted,
                            guint64 min_weight)
{
  g_autoptr (GArray) reversed = g_array_new (FALSE, FALSE, sizeof (CapsymStack));
  g_autoptr (GArray) order = g_array_new (FALSE, FALSE, sizeof (CapsymSortItem));
  g_autoptr (GArray) paths = g_array_new (FALSE, FALSE, sizeof (Path));
  GArray *nodes = new_nodes ();
  const CapsymStack *previous = NULL;
  gsize n_words = 0;

  for (guint i = 0; i < stacks->stacks->len; i++)
    n_words += capsym_stacks_get_stack (stacks, i)->depth;

  g_autofree guint32 *words = g_new (guint32, n_words);
  guint32 *next = words;

  for (guint i = 0; i < stacks->stacks->len; i++)
    {
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, i);
      guint depth = stack->depth;

      while (depth > 0 && !is_wanted[stack->frames[depth - 1]])
        depth--;
      if (depth == 0)
        continue;
      g_array_append_vals (order, &(CapsymSortItem){ .value = reversed->len }, 1);
      g_array_append_vals (reversed, &(CapsymStack){ next, depth, stack->weight }, 1);
      while (depth > 0)
        *next++ = stack->frames[--depth];
    }
  capsym_stacks_sort_order ((const CapsymStack *)reversed->data, stacks->frames->len, order);
  for (guint i = 0; i < order->len; i++)
    {
      const CapsymStack *stack
          = &g_array_index (reversed, CapsymStack, g_array_index (order, CapsymSortItem, i).value);
      CapsymNode *root = get_node (nodes, 0);

      root->total_weight = append_path (paths, previous, stack, stack->weight, root->total_weight);
      previous = stack;
    }
  add_paths (nodes, 0, paths, min_weight);
  return nodes;
}
