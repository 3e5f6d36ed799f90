/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-filter-bar-private.h"

#include "app/capsym-wording-private.h"

#define MAX_CHARACTERS 36

typedef void (*LiftFunc) (CapsymScope *scope, guint index);

static void
lift_range (CapsymScope *scope, guint index)
{
  scope->to_ns = scope->from_ns;
}

static void
lift_threads (CapsymScope *scope, guint index)
{
  g_array_set_size (scope->tids, 0);
}

static void
lift_mark (CapsymScope *scope, guint index)
{
  g_clear_pointer (&scope->mark, g_free);
}

static void
lift_focus (CapsymScope *scope, guint index)
{
  g_clear_pointer (&scope->focus, g_free);
}

static void
lift_hidden (CapsymScope *scope, guint index)
{
  g_ptr_array_remove_index (scope->hidden, index);
}

static void
on_lift (GObject *button, CapsymScope *scope)
{
  const LiftFunc lift = g_object_get_data (button, "lift");

  lift (scope, GPOINTER_TO_UINT (g_object_get_data (button, "index")));
  capsym_scope_apply (scope);
}

static void
on_slowest_toggled (GtkToggleButton *button, CapsymScope *scope)
{
  scope->takes_slowest_marks = gtk_toggle_button_get_active (button);
  capsym_scope_apply (scope);
}

/* Takes @text. */
static void
add_button (GtkBox *bar, CapsymScope *scope, char *text, LiftFunc lift, guint index)
{
  g_autofree char *shown = capsym_dup_shortened (text);
  /* Translators: a filter, such as “Focus: main” */
  g_autofree char *label = g_strdup_printf (_ ("Remove the filter “%s”"), shown);
  GtkWidget *content = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "child", content, "tooltip-text", label, NULL);

  gtk_box_append (GTK_BOX (content),
                  g_object_new (GTK_TYPE_LABEL, "label", shown, "ellipsize", PANGO_ELLIPSIZE_MIDDLE,
                                "max-width-chars", MAX_CHARACTERS, NULL));
  gtk_box_append (GTK_BOX (content), gtk_image_new_from_icon_name ("window-close-symbolic"));
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL, label,
                                  -1);
  gtk_widget_add_css_class (button, "filter");
  g_object_set_data (G_OBJECT (button), "lift", lift);
  g_object_set_data (G_OBJECT (button), "index", GUINT_TO_POINTER (index));
  g_signal_connect_object (button, "clicked", G_CALLBACK (on_lift), scope, 0);
  gtk_box_append (bar, button);
  g_free (text);
}

static void
add_mark (GtkBox *bar, CapsymScope *scope)
{
  g_autofree char *label = g_strdup_printf (_ ("Slowest %d"), CAPSYM_N_SLOWEST_MARKS);
  GtkWidget *slowest = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", label, "active",
                                     scope->takes_slowest_marks, NULL);

  add_button (bar, scope, g_strdup_printf (_ ("Inside %s"), scope->mark), lift_mark, 0);
  g_signal_connect_object (slowest, "toggled", G_CALLBACK (on_slowest_toggled), scope, 0);
  gtk_box_append (bar, slowest);
}

static void
add_command (GtkBox *bar, const CapsymScope *scope)
{
  g_autofree char *command = capsym_profile_dup_command_line (scope->document->profile);
  g_autofree char *shown = capsym_dup_shortened (command != NULL ? command : "");
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", shown, "tooltip-text", shown,
                                   "ellipsize", PANGO_ELLIPSIZE_END, "margin-start", 6, NULL);

  gtk_widget_add_css_class (label, "dim-label");
  gtk_widget_add_css_class (label, "monospace");
  gtk_box_append (bar, label);
}

static void
refill (CapsymScope *scope, GtkBox *bar)
{
  const guint n_tids = scope->tids->len;
  const gboolean had_focus = gtk_widget_get_focus_child (GTK_WIDGET (bar)) != NULL;

  for (GtkWidget *child; (child = gtk_widget_get_first_child (GTK_WIDGET (bar))) != NULL;)
    gtk_box_remove (bar, child);
  if (capsym_scope_has_range (scope))
    add_button (bar, scope, capsym_dup_range (scope->from_ns, scope->to_ns), lift_range, 0);
  if (n_tids == 1)
    add_button (bar, scope,
                g_strdup_printf (_ ("Thread %d"), g_array_index (scope->tids, gint32, 0)),
                lift_threads, 0);
  else if (n_tids > 1)
    add_button (bar, scope, g_strdup_printf (ngettext ("%u thread", "%u threads", n_tids), n_tids),
                lift_threads, 0);
  if (scope->mark != NULL)
    add_mark (bar, scope);
  if (scope->focus != NULL)
    add_button (bar, scope, g_strdup_printf (_ ("Focus: %s"), scope->focus), lift_focus, 0);
  for (guint i = 0; i < scope->hidden->len; i++)
    add_button (bar, scope,
                g_strdup_printf (_ ("Hidden: %s"), (const char *)scope->hidden->pdata[i]),
                lift_hidden, i);
  if (gtk_widget_get_first_child (GTK_WIDGET (bar)) == NULL)
    add_command (bar, scope);
  if (had_focus)
    gtk_widget_child_focus (gtk_widget_get_ancestor (GTK_WIDGET (bar), ADW_TYPE_BIN),
                            GTK_DIR_TAB_FORWARD);
}

GtkWidget *
capsym_filter_bar_new (CapsymScope *scope)
{
  GtkWidget *bar = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);

  g_signal_connect_object (scope, "changed", G_CALLBACK (refill), bar, 0);
  refill (scope, GTK_BOX (bar));
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", bar, "hexpand", TRUE, "hscrollbar-policy",
                       GTK_POLICY_EXTERNAL, "vscrollbar-policy", GTK_POLICY_NEVER, NULL);
}
