/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-viewer-private.h"

#include "app/capsym-compare-page-private.h"
#include "app/capsym-filter-bar-private.h"
#include "app/capsym-flame-page-private.h"
#include "app/capsym-functions-page-private.h"
#include "app/capsym-source-pane-private.h"
#include "app/capsym-split-private.h"
#include "app/capsym-symbols-page-private.h"
#include "app/capsym-timeline-view-private.h"
#include "app/capsym-tree-page-private.h"

/* A page follows the filter only while it is shown. */
static const struct
{
  const char *name;
  void (*show) (GtkWidget *page, CapsymScope *scope);
} pages[] = {
  { "flame", capsym_flame_page_show },
  { "functions", capsym_functions_page_show },
  { "top-down", capsym_tree_page_show_top_down },
  { "bottom-up", capsym_tree_page_show_bottom_up },
  { "symbols", capsym_symbols_page_show },
  { "changes", capsym_compare_page_show },
};

struct _CapsymViewer
{
  AdwBin parent_instance;

  GtkBox *box;
  GtkBox *toolbar;
  GtkSpinner *spinner;
  GtkToggleButton *inlines;
  GtkToggleButton *source;
  GtkPaned *rows;
  GtkPaned *columns;
  AdwViewStack *stack;
  AdwViewStackPage *changes;
  GMenuModel *menu_model;

  CapsymScope *scope;
  CapsymTimelineView *timeline;
  GtkWidget *menu;
  gboolean is_current[G_N_ELEMENTS (pages)];
};

G_DEFINE_FINAL_TYPE (CapsymViewer, capsym_viewer, ADW_TYPE_BIN)

static gboolean
capsym_viewer_grab_focus (GtkWidget *widget)
{
  GtkWidget *page = adw_view_stack_get_visible_child (CAPSYM_VIEWER (widget)->stack);
  return gtk_widget_grab_focus (page) || gtk_widget_child_focus (page, GTK_DIR_TAB_FORWARD);
}

static void
update_page (CapsymViewer *self)
{
  for (gsize i = 0; self->scope != NULL && i < G_N_ELEMENTS (pages); i++)
    if (!self->is_current[i]
        && g_strcmp0 (pages[i].name, adw_view_stack_get_visible_child_name (self->stack)) == 0)
      {
        self->is_current[i] = TRUE;
        pages[i].show (adw_view_stack_get_visible_child (self->stack), self->scope);
      }
}

static void
on_scope_changed (CapsymViewer *self)
{
  gtk_spinner_set_spinning (self->spinner, self->scope->is_updating);
}

static void
on_scope_updated (CapsymViewer *self)
{
  /* What the pages hold is then of other filters than those in force. */
  gtk_widget_set_visible (GTK_WIDGET (self->columns), self->scope->problem == NULL);
  on_scope_changed (self);
  memset (self->is_current, 0, sizeof self->is_current);
  update_page (self);
}

void
capsym_viewer_show_page (CapsymViewer *self, const char *name)
{
  if (g_str_equal (name, "changes") && !adw_view_stack_page_get_visible (self->changes))
    return;
  adw_view_stack_set_visible_child_name (self->stack, name);
  gtk_widget_grab_focus (GTK_WIDGET (self));
}

void
capsym_viewer_search (CapsymViewer *self)
{
  GtkWidget *page = adw_view_stack_get_visible_child (self->stack);

  if (CAPSYM_IS_FLAME_PAGE (page))
    capsym_flame_page_search (CAPSYM_FLAME_PAGE (page));
  else
    {
      capsym_viewer_show_page (self, "functions");
      capsym_functions_page_search (
          CAPSYM_FUNCTIONS_PAGE (adw_view_stack_get_visible_child (self->stack)));
    }
}

void
capsym_viewer_compare (CapsymViewer *self, const char *path)
{
  capsym_compare_page_set_path (CAPSYM_COMPARE_PAGE (adw_view_stack_page_get_child (self->changes)),
                                path);
  adw_view_stack_page_set_visible (self->changes, TRUE);
  self->is_current[G_N_ELEMENTS (pages) - 1] = FALSE;
  capsym_viewer_show_page (self, "changes");
  update_page (self);
}

