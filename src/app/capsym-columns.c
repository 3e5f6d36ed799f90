/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-columns-private.h"

#include "app/capsym-wording-private.h"

#define MODULE_WIDTH 150

/* GTK 4.8 makes widgets for this many rows, however few can be seen. */
#define N_ROW_WIDGETS 210
#define ROWS_PER_FRAME 20

static guint64
get_weight (CapsymEntry *entry, CapsymColumn column)
{
  return column == CAPSYM_COLUMN_SELF ? capsym_entry_get_self (entry)
                                      : capsym_entry_get_total (entry);
}

static const char *
get_text (CapsymEntry *entry, CapsymColumn column)
{
  return column == CAPSYM_COLUMN_NAME ? capsym_entry_get_name (entry)
                                      : capsym_get_module_name (entry);
}

static gboolean
is_weight (CapsymColumn column)
{
  return column == CAPSYM_COLUMN_SELF || column == CAPSYM_COLUMN_TOTAL;
}

/* Weights sort in descending order, so that the first click on a header puts the largest on top. */
static int
compare (gconstpointer a, gconstpointer b, gpointer data)
{
  const CapsymColumn column = GPOINTER_TO_UINT (data);
  CapsymEntry *left = (gpointer)a, *right = (gpointer)b;

  return is_weight (column)
             ? CAPSYM_COMPARE (get_weight (right, column), get_weight (left, column))
             : g_ascii_strcasecmp (get_text (left, column), get_text (right, column));
}

void
capsym_cell_set_item (GtkWidget *cell, GtkListItem *item)
{
  g_object_set_data (G_OBJECT (cell), "item", item);
}

/* Setting a tooltip for each cell would ask the X server where the pointer is each time. */
static gboolean
on_query_tooltip (GtkWidget *cell, int x, int y, gboolean is_keyboard, GtkTooltip *tooltip,
                  GObject *factory)
{
  const CapsymCellFunc func = g_object_get_data (factory, "func");
  gpointer item = gtk_list_item_get_item (g_object_get_data (G_OBJECT (cell), "item"));
  g_autofree char *text = NULL;

  if (item != NULL)
    g_free (
        func (GTK_COLUMN_VIEW (gtk_widget_get_ancestor (cell, GTK_TYPE_COLUMN_VIEW)), item, &text));
  gtk_tooltip_set_text (tooltip, text);
  return text != NULL;
}

static void
on_setup (GObject *factory, GtkListItem *item, gpointer data)
{
  const CapsymCellStyle style = GPOINTER_TO_UINT (data);
  GtkWidget *label = gtk_label_new (NULL);

  if (style == CAPSYM_CELL_NUMBER)
    g_object_set (label, "xalign", 1.0, "width-chars", 6, NULL);
  else
    /* With no width of its own, a long name cannot push the other columns out of view. */
    g_object_set (label, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 1,
                  NULL);
  if (style != CAPSYM_CELL_NAME)
    gtk_widget_add_css_class (label, style == CAPSYM_CELL_NUMBER ? "numeric"
                                     : style == CAPSYM_CELL_CODE ? "monospace"
                                                                 : "dim-label");
  capsym_cell_set_item (label, item);
  gtk_widget_set_has_tooltip (label, TRUE);
  g_signal_connect_object (label, "query-tooltip", G_CALLBACK (on_query_tooltip), factory, 0);
  gtk_list_item_set_child (item, label);
}

static void
on_bind (GObject *factory, GtkListItem *item, GtkColumnView *table)
{
  const CapsymCellFunc func = g_object_get_data (factory, "func");
  g_autofree char *tooltip = NULL;
  g_autofree char *text = func (table, gtk_list_item_get_item (item), &tooltip);

  gtk_label_set_text (GTK_LABEL (gtk_list_item_get_child (item)), text);
}

