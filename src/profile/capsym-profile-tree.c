/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A profile's call tree, and the functions in it. */
#include "profile/capsym-profile-private.h"

#include "profile/capsym-entry-private.h"
#include "profile/capsym-lookup-private.h"
#include "profile/capsym-shares-private.h"
#include "profile/capsym-totals-private.h"
#include "profile/capsym-tree-private.h"

static CapsymEntry *
add_process_entry (CapsymProfileTree *tree, const char *name, const CapsymNode *node)
{
  CapsymEntry *entry = capsym_entry_new (name, NULL, node->self_weight, node->total_weight);

  g_ptr_array_add (tree->other_entries, entry);
  return entry;
}

/* With the detail of a tree, each function has just one frame, of the same index. */
static void
make_entries (CapsymProfileTree *tree)
{
  const CapsymStacks *stacks = tree->stacks;

  tree->function_entries = g_new (CapsymEntry *, stacks->frames->len);
  tree->functions = capsym_totals_list (stacks, CAPSYM_GROUPING_FUNCTION, tree->function_entries);
  tree->other_entries = g_ptr_array_new_with_free_func (g_object_unref);
  tree->task_entries = g_new0 (CapsymEntry *, stacks->tasks->len);

  add_process_entry (tree, _ ("all"), capsym_tree_get (tree->nodes, 0));
  for (guint i = tree->is_of_callers ? 0 : capsym_tree_get_first_child (tree->nodes, 0); i != 0;
       i = capsym_tree_get (tree->nodes, i)->next_sibling)
    {
      const CapsymNode *node = capsym_tree_get (tree->nodes, i);

      tree->task_entries[node->item] = add_process_entry (
          tree, capsym_stacks_get_task (stacks, node->item)->process_name, node);
    }
}

static GArray *
build_tree_of_callers (const CapsymStacks *stacks, const char *callee, guint64 min_weight,
                       GError **error)
{
  g_autofree gboolean *matches = g_new (gboolean, stacks->functions->len);
  gboolean has_match = FALSE;

  for (guint i = 0; i < stacks->functions->len; i++)
    has_match |= matches[i]
        = capsym_name_matches (capsym_stacks_get_function (stacks, i)->name, callee);
  if (has_match)
    return capsym_tree_new_of_callers (stacks, matches, min_weight);

  g_autofree char *shown = g_utf8_make_valid (callee, -1);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               _ ("No call stack contains a function named “%s”; to match part of a name, use a "
                  "pattern such as “*%s*”"),
               shown, shown);
  return NULL;
}

gboolean
capsym_profile_read_tree (CapsymProfile *self, const char *callee, double min_percent,
                          GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && self->tree.nodes == NULL, FALSE);
  g_return_val_if_fail (min_percent >= 0 && min_percent <= 100, FALSE);

  g_autoptr (CapsymStacks) stacks = capsym_profile_read_stacks (
      self, CAPSYM_DETAIL_MODULE | (callee == NULL ? CAPSYM_DETAIL_PROCESS : 0), cancellable,
      error);

  if (stacks == NULL)
    return FALSE;

  const double least = (double)stacks->total * min_percent / 100;
  const guint64 min_weight = (guint64)least + ((double)(guint64)least < least);
  GArray *nodes = callee != NULL ? build_tree_of_callers (stacks, callee, min_weight, error)
                                 : capsym_tree_new (stacks, min_weight);

  if (nodes == NULL)
    return FALSE;
  self->tree = (CapsymProfileTree){ g_steal_pointer (&stacks), nodes, callee != NULL };
  make_entries (&self->tree);
  return TRUE;
}

CapsymProfile *
capsym_profile_new (CapsymCapture *capture, CapsymFilter *filter, GCancellable *cancellable,
                    GError **error)
{
  g_autoptr (CapsymProfile) self = capsym_profile_open (capture, filter, error);

  return self != NULL && capsym_profile_read_tree (self, NULL, 0, cancellable, error)
             ? g_steal_pointer (&self)
             : NULL;
}

static gboolean
has_node (const CapsymProfile *self, guint node)
{
  return self->tree.nodes != NULL && node < self->tree.nodes->len;
}

guint64
capsym_profile_get_total (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && has_node (self, 0), 0);
  return self->tree.stacks->total;
}

