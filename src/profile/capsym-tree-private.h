/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Call trees as flat arrays in depth-first order, so that nothing needs to recurse. */
#pragma once

#include "profile/capsym-stacks-private.h"

typedef struct
{
  guint parent;
  guint next_sibling; /* or 0 */
  guint depth;        /* 0 in the root, which is node 0 */
  guint item;         /* a task at depth 1, and a function below */
  guint64 self_weight;
  guint64 total_weight;
} CapsymNode;

/* An array of CapsymNode, for stacks whose detail is at most module and process. Nodes that weigh
 * less than
 * @min_weight are left out, and still count in their parents' totals. */
GArray *capsym_tree_new (const CapsymStacks *stacks, guint64 min_weight);

/* The callers of the functions for which @is_wanted is set: depth 1 has those functions, depth 2
 * their callers, and so on. A stack counts once, from its innermost wanted frame. */
GArray *capsym_tree_new_of_callers (const CapsymStacks *stacks, const gboolean *is_wanted,
                                    guint64 min_weight);

static inline const CapsymNode *
capsym_tree_get (const GArray *tree, guint node)
{
  return &g_array_index (tree, CapsymNode, node);
}

/* 0 if there is none. */
static inline guint
capsym_tree_get_first_child (const GArray *tree, guint node)
{
  return node + 1 < tree->len && capsym_tree_get (tree, node + 1)->parent == node ? node + 1 : 0;
}