GtkColumnViewColumn *
capsym_add_text_column (GtkColumnView *table, const char *title, CapsymCellStyle style,
                        CapsymCellFunc func)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();

  g_object_set_data (G_OBJECT (factory), "func", func);
  g_signal_connect (factory, "setup", G_CALLBACK (on_setup), GUINT_TO_POINTER (style));
  g_signal_connect_object (factory, "bind", G_CALLBACK (on_bind), table, 0);

  g_autoptr (GtkColumnViewColumn) added = gtk_column_view_column_new (title, factory);

  gtk_column_view_column_set_expand (added, style == CAPSYM_CELL_NAME || style == CAPSYM_CELL_CODE);
  gtk_column_view_column_set_fixed_width (added, style == CAPSYM_CELL_MODULE ? MODULE_WIDTH : -1);
  gtk_column_view_append_column (table, added);
  return added;
}

void
capsym_table_set_profile (GtkColumnView *table, CapsymProfile *profile)
{
  g_object_set_data_full (G_OBJECT (table), "profile", g_object_ref (profile), g_object_unref);
}

char *
capsym_table_dup_percent (GtkColumnView *table, guint64 weight, char **tooltip)
{
  CapsymProfile *profile = g_object_get_data (G_OBJECT (table), "profile");

  *tooltip = capsym_dup_share (profile, weight);
  return capsym_dup_percent (weight, capsym_profile_get_total (profile));
}

static char *
dup_self (GtkColumnView *table, gpointer entry, char **tooltip)
{
  return capsym_table_dup_percent (table, capsym_entry_get_self (entry), tooltip);
}

static char *
dup_total (GtkColumnView *table, gpointer entry, char **tooltip)
{
  return capsym_table_dup_percent (table, capsym_entry_get_total (entry), tooltip);
}

static char *
dup_name (GtkColumnView *table, gpointer entry, char **tooltip)
{
  *tooltip = capsym_dup_shortened (capsym_entry_get_name (entry));
  return g_strdup (*tooltip);
}

static char *
dup_module (GtkColumnView *table, gpointer entry, char **tooltip)
{
  *tooltip = capsym_dup_shortened (capsym_entry_get_module (entry));
  return capsym_dup_shortened (capsym_get_module_name (entry));
}

GtkColumnViewColumn *
capsym_add_column (GtkColumnView *table, CapsymColumn column, const char *title)
{
  static const CapsymCellFunc funcs[] = { dup_self, dup_total, dup_name, dup_module };
  g_autoptr (GtkCustomSorter) sorter
      = gtk_custom_sorter_new (compare, GUINT_TO_POINTER (column), NULL);
  GtkColumnViewColumn *added
      = capsym_add_text_column (table, title,
                                is_weight (column)             ? CAPSYM_CELL_NUMBER
                                : column == CAPSYM_COLUMN_NAME ? CAPSYM_CELL_NAME
                                                               : CAPSYM_CELL_MODULE,
                                funcs[column]);

  gtk_column_view_column_set_sorter (added, GTK_SORTER (sorter));
  return added;
}

GtkSingleSelection *
capsym_set_table_model (GtkColumnView *table, GListModel *items, GtkFilter *filter)
{
  GtkSortListModel *sorted
      = gtk_sort_list_model_new (items, g_object_ref (gtk_column_view_get_sorter (table)));
  GtkSliceListModel *shown = gtk_slice_list_model_new (
      G_LIST_MODEL (gtk_filter_list_model_new (G_LIST_MODEL (sorted), filter)), 0, G_MAXINT);
  g_autoptr (GtkSingleSelection) selection = gtk_single_selection_new (G_LIST_MODEL (shown));

  gtk_column_view_set_model (table, GTK_SELECTION_MODEL (selection));
  return selection;
}

static void
share_selection (GtkColumnView *table)
{
  CapsymEntry *(*get_entry) (gpointer) = g_object_get_data (G_OBJECT (table), "get-entry");
  GtkSelectionModel *selection = gtk_column_view_get_model (table);
  gpointer item = selection != NULL
                      ? gtk_single_selection_get_selected_item (GTK_SINGLE_SELECTION (selection))
                      : NULL;

  if (item != NULL && gtk_widget_get_mapped (GTK_WIDGET (table)))
    capsym_scope_select (g_object_get_data (G_OBJECT (table), "scope"), get_entry (item));
}

