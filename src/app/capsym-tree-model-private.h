/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The rows of a call tree that are open, as a list. Rows are made only for what is looked at. */
#pragma once

#include "app/capsym-app-private.h"

#define CAPSYM_TYPE_TREE_ROW (capsym_tree_row_get_type ())
G_DECLARE_FINAL_TYPE (CapsymTreeRow, capsym_tree_row, CAPSYM, TREE_ROW, GObject)

struct _CapsymTreeRow
{
  GObject parent_instance;
  CapsymEntry *entry;
  guint64 self_weight;
  guint64 total_weight;
  guint depth;
  gboolean has_children;
  gboolean is_open;
};

#define CAPSYM_TYPE_TREE_MODEL (capsym_tree_model_get_type ())
G_DECLARE_FINAL_TYPE (CapsymTreeModel, capsym_tree_model, CAPSYM, TREE_MODEL, GObject)

/* Lists the root's children, heaviest first. Without @profile it is empty. */
void capsym_tree_model_set_profile (CapsymTreeModel *self, CapsymProfile *profile);

/* Opening goes on through children that have nearly all of their parent's weight. */
void capsym_tree_model_set_open (CapsymTreeModel *self, guint position, gboolean is_open);

/* @position itself for an outermost row. */
guint capsym_tree_model_find_parent (CapsymTreeModel *self, guint position);
