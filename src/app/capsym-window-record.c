/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The window's actions that record. */
#include "app/capsym-window-private.h"

#include "app/capsym-dialogs-private.h"

#include <sys/wait.h>

#define MIN_DURATION_FOR_ADVICE_NS 200000000
#define MAX_RUNNING_PERCENT_FOR_ADVICE 35

static gboolean
warn_of_command_status (CapsymJob *job)
{
  g_autofree char *message = NULL;
  int status;

  if (!capsym_recorder_get_command_status (job->recorder, &status) || status == 0)
    return FALSE;
  message = WIFSIGNALED (status)
                ? g_strdup_printf (_ ("The command was ended by a signal: %s"),
                                   g_strsignal (WTERMSIG (status)))
                : g_strdup_printf (_ ("The command exited with status %d"), WEXITSTATUS (status));
  capsym_job_warn (job, message);
  return TRUE;
}

static gboolean
warn_of_idleness (CapsymJob *job)
{
  const gint64 duration_ns = capsym_recorder_get_duration (job->recorder);
  gboolean has_waits;

  if (job->sampler == NULL || job->settings != NULL || duration_ns < MIN_DURATION_FOR_ADVICE_NS)
    return FALSE;
  g_object_get (job->sampler, "waits", &has_waits, NULL);

  const double percent
      = 100 * (double)capsym_sampler_source_get_running_time (job->sampler) / (double)duration_ns;
  g_autofree char *message = g_strdup_printf (
      _ ("The program was on a CPU for only %.0f%% of the time, and waited for the rest"), percent);

  if (has_waits || percent >= MAX_RUNNING_PERCENT_FOR_ADVICE)
    return FALSE;
  capsym_job_warn (job, message);
  return TRUE;
}

static void
on_recorded (CapsymWindow *self, CapsymJob *job, gpointer outcome)
{
  if (self->pending == CAPSYM_PENDING_DISCARD_AND_CLOSE)
    capsym_draft_discard (job->draft);
  else if (self->pending == CAPSYM_PENDING_KEEP_AND_CLOSE)
    capsym_draft_print_path (job->draft);
  else
    {
      self->recorded = CAPSYM_RECORDED_HERE;
      self->recorded |= warn_of_command_status (job) ? CAPSYM_RECORDED_FAILURE : 0;
      self->recorded |= warn_of_idleness (job) ? CAPSYM_RECORDED_IDLE : 0;
      g_set_object (&self->output, job->output);

      CapsymJob *opening = capsym_document_new_draft_job (job->draft);
      g_autofree char *warnings = capsym_job_dup_warnings (job);
      g_auto (GStrv) lines = g_strsplit (warnings != NULL ? warnings : "", "\n", -1);
      for (guint i = 0; lines[i] != NULL; i++)
        capsym_job_warn (opening, lines[i]);
      capsym_window_run (self, opening, _ ("Could Not Open the Recording"),
                         capsym_window_show_document);
    }
}

static void
on_record (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  CapsymWindow *self = user_data;
  g_autoptr (GError) error = NULL;

  if (self->job != NULL)
    {
      capsym_job_stop_recording (self->job);
      return;
    }
  if (self->document != NULL)
    {
      g_action_group_activate_action (G_ACTION_GROUP (self), "record-again",
                                      g_variant_new_string (""));
      return;
    }

  CapsymJob *job = capsym_record_page_new_job (self->record_page, &error);
  if (job != NULL)
    capsym_window_run (self, job, _ ("Could Not Record"), on_recorded);
  else
    capsym_show_error (self, _ ("Could Not Record"), error->message);
}

static void
on_new_recording (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  CAPSYM_WINDOW (self)->pending = CAPSYM_PENDING_NEW_RECORDING;
  capsym_window_run_pending (self);
}

static void
on_record_again (GSimpleAction *action, GVariant *advice, gpointer data)
{
  CapsymWindow *self = data;

  capsym_record_page_follow_advice (self->record_page, g_variant_get_string (advice, NULL));
  self->pending = CAPSYM_PENDING_RECORD_AGAIN;
  capsym_window_run_pending (self);
}

static void
on_show_output (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  CapsymWindow *self = data;
  g_autofree char *text = self->output != NULL ? capsym_output_tail_dup_text (self->output) : NULL;

  capsym_show_output (self, _ ("The Command’s Last Output"),
                      text != NULL && *text != '\0' ? text : _ ("The command printed nothing."));
}

void
capsym_window_add_record_actions (CapsymWindow *self)
{
  static const GActionEntry actions[] = {
    { "record", on_record },
    { "record-again", on_record_again, "s" },
    { "new-recording", on_new_recording },
    { "show-output", on_show_output },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), actions, G_N_ELEMENTS (actions), self);
}
