/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-window-private.h"

#include "app/capsym-dialogs-private.h"
#include "app/capsym-viewer-private.h"
#include "app/capsym-wording-private.h"

G_DEFINE_FINAL_TYPE (CapsymWindow, capsym_window, ADW_TYPE_APPLICATION_WINDOW)

static void
enable (CapsymWindow *self, const char *name, gboolean is_enabled)
{
  g_simple_action_set_enabled (
      G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), name)), is_enabled);
}

static void
update_title (CapsymWindow *self)
{
  const CapsymDocument *document = self->document;
  g_autofree char *amount
      = document != NULL
            ? capsym_dup_amount (document->profile, capsym_profile_get_total (document->profile))
            : NULL;
  g_autofree char *subtitle = document != NULL && document->is_unsaved
                                  ? g_strjoin (" · ", _ ("Unsaved"), amount, NULL)
                                  : g_strdup (amount);

  gtk_window_set_title (GTK_WINDOW (self),
                        document != NULL ? document->name : g_get_application_name ());
  adw_window_title_set_subtitle (self->title, subtitle);
}

void
capsym_window_update (CapsymWindow *self)
{
  static const char *const document_actions[]
      = { "new-recording", "save", "compare", "bundle", "bundle-with-folder", "search", "page" };
  const gboolean is_viewing = capsym_window_is_viewing (self);
  const gboolean is_empty = self->job == NULL && self->document == NULL;
  const gboolean can_repeat = is_viewing && self->recorded != 0;
  GtkWidget *page = is_viewing ? GTK_WIDGET (self->viewer_bin)
                    : is_empty ? GTK_WIDGET (self->record_page)
                               : GTK_WIDGET (self->progress_page);

  for (gsize i = 0; i < G_N_ELEMENTS (document_actions); i++)
    enable (self, document_actions[i], is_viewing);

  /* An export must be of what the filters say. */
  enable (self, "export", is_viewing && !self->scope->is_updating && self->scope->problem == NULL);
  enable (self, "record-again", can_repeat);
  enable (self, "record",
          is_empty ? capsym_record_page_is_ready (self->record_page)
                   : can_repeat || (self->job != NULL && self->job->recorder != NULL));
  gtk_widget_set_visible (self->again_button, can_repeat);
  gtk_widget_set_visible (self->new_button, is_viewing);
  gtk_widget_set_visible (self->save_button, is_viewing && self->document->draft != NULL);
  gtk_widget_set_visible (self->open_button, is_empty);
  gtk_widget_set_visible (self->record_button, is_empty);
  update_title (self);
  capsym_window_update_event_chooser (self);

  if (page != gtk_stack_get_visible_child (self->pages))
    {
      GtkWidget *previous = gtk_stack_get_visible_child (self->pages);

      /* GTK 4.8 shows a screen reader every page that is not hidden. */
      gtk_widget_show (page);
      gtk_stack_set_visible_child (self->pages, page);
      gtk_widget_hide (previous);
      gtk_widget_grab_focus (is_viewing ? adw_bin_get_child (self->viewer_bin) : page);
    }
}

void
capsym_window_toast (CapsymWindow *self, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  g_autofree char *markup = g_markup_vprintf_escaped (format, args);
  va_end (args);

  adw_toast_overlay_add_toast (self->toasts, adw_toast_new (markup));
}

/* Takes @scope, which may be NULL. */
static void
set_scope (CapsymWindow *self, CapsymScope *scope)
{
  if (self->scope != NULL)
    g_signal_handlers_disconnect_by_data (self->scope, self);
  g_clear_object (&self->scope);
  self->scope = scope;
  if (scope == NULL)
    return;
  g_signal_connect_swapped (scope, "changed", G_CALLBACK (capsym_window_update), self);
  g_signal_connect_swapped (scope, "updated", G_CALLBACK (capsym_window_update), self);
}

void
capsym_window_show_document (CapsymWindow *self, CapsymJob *job, gpointer document)
{
  g_autofree char *warnings = job != NULL ? capsym_job_dup_warnings (job) : NULL;

  g_set_object (&self->document, document);
  set_scope (self, document != NULL ? capsym_scope_new (document) : NULL);
  if (document == NULL)
    self->recorded = 0;
  capsym_window_list_events (self);
  adw_bin_set_child (self->viewer_bin,
                     document != NULL ? capsym_viewer_new (self->scope, warnings, self->recorded)
                                      : NULL);
}

static void
on_job_finished (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (CapsymWindow) self = user_data;
  g_autoptr (CapsymJob) job = g_steal_pointer (&self->job);
  g_autoptr (GError) error = NULL;
  g_autoptr (GObject) outcome = capsym_job_finish (job, result, &error);

  capsym_progress_page_set_job (self->progress_page, NULL);
  if (error != NULL && !g_cancellable_is_cancelled (job->cancellable))
    {
      capsym_show_error (self, self->failure_heading, error->message);
      capsym_window_cancel_pending (self);
    }

  /* What was recorded before a failure is still worth having. */
  if (outcome != NULL || capsym_job_get_recording (job).duration_ns > 0)
    self->on_job_done (self, job, outcome);

  /* Released now, so that the form can offer a draft that did not open. */
  g_clear_object (&job->draft);
  capsym_window_update (self);
  capsym_window_run_pending (self);
}

