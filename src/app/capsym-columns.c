#include "app/capsym-columns-private.h"

#include "app/capsym-wording-private.h"

static guint64
get_weight (CapsymEntry *entry, CapsymColumn column)
{
  return column == CAPSYM_COLUMN_SELF ? capsym_entry_get_self (entry)
                                      : capsym_entry_get_total (entry);
}

static const char *
get_text (CapsymEntry *entry, CapsymColumn column)
{
  const char *module = capsym_entry_get_module (entry);

  if (column == CAPSYM_COLUMN_NAME)
    return capsym_entry_get_name (entry);
  return *module == '/' ? strrchr (module, '/') + 1 : module;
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

static CapsymColumn
get_column (GObject *factory)
{
  return GPOINTER_TO_UINT (g_object_get_data (factory, "column"));
}

static void
on_setup (GObject *factory, GtkListItem *item)
{
  GtkWidget *label = gtk_label_new (NULL);

  if (is_weight (get_column (factory)))
    {
      g_object_set (label, "xalign", 1.0, "width-chars", 6, NULL);
      gtk_widget_add_css_class (label, "numeric");
    }
  else
    /* With no width of its own, a long name cannot push the other columns out of view. */
    g_object_set (label, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 1,
                  NULL);
  if (get_column (factory) == CAPSYM_COLUMN_MODULE)
    gtk_widget_add_css_class (label, "dim-label");
  gtk_list_item_set_child (item, label);
}

static void
on_bind (GObject *factory, GtkListItem *item, CapsymProfile *profile)
{
  const CapsymColumn column = get_column (factory);
  CapsymEntry *entry = gtk_list_item_get_item (item);
  g_autofree char *text = NULL;
  g_autofree char *tooltip = NULL;

  if (is_weight (column))
    {
      text = capsym_dup_percent (get_weight (entry, column),
                                 capsym_profile_get_node_total (profile, 0));
      tooltip = capsym_dup_share (profile, get_weight (entry, column));
    }
  else
    {
      text = capsym_dup_shortened (get_text (entry, column));
      tooltip = capsym_dup_shortened (
          column == CAPSYM_COLUMN_NAME ? text : capsym_entry_get_module (entry));
    }
  g_object_set (gtk_list_item_get_child (item), "label", text, "tooltip-text", tooltip, NULL);
}

GtkColumnViewColumn *
capsym_add_column (GtkColumnView *table, CapsymColumn column, const char *title,
                   CapsymProfile *profile)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  g_autoptr (GtkCustomSorter) sorter
      = gtk_custom_sorter_new (compare, GUINT_TO_POINTER (column), NULL);

  g_object_set_data (G_OBJECT (factory), "column", GUINT_TO_POINTER (column));
  g_signal_connect (factory, "setup", G_CALLBACK (on_setup), NULL);
  g_signal_connect_object (factory, "bind", G_CALLBACK (on_bind), profile, 0);

  g_autoptr (GtkColumnViewColumn) added = gtk_column_view_column_new (title, factory);
  gtk_column_view_column_set_sorter (added, GTK_SORTER (sorter));
  gtk_column_view_column_set_expand (added, column == CAPSYM_COLUMN_NAME);
  gtk_column_view_append_column (table, added);
  return added;
}

GtkSingleSelection *
capsym_set_table_model (GtkColumnView *table, GListModel *entries, GtkFilter *filter)
{
  GtkSortListModel *sorted
      = gtk_sort_list_model_new (entries, g_object_ref (gtk_column_view_get_sorter (table)));
  g_autoptr (GtkSingleSelection) selection = gtk_single_selection_new (
      G_LIST_MODEL (gtk_filter_list_model_new (G_LIST_MODEL (sorted), filter)));

  gtk_column_view_set_model (table, GTK_SELECTION_MODEL (selection));
  return selection;
}
