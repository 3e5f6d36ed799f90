/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-compare-page-private.h"

#include "app/capsym-columns-private.h"
#include "app/capsym-wording-private.h"
#include "app/capsym-work-private.h"

struct _CapsymComparePage
{
  AdwBin parent_instance;

  GtkLabel *note;
  GtkColumnView *table;

  CapsymScope *scope;
  char *path;
  GListStore *changes;
  CapsymComparison *comparison;
  GCancellable *comparing;
};

G_DEFINE_FINAL_TYPE (CapsymComparePage, capsym_compare_page, ADW_TYPE_BIN)

static char *
dup_cost (GtkColumnView *table, const char *sign, double cost)
{
  const CapsymComparePage *self = CAPSYM_COMPARE_PAGE (
      gtk_widget_get_ancestor (GTK_WIDGET (table), CAPSYM_TYPE_COMPARE_PAGE));
  g_autofree char *text = capsym_comparison_format_cost (self->comparison, cost);

  return g_strconcat (sign, text, NULL);
}

static char *
dup_old (GtkColumnView *table, gpointer change, char **tooltip)
{
  return dup_cost (table, "", capsym_change_get_cost (change, CAPSYM_SIDE_OLD));
}

static char *
dup_new (GtkColumnView *table, gpointer change, char **tooltip)
{
  return dup_cost (table, "", capsym_change_get_cost (change, CAPSYM_SIDE_NEW));
}

static char *
dup_difference (GtkColumnView *table, gpointer change, char **tooltip)
{
  const double difference = capsym_change_get_difference (change);

  return dup_cost (table, difference > 0 ? "+" : "", difference);
}

static char *
dup_margin (GtkColumnView *table, gpointer change, char **tooltip)
{
  return dup_cost (table, "±", capsym_change_get_margin (change));
}

static char *
dup_verdict (GtkColumnView *table, gpointer change, char **tooltip)
{
  return g_strdup (!capsym_change_is_significant (change)      ? _ ("within the noise")
                   : capsym_change_get_difference (change) > 0 ? _ ("more")
                                                               : _ ("less"));
}

static char *
dup_name (GtkColumnView *table, gpointer change, char **tooltip)
{
  CapsymEntry *entry = capsym_change_get_entry (change);
  g_autofree char *name = capsym_dup_shortened (capsym_entry_get_name (entry));

  *tooltip = g_strjoin ("\n", name, capsym_entry_get_module (entry), NULL);
  return g_strdup_printf ("%s · %s", name, capsym_get_module_name (entry));
}

static gpointer
compare (const CapsymWorkInput *input, GCancellable *cancellable, GError **error)
{
  g_autoptr (CapsymComparison) comparison
      = capsym_comparison_new (CAPSYM_GROUPING_FUNCTION, CAPSYM_COMPARISON_NONE);
  g_autoptr (CapsymCapture) capture = capsym_capture_open (input->text, cancellable, error);
  g_autoptr (CapsymProfile) old
      = capture != NULL ? capsym_profile_open (capture, input->filter, error) : NULL;
  g_autoptr (CapsymProfile) own
      = old != NULL ? capsym_profile_refilter (input->profile, input->filter, error) : NULL;

  if (own == NULL
      || !capsym_comparison_add_run (comparison, CAPSYM_SIDE_OLD, old, cancellable, error)
      || !capsym_comparison_add_run (comparison, CAPSYM_SIDE_NEW, own, cancellable, error))
    return NULL;

  /* This works out the margins, which the window's thread should not. */
  capsym_comparison_get_total (comparison);
  return g_steal_pointer (&comparison);
}

