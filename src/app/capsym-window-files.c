/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The window's actions on files: open, recover, save, export, compare and bundle again. */
#include "app/capsym-window-private.h"

#include "app/capsym-dialogs-private.h"
#include "app/capsym-viewer-private.h"

static void
run_here_or_in_new_window (CapsymWindow *self, CapsymJob *job)
{
  if (self->job != NULL || self->document != NULL)
    {
      self = capsym_window_new (gtk_window_get_application (GTK_WINDOW (self)));
      gtk_window_present (GTK_WINDOW (self));
    }
  self->recorded = 0;
  capsym_window_run (self, job, _ ("Could Not Open the File"), capsym_window_show_document);
}

void
capsym_window_open (CapsymWindow *self, GFile *file)
{
  const char *path = g_file_peek_path (file);

  if (path != NULL)
    run_here_or_in_new_window (self, capsym_document_new_open_job (path));
  else
    capsym_show_error (self, _ ("Could Not Open the File"),
                       _ ("Copy the file to this computer first"));
}

static void
on_open_chosen (gpointer self, const char *path, GtkFileChooser *chooser)
{
  if (path != NULL)
    run_here_or_in_new_window (self, capsym_document_new_open_job (path));
}

static void
on_open (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  GtkFileChooser *chooser = capsym_chooser_new (self, _ ("Open a Recording"),
                                                GTK_FILE_CHOOSER_ACTION_OPEN, _ ("_Open"));
  g_autoptr (GtkFileFilter) recordings = gtk_file_filter_new ();
  g_autoptr (GtkFileFilter) all = gtk_file_filter_new ();

  gtk_file_filter_set_name (recordings, _ ("Captures and perf.data Files"));
  gtk_file_filter_add_suffix (recordings, "syscap");
  gtk_file_filter_add_suffix (recordings, "syscap.gz");
  gtk_file_filter_add_suffix (recordings, "syscap.zst");
  gtk_file_filter_add_pattern (recordings, "*perf*.data*");
  gtk_file_filter_add_mime_type (recordings, "application/x-sysprof-capture");
  gtk_file_filter_add_mime_type (recordings, "application/x-perf-data");
  gtk_file_chooser_add_filter (chooser, recordings);
  gtk_file_filter_set_name (all, _ ("All Files"));
  gtk_file_filter_add_pattern (all, "*");
  gtk_file_chooser_add_filter (chooser, all);
  capsym_chooser_show (chooser, self, on_open_chosen);
}

static gboolean
on_drop (CapsymWindow *self, const GValue *value)
{
  for (const GSList *link = g_value_get_boxed (value); link != NULL; link = link->next)
    capsym_window_open (self, link->data);
  return TRUE;
}

static void
on_recover (GSimpleAction *action, GVariant *path, gpointer self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CapsymDraft) draft = capsym_draft_claim (g_variant_get_bytestring (path), &error);

  if (draft != NULL)
    run_here_or_in_new_window (self, capsym_document_new_draft_job (draft));
  else
    capsym_show_error (self, _ ("Could Not Open the Recording"), error->message);
}

static GtkFileChooser *
new_output_chooser (CapsymWindow *self, const char *title, const char *accept_label,
                    const char *suffix)
{
  GtkFileChooser *chooser
      = capsym_chooser_new (self, title, GTK_FILE_CHOOSER_ACTION_SAVE, accept_label);
  g_autofree char *name = capsym_document_dup_output_name (self->document, suffix);
  g_autoptr (GFile) original
      = self->document->original != NULL ? g_file_new_for_path (self->document->original) : NULL;
  g_autoptr (GFile) folder = original != NULL ? g_file_get_parent (original) : NULL;

  if (folder != NULL)
    gtk_file_chooser_set_current_folder (chooser, folder, NULL);
  gtk_file_chooser_set_current_name (chooser, name);
  return chooser;
}

static void
on_saved (CapsymWindow *self, CapsymJob *job, gpointer outcome)
{
  capsym_document_set_saved (self->document, job->path, outcome);
  capsym_window_toast (self, _ ("Saved as “%s”"), self->document->name);
}

static void
on_save_chosen (gpointer data, const char *path, GtkFileChooser *chooser)
{
  CapsymWindow *self = data;

  if (path != NULL && capsym_window_is_viewing (self))
    capsym_window_run (self, capsym_document_new_save_job (self->document, path),
                       _ ("Could Not Save"), on_saved);
  else
    capsym_window_cancel_pending (self);
}

static void
on_save (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  const CapsymDocument *document = CAPSYM_WINDOW (self)->document;
  const char *suffix
      = document->is_unsaved && document->original != NULL ? "-bundled.syscap" : ".syscap";

  capsym_chooser_show (new_output_chooser (self, _ ("Save the Recording"), _ ("_Save"), suffix),
                       self, on_save_chosen);
}

