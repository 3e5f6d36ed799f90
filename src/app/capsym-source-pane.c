/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-source-pane-private.h"

#include "app/capsym-columns-private.h"
#include "app/capsym-dialogs-private.h"
#include "app/capsym-wording-private.h"
#include "app/capsym-work-private.h"

#define ROWS_BELOW_HOTTEST 5

struct _CapsymSourcePane
{
  AdwBin parent_instance;

  GtkLabel *name;
  GtkToggleButton *instructions;
  GtkColumnView *table;
  GtkLabel *note;

  CapsymScope *scope;
  GListStore *rows;
  char *folder; /* or NULL */
  GCancellable *reading;
};

G_DEFINE_FINAL_TYPE (CapsymSourcePane, capsym_source_pane, ADW_TYPE_BIN)

static char *
dup_share (GtkColumnView *table, guint64 weight, char **tooltip)
{
  return weight > 0 ? capsym_table_dup_percent (table, weight, tooltip) : g_strdup ("");
}

static char *
dup_self (GtkColumnView *table, gpointer row, char **tooltip)
{
  return dup_share (table, capsym_entry_get_self (capsym_annotation_row_get_entry (row)), tooltip);
}

static char *
dup_total (GtkColumnView *table, gpointer row, char **tooltip)
{
  return dup_share (table, capsym_entry_get_total (capsym_annotation_row_get_entry (row)), tooltip);
}

static char *
dup_place (GtkColumnView *table, gpointer row, char **tooltip)
{
  CapsymEntry *entry = capsym_annotation_row_get_entry (row);

  *tooltip = g_strdup (capsym_entry_get_file (entry));
  if (capsym_annotation_row_is_instruction (row))
    return g_strdup_printf ("%" G_GINT64_MODIFIER "x", capsym_annotation_row_get_address (row));
  return capsym_entry_get_line (entry) != 0 ? g_strdup_printf ("%u", capsym_entry_get_line (entry))
                                            : g_strdup ("");
}

/* A line without text shows its file. */
static char *
dup_text (GtkColumnView *table, gpointer row, char **tooltip)
{
  CapsymEntry *entry = capsym_annotation_row_get_entry (row);
  const gboolean is_instruction = capsym_annotation_row_is_instruction (row);
  const char *text = capsym_annotation_row_get_text (row), *file = capsym_entry_get_file (entry);
  const int depth = is_instruction ? 0 : (int)capsym_annotation_row_get_depth (row);
  g_autofree char *file_name
      = file != NULL && !is_instruction ? g_path_get_basename (file) : g_strdup ("");
  g_autofree char *shown = capsym_dup_shortened (text != NULL ? text : file_name);

  *tooltip = g_strdup (shown);
  if (depth == 0)
    return g_strconcat (is_instruction ? "    " : "", shown, NULL);

  g_autofree char *name = capsym_dup_shortened (capsym_entry_get_name (entry));

  return g_strdup_printf ("%*s↳ %s  (%s)", 2 * depth, "", g_strchug (shown), name);
}

/* The name is a pattern to the library, and other modules may have it too. */
static gpointer
annotate (const CapsymWorkInput *input, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) all = capsym_profile_annotate (
      input->profile, capsym_entry_get_name (input->entry), input->number,
      (const char *const[]){ input->text, NULL }, cancellable, error);
  CapsymAnnotation *found = NULL;

  if (all == NULL)
    return NULL;
  for (guint i = 0; i < all->len; i++)
    {
      CapsymEntry *entry = capsym_annotation_get_entry (all->pdata[i]);

      if (capsym_is_same_function (entry, input->entry))
        return g_object_ref (all->pdata[i]);

      /* A piece such as `main.cold` is listed as `main`. */
      if (g_str_equal (capsym_entry_get_module (entry), capsym_entry_get_module (input->entry))
          && g_str_has_prefix (capsym_entry_get_name (input->entry), capsym_entry_get_name (entry)))
        found = all->pdata[i];
    }
  if (found == NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "");
  return found != NULL ? g_object_ref (found) : NULL;
}

static void
set_note (CapsymSourcePane *self, const char *text)
{
  g_object_set (self->note, "label", text, "tooltip-text", text, "visible", *text != '\0', NULL);
}

static guint64
get_total (gpointer row)
{
  return capsym_entry_get_total (capsym_annotation_row_get_entry (row));
}

