/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-process-picker-private.h"

#include "app/capsym-wording-private.h"

#include <sys/stat.h>
#include <unistd.h>

struct _CapsymProcessPicker
{
  AdwWindow parent_instance;

  GtkStringList *processes; /* `PID COMMAND LINE`, the newest first */
  GtkSingleSelection *selection;
  GtkListItemFactory *factory;
};

G_DEFINE_FINAL_TYPE (CapsymProcessPicker, capsym_process_picker, ADW_TYPE_WINDOW)

static guint picked_signal;

/* NULL for a kernel thread, and for a process that we may not sample. */
static char *
dup_description (const char *pid)
{
  g_autofree char *path = g_build_filename ("/proc", pid, "cmdline", NULL);
  g_autofree char *line = NULL;
  struct stat status;
  gsize length;

  if (!g_ascii_isdigit (*pid) || stat (path, &status) != 0
      || (geteuid () != 0 && status.st_uid != geteuid ())
      || !g_file_get_contents (path, &line, &length, NULL) || length == 0)
    return NULL;
  for (gsize i = 0; i < length; i++)
    if (g_ascii_iscntrl (line[i]))
      line[i] = ' ';

  g_autofree char *valid = g_utf8_make_valid (g_strstrip (line), -1);
  g_autofree char *shortened = capsym_dup_shortened (valid);
  return g_strjoin (" ", pid, shortened, NULL);
}

/* On a thread, since reading a command line waits for that process's memory. */
static void
list_in_thread (GTask *task, gpointer self, gpointer task_data, GCancellable *cancellable)
{
  g_autoptr (GDir) folder = g_dir_open ("/proc", 0, NULL);
  GPtrArray *lines = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    {
      char *line = dup_description (name);
      if (line != NULL)
        g_ptr_array_insert (lines, 0, line);
    }
  g_task_return_pointer (task, lines, (GDestroyNotify)g_ptr_array_unref);
}

static void
on_listed (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GtkStringList) processes = user_data;
  g_autoptr (GPtrArray) lines = g_task_propagate_pointer (G_TASK (result), NULL);

  gtk_string_list_splice (processes, 0, 0, (const char *const *)lines->pdata);
}

static void
on_bind (GtkListItemFactory *factory, GtkListItem *item)
{
  gtk_list_item_set_child (
      item, g_object_new (GTK_TYPE_LABEL, "label",
                          gtk_string_object_get_string (gtk_list_item_get_item (item)), "xalign",
                          0.0, "ellipsize", PANGO_ELLIPSIZE_END, NULL));
}

static void
on_row_activated (CapsymProcessPicker *self, guint position)
{
  g_autoptr (GtkStringObject) item
      = g_list_model_get_item (G_LIST_MODEL (self->selection), position);
  if (item == NULL)
    return;

  const char *line = gtk_string_object_get_string (item);
  g_signal_emit (self, picked_signal, 0, (int)g_ascii_strtoll (line, NULL, 10), line);
  gtk_window_close (GTK_WINDOW (self));
}

static void
on_search_activated (CapsymProcessPicker *self)
{
  on_row_activated (self, gtk_single_selection_get_selected (self->selection));
}

static void
capsym_process_picker_class_init (CapsymProcessPickerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  picked_signal = g_signal_new ("picked", CAPSYM_TYPE_PROCESS_PICKER, G_SIGNAL_RUN_LAST, 0, NULL,
                                NULL, NULL, G_TYPE_NONE, 2, G_TYPE_INT, G_TYPE_STRING);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CAPSYM_RESOURCE ("capsym-process-picker.ui"));
  gtk_widget_class_bind_template_child (widget_class, CapsymProcessPicker, processes);
  gtk_widget_class_bind_template_child (widget_class, CapsymProcessPicker, selection);
  gtk_widget_class_bind_template_child (widget_class, CapsymProcessPicker, factory);
  gtk_widget_class_bind_template_callback (widget_class, on_row_activated);
  gtk_widget_class_bind_template_callback (widget_class, on_search_activated);
  gtk_widget_class_bind_template_callback (widget_class, gtk_window_close);
}

static void
capsym_process_picker_init (CapsymProcessPicker *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect (self->factory, "bind", G_CALLBACK (on_bind), NULL);

  g_autoptr (GTask) task = g_task_new (NULL, NULL, on_listed, g_object_ref (self->processes));
  g_task_run_in_thread (task, list_in_thread);
}
