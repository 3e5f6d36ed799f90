/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-functions-page-private.h"

#include "app/capsym-columns-private.h"
#include "app/capsym-search-private.h"
#include "app/capsym-split-private.h"

#define MODULE_WIDTH 150

struct _CapsymFunctionsPage
{
  AdwBin parent_instance;

  GtkOrientable *paned;
  GtkEditable *search;
  GtkColumnView *table;
  GtkColumnView *callers;
  GtkColumnView *callees;

  CapsymProfile *profile;
  GtkColumnViewColumn *module_column;
  GtkSingleSelection *selection;
  GtkCustomFilter *filter;
  GListStore *store;
  GListStore *caller_store;
  GListStore *callee_store;
  GCancellable *listing;
};

G_DEFINE_FINAL_TYPE (CapsymFunctionsPage, capsym_functions_page, ADW_TYPE_BIN)

static gpointer
list_neighbours (const CapsymWorkInput *input, GCancellable *cancellable, GError **error)
{
  GPtrArray *lists = g_ptr_array_new_with_free_func ((GDestroyNotify)g_ptr_array_unref);

  g_ptr_array_add (lists, capsym_profile_list_callers (input->profile, input->entry));
  g_ptr_array_add (lists, capsym_profile_list_callees (input->profile, input->entry));
  return lists;
}

static void
on_listed (gpointer owner, gpointer result, const GError *error)
{
  const CapsymFunctionsPage *self = owner;
  const GPtrArray *lists = result;

  capsym_table_fill (self->callers, self->caller_store, lists->pdata[0]);
  capsym_table_fill (self->callees, self->callee_store, lists->pdata[1]);
}

static void
on_selected (CapsymFunctionsPage *self)
{
  static const CapsymWork work = { list_neighbours, (GDestroyNotify)g_ptr_array_unref, on_listed };
  CapsymEntry *function = gtk_single_selection_get_selected_item (self->selection);

  capsym_work_cancel (&self->listing);
  g_list_store_remove_all (self->caller_store);
  g_list_store_remove_all (self->callee_store);
  if (function != NULL)
    capsym_work_start (&self->listing, &work,
                       &(CapsymWorkInput){ self->profile, .entry = function }, self);
}

static gboolean
is_match (gpointer entry, gpointer query)
{
  return capsym_query_matches (query, capsym_entry_get_name (entry))
         || capsym_query_matches (query, capsym_entry_get_module (entry));
}

static void
on_search_changed (CapsymFunctionsPage *self)
{
  const char *text = gtk_editable_get_text (self->search);

  if (*text != '\0')
    gtk_custom_filter_set_filter_func (self->filter, is_match, capsym_query_new (text),
                                       (GDestroyNotify)capsym_query_free);
  else
    gtk_custom_filter_set_filter_func (self->filter, NULL, NULL, NULL);
  capsym_table_show_row (self->table, gtk_single_selection_get_selected (self->selection), FALSE);
}

static void
on_search_activated (CapsymFunctionsPage *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self));
}

static void
on_stop_search (CapsymFunctionsPage *self)
{
  gtk_editable_set_text (self->search, "");
  gtk_widget_grab_focus (GTK_WIDGET (self));
}

static void
select_function (CapsymFunctionsPage *self, CapsymEntry *wanted, gboolean should_focus)
{
  GListModel *functions = G_LIST_MODEL (self->selection);

  capsym_table_show_all_rows (self->table);
  for (guint i = 0; i < g_list_model_get_n_items (functions); i++)
    {
      g_autoptr (CapsymEntry) entry = g_list_model_get_item (functions, i);

      if (capsym_is_same_function (entry, wanted))
        {
          gtk_single_selection_set_selected (self->selection, i);
          capsym_table_show_row (self->table, i, should_focus);
          return;
        }
    }
}

static void
on_neighbour_activated (CapsymFunctionsPage *self, guint position, GtkColumnView *view)
{
  g_autoptr (CapsymEntry) wanted
      = g_list_model_get_item (G_LIST_MODEL (gtk_column_view_get_model (view)), position);

  gtk_editable_set_text (self->search, "");
  on_search_changed (self);
  select_function (self, wanted, TRUE);
}

static void
on_sorted (CapsymFunctionsPage *self)
{
  /* Newer GTKs clear the sorter of a table that is being destroyed. */
  if (self->table == NULL)
    return;
  gtk_single_selection_set_selected (self->selection, 0);
  capsym_table_show_row (self->table, 0, FALSE);
}

static GListStore *
set_up_neighbours (CapsymFunctionsPage *self, GtkColumnView *view, const char *title)
{
  GListStore *store = g_list_store_new (CAPSYM_TYPE_ENTRY);

  capsym_add_column (view, CAPSYM_COLUMN_TOTAL, _ ("Total"));
  capsym_add_column (view, CAPSYM_COLUMN_NAME, title);
  gtk_single_selection_set_autoselect (capsym_set_table_model (view, G_LIST_MODEL (store), NULL),
                                       FALSE);
  return store;
}