static void
on_secondary_click (GtkColumnView *table, int n_presses, double x, double y)
{
  GtkListItem *item = NULL;

  /* The click may be on the cell's padding, or on a part of its content. */
  for (GtkWidget *widget = gtk_widget_pick (GTK_WIDGET (table), x, y, GTK_PICK_DEFAULT);
       widget != NULL && widget != GTK_WIDGET (table) && item == NULL;
       widget = gtk_widget_get_parent (widget))
    if (gtk_widget_get_first_child (widget) != NULL)
      item = g_object_get_data (G_OBJECT (gtk_widget_get_first_child (widget)), "item");
  if (item == NULL)
    return;
  gtk_selection_model_select_item (gtk_column_view_get_model (table),
                                   gtk_list_item_get_position (item), TRUE);
  share_selection (table);
  capsym_scope_show_menu (g_object_get_data (G_OBJECT (table), "scope"), GTK_WIDGET (table), x, y);
}

void
capsym_table_share_selection (GtkColumnView *table, CapsymScope *scope,
                              CapsymEntry *(*get_entry) (gpointer item))
{
  GtkGesture *click = gtk_gesture_click_new ();

  g_object_set_data_full (G_OBJECT (table), "scope", g_object_ref (scope), g_object_unref);
  g_object_set_data (G_OBJECT (table), "get-entry", get_entry);
  g_signal_connect_object (gtk_column_view_get_model (table), "notify::selected-item",
                           G_CALLBACK (share_selection), table, G_CONNECT_SWAPPED);
  g_signal_connect (table, "map", G_CALLBACK (share_selection), NULL);
  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (click), GDK_BUTTON_SECONDARY);
  g_signal_connect_swapped (click, "released", G_CALLBACK (on_secondary_click), table);
  gtk_widget_add_controller (GTK_WIDGET (table), GTK_EVENT_CONTROLLER (click));
}

/* GTK 4.8 offers scrolling and the focus only through the table's list. */
static GtkWidget *
get_list (GtkColumnView *table)
{
  return gtk_widget_get_last_child (GTK_WIDGET (table));
}

static GtkSliceListModel *
get_shown (GtkColumnView *table)
{
  return GTK_SLICE_LIST_MODEL (
      gtk_single_selection_get_model (GTK_SINGLE_SELECTION (gtk_column_view_get_model (table))));
}

static gboolean
show_more_rows (GtkWidget *table, GdkFrameClock *clock, gpointer user_data)
{
  GtkSliceListModel *shown = get_shown (GTK_COLUMN_VIEW (table));
  const guint size = gtk_slice_list_model_get_size (shown);

  gtk_slice_list_model_set_size (shown, size < N_ROW_WIDGETS ? size + ROWS_PER_FRAME : G_MAXINT);
  return size < N_ROW_WIDGETS;
}

void
capsym_table_start_over (GtkColumnView *table)
{
  if (gtk_slice_list_model_get_size (get_shown (table)) == G_MAXINT)
    gtk_widget_add_tick_callback (GTK_WIDGET (table), show_more_rows, NULL, NULL);
  gtk_slice_list_model_set_size (get_shown (table), 1);
}

void
capsym_table_show_all_rows (GtkColumnView *table)
{
  gtk_slice_list_model_set_size (get_shown (table), G_MAXINT);
}

void
capsym_table_show_row (GtkColumnView *table, guint position, gboolean should_focus)
{
  if (position >= g_list_model_get_n_items (G_LIST_MODEL (gtk_column_view_get_model (table))))
    return;
  gtk_widget_activate_action (get_list (table), "list.scroll-to-item", "u", position);
  if (should_focus)
    gtk_widget_child_focus (get_list (table), GTK_DIR_TAB_FORWARD);
}

gboolean
capsym_table_grab_focus (GtkColumnView *table)
{
  return gtk_widget_grab_focus (get_list (table));
}

void
capsym_table_fill (GtkColumnView *table, GListStore *store, const GPtrArray *items)
{
  capsym_table_start_over (table);
  g_list_store_splice (store, 0, g_list_model_get_n_items (G_LIST_MODEL (store)), items->pdata,
                       items->len);
}
