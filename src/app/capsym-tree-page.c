/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-tree-page-private.h"

#include "app/capsym-columns-private.h"
#include "app/capsym-tree-model-private.h"
#include "app/capsym-wording-private.h"
#include "app/capsym-work-private.h"

/* GtkTreeExpander has a widget for each level, which is too slow and too wide for real stacks. */
#define INDENT 10
#define MAX_INDENTED_DEPTH 2000
#define NAME_CHARACTERS 24

struct _CapsymTreePage
{
  AdwBin parent_instance;

  GtkColumnView *table;
  CapsymTreeModel *model; /* NULL until the page is shown */
  GtkSingleSelection *selection;
  GHashTable *cells; /* the GtkListItem of each name that is bound, by row */
  GCancellable *reading;
};

G_DEFINE_FINAL_TYPE (CapsymTreePage, capsym_tree_page, ADW_TYPE_BIN)

static void
update_arrow (GtkListItem *item)
{
  const CapsymTreeRow *row = gtk_list_item_get_item (item);
  GtkWidget *cell = gtk_list_item_get_child (item);
  g_autofree char *description = g_strdup_printf (!row->has_children ? _ ("Level %u")
                                                  : row->is_open     ? _ ("Level %u, open")
                                                                     : _ ("Level %u, closed"),
                                                  row->depth + 1);

  gtk_image_set_from_icon_name (GTK_IMAGE (gtk_widget_get_first_child (cell)),
                                !row->has_children ? NULL
                                : row->is_open     ? "pan-down-symbolic"
                                                   : "pan-end-symbolic");
  gtk_accessible_update_property (GTK_ACCESSIBLE (gtk_widget_get_last_child (cell)),
                                  GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, description, -1);
}

static void
set_open (CapsymTreePage *self, guint position, gboolean is_open)
{
  g_autoptr (CapsymTreeRow) row = g_list_model_get_item (G_LIST_MODEL (self->model), position);

  gtk_single_selection_set_selected (self->selection, position);
  capsym_tree_model_set_open (self->model, position, is_open);

  GtkListItem *item = g_hash_table_lookup (self->cells, row);

  if (item != NULL)
    update_arrow (item);
}

static void
on_activated (CapsymTreePage *self, guint position)
{
  g_autoptr (CapsymTreeRow) row = g_list_model_get_item (G_LIST_MODEL (self->model), position);

  set_open (self, position, !row->is_open);
}

static void
on_arrow_pressed (GtkGesture *click, int n_presses, double x, double y, GtkListItem *item)
{
  gtk_gesture_set_state (click, GTK_EVENT_SEQUENCE_CLAIMED);
  on_activated (CAPSYM_TREE_PAGE (gtk_widget_get_ancestor (gtk_list_item_get_child (item),
                                                           CAPSYM_TYPE_TREE_PAGE)),
                gtk_list_item_get_position (item));
}

static gboolean
on_key (CapsymTreePage *self, guint key, guint keycode, GdkModifierType state)
{
  const CapsymTreeRow *row = gtk_single_selection_get_selected_item (self->selection);
  const guint position = gtk_single_selection_get_selected (self->selection);

  if (row == NULL || (key != GDK_KEY_Left && key != GDK_KEY_Right)
      || (state & (GDK_CONTROL_MASK | GDK_ALT_MASK)) != 0)
    return GDK_EVENT_PROPAGATE;
  if (key == GDK_KEY_Right || row->is_open)
    set_open (self, position, key == GDK_KEY_Right);
  else
    {
      const guint parent = capsym_tree_model_find_parent (self->model, position);

      gtk_single_selection_set_selected (self->selection, parent);
      capsym_table_show_row (self->table, parent, TRUE);
    }
  return GDK_EVENT_STOP;
}

