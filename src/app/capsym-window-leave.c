/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Closing a window or its document without losing a recording. */
#include "app/capsym-window-private.h"

void
capsym_window_cancel_pending (CapsymWindow *self)
{
  if (self->pending <= CAPSYM_PENDING_CLOSE)
    self->pending = CAPSYM_PENDING_NONE;
}

static void
on_answer (CapsymWindow *self, const char *response, GtkWindow *dialog)
{
  /* The answer may destroy the window, and the dialog would go on pointing to it. */
  gtk_window_set_transient_for (dialog, NULL);
  g_clear_weak_pointer (&self->question);

  if (g_str_equal (response, "stop"))
    self->pending = CAPSYM_PENDING_DISCARD_AND_CLOSE;
  else if (g_str_equal (response, "discard"))
    self->document->is_unsaved = FALSE;
  else if (g_str_equal (response, "save"))
    {
      g_action_group_activate_action (G_ACTION_GROUP (self), "save", NULL);
      return;
    }
  else
    capsym_window_cancel_pending (self);
  capsym_window_run_pending (self);
}

static AdwMessageDialog *
ask (CapsymWindow *self, const char *heading, const char *body)
{
  GtkWidget *dialog = adw_message_dialog_new (GTK_WINDOW (self), heading, body);

  g_set_weak_pointer (&self->question, GTK_WINDOW (dialog));
  adw_message_dialog_add_response (ADW_MESSAGE_DIALOG (dialog), "close", _ ("_Cancel"));
  g_signal_connect_object (dialog, "response", G_CALLBACK (on_answer), self, G_CONNECT_SWAPPED);
  return ADW_MESSAGE_DIALOG (dialog);
}

static void
ask_about_recording (CapsymWindow *self)
{
  AdwMessageDialog *dialog
      = ask (self, _ ("Discard the Recording?"),
             _ ("The recording is not finished. If the window closes now, it will be lost."));

  adw_message_dialog_add_response (dialog, "stop", _ ("_Discard"));
  adw_message_dialog_set_response_appearance (dialog, "stop", ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_default_response (dialog, "close");
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
ask_about_document (CapsymWindow *self)
{
  g_autofree char *body = g_strdup_printf (
      self->document->original != NULL
          ? _ ("The symbols that were added to “%s” will be lost unless they are saved.")
          : _ ("“%s” will be lost unless it is saved."),
      self->document->name);
  AdwMessageDialog *dialog = ask (self, _ ("Save the Recording?"), body);

  adw_message_dialog_add_responses (dialog, "discard", _ ("_Discard"), "save", _ ("_Save…"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_response_appearance (dialog, "save", ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response (dialog, "save");
  gtk_window_present (GTK_WINDOW (dialog));
}

/* capsym_window_run_pending() is called again when the job has ended. */
static void
end_job (CapsymWindow *self)
{
  CapsymRecorder *recorder = self->job->recorder;

  if (recorder != NULL && self->pending == CAPSYM_PENDING_CLOSE)
    ask_about_recording (self);
  else if (recorder != NULL && self->pending == CAPSYM_PENDING_KEEP_AND_CLOSE
           && capsym_job_get_recording (self->job).is_recording)
    capsym_job_stop_recording (self->job);
  else if (self->job->draft == NULL || recorder != NULL || self->pending != CAPSYM_PENDING_CLOSE)
    g_cancellable_cancel (self->job->cancellable);
  /* Else a new recording is being opened, and the question about it follows. */
}

void
capsym_window_run_pending (CapsymWindow *self)
{
  if (self->pending == CAPSYM_PENDING_NONE
      || (self->question != NULL && self->pending != CAPSYM_PENDING_KEEP_AND_CLOSE))
    return;
  if (self->job != NULL)
    {
      if (self->pending == CAPSYM_PENDING_DISCARD_AND_CLOSE && self->job->draft != NULL)
        capsym_draft_discard (self->job->draft);
      end_job (self);
      return;
    }

  if (self->document != NULL && self->document->is_unsaved
      && self->pending != CAPSYM_PENDING_KEEP_AND_CLOSE
      && self->pending != CAPSYM_PENDING_DISCARD_AND_CLOSE)
    {
      ask_about_document (self);
      return;
    }
  if (self->document != NULL && self->document->is_unsaved
      && self->pending == CAPSYM_PENDING_KEEP_AND_CLOSE)
    capsym_draft_print_path (self->document->draft);
  else if (self->document != NULL)
    capsym_document_drop_draft (self->document);

  if (self->pending < CAPSYM_PENDING_CLOSE)
    {
      const gboolean should_record = self->pending == CAPSYM_PENDING_RECORD_AGAIN;

      self->pending = CAPSYM_PENDING_NONE;
      capsym_window_show_document (self, NULL, NULL);
      capsym_window_update (self);
      if (should_record)
        g_action_group_activate_action (G_ACTION_GROUP (self), "record", NULL);
    }
  else
    gtk_window_destroy (GTK_WINDOW (self));
}
