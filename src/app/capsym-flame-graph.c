/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-flame-graph-private.h"

#include "app/capsym-wording-private.h"

#define ROW_PADDING 6

enum
{
  PROP_HADJUSTMENT = 1,
  PROP_VADJUSTMENT,
  PROP_HSCROLL_POLICY,
  PROP_VSCROLL_POLICY,
};

G_DEFINE_FINAL_TYPE_WITH_CODE (CapsymFlameGraph, capsym_flame_graph, GTK_TYPE_WIDGET,
                               G_IMPLEMENT_INTERFACE (GTK_TYPE_SCROLLABLE, NULL))

static guint changed_signal;

const CapsymFlameLayout *
capsym_flame_graph_get_layout (CapsymFlameGraph *self)
{
  if (self->layout == NULL)
    self->layout = capsym_flame_layout_new (self->profile, self->zoomed, self->layout_width);
  return self->layout;
}

static void
update_adjustment (CapsymFlameGraph *self, int height)
{
  const double row = self->row_height;

  gtk_adjustment_configure (
      self->vadjustment, gtk_adjustment_get_value (self->vadjustment), 0,
      MAX (capsym_flame_layout_get_n_rows (capsym_flame_graph_get_layout (self)) * row, height),
      row, height * 0.9, height);
}

static void
notify_selection_changed (CapsymFlameGraph *self)
{
  g_autofree char *name = capsym_dup_node_name (self->profile, self->selected);
  g_autofree char *share = capsym_dup_share (
      self->profile, capsym_profile_get_node_total (self->profile, self->selected));
  g_autofree char *description = g_strjoin (", ", name, share, NULL);

  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  description, -1);

  /* If the scrollbar came or went only while the graph is allocated, GTK would not draw it. */
  if (self->layout_width > 0)
    update_adjustment (self, gtk_widget_get_height (GTK_WIDGET (self)));
  self->should_reveal = TRUE;
  gtk_widget_queue_allocate (GTK_WIDGET (self));
  gtk_widget_queue_draw (GTK_WIDGET (self));
  g_signal_emit (self, changed_signal, 0);
}

static void
set_zoomed (CapsymFlameGraph *self, guint node)
{
  self->zoomed = node;
  g_clear_pointer (&self->layout, capsym_flame_layout_free);
}

void
capsym_flame_graph_zoom (CapsymFlameGraph *self, guint node)
{
  set_zoomed (self, node);
  self->selected = node;
  notify_selection_changed (self);
}

void
capsym_flame_graph_zoom_out (CapsymFlameGraph *self)
{
  const guint64 total = capsym_profile_get_node_total (self->profile, self->zoomed);
  guint node = self->zoomed;

  /* Skip callers of the same weight, since zooming out to them would change nothing. */
  while (node != 0 && capsym_profile_get_node_total (self->profile, node) == total)
    node = capsym_profile_get_node_parent (self->profile, node);
  capsym_flame_graph_zoom (self, node);
}

void
capsym_flame_graph_select (CapsymFlameGraph *self, guint node)
{
  if (capsym_flame_layout_find (capsym_flame_graph_get_layout (self), node) == NULL)
    set_zoomed (self, 0);
  if (capsym_flame_layout_find (capsym_flame_graph_get_layout (self), node) == NULL)
    set_zoomed (self, node);
  self->selected = node;
  notify_selection_changed (self);
}

/* The node of @profile with the longest part of the zoomed node's path. */
static guint
find_same_call (const CapsymFlameGraph *self, CapsymProfile *profile)
{
  g_autoptr (GPtrArray) path = g_ptr_array_new ();
  guint found = 0;

  for (guint node = self->zoomed; node != 0;
       node = capsym_profile_get_node_parent (self->profile, node))
    g_ptr_array_add (path, capsym_profile_get_node_entry (self->profile, node));
  for (guint i = path->len; i-- > 0;)
    {
      guint child = capsym_profile_get_node_first_child (profile, found);

      while (child != 0
             && !capsym_is_same_function (capsym_profile_get_node_entry (profile, child),
                                          path->pdata[i]))
        child = capsym_profile_get_node_next_sibling (profile, child);
      if (child == 0)
        break;
      found = child;
    }
  return found;
}

void
capsym_flame_graph_set_profile (CapsymFlameGraph *self, CapsymProfile *profile)
{
  const guint node = find_same_call (self, profile);

  capsym_flame_graph_set_matches (self, NULL);
  g_set_object (&self->profile, profile);
  capsym_flame_graph_zoom (self, node);
}

