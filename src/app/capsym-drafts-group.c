/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-drafts-group-private.h"

#include "app/capsym-draft-private.h"
#include "app/capsym-wording-private.h"

#include <sys/stat.h>

struct _CapsymDraftsGroup
{
  AdwPreferencesGroup parent_instance;

  GtkWidget *list;
};

G_DEFINE_FINAL_TYPE (CapsymDraftsGroup, capsym_drafts_group, ADW_TYPE_PREFERENCES_GROUP)

static void
on_discard_confirmed (GObject *dialog, const char *response, CapsymDraftsGroup *self)
{
  g_autoptr (CapsymDraft) draft = capsym_draft_claim (g_object_get_data (dialog, "path"), NULL);

  if (draft != NULL)
    capsym_draft_discard (draft);
  capsym_drafts_group_refresh (self);
}

static void
on_discard (GtkWidget *widget, const char *action, GVariant *path)
{
  g_autofree char *name = g_filename_display_basename (g_variant_get_bytestring (path));
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (
      GTK_WINDOW (gtk_widget_get_root (widget)), _ ("Discard the Recording?"), NULL));

  adw_message_dialog_format_body (dialog, _ ("“%s” will be permanently lost."), name);
  adw_message_dialog_add_responses (dialog, "close", _ ("_Cancel"), "discard", _ ("_Discard"),
                                    NULL);
  adw_message_dialog_set_response_appearance (dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
  g_object_set_data_full (G_OBJECT (dialog), "path", g_variant_dup_bytestring (path, NULL), g_free);
  g_signal_connect_object (dialog, "response::discard", G_CALLBACK (on_discard_confirmed), widget,
                           0);
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
add_button (AdwActionRow *row, GtkWidget *button, const char *action, const char *path)
{
  gtk_widget_set_valign (button, GTK_ALIGN_CENTER);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "^ay", path);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), action);
  adw_action_row_add_suffix (row, button);
}

static GtkWidget *
new_row (const char *path)
{
  struct stat status;
  g_autofree char *name = g_filename_display_basename (path);
  g_autofree char *size = stat (path, &status) == 0 ? g_format_size (status.st_size) : NULL;
  AdwActionRow *row = capsym_new_text_row (name, size);
  GtkWidget *discard = gtk_button_new_from_icon_name ("user-trash-symbolic");

  gtk_widget_add_css_class (discard, "flat");
  gtk_widget_set_tooltip_text (discard, _ ("Discard"));
  gtk_accessible_update_property (GTK_ACCESSIBLE (discard), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Discard"), -1);
  add_button (row, gtk_button_new_with_label (_ ("Recover")), "win.recover", path);
  add_button (row, discard, "drafts.discard", path);
  return GTK_WIDGET (row);
}

void
capsym_drafts_group_refresh (CapsymDraftsGroup *self)
{
  g_autoptr (GPtrArray) paths = capsym_draft_list_abandoned ();

  for (GtkWidget *row; (row = gtk_widget_get_first_child (self->list)) != NULL;)
    gtk_list_box_remove (GTK_LIST_BOX (self->list), row);
  for (guint i = 0; i < paths->len; i++)
    gtk_list_box_append (GTK_LIST_BOX (self->list), new_row (paths->pdata[i]));
  gtk_widget_set_visible (GTK_WIDGET (self), paths->len > 0);
}

static void
capsym_drafts_group_class_init (CapsymDraftsGroupClass *klass)
{
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (klass), "drafts.discard", "ay", on_discard);
}

static void
capsym_drafts_group_init (CapsymDraftsGroup *self)
{
  self->list = gtk_list_box_new ();
  gtk_list_box_set_selection_mode (GTK_LIST_BOX (self->list), GTK_SELECTION_NONE);
  gtk_widget_add_css_class (self->list, "boxed-list");
  adw_preferences_group_set_title (ADW_PREFERENCES_GROUP (self), _ ("Unsaved Recordings"));
  adw_preferences_group_add (ADW_PREFERENCES_GROUP (self), self->list);
}