/* The timeline starts with room for its rows, within a third of the window. */
static void
on_timeline_read (CapsymViewer *self)
{
  int height, window_width, window_height;

  gtk_widget_measure (GTK_WIDGET (self->timeline), GTK_ORIENTATION_VERTICAL, -1, NULL, &height,
                      NULL, NULL);
  gtk_window_get_default_size (GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))), &window_width,
                               &window_height);
  gtk_paned_set_position (self->rows, MIN (height, window_height / 3));
  g_signal_handlers_disconnect_by_func (self->timeline, on_timeline_read, self);
}

static void
on_zoom_in (CapsymViewer *self)
{
  capsym_timeline_view_zoom_in (self->timeline);
}

static void
on_show_all (CapsymViewer *self)
{
  capsym_timeline_view_show_all (self->timeline);
}

static void
on_inlines_toggled (CapsymViewer *self)
{
  self->scope->inlines = gtk_toggle_button_get_active (self->inlines);
  capsym_scope_apply (self->scope);
}

static void
place_source (CapsymViewer *self)
{
  const int room = gtk_widget_get_size (
      GTK_WIDGET (self->columns), gtk_orientable_get_orientation (GTK_ORIENTABLE (self->columns)));

  gtk_widget_set_visible (gtk_paned_get_end_child (self->columns),
                          gtk_toggle_button_get_active (self->source));
  gtk_paned_set_position (self->columns, room / 2);
}

static void
show_menu (CapsymViewer *self, GtkWidget *widget, double x, double y)
{
  gtk_widget_translate_coordinates (widget, GTK_WIDGET (self), x, y, &x, &y);
  gtk_popover_set_pointing_to (GTK_POPOVER (self->menu), &(GdkRectangle){ (int)x, (int)y, 1, 1 });
  gtk_popover_popup (GTK_POPOVER (self->menu));
}

static void
on_function_action (GtkWidget *widget, const char *action, GVariant *parameter)
{
  CapsymViewer *self = CAPSYM_VIEWER (widget);
  CapsymScope *scope = self->scope;

  if (scope->selected == NULL)
    return;

  const char *name = g_str_has_suffix (action, "-module")
                         ? capsym_entry_get_module (scope->selected)
                         : capsym_entry_get_name (scope->selected);

  if (g_str_equal (action, "viewer.menu"))
    show_menu (self, GTK_WIDGET (self->stack),
               gtk_widget_get_width (GTK_WIDGET (self->stack)) / 3.0, 0);
  else if (g_str_equal (action, "viewer.show-source"))
    gtk_toggle_button_set_active (self->source, TRUE);
  else if (g_str_equal (action, "viewer.copy-name"))
    gdk_clipboard_set_text (gtk_widget_get_clipboard (widget), name);
  else if (g_str_has_prefix (action, "viewer.hide-"))
    {
      g_ptr_array_add (scope->hidden, g_strdup (name));
      capsym_scope_apply (scope);
    }
  else
    {
      g_free (scope->focus);
      scope->focus = g_strdup (name);
      capsym_scope_apply (scope);
    }
}

static void
on_view_action (GtkWidget *widget, const char *action, GVariant *parameter)
{
  CapsymViewer *self = CAPSYM_VIEWER (widget);

  if (g_str_equal (action, "viewer.timeline"))
    gtk_widget_grab_focus (GTK_WIDGET (self->timeline));
  else if (g_str_equal (action, "viewer.clear"))
    capsym_scope_clear (self->scope);
  else
    {
      GtkToggleButton *button
          = g_str_equal (action, "viewer.inlines") ? self->inlines : self->source;

      gtk_toggle_button_set_active (button, !gtk_toggle_button_get_active (button));
    }
}

static void
capsym_viewer_dispose (GObject *object)
{
  g_clear_pointer (&CAPSYM_VIEWER (object)->menu, gtk_widget_unparent);
  g_clear_object (&CAPSYM_VIEWER (object)->scope);
  G_OBJECT_CLASS (capsym_viewer_parent_class)->dispose (object);
}

