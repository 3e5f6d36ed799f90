/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-flame-layout-private.h"

#define MIN_BOX_WIDTH 1.0

static void
add_children (CapsymFlameLayout *self, CapsymProfile *profile, CapsymBox parent)
{
  const double scale
      = parent.width / (double)MAX (capsym_profile_get_node_total (profile, parent.node), 1);
  CapsymBox box = { .depth = parent.depth + 1, .x = parent.x };

  for (box.node = capsym_profile_get_node_first_child (profile, parent.node); box.node != 0;
       box.node = capsym_profile_get_node_next_sibling (profile, box.node))
    {
      box.width = (double)capsym_profile_get_node_total (profile, box.node) * scale;
      if (box.width >= MIN_BOX_WIDTH)
        g_array_append_val (self->boxes, box);
      box.x += box.width;
    }
}

CapsymFlameLayout *
capsym_flame_layout_new (CapsymProfile *profile, guint zoomed, double width)
{
  CapsymFlameLayout *self = g_new (CapsymFlameLayout, 1);
  guint zoomed_depth = 0;

  self->boxes = g_array_new (FALSE, FALSE, sizeof (CapsymBox));
  self->row_starts = g_array_new (FALSE, FALSE, sizeof (guint));
  for (guint node = zoomed; node != 0; node = capsym_profile_get_node_parent (profile, node))
    zoomed_depth++;
  g_array_set_size (self->boxes, zoomed_depth + 1);
  for (guint depth = zoomed_depth + 1, node = zoomed; depth-- > 0;
       node = capsym_profile_get_node_parent (profile, node))
    g_array_index (self->boxes, CapsymBox, depth) = (CapsymBox){ node, depth, 0, width };

  for (guint i = 0; i < self->boxes->len; i++)
    {
      const CapsymBox box = g_array_index (self->boxes, CapsymBox, i);
      if (box.depth == self->row_starts->len)
        g_array_append_val (self->row_starts, i);
      if (box.depth >= zoomed_depth)
        add_children (self, profile, box);
    }
  g_array_append_val (self->row_starts, self->boxes->len);
  return self;
}

void
capsym_flame_layout_free (CapsymFlameLayout *self)
{
  g_array_unref (self->boxes);
  g_array_unref (self->row_starts);
  g_free (self);
}

guint
capsym_flame_layout_get_n_rows (const CapsymFlameLayout *self)
{
  return self->row_starts->len - 1;
}

const CapsymBox *
capsym_flame_layout_get_row (const CapsymFlameLayout *self, guint depth, guint *n_boxes)
{
  const guint n_rows = capsym_flame_layout_get_n_rows (self);
  const guint *start = &g_array_index (self->row_starts, guint, MIN (depth, n_rows));

  *n_boxes = depth < n_rows ? start[1] - start[0] : 0;
  return &g_array_index (self->boxes, CapsymBox, *start);
}

const CapsymBox *
capsym_flame_layout_pick (const CapsymFlameLayout *self, guint depth, double x)
{
  guint n_boxes;
  const CapsymBox *row = capsym_flame_layout_get_row (self, depth, &n_boxes);

  for (guint i = 0; i < n_boxes; i++)
    if (x >= row[i].x && x < row[i].x + row[i].width)
      return &row[i];
  return NULL;
}

const CapsymBox *
capsym_flame_layout_find (const CapsymFlameLayout *self, guint node)
{
  for (guint i = 0; i < self->boxes->len; i++)
    if (g_array_index (self->boxes, CapsymBox, i).node == node)
      return &g_array_index (self->boxes, CapsymBox, i);
  return NULL;
}