void
capsym_window_run (CapsymWindow *self, CapsymJob *job, const char *failure_heading,
                   CapsymJobDoneFunc on_done)
{
  g_return_if_fail (self->job == NULL);

  self->job = job;
  self->failure_heading = failure_heading;
  self->on_job_done = on_done;
  capsym_job_start (job, on_job_finished, g_object_ref (self));
  capsym_progress_page_set_job (self->progress_page, job);
  capsym_window_update (self);
}

static void
on_search (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  capsym_viewer_search (CAPSYM_VIEWER (adw_bin_get_child (CAPSYM_WINDOW (self)->viewer_bin)));
}

static void
on_page (GSimpleAction *action, GVariant *name, gpointer self)
{
  capsym_viewer_show_page (CAPSYM_VIEWER (adw_bin_get_child (CAPSYM_WINDOW (self)->viewer_bin)),
                           g_variant_get_string (name, NULL));
}

static gboolean
capsym_window_close_request (GtkWindow *window)
{
  CapsymWindow *self = CAPSYM_WINDOW (window);

  self->pending = MAX (self->pending, CAPSYM_PENDING_CLOSE);
  capsym_window_run_pending (self);
  return GDK_EVENT_STOP;
}

void
capsym_window_abandon (CapsymWindow *self)
{
  self->pending = CAPSYM_PENDING_KEEP_AND_CLOSE;
  capsym_window_run_pending (self);
}

static void
capsym_window_dispose (GObject *object)
{
  set_scope (CAPSYM_WINDOW (object), NULL);
  g_clear_object (&CAPSYM_WINDOW (object)->output);
  g_clear_object (&CAPSYM_WINDOW (object)->document);
  g_clear_weak_pointer (&CAPSYM_WINDOW (object)->question);
  G_OBJECT_CLASS (capsym_window_parent_class)->dispose (object);
}

static void
capsym_window_class_init (CapsymWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = capsym_window_dispose;
  GTK_WINDOW_CLASS (klass)->close_request = capsym_window_close_request;

  g_type_ensure (CAPSYM_TYPE_PROGRESS_PAGE);
  g_type_ensure (CAPSYM_TYPE_RECORD_PAGE);
  gtk_widget_class_set_template_from_resource (widget_class, CAPSYM_RESOURCE ("capsym-window.ui"));
  gtk_widget_class_bind_template_child (widget_class, CapsymWindow, title);
  gtk_widget_class_bind_template_child (widget_class, CapsymWindow, new_button);
  gtk_widget_class_bind_template_child (widget_class, CapsymWindow, open_button);
  gtk_widget_class_bind_template_child (widget_class, CapsymWindow, record_button);
  gtk_widget_class_bind_template_child (widget_class, CapsymWindow, save_button);
  gtk_widget_class_bind_template_child (widget_class, CapsymWindow, again_button);
  gtk_widget_class_bind_template_child (widget_class, CapsymWindow, toasts);
  gtk_widget_class_bind_template_child (widget_class, CapsymWindow, pages);
  gtk_widget_class_bind_template_child (widget_class, CapsymWindow, record_page);
  gtk_widget_class_bind_template_child (widget_class, CapsymWindow, progress_page);
  gtk_widget_class_bind_template_child (widget_class, CapsymWindow, viewer_bin);
  gtk_widget_class_bind_template_child (widget_class, CapsymWindow, event_chooser);
  gtk_widget_class_bind_template_callback (widget_class, capsym_window_on_event_chosen);
  gtk_widget_class_bind_template_callback (widget_class, capsym_window_update);
}

static void
capsym_window_init (CapsymWindow *self)
{
  static const GActionEntry actions[] = {
    { "search", on_search },
    { "page", on_page, "s" },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), actions, G_N_ELEMENTS (actions), self);
  capsym_window_add_file_actions (self);
  capsym_window_add_record_actions (self);
  gtk_widget_init_template (GTK_WIDGET (self));
  capsym_window_update (self);
  gtk_widget_grab_focus (GTK_WIDGET (self->record_page));
}

CapsymWindow *
capsym_window_new (GtkApplication *app)
{
  /* In a group of its own, a window's dialogs do not block the others. */
  g_autoptr (GtkWindowGroup) group = gtk_window_group_new ();
  CapsymWindow *self = g_object_new (CAPSYM_TYPE_WINDOW, "application", app, NULL);

  gtk_window_group_add_window (group, GTK_WINDOW (self));
  return self;
}
