/* The drop-down that switches between the events of a capture. */
#include "app/capsym-window-private.h"

#include "app/capsym-viewer-private.h"

#define MAX_NAME_CHARACTERS 40

void
capsym_window_list_events (CapsymWindow *self)
{
  g_autoptr (GtkStringList) names = gtk_string_list_new (NULL);

  for (guint i = 0; self->document != NULL && i < self->document->events->len; i++)
    {
      const char *name = capsym_event_get_name (self->document->events->pdata[i]);
      g_autofree char *start
          = g_utf8_substring (name, 0, MIN (g_utf8_strlen (name, -1), MAX_NAME_CHARACTERS));

      gtk_string_list_take (names, g_strconcat (start, g_str_equal (start, name) ? "" : "…", NULL));
    }

  gtk_drop_down_set_model (self->event_chooser, G_LIST_MODEL (names));
}

void
capsym_window_update_event_chooser (CapsymWindow *self)
{
  const gboolean has_choice = capsym_window_is_viewing (self) && self->document->events->len > 1;
  guint shown;

  gtk_widget_set_visible (GTK_WIDGET (self->event_chooser), has_choice);

  /* After a switch that was cancelled, this goes back to the event that is still shown. */
  if (has_choice
      && g_ptr_array_find (self->document->events,
                           capsym_profile_get_event (self->document->profile), &shown))
    gtk_drop_down_set_selected (self->event_chooser, shown);
}

static void
on_event_read (CapsymWindow *self, CapsymJob *job, gpointer profile)
{
  CapsymViewer *previous = CAPSYM_VIEWER (adw_bin_get_child (self->viewer_bin));

  capsym_document_set_profile (self->document, profile);
  adw_bin_set_child (self->viewer_bin, capsym_viewer_new_like (previous, self->document));
}

void
capsym_window_on_event_chosen (CapsymWindow *self)
{
  const guint index = gtk_drop_down_get_selected (self->event_chooser);

  if (!capsym_window_is_viewing (self) || index >= self->document->events->len)
    return;

  CapsymEvent *event = self->document->events->pdata[index];

  if (event != capsym_profile_get_event (self->document->profile))
    capsym_window_run (self, capsym_document_new_event_job (self->document, event),
                       _ ("Could Not Show the Event"), on_event_read);
}
