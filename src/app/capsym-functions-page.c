#include "app/capsym-functions-page-private.h"

#include "app/capsym-columns-private.h"

/* Below this width the callers go under the table, and the modules are left out. */
#define NARROW_WIDTH 760
#define MODULE_WIDTH 150

struct _CapsymFunctionsPage
{
  GtkWidget parent_instance;

  GtkWidget *paned;
  GtkEditable *search;
  GtkColumnView *table;
  GtkColumnView *callers;
  GtkColumnView *callees;

  CapsymProfile *profile;
  GtkColumnViewColumn *module_column;
  GtkSingleSelection *selection;
  GtkCustomFilter *filter;
  GListStore *caller_store;
  GListStore *callee_store;
  GCancellable *listing;
  guint orientation_source;
};

G_DEFINE_FINAL_TYPE (CapsymFunctionsPage, capsym_functions_page, GTK_TYPE_WIDGET)

static void
fill (GListStore *store, const GPtrArray *entries)
{
  g_list_store_splice (store, 0, g_list_model_get_n_items (G_LIST_MODEL (store)), entries->pdata,
                       entries->len);
}

static void
list_in_thread (GTask *task, gpointer profile, gpointer function, GCancellable *cancellable)
{
  if (g_task_return_error_if_cancelled (task))
    return;

  GPtrArray *lists = g_ptr_array_new_with_free_func ((GDestroyNotify)g_ptr_array_unref);
  g_ptr_array_add (lists, capsym_profile_list_callers (profile, function));
  g_ptr_array_add (lists, capsym_profile_list_callees (profile, function));
  g_task_return_pointer (task, lists, (GDestroyNotify)g_ptr_array_unref);
}

static void
on_listed (GObject *profile, GAsyncResult *result, gpointer user_data)
{
  /* The page may be gone if the listing was cancelled. */
  g_autoptr (GPtrArray) lists = g_task_propagate_pointer (G_TASK (result), NULL);
  if (lists == NULL)
    return;

  CapsymFunctionsPage *self = user_data;
  fill (self->caller_store, lists->pdata[0]);
  fill (self->callee_store, lists->pdata[1]);
}

static void
on_selected (CapsymFunctionsPage *self)
{
  CapsymEntry *function = gtk_single_selection_get_selected_item (self->selection);

  g_cancellable_cancel (self->listing);
  g_clear_object (&self->listing);
  g_list_store_remove_all (self->caller_store);
  g_list_store_remove_all (self->callee_store);
  if (function == NULL)
    return;

  self->listing = g_cancellable_new ();
  g_autoptr (GTask) task = g_task_new (self->profile, self->listing, on_listed, self);
  g_task_set_task_data (task, g_object_ref (function), g_object_unref);
  g_task_run_in_thread (task, list_in_thread);
}

static void
show_row (CapsymFunctionsPage *self, guint position, gboolean should_focus)
{
  /* GTK 4.8 offers this only as an action of the table's list. */
  GtkWidget *list = gtk_widget_get_last_child (GTK_WIDGET (self->table));

  if (position >= g_list_model_get_n_items (G_LIST_MODEL (self->selection)))
    return;
  gtk_widget_activate_action (list, "list.scroll-to-item", "u", position);
  if (should_focus)
    gtk_widget_child_focus (list, GTK_DIR_TAB_FORWARD);
}

static gboolean
is_match (gpointer entry, gpointer query)
{
  return strcasestr (capsym_entry_get_name (entry), query) != NULL
         || strcasestr (capsym_entry_get_module (entry), query) != NULL;
}