static gboolean
on_query_tooltip (GtkWidget *cell, int x, int y, gboolean is_keyboard, GtkTooltip *tooltip)
{
  gtk_tooltip_set_text (tooltip, gtk_label_get_text (GTK_LABEL (gtk_widget_get_last_child (cell))));
  return TRUE;
}

static void
on_setup (CapsymTreePage *self, GtkListItem *item)
{
  GtkWidget *cell = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 4);
  GtkWidget *arrow
      = g_object_new (GTK_TYPE_IMAGE, "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
  GtkGesture *click = gtk_gesture_click_new ();

  g_signal_connect (click, "pressed", G_CALLBACK (on_arrow_pressed), item);
  gtk_widget_add_controller (arrow, GTK_EVENT_CONTROLLER (click));
  gtk_box_append (GTK_BOX (cell), arrow);
  gtk_box_append (GTK_BOX (cell),
                  g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "ellipsize",
                                PANGO_ELLIPSIZE_END, "width-chars", NAME_CHARACTERS,
                                "max-width-chars", NAME_CHARACTERS, NULL));
  capsym_cell_set_item (cell, item);
  gtk_widget_set_has_tooltip (cell, TRUE);
  g_signal_connect (cell, "query-tooltip", G_CALLBACK (on_query_tooltip), NULL);
  gtk_list_item_set_child (item, cell);
}

static void
on_bind (CapsymTreePage *self, GtkListItem *item)
{
  CapsymTreeRow *row = gtk_list_item_get_item (item);
  GtkWidget *cell = gtk_list_item_get_child (item);
  g_autofree char *name = capsym_dup_shortened (capsym_entry_get_name (row->entry));

  gtk_widget_set_margin_start (cell, INDENT * (int)MIN (row->depth, MAX_INDENTED_DEPTH));
  gtk_label_set_text (GTK_LABEL (gtk_widget_get_last_child (cell)), name);
  update_arrow (item);
  g_hash_table_insert (self->cells, row, item);
}

static void
on_unbind (CapsymTreePage *self, GtkListItem *item)
{
  g_hash_table_remove (self->cells, gtk_list_item_get_item (item));
}

static char *
dup_total (GtkColumnView *table, gpointer row, char **tooltip)
{
  return capsym_table_dup_percent (table, CAPSYM_TREE_ROW (row)->total_weight, tooltip);
}

static char *
dup_self (GtkColumnView *table, gpointer row, char **tooltip)
{
  return capsym_table_dup_percent (table, CAPSYM_TREE_ROW (row)->self_weight, tooltip);
}

static char *
dup_module (GtkColumnView *table, gpointer row, char **tooltip)
{
  return capsym_dup_shortened (capsym_get_module_name (CAPSYM_TREE_ROW (row)->entry));
}

static CapsymEntry *
get_entry (gpointer row)
{
  return CAPSYM_TREE_ROW (row)->entry;
}

static void
set_up_table (CapsymTreePage *self, CapsymScope *scope, gboolean is_bottom_up)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  g_autoptr (GtkColumnViewColumn) names = gtk_column_view_column_new (
      is_bottom_up ? _ ("Function and Its Callers") : _ ("Function and Its Callees"), factory);
  GtkEventController *keys = gtk_event_controller_key_new ();

  g_signal_connect_object (factory, "setup", G_CALLBACK (on_setup), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (factory, "bind", G_CALLBACK (on_bind), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (factory, "unbind", G_CALLBACK (on_unbind), self, G_CONNECT_SWAPPED);
  capsym_add_text_column (self->table, is_bottom_up ? _ ("Self") : _ ("Total"), CAPSYM_CELL_NUMBER,
                          dup_total);
  if (!is_bottom_up)
    capsym_add_text_column (self->table, _ ("Self"), CAPSYM_CELL_NUMBER, dup_self);
  gtk_column_view_column_set_expand (names, TRUE);
  gtk_column_view_append_column (self->table, names);
  capsym_add_text_column (self->table, _ ("Module"), CAPSYM_CELL_MODULE, dup_module);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->table), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  is_bottom_up ? _ ("Bottom Up") : _ ("Top Down"), -1);

  self->model = g_object_new (CAPSYM_TYPE_TREE_MODEL, NULL);
  self->selection = capsym_set_table_model (self->table, G_LIST_MODEL (self->model), NULL);
  capsym_table_share_selection (self->table, scope, get_entry);
  g_signal_connect_swapped (self->table, "activate", G_CALLBACK (on_activated), self);
  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key), self);
  gtk_widget_add_controller (GTK_WIDGET (self->table), keys);
}