static void
on_exported (CapsymWindow *self, CapsymJob *job, gpointer outcome)
{
  g_autofree char *name = g_filename_display_basename (job->path);
  capsym_window_toast (self, _ ("Exported as “%s”"), name);
}

typedef struct
{
  const char *name;
  CapsymFormat format;
  const char *suffix; /* NULL for a folder of files */
} Export;

static const Export exports[] = {
  { "svg", CAPSYM_FORMAT_SVG, ".svg" },
  { "folded", CAPSYM_FORMAT_FOLDED, ".folded" },
  { "callgrind", CAPSYM_FORMAT_CALLGRIND, ".callgrind" },
  { "pprof", CAPSYM_FORMAT_PPROF, ".pb.gz" },
  { "firefox", CAPSYM_FORMAT_FIREFOX, ".json.gz" },
  { "gmon", CAPSYM_FORMAT_GMON, NULL },
  { "perf-map", CAPSYM_FORMAT_PERF_MAP, NULL },
};

static void
on_export_chosen (gpointer data, const char *path, GtkFileChooser *chooser)
{
  CapsymWindow *self = data;
  const Export *kind = g_object_get_data (G_OBJECT (chooser), "export");

  if (path != NULL && capsym_window_is_viewing (self))
    capsym_window_run (self, capsym_document_new_export_job (self->document, path, kind->format),
                       _ ("Could Not Export"), on_exported);
}

static void
on_export (GSimpleAction *action, GVariant *name, gpointer self)
{
  for (const Export *kind = exports; kind < exports + G_N_ELEMENTS (exports); kind++)
    if (g_str_equal (kind->name, g_variant_get_string (name, NULL)))
      {
        GtkFileChooser *chooser
            = kind->suffix != NULL
                  ? new_output_chooser (self, _ ("Export the Profile"), _ ("_Export"), kind->suffix)
                  : capsym_chooser_new (self, _ ("Export into a Folder"),
                                        GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _ ("_Export"));

        g_object_set_data (G_OBJECT (chooser), "export", (gpointer)kind);
        capsym_chooser_show (chooser, self, on_export_chosen);
      }
}

static void
on_bundled (CapsymWindow *self, CapsymJob *job, gpointer document)
{
  self->recorded &= CAPSYM_RECORDED_HERE;
  capsym_document_drop_draft (self->document);
  capsym_window_show_document (self, job, document);
  capsym_viewer_show_page (CAPSYM_VIEWER (adw_bin_get_child (self->viewer_bin)), "symbols");
}

static void
bundle (CapsymWindow *self, const char *debug_folder)
{
  capsym_window_run (self, capsym_document_new_bundle_job (self->document, debug_folder),
                     _ ("Could Not Bundle"), on_bundled);
}

static void
on_bundle (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  bundle (self, NULL);
}

static void
on_debug_folder_chosen (gpointer self, const char *path, GtkFileChooser *chooser)
{
  if (path != NULL && capsym_window_is_viewing (self))
    bundle (self, path);
}

static void
on_bundle_with_folder (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  capsym_chooser_show (capsym_chooser_new (self, _ ("Choose a Folder of Debug Files"),
                                           GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _ ("_Bundle")),
                       self, on_debug_folder_chosen);
}

static void
on_other_chosen (gpointer data, const char *path, GtkFileChooser *chooser)
{
  CapsymWindow *self = data;

  if (path != NULL && capsym_window_is_viewing (self))
    capsym_viewer_compare (CAPSYM_VIEWER (adw_bin_get_child (self->viewer_bin)), path);
}

static void
on_compare (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  capsym_chooser_show (capsym_chooser_new (self, _ ("Choose the Old Capture"),
                                           GTK_FILE_CHOOSER_ACTION_OPEN, _ ("C_ompare")),
                       self, on_other_chosen);
}

void
capsym_window_add_file_actions (CapsymWindow *self)
{
  static const GActionEntry actions[] = {
    { "open", on_open },       { "recover", on_recover, "ay" },
    { "save", on_save },       { "export", on_export, "s" },
    { "bundle", on_bundle },   { "bundle-with-folder", on_bundle_with_folder },
    { "compare", on_compare },
  };
  GtkDropTarget *drop = gtk_drop_target_new (GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);

  g_action_map_add_action_entries (G_ACTION_MAP (self), actions, G_N_ELEMENTS (actions), self);
  g_signal_connect_swapped (drop, "drop", G_CALLBACK (on_drop), self);
  gtk_event_controller_set_propagation_phase (GTK_EVENT_CONTROLLER (drop), GTK_PHASE_CAPTURE);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (drop));
}