static char *
dup_summary (CapsymComparePage *self)
{
  CapsymChange *total = capsym_comparison_get_total (self->comparison);
  g_autofree char *name = g_filename_display_basename (self->path);
  g_autofree char *old = dup_old (self->table, total, NULL),
                  *own = dup_new (self->table, total, NULL);
  g_autofree char *method = capsym_comparison_dup_method (self->comparison);
  g_auto (GStrv) warnings = capsym_comparison_dup_warnings (self->comparison);
  GString *text = g_string_new (NULL);

  /* Translators: a file, two costs such as 1.2 s, and a sentence */
  g_string_printf (
      text,
      _ ("The old capture is “%s”, with a total of %s; the new one is this capture, with %s. %s"),
      name, old, own, method);
  if (capsym_scope_has_range (self->scope) || self->scope->tids->len > 0)
    g_string_append_printf (text, "\n%s",
                            _ ("The comparison covers all threads and the whole recording, "
                               "regardless of the selection."));
  for (guint i = 0; warnings[i] != NULL; i++)
    g_string_append_printf (text, "\n%s", warnings[i]);
  return g_string_free (text, FALSE);
}

static int
compare_significance (gconstpointer a, gconstpointer b)
{
  return capsym_change_is_significant (*(CapsymChange *const *)b)
         - capsym_change_is_significant (*(CapsymChange *const *)a);
}

static void
on_compared (gpointer owner, gpointer comparison, const GError *error)
{
  CapsymComparePage *self = owner;

  g_set_object (&self->comparison, comparison);

  g_autofree char *text
      = error != NULL ? g_utf8_make_valid (error->message, -1) : dup_summary (self);

  g_object_set (self->note, "label", text, "tooltip-text", text, NULL);
  if (comparison == NULL)
    return;

  g_autoptr (GPtrArray) changes = capsym_comparison_list_changes (comparison);

  g_ptr_array_sort (changes, compare_significance);
  capsym_table_fill (self->table, self->changes, changes);
}

void
capsym_compare_page_set_path (CapsymComparePage *self, const char *path)
{
  g_free (self->path);
  self->path = g_strdup (path);
}

static CapsymEntry *
get_entry (gpointer change)
{
  return capsym_change_get_entry (change);
}

void
capsym_compare_page_show (GtkWidget *page, CapsymScope *scope)
{
  static const CapsymWork work = { compare, g_object_unref, on_compared };
  CapsymComparePage *self = CAPSYM_COMPARE_PAGE (page);
  g_autoptr (CapsymFilter) filter = capsym_scope_new_filter (scope, FALSE);

  if (g_set_object (&self->scope, scope))
    capsym_table_share_selection (self->table, scope, get_entry);
  g_list_store_remove_all (self->changes);
  gtk_label_set_text (self->note, _ ("Comparing…"));
  capsym_work_start (&self->comparing, &work,
                     &(CapsymWorkInput){ scope->document->profile, filter, .text = self->path },
                     self);
}

static void
capsym_compare_page_dispose (GObject *object)
{
  CapsymComparePage *self = CAPSYM_COMPARE_PAGE (object);

  capsym_work_cancel (&self->comparing);
  g_clear_object (&self->scope);
  g_clear_object (&self->comparison);
  g_clear_pointer (&self->path, g_free);
  G_OBJECT_CLASS (capsym_compare_page_parent_class)->dispose (object);
}

static void
capsym_compare_page_class_init (CapsymComparePageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = capsym_compare_page_dispose;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CAPSYM_RESOURCE ("capsym-compare-page.ui"));
  gtk_widget_class_bind_template_child (widget_class, CapsymComparePage, note);
  gtk_widget_class_bind_template_child (widget_class, CapsymComparePage, table);
}

static void
capsym_compare_page_init (CapsymComparePage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  capsym_add_text_column (self->table, _ ("Change"), CAPSYM_CELL_NUMBER, dup_difference);
  capsym_add_text_column (self->table, _ ("Margin"), CAPSYM_CELL_NUMBER, dup_margin);
  capsym_add_text_column (self->table, _ ("Verdict"), CAPSYM_CELL_NUMBER, dup_verdict);
  gtk_column_view_column_set_fixed_width (
      capsym_add_text_column (self->table, _ ("Function"), CAPSYM_CELL_NAME, dup_name), 200);
  capsym_add_text_column (self->table, _ ("Old"), CAPSYM_CELL_NUMBER, dup_old);
  capsym_add_text_column (self->table, _ ("New"), CAPSYM_CELL_NUMBER, dup_new);
  self->changes = g_list_store_new (CAPSYM_TYPE_CHANGE);
  capsym_set_table_model (self->table, G_LIST_MODEL (self->changes), NULL);
}
