/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The flame graph's pointer, keys and tooltips. */
#include "app/capsym-flame-graph-private.h"

#include "app/capsym-wording-private.h"

static const CapsymBox *
pick (CapsymFlameGraph *self, double x, double y)
{
  const double depth = (y + gtk_adjustment_get_value (self->vadjustment)) / self->row_height;
  return depth >= 0
             ? capsym_flame_layout_pick (capsym_flame_graph_get_layout (self), (guint)depth, x)
             : NULL;
}

static void
on_click (CapsymFlameGraph *self, int n_presses, double x, double y)
{
  const CapsymBox *box = pick (self, x, y);

  gtk_widget_grab_focus (GTK_WIDGET (self));
  if (box != NULL)
    capsym_flame_graph_zoom (self, box->node);
}

static void
on_secondary_click (CapsymFlameGraph *self, int n_presses, double x, double y)
{
  const CapsymBox *box = pick (self, x, y);

  if (box == NULL)
    return;
  gtk_widget_grab_focus (GTK_WIDGET (self));
  capsym_flame_graph_select (self, box->node);
  g_signal_emit_by_name (self, "menu", x, y);
}

static gboolean
on_query_tooltip (CapsymFlameGraph *self, int x, int y, gboolean is_keyboard, GtkTooltip *tooltip)
{
  const CapsymBox *box = is_keyboard ? NULL : pick (self, x, y);
  if (box == NULL)
    return FALSE;

  const char *module
      = capsym_entry_get_module (capsym_profile_get_node_entry (self->profile, box->node));
  g_autofree char *name = capsym_dup_node_name (self->profile, box->node);
  g_autofree char *total
      = capsym_dup_share (self->profile, capsym_profile_get_node_total (self->profile, box->node));
  g_autofree char *own
      = capsym_dup_share (self->profile, capsym_profile_get_node_self (self->profile, box->node));
  g_autofree char *weights = g_strdup_printf (_ ("Total: %s\nSelf: %s"), total, own);
  g_autofree char *markup = g_markup_printf_escaped ("<b>%s</b>\n%s%s%s", name, module,
                                                     *module != '\0' ? "\n" : "", weights);
  const int top
      = (int)box->depth * self->row_height - (int)gtk_adjustment_get_value (self->vadjustment);

  gtk_tooltip_set_markup (tooltip, markup);
  gtk_tooltip_set_tip_area (
      tooltip, &(GdkRectangle){ (int)box->x, top, (int)box->width + 1, self->row_height });
  return TRUE;
}

static guint
find_heaviest_child (CapsymProfile *profile, guint node)
{
  guint best = capsym_profile_get_node_first_child (profile, node);

  for (guint child = best; child != 0;
       child = capsym_profile_get_node_next_sibling (profile, child))
    if (capsym_profile_get_node_total (profile, child)
        > capsym_profile_get_node_total (profile, best))
      best = child;
  return best != 0 ? best : node;
}

static guint
find_neighbour (CapsymFlameGraph *self, int step)
{
  const CapsymFlameLayout *layout = capsym_flame_graph_get_layout (self);
  const CapsymBox *box = capsym_flame_layout_find (layout, self->selected);
  if (box == NULL)
    return self->selected;

  guint n_boxes;
  const CapsymBox *row = capsym_flame_layout_get_row (layout, box->depth, &n_boxes);
  return row[CLAMP (box - row + step, 0, (gssize)n_boxes - 1)].node;
}

static gboolean
on_key (CapsymFlameGraph *self, guint key, guint keycode, GdkModifierType state)
{
  if ((state & (GDK_CONTROL_MASK | GDK_ALT_MASK)) != 0)
    return GDK_EVENT_PROPAGATE;

  switch (key)
    {
    case GDK_KEY_Up:
    case GDK_KEY_KP_Up:
      capsym_flame_graph_select (self,
                                 capsym_profile_get_node_parent (self->profile, self->selected));
      return GDK_EVENT_STOP;
    case GDK_KEY_Down:
    case GDK_KEY_KP_Down:
      capsym_flame_graph_select (self, find_heaviest_child (self->profile, self->selected));
      return GDK_EVENT_STOP;
    case GDK_KEY_Left:
    case GDK_KEY_KP_Left:
      capsym_flame_graph_select (self, find_neighbour (self, -1));
      return GDK_EVENT_STOP;
    case GDK_KEY_Right:
    case GDK_KEY_KP_Right:
      capsym_flame_graph_select (self, find_neighbour (self, 1));
      return GDK_EVENT_STOP;
    case GDK_KEY_Return:
    case GDK_KEY_KP_Enter:
    case GDK_KEY_space:
      capsym_flame_graph_zoom (self, self->selected);
      return GDK_EVENT_STOP;
    case GDK_KEY_BackSpace:
      capsym_flame_graph_zoom_out (self);
      return GDK_EVENT_STOP;
    case GDK_KEY_Escape:
    case GDK_KEY_Home:
      capsym_flame_graph_zoom (self, 0);
      return GDK_EVENT_STOP;
    default:
      return GDK_EVENT_PROPAGATE;
    }
}

void
capsym_flame_graph_add_input (CapsymFlameGraph *self)
{
  GtkEventController *click = GTK_EVENT_CONTROLLER (gtk_gesture_click_new ());
  GtkGesture *secondary = gtk_gesture_click_new ();
  GtkEventController *keys = gtk_event_controller_key_new ();

  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (secondary), GDK_BUTTON_SECONDARY);
  g_signal_connect_swapped (secondary, "released", G_CALLBACK (on_secondary_click), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (secondary));
  g_signal_connect_swapped (click, "released", G_CALLBACK (on_click), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key), self);
  g_signal_connect (self, "query-tooltip", G_CALLBACK (on_query_tooltip), NULL);
  gtk_widget_add_controller (GTK_WIDGET (self), click);
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
}
