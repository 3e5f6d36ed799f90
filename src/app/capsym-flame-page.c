/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-flame-page-private.h"

#include "app/capsym-flame-graph-private.h"
#include "app/capsym-search-private.h"
#include "app/capsym-wording-private.h"

struct _CapsymFlamePage
{
  AdwBin parent_instance;

  GtkWidget *content;
  GtkWidget *empty;
  GtkEditable *search;
  GtkLabel *matches;
  GtkWidget *zoom_out;
  GtkWidget *show_all;
  CapsymFlameGraph *graph;
  GtkLabel *name;
  GtkLabel *share;

  CapsymScope *scope;
  GCancellable *searching;
  GArray *found; /* the nodes that match */
  guint n_visited;
  gboolean should_select_match; /* Enter was pressed before the search had finished */
};

G_DEFINE_FINAL_TYPE (CapsymFlamePage, capsym_flame_page, ADW_TYPE_BIN)

static void
on_graph_changed (CapsymFlamePage *self)
{
  const CapsymFlameGraph *graph = self->graph;
  g_autofree char *name = capsym_dup_node_name (graph->profile, graph->selected);
  g_autofree char *share = capsym_dup_share (
      graph->profile, capsym_profile_get_node_total (graph->profile, graph->selected));

  gtk_label_set_text (self->name, name);
  gtk_label_set_text (self->share, share);
  gtk_widget_set_sensitive (self->zoom_out, graph->zoomed != 0);
  gtk_widget_set_sensitive (self->show_all, graph->zoomed != 0);
  capsym_scope_select (self->scope,
                       capsym_profile_get_node_entry (graph->profile, graph->selected));
}

static void
on_graph_menu (CapsymFlamePage *self, double x, double y)
{
  capsym_scope_show_menu (self->scope, GTK_WIDGET (self->graph), x, y);
}

static void
on_zoom_out (CapsymFlamePage *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->graph));
  capsym_flame_graph_zoom_out (self->graph);
}

static void
on_show_all (CapsymFlamePage *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->graph));
  capsym_flame_graph_zoom (self->graph, 0);
}

static void
on_next_match (CapsymFlamePage *self)
{
  const GArray *nodes = self->found;

  self->should_select_match = nodes == NULL && self->searching != NULL;
  if (nodes != NULL && nodes->len > 0)
    {
      capsym_flame_graph_select (self->graph,
                                 g_array_index (nodes, guint, self->n_visited++ % nodes->len));
      gtk_widget_grab_focus (GTK_WIDGET (self->graph));
    }
}

static void
on_found (gpointer owner, gpointer result, const GError *error)
{
  CapsymFlamePage *self = owner;
  const CapsymMatches *found = result;
  g_autofree char *percent
      = capsym_dup_percent (found->weight, capsym_profile_get_total (self->graph->profile));
  /* Translators: the share of the profile that a search found, such as 12.5% */
  g_autofree char *text = g_strdup_printf (_ ("%s matched"), percent);

  self->found = g_array_ref (found->nodes);
  gtk_label_set_text (self->matches, found->weight > 0 ? text : _ ("No matches"));
  capsym_flame_graph_set_matches (self->graph, found->entries);
  if (self->should_select_match)
    on_next_match (self);
}

static void
clear_search (CapsymFlamePage *self)
{
  capsym_work_cancel (&self->searching);
  g_clear_pointer (&self->found, g_array_unref);
  self->n_visited = 0;
  self->should_select_match = FALSE;
}

static void
on_search_changed (CapsymFlamePage *self)
{
  static const CapsymWork work = { capsym_search_tree, capsym_matches_free, on_found };
  const char *query = gtk_editable_get_text (self->search);

  clear_search (self);
  gtk_widget_set_visible (GTK_WIDGET (self->matches), *query != '\0');
  if (*query == '\0')
    capsym_flame_graph_set_matches (self->graph, NULL);
  else
    capsym_work_start (&self->searching, &work,
                       &(CapsymWorkInput){ self->graph->profile, .text = (char *)query }, self);
}

