#include "profile/capsym-tree-private.h"

#include "base/capsym-sort-private.h"

/* Takes paths in sorted order. The nodes from the root to `open` may still get children. */
typedef struct
{
  GArray *nodes;
  guint64 min_weight;
  guint open;
  GArray *last_children; /* guint by depth: of the open node there, or 0 */
} Builder;

static CapsymNode *
get_node (const Builder *self, guint node)
{
  return &g_array_index (self->nodes, CapsymNode, node);
}

static Builder
begin (guint64 min_weight)
{
  Builder self = { g_array_new (FALSE, TRUE, sizeof (CapsymNode)), min_weight, 0,
                   g_array_new (FALSE, TRUE, sizeof (guint)) };

  g_array_set_size (self.nodes, 1);
  g_array_set_size (self.last_children, 1);
  return self;
}

static void
close_down_to (Builder *self, guint depth)
{
  while (get_node (self, self->open)->depth > depth)
    {
      const guint index = self->open;
      const CapsymNode *node = get_node (self, index);
      guint *previous_sibling = &g_array_index (self->last_children, guint, node->depth - 1);

      self->open = node->parent;
      capsym_weight_add (&get_node (self, self->open)->total_weight, node->total_weight);
      if (node->total_weight < self->min_weight)
        {
          g_array_set_size (self->nodes, index);
          continue;
        }
      if (*previous_sibling != 0)
        get_node (self, *previous_sibling)->next_sibling = index;
      *previous_sibling = index;
    }
}

static void
open_child (Builder *self, guint item)
{
  const CapsymNode node
      = { .parent = self->open, .depth = get_node (self, self->open)->depth + 1, .item = item };

  self->open = g_array_append_val (self->nodes, node)->len - 1;
  if (self->last_children->len <= node.depth)
    g_array_set_size (self->last_children, node.depth + 1);
  g_array_index (self->last_children, guint, node.depth) = 0;
}

/* The path goes on from the open node at @depth. @previous is the last one from there, or NULL. */
static void
add_path (Builder *self, guint depth, const CapsymStack *previous, const CapsymStack *path,
          guint64 weight)
{
  const guint shared = previous != NULL ? capsym_stack_count_shared (previous, path) : 0;

  close_down_to (self, depth + shared);
  for (guint i = shared; i < path->depth; i++)
    open_child (self, path->frames[i]);
  capsym_weight_add (&get_node (self, self->open)->self_weight, weight);
  capsym_weight_add (&get_node (self, self->open)->total_weight, weight);
}

static GArray *
finish (Builder *self)
{
  close_down_to (self, 0);
  g_array_unref (self->last_children);
  return self->nodes;
}

GArray *
capsym_tree_new (const CapsymStacks *stacks, guint64 min_weight)
{
  Builder builder = begin (min_weight);
  const CapsymStack *previous = NULL;

  for (guint i = 0; i < stacks->rows->len; i++)
    {
      const CapsymTaskStack *row = capsym_stacks_get_row (stacks, i);
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, row->stack);

      if (i == 0 || row[-1].task != row->task)
        {
          close_down_to (&builder, 0);
          open_child (&builder, row->task);
          previous = NULL;
        }
      add_path (&builder, 1, previous, stack, row->weight);
      previous = stack;
    }
  return finish (&builder);
}

GArray *
capsym_tree_new_of_callers (const CapsymStacks *stacks, const gboolean *is_wanted,
                            guint64 min_weight)
{
  g_autoptr (GArray) paths = g_array_new (FALSE, FALSE, sizeof (CapsymStack));
  g_autoptr (GArray) order = g_array_new (FALSE, FALSE, sizeof (CapsymSortItem));
  const CapsymStack *previous = NULL;
  g_autoptr (GPtrArray) storage = g_ptr_array_new_with_free_func (g_free);
  Builder builder = begin (min_weight);

  for (guint i = 0; i < stacks->stacks->len; i++)
    {
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, i);
      guint depth = stack->depth;

      while (depth > 0 && !is_wanted[stack->frames[depth - 1]])
        depth--;
      if (depth == 0)
        continue;

      guint32 *reversed = g_new (guint32, depth);
      for (guint j = 0; j < depth; j++)
        reversed[j] = stack->frames[depth - 1 - j];
      g_ptr_array_add (storage, reversed);
      g_array_append_vals (order, &(CapsymSortItem){ .value = paths->len }, 1);
      g_array_append_vals (paths, &(CapsymStack){ reversed, depth, stack->weight }, 1);
    }
  capsym_stacks_sort_order ((const CapsymStack *)paths->data, stacks->frames->len, order);
  for (guint i = 0; i < order->len; i++)
    {
      const CapsymStack *path
          = &g_array_index (paths, CapsymStack, g_array_index (order, CapsymSortItem, i).value);

      add_path (&builder, 0, previous, path, path->weight);
      previous = path;
    }
  return finish (&builder);
}