/* With no stacks, there is no tree of callers either. */
static void
show_profile (gpointer owner, gpointer profile, const GError *error)
{
  CapsymTreePage *self = owner;

  gtk_widget_set_opacity (GTK_WIDGET (self->table), 1);
  if (profile != NULL)
    capsym_table_set_profile (self->table, profile);
  capsym_table_start_over (self->table);
  capsym_tree_model_set_profile (self->model, profile);
  gtk_single_selection_set_selected (self->selection, 0);
  capsym_table_show_row (self->table, 0, gtk_widget_get_focus_child (GTK_WIDGET (self)) != NULL);
}

void
capsym_tree_page_show_top_down (GtkWidget *page, CapsymScope *scope)
{
  CapsymTreePage *self = CAPSYM_TREE_PAGE (page);

  if (self->model == NULL)
    set_up_table (self, scope, FALSE);
  show_profile (self, scope->document->profile, NULL);
}

static gpointer
read_callers (const CapsymWorkInput *input, GCancellable *cancellable, GError **error)
{
  g_autoptr (CapsymProfile) profile
      = capsym_profile_refilter (input->profile, input->filter, error);

  return profile != NULL
                 && capsym_profile_read_tree (profile, "*", CAPSYM_MIN_TREE_PERCENT, cancellable,
                                              error)
             ? g_steal_pointer (&profile)
             : NULL;
}

void
capsym_tree_page_show_bottom_up (GtkWidget *page, CapsymScope *scope)
{
  static const CapsymWork work = { read_callers, g_object_unref, show_profile };
  CapsymTreePage *self = CAPSYM_TREE_PAGE (page);

  if (self->model == NULL)
    set_up_table (self, scope, TRUE);
  gtk_widget_set_opacity (GTK_WIDGET (self->table), 0.4);
  capsym_work_start (&self->reading, &work,
                     &(CapsymWorkInput){ scope->document->profile, scope->document->filter }, self);
}

static gboolean
capsym_tree_page_grab_focus (GtkWidget *widget)
{
  return capsym_table_grab_focus (CAPSYM_TREE_PAGE (widget)->table);
}

static void
capsym_tree_page_dispose (GObject *object)
{
  capsym_work_cancel (&CAPSYM_TREE_PAGE (object)->reading);
  G_OBJECT_CLASS (capsym_tree_page_parent_class)->dispose (object);
}

static void
capsym_tree_page_finalize (GObject *object)
{
  g_hash_table_unref (CAPSYM_TREE_PAGE (object)->cells);
  G_OBJECT_CLASS (capsym_tree_page_parent_class)->finalize (object);
}

static void
capsym_tree_page_class_init (CapsymTreePageClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = capsym_tree_page_dispose;
  G_OBJECT_CLASS (klass)->finalize = capsym_tree_page_finalize;
  GTK_WIDGET_CLASS (klass)->grab_focus = capsym_tree_page_grab_focus;
}

static void
capsym_tree_page_init (CapsymTreePage *self)
{
  self->cells = g_hash_table_new (NULL, NULL);
  self->table = g_object_new (GTK_TYPE_COLUMN_VIEW, "reorderable", FALSE, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (self->table), "data-table");
  adw_bin_set_child (ADW_BIN (self),
                     g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->table, NULL));
}
