#include "app/capsym-record-page-private.h"

#include "app/capsym-dialogs-private.h"
#include "app/capsym-draft-private.h"
#include "app/capsym-drafts-group-private.h"
#include "app/capsym-process-picker-private.h"

/* In the order of the form's list. */
typedef enum
{
  TARGET_COMMAND,
  TARGET_PROCESS,
  TARGET_SYSTEM,
} Target;

static const CapsymUnwind unwind_methods[]
    = { CAPSYM_UNWIND_AUTO, CAPSYM_UNWIND_FP, CAPSYM_UNWIND_DWARF };

struct _CapsymRecordPage
{
  AdwBin parent_instance;

  CapsymDraftsGroup *drafts;
  AdwComboRow *target;
  GtkEditable *command;
  GtkEditable *folder;
  AdwActionRow *process;
  GtkSwitch *sampler;
  GtkSwitch *waits;
  GtkSwitch *symbols;
  AdwComboRow *unwinding; /* in the order of `unwind_methods` */
  GtkSwitch *cpu;
  GtkSwitch *memory;
  GtkSwitch *disk;
  GtkSwitch *network;

  gint32 pid;
};

G_DEFINE_FINAL_TYPE (CapsymRecordPage, capsym_record_page, ADW_TYPE_BIN)

gboolean
capsym_record_page_is_ready (CapsymRecordPage *self)
{
  const Target target = adw_combo_row_get_selected (self->target);
  const char *command = gtk_editable_get_text (self->command);

  return target == TARGET_SYSTEM
         || (target == TARGET_PROCESS ? self->pid > 0 : command[strspn (command, " \t")] != '\0');
}

static void
update (CapsymRecordPage *self)
{
  const Target target = adw_combo_row_get_selected (self->target);

  gtk_widget_set_visible (GTK_WIDGET (self->command), target == TARGET_COMMAND);
  gtk_widget_set_visible (GTK_WIDGET (self->folder), target == TARGET_COMMAND);
  gtk_widget_set_visible (GTK_WIDGET (self->process), target == TARGET_PROCESS);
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
  /* A path that is not UTF-8 becomes a URI, which new_spawn() reads back. */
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

/* As make does, uses a shell only if the line needs one, since the shell would be profiled too. */
static CapsymSpawn *
new_spawn (CapsymRecordPage *self, char **words)
{
  const char *line = gtk_editable_get_text (self->command);
  const char *folder = gtk_editable_get_text (self->folder);
  const char *const through_shell[] = { "/bin/sh", "-c", line, NULL };
  const gboolean needs_shell
      = strpbrk (line, "|&;<>()$`*?[~") != NULL || strchr (words[0], '=') != NULL;
  CapsymSpawn *spawn = capsym_spawn_new (needs_shell ? through_shell : (const char *const *)words);

  if (*folder != '\0')
    {
      g_autoptr (GFile) file = g_file_parse_name (folder);
      const char *path = g_file_peek_path (file);
      capsym_spawn_set_folder (spawn, path != NULL ? path : folder);
    }
  return spawn;
}

static void
add_source (CapsymJob *job, gpointer source)
{
  capsym_job_watch (job, source);
  capsym_recorder_add_source (job->recorder, source);
  g_object_unref (source);
}

static void
add_sources (CapsymRecordPage *self, CapsymJob *job)
{
  GtkSwitch *const counters[] = {
    [CAPSYM_COUNTER_CPU] = self->cpu,
    [CAPSYM_COUNTER_MEMORY] = self->memory,
    [CAPSYM_COUNTER_DISK] = self->disk,
    [CAPSYM_COUNTER_NETWORK] = self->network,
  };

  add_source (job, capsym_process_source_new ());
  if (gtk_switch_get_active (self->sampler))
    {
      job->sampler = g_object_new (CAPSYM_TYPE_SAMPLER_SOURCE, "unwind",
                                   unwind_methods[adw_combo_row_get_selected (self->unwinding)],
                                   "waits", gtk_switch_get_active (self->waits), NULL);
      add_source (job, job->sampler);
      add_source (job, capsym_runtimes_source_new ());
    }
  for (CapsymCounterKind kind = 0; kind < G_N_ELEMENTS (counters); kind++)
    if (gtk_switch_get_active (counters[kind]))
      add_source (job, capsym_counter_source_new (kind));

  /* The symbols source is added even with decoding off: it then stores the sampled kernel symbols,
   * which a later bundling could not get. */
  add_source (job, g_object_new (CAPSYM_TYPE_SYMBOLS_SOURCE, "decode",
                                 gtk_switch_get_active (self->symbols), NULL));
}

static char *
dup_file_name (CapsymRecordPage *self, char **words)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autofree char *time = g_date_time_format (now, "%Y%m%d-%H%M%S");

  if (adw_combo_row_get_selected (self->target) == TARGET_PROCESS)
    return g_strdup_printf ("pid%d-%s.syscap", self->pid, time);
  if (words == NULL)
    return g_strdup_printf ("system-%s.syscap", time);

  while (words[1] != NULL && strchr (words[0], '=') != NULL)
    words++;
  g_autofree char *program = g_path_get_basename (words[0]);
  g_strcanon (program, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-", '_');
  return g_strdup_printf ("%.40s-%s.syscap", program, time);
}

static gpointer
record (CapsymJob *job, GError **error)
{
  if (!capsym_recorder_run (job->recorder, job->cancellable, error))
    return NULL;

  const char *saved_path = capsym_recorder_get_saved_path (job->recorder);
  if (!g_str_equal (saved_path, capsym_draft_get_path (job->draft)))
    {
      g_autofree char *shown = g_filename_display_name (saved_path);
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   _ ("The recording’s file was removed or replaced, so it is saved as “%s”"),
                   shown);
      return NULL;
    }
  return g_object_ref (job->draft);
}

CapsymJob *
capsym_record_page_new_job (CapsymRecordPage *self, GError **error)
{
  const Target target = adw_combo_row_get_selected (self->target);
  g_autoptr (CapsymJob) job = capsym_job_new (_ ("Starting to Record"), record);
  g_auto (GStrv) words = NULL;

  if (target == TARGET_COMMAND
      && !g_shell_parse_argv (gtk_editable_get_text (self->command), NULL, &words, error))
    return NULL;

  g_autofree char *name = dup_file_name (self, words);
  if ((job->draft = capsym_draft_new (name, error)) == NULL)
    return NULL;

  job->recorder = capsym_recorder_new (capsym_draft_get_path (job->draft), CAPSYM_OUTPUT_NONE);
  if (target == TARGET_COMMAND)
    {
      g_autoptr (CapsymSpawn) spawn = new_spawn (self, words);
      capsym_recorder_set_command (job->recorder, spawn);
    }
  else if (target == TARGET_PROCESS)
    capsym_recorder_add_pid (job->recorder, self->pid);
  add_sources (self, job);
  return g_steal_pointer (&job);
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
  const gboolean has_command = adw_combo_row_get_selected (self->target) == TARGET_COMMAND;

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
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, target);
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, command);
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, folder);
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, process);
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, sampler);
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, waits);
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, symbols);
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, unwinding);
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, cpu);
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, memory);
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, disk);
  gtk_widget_class_bind_template_child (widget_class, CapsymRecordPage, network);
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
  set_folder (self, folder);
  update (self);
}
