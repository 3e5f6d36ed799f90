/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-tree-model-private.h"

#define DOMINANT_SHARE 0.8
#define MAX_OPENED_LEVELS 100

G_DEFINE_FINAL_TYPE (CapsymTreeRow, capsym_tree_row, G_TYPE_OBJECT)

static void
capsym_tree_row_finalize (GObject *object)
{
  g_object_unref (CAPSYM_TREE_ROW (object)->entry);
  G_OBJECT_CLASS (capsym_tree_row_parent_class)->finalize (object);
}

static void
capsym_tree_row_class_init (CapsymTreeRowClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_tree_row_finalize;
}

static void
capsym_tree_row_init (CapsymTreeRow *self)
{
}

typedef struct
{
  guint node;
  guint depth;
  guint64 total_weight;
  CapsymTreeRow *row; /* NULL until it is asked for */
} Line;

struct _CapsymTreeModel
{
  GObject parent_instance;
  CapsymProfile *profile;
  GArray *lines;
};

static void capsym_tree_model_iface_init (GListModelInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (CapsymTreeModel, capsym_tree_model, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL,
                                                      capsym_tree_model_iface_init))

static Line *
get_line (const CapsymTreeModel *self, guint position)
{
  return &g_array_index (self->lines, Line, position);
}

static guint
count_descendants (const CapsymTreeModel *self, guint position)
{
  guint end = position + 1;

  while (end < self->lines->len && get_line (self, end)->depth > get_line (self, position)->depth)
    end++;
  return end - position - 1;
}

static GType
get_item_type (GListModel *model)
{
  return CAPSYM_TYPE_TREE_ROW;
}

static guint
get_n_items (GListModel *model)
{
  return CAPSYM_TREE_MODEL (model)->lines->len;
}

static gpointer
get_item (GListModel *model, guint position)
{
  const CapsymTreeModel *self = CAPSYM_TREE_MODEL (model);

  if (position >= self->lines->len)
    return NULL;

  Line *line = get_line (self, position);

  if (line->row == NULL)
    {
      line->row = g_object_new (CAPSYM_TYPE_TREE_ROW, NULL);
      line->row->entry = g_object_ref (capsym_profile_get_node_entry (self->profile, line->node));
      line->row->self_weight = capsym_profile_get_node_self (self->profile, line->node);
      line->row->total_weight = line->total_weight;
      line->row->depth = line->depth;
      line->row->has_children
          = capsym_profile_get_node_first_child (self->profile, line->node) != 0;
      line->row->is_open = position + 1 < self->lines->len && line[1].depth > line->depth;
    }
  return g_object_ref (line->row);
}

static void
capsym_tree_model_iface_init (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

static int
compare_heaviest_first (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (((const Line *)b)->total_weight, ((const Line *)a)->total_weight);
}

/* Puts the children of @node at @position, and those of each dominant first child after that. */
static void
insert_children (CapsymTreeModel *self, guint node, guint depth, guint position)
{
  g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (Line));

  for (guint level = 0; level < MAX_OPENED_LEVELS; level++)
    {
      g_array_set_size (children, 0);
      for (guint child = capsym_profile_get_node_first_child (self->profile, node); child != 0;
           child = capsym_profile_get_node_next_sibling (self->profile, child))
        g_array_append_vals (
            children,
            &(Line){ child, depth + level, capsym_profile_get_node_total (self->profile, child) },
            1);
      g_array_sort (children, compare_heaviest_first);
      g_array_insert_vals (self->lines, position + level, children->data, children->len);

      const Line *first = (const Line *)children->data;

      if (children->len == 0
          || (double)first->total_weight
                 < DOMINANT_SHARE * (double)capsym_profile_get_node_total (self->profile, node))
        return;
      node = first->node;
    }
}

void
capsym_tree_model_set_profile (CapsymTreeModel *self, CapsymProfile *profile)
{
  const guint n_before = self->lines->len;

  g_set_object (&self->profile, profile);
  g_array_set_size (self->lines, 0);
  if (profile != NULL)
    insert_children (self, 0, 0, 0);
  g_list_model_items_changed (G_LIST_MODEL (self), 0, n_before, self->lines->len);
}

void
capsym_tree_model_set_open (CapsymTreeModel *self, guint position, gboolean is_open)
{
  const Line line = *get_line (self, position);
  const guint n_before = count_descendants (self, position);

  if (is_open == (n_before > 0))
    return;
  if (is_open)
    insert_children (self, line.node, line.depth + 1, position + 1);
  else
    g_array_remove_range (self->lines, position + 1, n_before);
  if (line.row != NULL)
    line.row->is_open = is_open && line.row->has_children;
  g_list_model_items_changed (G_LIST_MODEL (self), position + 1, n_before,
                              count_descendants (self, position));
}

guint
capsym_tree_model_find_parent (CapsymTreeModel *self, guint position)
{
  for (guint i = position; i-- > 0;)
    if (get_line (self, i)->depth < get_line (self, position)->depth)
      return i;
  return position;
}

static void
clear_line (gpointer line)
{
  g_clear_object (&((Line *)line)->row);
}

static void
capsym_tree_model_finalize (GObject *object)
{
  g_clear_object (&CAPSYM_TREE_MODEL (object)->profile);
  g_array_unref (CAPSYM_TREE_MODEL (object)->lines);
  G_OBJECT_CLASS (capsym_tree_model_parent_class)->finalize (object);
}

static void
capsym_tree_model_class_init (CapsymTreeModelClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_tree_model_finalize;
}

static void
capsym_tree_model_init (CapsymTreeModel *self)
{
  self->lines = g_array_new (FALSE, FALSE, sizeof (Line));
  g_array_set_clear_func (self->lines, clear_line);
}