static CapsymEntry *
get_entry (gpointer item)
{
  return item;
}

/* A narrow page has no room for the modules. */
static void
on_orientation_changed (CapsymFunctionsPage *self)
{
  const gboolean is_wide
      = gtk_orientable_get_orientation (self->paned) == GTK_ORIENTATION_HORIZONTAL;

  /* In GTK 4.8 a hidden column keeps a fixed width. */
  gtk_column_view_column_set_fixed_width (self->module_column, is_wide ? MODULE_WIDTH : -1);
  gtk_column_view_column_set_visible (self->module_column, is_wide);
}

static void
set_up_tables (CapsymFunctionsPage *self, CapsymScope *scope)
{
  GtkColumnViewColumn *first = capsym_add_column (self->table, CAPSYM_COLUMN_SELF, _ ("Self"));

  capsym_add_column (self->table, CAPSYM_COLUMN_TOTAL, _ ("Total"));
  capsym_add_column (self->table, CAPSYM_COLUMN_NAME, _ ("Function"));
  self->module_column = capsym_add_column (self->table, CAPSYM_COLUMN_MODULE, _ ("Module"));
  gtk_column_view_sort_by_column (self->table, first, GTK_SORT_ASCENDING);
  self->caller_store = set_up_neighbours (self, self->callers, _ ("Callers"));
  self->callee_store = set_up_neighbours (self, self->callees, _ ("Callees"));

  self->filter = gtk_custom_filter_new (NULL, NULL, NULL);
  self->store = g_list_store_new (CAPSYM_TYPE_ENTRY);
  self->selection
      = capsym_set_table_model (self->table, G_LIST_MODEL (self->store), GTK_FILTER (self->filter));
  capsym_table_share_selection (self->table, scope, get_entry);
  g_signal_connect_object (self->selection, "notify::selected-item", G_CALLBACK (on_selected), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (gtk_column_view_get_sorter (self->table), "changed",
                           G_CALLBACK (on_sorted), self, G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_swapped (self->paned, "notify::orientation", G_CALLBACK (on_orientation_changed),
                            self);
  on_orientation_changed (self);
}

void
capsym_functions_page_show (GtkWidget *page, CapsymScope *scope)
{
  CapsymFunctionsPage *self = CAPSYM_FUNCTIONS_PAGE (page);
  g_autoptr (GPtrArray) functions = capsym_profile_list_functions (scope->document->profile);

  if (self->store == NULL)
    set_up_tables (self, scope);
  g_set_object (&self->profile, scope->document->profile);
  capsym_table_set_profile (self->table, self->profile);
  capsym_table_set_profile (self->callers, self->profile);
  capsym_table_set_profile (self->callees, self->profile);
  capsym_table_fill (self->table, self->store, functions);
  on_sorted (self);
}

void
capsym_functions_page_search (CapsymFunctionsPage *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->search));
  gtk_editable_select_region (self->search, 0, -1);
}

static gboolean
capsym_functions_page_grab_focus (GtkWidget *widget)
{
  return capsym_table_grab_focus (CAPSYM_FUNCTIONS_PAGE (widget)->table);
}

static void
capsym_functions_page_dispose (GObject *object)
{
  CapsymFunctionsPage *self = CAPSYM_FUNCTIONS_PAGE (object);

  if (adw_bin_get_child (ADW_BIN (self)) != NULL && self->selection != NULL)
    g_signal_handlers_disconnect_by_data (self->selection, self);
  capsym_work_cancel (&self->listing);
  g_clear_object (&self->profile);
  G_OBJECT_CLASS (capsym_functions_page_parent_class)->dispose (object);
}

static void
capsym_functions_page_class_init (CapsymFunctionsPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = capsym_functions_page_dispose;
  widget_class->grab_focus = capsym_functions_page_grab_focus;
  g_type_ensure (CAPSYM_TYPE_SPLIT);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CAPSYM_RESOURCE ("capsym-functions-page.ui"));
  gtk_widget_class_bind_template_child (widget_class, CapsymFunctionsPage, paned);
  gtk_widget_class_bind_template_child (widget_class, CapsymFunctionsPage, search);
  gtk_widget_class_bind_template_child (widget_class, CapsymFunctionsPage, table);
  gtk_widget_class_bind_template_child (widget_class, CapsymFunctionsPage, callers);
  gtk_widget_class_bind_template_child (widget_class, CapsymFunctionsPage, callees);
  gtk_widget_class_bind_template_callback (widget_class, on_search_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_search_activated);
  gtk_widget_class_bind_template_callback (widget_class, on_stop_search);
  gtk_widget_class_bind_template_callback (widget_class, on_neighbour_activated);
}

static void
capsym_functions_page_init (CapsymFunctionsPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