static void
on_stop_search (CapsymFlamePage *self)
{
  gtk_editable_set_text (self->search, "");
  gtk_widget_grab_focus (GTK_WIDGET (self->graph));
}

static gboolean
on_next_match_key (GtkWidget *widget, GVariant *args, gpointer user_data)
{
  on_next_match (CAPSYM_FLAME_PAGE (widget));
  return TRUE;
}

void
capsym_flame_page_search (CapsymFlamePage *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->search));
  gtk_editable_select_region (self->search, 0, -1);
}

void
capsym_flame_page_show (GtkWidget *page, CapsymScope *scope)
{
  CapsymFlamePage *self = CAPSYM_FLAME_PAGE (page);
  CapsymProfile *profile = scope->document->profile;
  const gboolean is_empty = capsym_profile_get_total (profile) == 0;

  g_set_object (&self->scope, scope);
  capsym_flame_graph_set_profile (self->graph, profile);
  on_search_changed (self);
  gtk_widget_set_visible (self->content, !is_empty);
  gtk_widget_set_visible (self->empty, is_empty);
  adw_status_page_set_description (
      ADW_STATUS_PAGE (self->empty),
      capsym_event_get_n_samples (capsym_profile_get_event (profile)) > 0
          ? _ ("No call stack matches the filters")
          : _ ("Call stacks were not sampled, or the programs were idle or ended at once"));
}

static gboolean
capsym_flame_page_grab_focus (GtkWidget *widget)
{
  CapsymFlamePage *self = CAPSYM_FLAME_PAGE (widget);
  return gtk_widget_get_visible (self->content) && gtk_widget_grab_focus (GTK_WIDGET (self->graph));
}

static void
capsym_flame_page_dispose (GObject *object)
{
  clear_search (CAPSYM_FLAME_PAGE (object));
  g_clear_object (&CAPSYM_FLAME_PAGE (object)->scope);
  G_OBJECT_CLASS (capsym_flame_page_parent_class)->dispose (object);
}

static void
capsym_flame_page_class_init (CapsymFlamePageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = capsym_flame_page_dispose;
  widget_class->grab_focus = capsym_flame_page_grab_focus;
  gtk_widget_class_add_binding (widget_class, GDK_KEY_g, GDK_CONTROL_MASK, on_next_match_key, NULL);
  g_type_ensure (CAPSYM_TYPE_FLAME_GRAPH);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CAPSYM_RESOURCE ("capsym-flame-page.ui"));
  gtk_widget_class_bind_template_child (widget_class, CapsymFlamePage, content);
  gtk_widget_class_bind_template_child (widget_class, CapsymFlamePage, empty);
  gtk_widget_class_bind_template_child (widget_class, CapsymFlamePage, search);
  gtk_widget_class_bind_template_child (widget_class, CapsymFlamePage, matches);
  gtk_widget_class_bind_template_child (widget_class, CapsymFlamePage, zoom_out);
  gtk_widget_class_bind_template_child (widget_class, CapsymFlamePage, show_all);
  gtk_widget_class_bind_template_child (widget_class, CapsymFlamePage, graph);
  gtk_widget_class_bind_template_child (widget_class, CapsymFlamePage, name);
  gtk_widget_class_bind_template_child (widget_class, CapsymFlamePage, share);
  gtk_widget_class_bind_template_callback (widget_class, on_graph_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_graph_menu);
  gtk_widget_class_bind_template_callback (widget_class, on_zoom_out);
  gtk_widget_class_bind_template_callback (widget_class, on_show_all);
  gtk_widget_class_bind_template_callback (widget_class, on_next_match);
  gtk_widget_class_bind_template_callback (widget_class, on_search_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_stop_search);
}

static void
capsym_flame_page_init (CapsymFlamePage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
