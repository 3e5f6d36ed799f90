/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The drop-down that switches between the events of a capture. */
#include "app/capsym-window-private.h"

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
  gtk_widget_set_visible (GTK_WIDGET (self->event_chooser),
                          capsym_window_is_viewing (self) && self->document->events->len > 1);
}

void
capsym_window_on_event_chosen (CapsymWindow *self)
{
  const guint index = gtk_drop_down_get_selected (self->event_chooser);

  if (!capsym_window_is_viewing (self) || index >= self->document->events->len
      || index == self->scope->event)
    return;
  self->scope->event = index;
  capsym_scope_apply (self->scope);
}