guint64
capsym_profile_sum_stacks (CapsymProfile *self, const GPtrArray *entries)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && has_node (self, 0) && entries != NULL, 0);

  const CapsymStacks *stacks = self->tree.stacks;
  g_autoptr (GHashTable) wanted = g_hash_table_new (NULL, NULL);
  g_autofree guint8 *is_wanted = g_new (guint8, stacks->functions->len);
  guint64 sum = 0;

  for (guint i = 0; i < entries->len; i++)
    g_hash_table_add (wanted, entries->pdata[i]);
  for (guint i = 0; i < stacks->functions->len; i++)
    is_wanted[i] = g_hash_table_contains (wanted, self->tree.function_entries[i]);

  g_autofree guint8 *holds_one = capsym_stacks_find_holders (stacks, is_wanted);

  for (guint i = 0; i < stacks->stacks->len; i++)
    capsym_weight_add (&sum, holds_one[i] ? capsym_stacks_get_stack (stacks, i)->weight : 0);
  for (guint i = 0; i < stacks->rows->len; i++)
    {
      const CapsymTaskStack *row = capsym_stacks_get_row (stacks, i);

      if (!holds_one[row->stack]
          && g_hash_table_contains (wanted, self->tree.task_entries[row->task]))
        capsym_weight_add (&sum, row->weight);
    }
  return sum;
}

guint
capsym_profile_get_node_parent (CapsymProfile *self, guint node)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && has_node (self, node), 0);
  return capsym_tree_get (self->tree.nodes, node)->parent;
}

guint
capsym_profile_get_node_first_child (CapsymProfile *self, guint node)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && has_node (self, node), 0);
  return capsym_tree_get_first_child (self->tree.nodes, node);
}

guint
capsym_profile_get_node_next_sibling (CapsymProfile *self, guint node)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && has_node (self, node), 0);
  return capsym_tree_get (self->tree.nodes, node)->next_sibling;
}

guint64
capsym_profile_get_node_self (CapsymProfile *self, guint node)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && has_node (self, node), 0);
  return capsym_tree_get (self->tree.nodes, node)->self_weight;
}

guint64
capsym_profile_get_node_total (CapsymProfile *self, guint node)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && has_node (self, node), 0);
  return capsym_tree_get (self->tree.nodes, node)->total_weight;
}

CapsymEntry *
capsym_profile_get_node_entry (CapsymProfile *self, guint node)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && has_node (self, node), NULL);

  const CapsymProfileTree *tree = &self->tree;
  const CapsymNode *found = capsym_tree_get (tree->nodes, node);

  if (found->depth == 0)
    return tree->other_entries->pdata[0];
  return found->depth == 1 && !tree->is_of_callers ? tree->task_entries[found->item]
                                                   : tree->function_entries[found->item];
}

GPtrArray *
capsym_profile_list_functions (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && has_node (self, 0), NULL);

  GPtrArray *functions = g_ptr_array_new_full (self->tree.functions->len, g_object_unref);

  for (guint i = 0; i < self->tree.functions->len; i++)
    g_ptr_array_add (functions, g_object_ref (self->tree.functions->pdata[i]));
  return functions;
}

static void
add_calls (GPtrArray *entries, const CapsymStacks *stacks, guint function, gboolean callers)
{
  g_autoptr (GArray) weights = capsym_shares_new_of_calls (stacks, function, callers);

  for (guint i = 0; i < weights->len; i++)
    {
      const CapsymGroupWeight *group = &g_array_index (weights, CapsymGroupWeight, i);
      const CapsymProfileFunction *other = capsym_stacks_get_function (stacks, group->group);

      g_ptr_array_add (entries, capsym_entry_new (other->name, other->module, group->self_weight,
                                                  group->total_weight));
    }
}

static GPtrArray *
list_calls (const CapsymProfileTree *tree, const CapsymEntry *function, gboolean callers)
{
  GPtrArray *entries = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < tree->stacks->functions->len; i++)
    {
      const CapsymEntry *entry = tree->function_entries[i];

      if (entry != NULL && g_str_equal (entry->name, function->name)
          && g_str_equal (entry->module, function->module))
        {
          add_calls (entries, tree->stacks, i, callers);
          break;
        }
    }
  return entries;
}

GPtrArray *
capsym_profile_list_callers (CapsymProfile *self, CapsymEntry *function)
{
  g_return_val_if_fail (
      CAPSYM_IS_PROFILE (self) && has_node (self, 0) && CAPSYM_IS_ENTRY (function), NULL);
  return list_calls (&self->tree, function, TRUE);
}

GPtrArray *
capsym_profile_list_callees (CapsymProfile *self, CapsymEntry *function)
{
  g_return_val_if_fail (
      CAPSYM_IS_PROFILE (self) && has_node (self, 0) && CAPSYM_IS_ENTRY (function), NULL);
  return list_calls (&self->tree, function, FALSE);
}
