/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-record-page-private.h"

#include "app/capsym-dialogs-private.h"
#include "app/capsym-drafts-group-private.h"
#include "app/capsym-process-picker-private.h"
#include "app/capsym-record-job-private.h"

/* Each is the id of a field, and its key in the settings. */
static const char *const keys[]
    = { "target", "command",   "folder",    "sampler", "waits",  "marks", "symbols", "excerpts",
        "events", "frequency", "unwinding", "cpu",     "memory", "disk",  "network" };

struct _CapsymRecordPage
{
  AdwBin parent_instance;

  CapsymDraftsGroup *drafts;
  AdwComboRow *target;
  GtkEditable *command;
  GtkEditable *folder;
  AdwActionRow *process;
  GtkWidget *marks_row;

  gint32 pid;
};

G_DEFINE_FINAL_TYPE (CapsymRecordPage, capsym_record_page, ADW_TYPE_BIN)

static gpointer
get_field (CapsymRecordPage *self, const char *key)
{
  return gtk_widget_get_template_child (GTK_WIDGET (self), CAPSYM_TYPE_RECORD_PAGE, key);
}

gboolean
capsym_record_page_is_ready (CapsymRecordPage *self)
{
  const CapsymTarget target = adw_combo_row_get_selected (self->target);
  const char *command = gtk_editable_get_text (self->command);

  return target == CAPSYM_TARGET_SYSTEM
         || (target == CAPSYM_TARGET_PROCESS ? self->pid > 0
                                             : command[strspn (command, " \t")] != '\0');
}

static void
update (CapsymRecordPage *self)
{
  const CapsymTarget target = adw_combo_row_get_selected (self->target);

  gtk_widget_set_visible (GTK_WIDGET (self->command), target == CAPSYM_TARGET_COMMAND);
  gtk_widget_set_visible (GTK_WIDGET (self->folder), target == CAPSYM_TARGET_COMMAND);
  gtk_widget_set_visible (GTK_WIDGET (self->process), target == CAPSYM_TARGET_PROCESS);
  gtk_widget_set_visible (self->marks_row, target == CAPSYM_TARGET_COMMAND);
  g_object_notify (G_OBJECT (self), "ready");
}

static void
on_entry_activated (GtkWidget *self)
{
  gtk_widget_activate_action (self, "win.record", NULL);
}

static void
set_folder (CapsymRecordPage *self, const char *path)
{
  /* A path that is not UTF-8 becomes a URI, which the job reads back. */
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autofree char *text = g_file_get_parse_name (file);

  gtk_editable_set_text (self->folder, text);
}

static void
on_folder_chosen (gpointer self, const char *path, GtkFileChooser *chooser)
{
  if (path != NULL)
    set_folder (self, path);
}

static void
on_choose_folder (CapsymRecordPage *self)
{
  capsym_chooser_show (capsym_chooser_new (self, _ ("Choose the Working Folder"),
                                           GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _ ("_Select")),
                       self, on_folder_chosen);
}

static void
on_process_picked (CapsymRecordPage *self, int pid, const char *description)
{
  self->pid = pid;
  adw_action_row_set_subtitle (self->process, description);
  update (self);
}

static void
on_choose_process (CapsymRecordPage *self)
{
  GtkWindow *picker = g_object_new (CAPSYM_TYPE_PROCESS_PICKER, "transient-for",
                                    gtk_widget_get_root (GTK_WIDGET (self)), NULL);

  g_signal_connect_object (picker, "picked", G_CALLBACK (on_process_picked), self,
                           G_CONNECT_SWAPPED);
  gtk_window_present (picker);
}

static GKeyFile *
read_form (CapsymRecordPage *self)
{
  GKeyFile *settings = g_key_file_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      gpointer field = get_field (self, keys[i]);

      if (GTK_IS_SWITCH (field))
        g_key_file_set_boolean (settings, CAPSYM_SETTINGS_GROUP, keys[i],
                                gtk_switch_get_active (field));
      else if (ADW_IS_COMBO_ROW (field))
        g_key_file_set_uint64 (settings, CAPSYM_SETTINGS_GROUP, keys[i],
                               adw_combo_row_get_selected (field));
      else
        g_key_file_set_string (settings, CAPSYM_SETTINGS_GROUP, keys[i],
                               gtk_editable_get_text (field));
    }
  return settings;
}

static char *
dup_settings_path (void)
{
  return g_build_filename (g_get_user_config_dir (), "capsym", "recording.ini", NULL);
}

