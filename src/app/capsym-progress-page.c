/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-progress-page-private.h"

#include "app/capsym-wording-private.h"

#define UPDATE_MS 100

struct _CapsymProgressPage
{
  AdwBin parent_instance;

  GtkLabel *title;
  GtkLabel *clock;
  GtkLabel *status;
  GtkLabel *warnings;
  GtkProgressBar *bar;
  GtkWidget *stop_button;
  GtkWidget *cancel_button;

  CapsymJob *job;
  guint timer;
};

G_DEFINE_FINAL_TYPE (CapsymProgressPage, capsym_progress_page, ADW_TYPE_BIN)

static void
show_recording (CapsymProgressPage *self, const CapsymRecordingState *state)
{
  const int seconds = (int)(state->duration_ns / 1000 / G_USEC_PER_SEC);
  g_autofree char *time = g_strdup_printf ("%02d∶%02d", seconds / 60, seconds % 60);
  g_autofree char *samples = capsym_dup_samples (state->n_samples);
  g_autofree char *size = g_format_size (state->size);
  g_autofree char *status = g_strjoin (" · ", samples, size, NULL);

  gtk_label_set_text (self->title, _ ("Recording"));
  gtk_label_set_text (self->clock, time);
  gtk_label_set_text (self->status, status);
}

static void
show_progress (CapsymProgressPage *self, CapsymJob *job)
{
  const gboolean has_recorded = capsym_job_get_recording (job).duration_ns > 0;
  double fraction;
  g_autofree char *activity = capsym_job_dup_progress (job, &fraction);

  gtk_label_set_text (self->title, has_recorded ? _ ("Finishing the Recording") : job->title);
  gtk_label_set_text (self->status,
                      g_cancellable_is_cancelled (job->cancellable) ? _ ("Cancelling…") : activity);
  gtk_widget_set_tooltip_text (self->cancel_button,
                               has_recorded ? _ ("Keep the recording without symbols") : NULL);
  if (fraction < 0)
    gtk_progress_bar_pulse (self->bar);
  else
    gtk_progress_bar_set_fraction (self->bar, fraction);
}

static gboolean
update (gpointer data)
{
  CapsymProgressPage *self = data;
  const CapsymRecordingState state = capsym_job_get_recording (self->job);
  const gboolean is_recording = state.is_recording;
  const gboolean was_recording = gtk_widget_get_visible (self->stop_button);
  g_autofree char *warnings = capsym_job_dup_warnings (self->job);

  if (is_recording)
    show_recording (self, &state);
  else
    show_progress (self, self->job);
  if (warnings != NULL && !g_str_equal (warnings, gtk_label_get_text (self->warnings)))
    gtk_label_set_text (self->warnings, warnings);

  gtk_widget_set_visible (GTK_WIDGET (self->warnings), warnings != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->clock), is_recording);
  gtk_widget_set_visible (GTK_WIDGET (self->bar), !is_recording);
  gtk_widget_set_visible (self->stop_button, is_recording);
  gtk_widget_set_visible (self->cancel_button, !is_recording);

  /* Cancel does not inherit Stop's focus, or a second Enter would cancel embedding the symbols. */
  if (is_recording && !was_recording)
    gtk_widget_grab_focus (self->stop_button);
  else if (was_recording && !is_recording)
    gtk_widget_grab_focus (GTK_WIDGET (self));
  return G_SOURCE_CONTINUE;
}

void
capsym_progress_page_set_job (CapsymProgressPage *self, CapsymJob *job)
{
  g_clear_handle_id (&self->timer, g_source_remove);
  g_set_object (&self->job, job);
  if (job != NULL)
    {
      self->timer = g_timeout_add (UPDATE_MS, update, self);
      update (self);
    }
}

static void
on_stop (CapsymProgressPage *self)
{
  if (self->job != NULL && self->job->recorder != NULL)
    capsym_job_stop_recording (self->job);
}

static void
on_cancel (CapsymProgressPage *self)
{
  if (self->job != NULL)
    g_cancellable_cancel (self->job->cancellable);
}

static gboolean
on_escape (GtkWidget *widget, GVariant *args, gpointer user_data)
{
  CapsymProgressPage *self = CAPSYM_PROGRESS_PAGE (widget);

  if (gtk_widget_get_visible (self->stop_button))
    on_stop (self);
  else
    on_cancel (self);
  return TRUE;
}

static void
capsym_progress_page_dispose (GObject *object)
{
  capsym_progress_page_set_job (CAPSYM_PROGRESS_PAGE (object), NULL);
  G_OBJECT_CLASS (capsym_progress_page_parent_class)->dispose (object);
}

static void
capsym_progress_page_class_init (CapsymProgressPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = capsym_progress_page_dispose;
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Escape, 0, on_escape, NULL);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CAPSYM_RESOURCE ("capsym-progress-page.ui"));
  gtk_widget_class_bind_template_child (widget_class, CapsymProgressPage, title);
  gtk_widget_class_bind_template_child (widget_class, CapsymProgressPage, clock);
  gtk_widget_class_bind_template_child (widget_class, CapsymProgressPage, status);
  gtk_widget_class_bind_template_child (widget_class, CapsymProgressPage, warnings);
  gtk_widget_class_bind_template_child (widget_class, CapsymProgressPage, bar);
  gtk_widget_class_bind_template_child (widget_class, CapsymProgressPage, stop_button);
  gtk_widget_class_bind_template_child (widget_class, CapsymProgressPage, cancel_button);
  gtk_widget_class_bind_template_callback (widget_class, on_stop);
  gtk_widget_class_bind_template_callback (widget_class, on_cancel);
}

static void
capsym_progress_page_init (CapsymProgressPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