static void
on_annotated (gpointer owner, gpointer annotation, const GError *error)
{
  CapsymSourcePane *self = owner;

  if (error != NULL)
    {
      set_note (self, error->code == G_IO_ERROR_NOT_FOUND
                          ? _ ("This function is in no call stack that matches the filters")
                          : error->message);
      return;
    }

  g_autoptr (GPtrArray) rows = capsym_annotation_list_rows (annotation);
  g_auto (GStrv) warnings = capsym_annotation_dup_warnings (annotation);
  g_autofree char *note = g_strjoinv ("\n", warnings);
  guint hottest = 0;

  for (guint i = 0; i < rows->len; i++)
    if (get_total (rows->pdata[i]) > get_total (rows->pdata[hottest]))
      hottest = i;
  capsym_table_set_profile (self->table, self->scope->document->profile);
  capsym_table_fill (self->table, self->rows, rows);
  capsym_table_show_all_rows (self->table);
  gtk_selection_model_select_item (gtk_column_view_get_model (self->table), hottest, TRUE);
  capsym_table_show_row (self->table, MIN (hottest + ROWS_BELOW_HOTTEST, rows->len - 1), FALSE);
  set_note (self, note);
}

static void
refresh (CapsymSourcePane *self)
{
  static const CapsymWork work = { annotate, g_object_unref, on_annotated };
  CapsymEntry *function = self->scope->selected;
  g_autofree char *name
      = capsym_dup_shortened (function != NULL ? capsym_entry_get_name (function) : "");

  capsym_work_cancel (&self->reading);
  if (!gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  g_object_set (self->name, "label", name, "tooltip-text", name, NULL);
  g_list_store_remove_all (self->rows);
  set_note (self, function != NULL ? "" : _ ("Select a function to see its lines"));
  if (function != NULL)
    capsym_work_start (&self->reading, &work,
                       &(CapsymWorkInput){ self->scope->document->profile, NULL, function,
                                           self->folder,
                                           gtk_toggle_button_get_active (self->instructions)
                                               ? CAPSYM_ANNOTATION_INSTRUCTIONS
                                               : CAPSYM_ANNOTATION_SOURCE },
                       self);
}

static void
on_folder_chosen (gpointer data, const char *path, GtkFileChooser *chooser)
{
  CapsymSourcePane *self = data;

  if (path == NULL)
    return;
  g_free (self->folder);
  self->folder = g_strdup (path);
  refresh (self);
}

static void
on_choose_folder (CapsymSourcePane *self)
{
  capsym_chooser_show (capsym_chooser_new (self, _ ("Choose a Source Folder"),
                                           GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _ ("_Select")),
                       self, on_folder_chosen);
}

GtkWidget *
capsym_source_pane_new (CapsymScope *scope)
{
  CapsymSourcePane *self = g_object_new (CAPSYM_TYPE_SOURCE_PANE, NULL);

  self->scope = g_object_ref (scope);
  g_signal_connect_object (scope, "selected", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (scope, "updated", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_after (self, "map", G_CALLBACK (refresh), NULL);
  return GTK_WIDGET (self);
}

static void
capsym_source_pane_dispose (GObject *object)
{
  CapsymSourcePane *self = CAPSYM_SOURCE_PANE (object);

  capsym_work_cancel (&self->reading);
  g_clear_object (&self->scope);
  g_clear_pointer (&self->folder, g_free);
  G_OBJECT_CLASS (capsym_source_pane_parent_class)->dispose (object);
}

static void
capsym_source_pane_class_init (CapsymSourcePaneClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = capsym_source_pane_dispose;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CAPSYM_RESOURCE ("capsym-source-pane.ui"));
  gtk_widget_class_bind_template_child (widget_class, CapsymSourcePane, name);
  gtk_widget_class_bind_template_child (widget_class, CapsymSourcePane, instructions);
  gtk_widget_class_bind_template_child (widget_class, CapsymSourcePane, table);
  gtk_widget_class_bind_template_child (widget_class, CapsymSourcePane, note);
  gtk_widget_class_bind_template_callback (widget_class, refresh);
  gtk_widget_class_bind_template_callback (widget_class, on_choose_folder);
}

static void
capsym_source_pane_init (CapsymSourcePane *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  capsym_add_text_column (self->table, _ ("Self"), CAPSYM_CELL_NUMBER, dup_self);
  capsym_add_text_column (self->table, _ ("Total"), CAPSYM_CELL_NUMBER, dup_total);
  capsym_add_text_column (self->table, _ ("Line"), CAPSYM_CELL_NUMBER, dup_place);
  capsym_add_text_column (self->table, _ ("Code"), CAPSYM_CELL_CODE, dup_text);
  self->rows = g_list_store_new (CAPSYM_TYPE_ANNOTATION_ROW);
  capsym_set_table_model (self->table, G_LIST_MODEL (self->rows), NULL);
}