static void
add_actions (GtkWidgetClass *widget_class)
{
  static const struct
  {
    const char *name;
    GtkWidgetActionActivateFunc activate;
    guint key;
    GdkModifierType modifiers;
  } actions[] = {
    { "viewer.focus-function", on_function_action },
    { "viewer.hide-function", on_function_action },
    { "viewer.focus-module", on_function_action },
    { "viewer.hide-module", on_function_action },
    { "viewer.show-source", on_function_action },
    { "viewer.copy-name", on_function_action, GDK_KEY_c, GDK_CONTROL_MASK },
    { "viewer.menu", on_function_action, GDK_KEY_Menu },
    { "viewer.timeline", on_view_action },
    { "viewer.inlines", on_view_action },
    { "viewer.source", on_view_action },
    { "viewer.clear", on_view_action },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (actions); i++)
    {
      gtk_widget_class_install_action (widget_class, actions[i].name, NULL, actions[i].activate);
      if (actions[i].key != 0)
        gtk_widget_class_add_binding_action (widget_class, actions[i].key, actions[i].modifiers,
                                             actions[i].name, NULL);
    }
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_F10, GDK_SHIFT_MASK, "viewer.menu",
                                       NULL);
}

static void
capsym_viewer_class_init (CapsymViewerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = capsym_viewer_dispose;
  widget_class->grab_focus = capsym_viewer_grab_focus;
  add_actions (widget_class);
  g_type_ensure (CAPSYM_TYPE_COMPARE_PAGE);
  g_type_ensure (CAPSYM_TYPE_FLAME_PAGE);
  g_type_ensure (CAPSYM_TYPE_FUNCTIONS_PAGE);
  g_type_ensure (CAPSYM_TYPE_SPLIT);
  g_type_ensure (CAPSYM_TYPE_SYMBOLS_PAGE);
  g_type_ensure (CAPSYM_TYPE_TREE_PAGE);
  gtk_widget_class_set_template_from_resource (widget_class, CAPSYM_RESOURCE ("capsym-viewer.ui"));
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, box);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, toolbar);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, spinner);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, inlines);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, source);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, rows);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, columns);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, stack);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, changes);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, menu_model);
  gtk_widget_class_bind_template_callback (widget_class, update_page);
  gtk_widget_class_bind_template_callback (widget_class, on_zoom_in);
  gtk_widget_class_bind_template_callback (widget_class, on_show_all);
  gtk_widget_class_bind_template_callback (widget_class, on_inlines_toggled);
  gtk_widget_class_bind_template_callback (widget_class, place_source);
}

/* These work anywhere in the window, since the focus may leave the viewer when its row goes. */
static void
add_view_shortcuts (CapsymViewer *self)
{
  static const char *const shortcuts[][2] = {
    { "viewer.timeline", "<Control>t" },
    { "viewer.inlines", "<Control>i" },
    { "viewer.source", "<Control>u" },
    { "viewer.clear", "<Control>0" },
  };
  GtkShortcutController *controller = GTK_SHORTCUT_CONTROLLER (gtk_shortcut_controller_new ());

  gtk_shortcut_controller_set_scope (controller, GTK_SHORTCUT_SCOPE_MANAGED);
  for (gsize i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    gtk_shortcut_controller_add_shortcut (
        controller, gtk_shortcut_new (gtk_shortcut_trigger_parse_string (shortcuts[i][1]),
                                      gtk_named_action_new (shortcuts[i][0])));
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (controller));
}

static void
capsym_viewer_init (CapsymViewer *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  add_view_shortcuts (self);
  self->menu = gtk_popover_menu_new_from_model (self->menu_model);
  g_object_set (self->menu, "has-arrow", FALSE, "halign", GTK_ALIGN_START, NULL);
  gtk_widget_set_parent (self->menu, GTK_WIDGET (self));
}

GtkWidget *
capsym_viewer_new (CapsymScope *scope, const char *warnings, CapsymRecorded recorded)
{
  CapsymViewer *self = g_object_new (CAPSYM_TYPE_VIEWER, NULL);
  GtkWidget *source = capsym_source_pane_new (scope);

  self->scope = g_object_ref (scope);
  gtk_box_prepend (self->box, capsym_banner_new (scope, warnings, recorded));
  gtk_box_prepend (self->toolbar, capsym_filter_bar_new (scope));
  gtk_paned_set_start_child (self->rows, capsym_timeline_view_new_pane (scope, &self->timeline));
  g_signal_connect_swapped (self->timeline, "read", G_CALLBACK (on_timeline_read), self);
  gtk_widget_hide (source);
  gtk_paned_set_end_child (self->columns, source);
  g_signal_connect_object (scope, "changed", G_CALLBACK (on_scope_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (scope, "updated", G_CALLBACK (on_scope_updated), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (scope, "menu", G_CALLBACK (show_menu), self, G_CONNECT_SWAPPED);
  update_page (self);
  return GTK_WIDGET (self);
}