static void
recall_form (CapsymRecordPage *self)
{
  g_autoptr (GKeyFile) settings = g_key_file_new ();
  g_autofree char *path = dup_settings_path ();

  if (!g_key_file_load_from_file (settings, path, G_KEY_FILE_NONE, NULL))
    return;
  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      gpointer field = get_field (self, keys[i]);
      g_autofree char *text
          = g_key_file_get_string (settings, CAPSYM_SETTINGS_GROUP, keys[i], NULL);
      guint64 index;

      if (text == NULL)
        continue;
      if (GTK_IS_SWITCH (field))
        gtk_switch_set_active (field, capsym_settings_get_switch (settings, keys[i]));
      else if (!ADW_IS_COMBO_ROW (field))
        gtk_editable_set_text (field, text);
      else if (g_ascii_string_to_unsigned (
                   g_strstrip (text), 10, 0,
                   g_list_model_get_n_items (adw_combo_row_get_model (field)) - 1, &index, NULL))
        adw_combo_row_set_selected (field, index);
    }
  gtk_spin_button_update (get_field (self, "frequency"));
}

/* A command line may hold a secret. Settings that cannot be saved are only forgotten. */
static void
remember (GKeyFile *settings)
{
  g_autofree char *path = dup_settings_path (), *folder = g_path_get_dirname (path);
  g_autofree char *text = g_key_file_to_data (settings, NULL, NULL);

  g_mkdir_with_parents (folder, 0700);
  g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

CapsymJob *
capsym_record_page_new_job (CapsymRecordPage *self, GError **error)
{
  gtk_spin_button_update (get_field (self, "frequency"));

  g_autoptr (GKeyFile) settings = read_form (self);

  remember (settings);
  return capsym_record_job_new (settings, adw_combo_row_get_selected (self->target), self->pid,
                                error);
}

void
capsym_record_page_follow_advice (CapsymRecordPage *self, const char *key)
{
  if (g_str_equal (key, "waits"))
    gtk_switch_set_active (get_field (self, key), TRUE);
  else if (g_str_equal (key, "unwinding"))
    adw_combo_row_set_selected (get_field (self, key), 0);
}

static void
capsym_record_page_map (GtkWidget *widget)
{
  capsym_drafts_group_refresh (CAPSYM_RECORD_PAGE (widget)->drafts);
  GTK_WIDGET_CLASS (capsym_record_page_parent_class)->map (widget);
}

static gboolean
capsym_record_page_grab_focus (GtkWidget *widget)
{
  CapsymRecordPage *self = CAPSYM_RECORD_PAGE (widget);
  const gboolean has_command = adw_combo_row_get_selected (self->target) == CAPSYM_TARGET_COMMAND;

  return gtk_widget_grab_focus (has_command ? GTK_WIDGET (self->command)
                                            : GTK_WIDGET (self->target));
}

static void
capsym_record_page_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_boolean (value, capsym_record_page_is_ready (CAPSYM_RECORD_PAGE (object)));
}

static void
capsym_record_page_class_init (CapsymRecordPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->get_property = capsym_record_page_get_property;
  widget_class->map = capsym_record_page_map;
  widget_class->grab_focus = capsym_record_page_grab_focus;
  g_object_class_install_property (
      G_OBJECT_CLASS (klass), 1,
      g_param_spec_boolean ("ready", NULL, NULL, FALSE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));

  g_type_ensure (CAPSYM_TYPE_DRAFTS_GROUP);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CAPSYM_RESOURCE ("capsym-record-page.ui"));
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, drafts);
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, process);
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, marks_row);
  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    gtk_widget_class_bind_template_child_full (widget_class, keys[i], FALSE, 0);
  gtk_widget_class_bind_template_callback (widget_class, update);
  gtk_widget_class_bind_template_callback (widget_class, on_entry_activated);
  gtk_widget_class_bind_template_callback (widget_class, on_choose_folder);
  gtk_widget_class_bind_template_callback (widget_class, on_choose_process);
}

static void
capsym_record_page_init (CapsymRecordPage *self)
{
  g_autofree char *folder = g_get_current_dir ();

  gtk_widget_init_template (GTK_WIDGET (self));
  self->target = get_field (self, "target");
  self->command = get_field (self, "command");
  self->folder = get_field (self, "folder");
  set_folder (self, folder);
  recall_form (self);
  update (self);
}