static void
on_search_changed (CapsymFunctionsPage *self)
{
  const char *query = gtk_editable_get_text (self->search);

  if (*query != '\0')
    gtk_custom_filter_set_filter_func (self->filter, is_match, g_strdup (query), g_free);
  else
    gtk_custom_filter_set_filter_func (self->filter, NULL, NULL, NULL);
  show_row (self, gtk_single_selection_get_selected (self->selection), FALSE);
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
on_neighbour_activated (CapsymFunctionsPage *self, guint position, GtkColumnView *view)
{
  g_autoptr (CapsymEntry) wanted
      = g_list_model_get_item (G_LIST_MODEL (gtk_column_view_get_model (view)), position);
  GListModel *functions = G_LIST_MODEL (self->selection);

  gtk_editable_set_text (self->search, "");
  for (guint i = 0; i < g_list_model_get_n_items (functions); i++)
    {
      g_autoptr (CapsymEntry) entry = g_list_model_get_item (functions, i);
      if (g_str_equal (capsym_entry_get_name (entry), capsym_entry_get_name (wanted))
          && g_str_equal (capsym_entry_get_module (entry), capsym_entry_get_module (wanted)))
        {
          gtk_single_selection_set_selected (self->selection, i);
          show_row (self, i, TRUE);
          return;
        }
    }
}

static void
on_sorted (CapsymFunctionsPage *self)
{
  gtk_single_selection_set_selected (self->selection, 0);
  show_row (self, 0, FALSE);
}

static GListStore *
set_up_neighbours (CapsymFunctionsPage *self, GtkColumnView *view, const char *title)
{
  GListStore *store = g_list_store_new (CAPSYM_TYPE_ENTRY);

  capsym_add_column (view, CAPSYM_COLUMN_TOTAL, _ ("Total"), self->profile);
  capsym_add_column (view, CAPSYM_COLUMN_NAME, title, self->profile);
  gtk_single_selection_set_autoselect (capsym_set_table_model (view, G_LIST_MODEL (store), NULL),
                                       FALSE);
  return store;
}

void
capsym_functions_page_set_document (CapsymFunctionsPage *self, CapsymDocument *document)
{
  CapsymProfile *profile = self->profile = g_object_ref (document->profile);
  GtkColumnViewColumn *first
      = capsym_add_column (self->table, CAPSYM_COLUMN_SELF, _ ("Self"), profile);

  capsym_add_column (self->table, CAPSYM_COLUMN_TOTAL, _ ("Total"), profile);
  capsym_add_column (self->table, CAPSYM_COLUMN_NAME, _ ("Function"), profile);
  self->module_column
      = capsym_add_column (self->table, CAPSYM_COLUMN_MODULE, _ ("Module"), profile);
  gtk_column_view_column_set_fixed_width (self->module_column, MODULE_WIDTH);
  gtk_column_view_sort_by_column (self->table, first, GTK_SORT_ASCENDING);
  self->caller_store = set_up_neighbours (self, self->callers, _ ("Callers"));
  self->callee_store = set_up_neighbours (self, self->callees, _ ("Callees"));

  self->filter = gtk_custom_filter_new (NULL, NULL, NULL);
  self->selection = capsym_set_table_model (
      self->table, g_object_ref (G_LIST_MODEL (document->functions)), GTK_FILTER (self->filter));
  g_signal_connect_object (self->selection, "notify::selected-item", G_CALLBACK (on_selected), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (gtk_column_view_get_sorter (self->table), "changed",
                           G_CALLBACK (on_sorted), self, G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  on_selected (self);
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
  return gtk_widget_grab_focus (
      gtk_widget_get_last_child (GTK_WIDGET (CAPSYM_FUNCTIONS_PAGE (widget)->table)));
}

static GtkOrientation
get_wanted_orientation (CapsymFunctionsPage *self)
{
  return gtk_widget_get_width (GTK_WIDGET (self)) < NARROW_WIDTH ? GTK_ORIENTATION_VERTICAL
                                                                 : GTK_ORIENTATION_HORIZONTAL;
}

static gboolean
update_orientation (gpointer data)
{
  CapsymFunctionsPage *self = data;
  const GtkOrientation orientation = get_wanted_orientation (self);

  self->orientation_source = 0;
  g_object_set (self->paned, "orientation", orientation, "position-set", FALSE, NULL);

  /* In GTK 4.8 a hidden column keeps a fixed width. */
  gtk_column_view_column_set_fixed_width (
      self->module_column, orientation == GTK_ORIENTATION_HORIZONTAL ? MODULE_WIDTH : -1);
  gtk_column_view_column_set_visible (self->module_column,
                                      orientation == GTK_ORIENTATION_HORIZONTAL);
  return G_SOURCE_REMOVE;
}

/* Reports the narrow layout's minimum width even in the wide one, so that the window can shrink. */
static void
capsym_functions_page_measure (GtkWidget *widget, GtkOrientation orientation, int for_size,
                               int *minimum, int *natural, int *minimum_baseline,
                               int *natural_baseline)
{
  gtk_widget_measure (CAPSYM_FUNCTIONS_PAGE (widget)->paned, orientation, -1, minimum, natural,
                      NULL, NULL);
  if (orientation == GTK_ORIENTATION_HORIZONTAL)
    *minimum = 0;
}

static void
capsym_functions_page_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  CapsymFunctionsPage *self = CAPSYM_FUNCTIONS_PAGE (widget);
  int minimum;

  gtk_widget_measure (self->paned, GTK_ORIENTATION_HORIZONTAL, -1, &minimum, NULL, NULL, NULL);
  gtk_widget_allocate (self->paned, MAX (width, minimum), height, baseline, NULL);
  if (self->orientation_source == 0
      && get_wanted_orientation (self)
             != gtk_orientable_get_orientation (GTK_ORIENTABLE (self->paned)))
    self->orientation_source = g_idle_add (update_orientation, self);
}

static void
capsym_functions_page_dispose (GObject *object)
{
  CapsymFunctionsPage *self = CAPSYM_FUNCTIONS_PAGE (object);

  if (self->paned != NULL)
    g_signal_handlers_disconnect_by_data (self->selection, self);
  g_cancellable_cancel (self->listing);
  g_clear_object (&self->listing);
  g_clear_handle_id (&self->orientation_source, g_source_remove);
  g_clear_pointer (&self->paned, gtk_widget_unparent);
  g_clear_object (&self->profile);
  G_OBJECT_CLASS (capsym_functions_page_parent_class)->dispose (object);
}

static void
capsym_functions_page_class_init (CapsymFunctionsPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = capsym_functions_page_dispose;
  widget_class->grab_focus = capsym_functions_page_grab_focus;
  widget_class->measure = capsym_functions_page_measure;
  widget_class->size_allocate = capsym_functions_page_size_allocate;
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