void
capsym_flame_graph_set_matches (CapsymFlameGraph *self, GHashTable *matches)
{
  g_clear_pointer (&self->matches, g_hash_table_unref);
  self->matches = matches != NULL ? g_hash_table_ref (matches) : NULL;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
capsym_flame_graph_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  CapsymFlameGraph *self = CAPSYM_FLAME_GRAPH (widget);
  g_autoptr (PangoLayout) text = gtk_widget_create_pango_layout (widget, "X");

  pango_layout_get_pixel_size (text, NULL, &self->row_height);
  self->row_height += ROW_PADDING;
  if (width != self->layout_width)
    g_clear_pointer (&self->layout, capsym_flame_layout_free);
  self->layout_width = width;

  const CapsymFlameLayout *layout = capsym_flame_graph_get_layout (self);
  const CapsymBox *box
      = self->should_reveal ? capsym_flame_layout_find (layout, self->selected) : NULL;
  const double row = self->row_height;

  update_adjustment (self, height);
  if (box != NULL)
    gtk_adjustment_clamp_page (self->vadjustment, box->depth * row, (box->depth + 2) * row);
  self->should_reveal = FALSE;
}

/* The graph always fits the width, so of GtkScrollable it needs only the vertical adjustment. */
static void
capsym_flame_graph_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (id == PROP_VADJUSTMENT)
    g_value_set_object (value, CAPSYM_FLAME_GRAPH (object)->vadjustment);
}

static void
capsym_flame_graph_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  CapsymFlameGraph *self = CAPSYM_FLAME_GRAPH (object);

  if (id == PROP_VADJUSTMENT && g_value_get_object (value) != NULL
      && g_set_object (&self->vadjustment, g_value_get_object (value)))
    g_signal_connect_object (self->vadjustment, "value-changed", G_CALLBACK (gtk_widget_queue_draw),
                             self, G_CONNECT_SWAPPED);
}

static void
capsym_flame_graph_finalize (GObject *object)
{
  CapsymFlameGraph *self = CAPSYM_FLAME_GRAPH (object);

  g_clear_object (&self->profile);
  g_clear_object (&self->vadjustment);
  g_clear_pointer (&self->matches, g_hash_table_unref);
  g_clear_pointer (&self->layout, capsym_flame_layout_free);
  G_OBJECT_CLASS (capsym_flame_graph_parent_class)->finalize (object);
}

static void
capsym_flame_graph_class_init (CapsymFlameGraphClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->get_property = capsym_flame_graph_get_property;
  object_class->set_property = capsym_flame_graph_set_property;
  object_class->finalize = capsym_flame_graph_finalize;
  widget_class->size_allocate = capsym_flame_graph_size_allocate;
  widget_class->snapshot = capsym_flame_graph_snapshot;

  g_object_class_override_property (object_class, PROP_HADJUSTMENT, "hadjustment");
  g_object_class_override_property (object_class, PROP_VADJUSTMENT, "vadjustment");
  g_object_class_override_property (object_class, PROP_HSCROLL_POLICY, "hscroll-policy");
  g_object_class_override_property (object_class, PROP_VSCROLL_POLICY, "vscroll-policy");
  changed_signal = g_signal_new ("changed", CAPSYM_TYPE_FLAME_GRAPH, G_SIGNAL_RUN_LAST, 0, NULL,
                                 NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new ("menu", CAPSYM_TYPE_FLAME_GRAPH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 2, G_TYPE_DOUBLE, G_TYPE_DOUBLE);
  gtk_widget_class_set_css_name (widget_class, "flamegraph");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
capsym_flame_graph_init (CapsymFlameGraph *self)
{
  GtkWidget *widget = GTK_WIDGET (self);

  self->row_height = 1;
  gtk_widget_set_focusable (widget, TRUE);
  gtk_widget_set_overflow (widget, GTK_OVERFLOW_HIDDEN);
  gtk_widget_add_css_class (widget, "view");
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Call Tree"), -1);
  g_signal_connect (self, "notify::has-focus", G_CALLBACK (gtk_widget_queue_draw), NULL);
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark",
                           G_CALLBACK (gtk_widget_queue_draw), self, G_CONNECT_SWAPPED);
  capsym_flame_graph_add_input (self);
}
