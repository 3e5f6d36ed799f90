/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-dialogs-private.h"

GtkFileChooser *
capsym_chooser_new (gpointer widget, const char *title, GtkFileChooserAction action,
                    const char *accept_label)
{
  GtkFileChooserNative *dialog = gtk_file_chooser_native_new (
      title, GTK_WINDOW (gtk_widget_get_root (widget)), action, accept_label, NULL);

  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (dialog), TRUE);
  return GTK_FILE_CHOOSER (dialog);
}

static void
on_response (GtkFileChooser *chooser, int response, gpointer widget)
{
  const CapsymChosenFunc func = g_object_get_data (G_OBJECT (chooser), "func");
  g_autoptr (GFile) file
      = response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file (chooser) : NULL;
  g_autofree char *path = file != NULL ? g_file_get_path (file) : NULL;

  if (file != NULL && path == NULL)
    capsym_show_error (widget, _ ("Cannot Use This Location"),
                       _ ("Choose a place on this computer"));
  func (widget, path, chooser);
  g_object_unref (chooser);
}

void
capsym_chooser_show (GtkFileChooser *chooser, gpointer widget, CapsymChosenFunc func)
{
  g_object_set_data (G_OBJECT (chooser), "func", func);
  g_signal_connect_object (chooser, "response", G_CALLBACK (on_response), widget, 0);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (chooser));
}

static void
show_message (gpointer widget, const char *heading, GtkWidget *content)
{
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (
      adw_message_dialog_new (GTK_WINDOW (gtk_widget_get_root (widget)), heading, NULL));

  adw_message_dialog_set_extra_child (dialog, content);
  adw_message_dialog_add_response (dialog, "close", _ ("_Close"));
  adw_message_dialog_set_default_response (dialog, "close");
  gtk_window_present (GTK_WINDOW (dialog));
}

void
capsym_show_error (gpointer widget, const char *heading, const char *message)
{
  g_autofree char *valid = g_utf8_make_valid (message, -1);
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", valid, "selectable", TRUE, "wrap", TRUE,
                                   "wrap-mode", PANGO_WRAP_WORD_CHAR, "justify", GTK_JUSTIFY_CENTER,
                                   "max-width-chars", 40, NULL);

  show_message (widget, heading, label);
  gtk_label_select_region (GTK_LABEL (label), 0, 0);
}

static void
scroll_to_end (GtkAdjustment *scrolling)
{
  gtk_adjustment_set_value (scrolling, gtk_adjustment_get_upper (scrolling));
}

void
capsym_show_output (gpointer widget, const char *heading, const char *text)
{
  GtkWidget *label
      = g_object_new (GTK_TYPE_LABEL, "label", text, "selectable", TRUE, "wrap", TRUE, "wrap-mode",
                      PANGO_WRAP_WORD_CHAR, "xalign", 0.0, "yalign", 0.0, NULL);
  GtkWidget *scrolled = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", label, "hscrollbar-policy",
                                      GTK_POLICY_NEVER, "min-content-height", 240, "width-request",
                                      300, "propagate-natural-width", TRUE, NULL);

  gtk_widget_add_css_class (label, "monospace");
  g_signal_connect (gtk_scrolled_window_get_vadjustment (GTK_SCROLLED_WINDOW (scrolled)), "changed",
                    G_CALLBACK (scroll_to_end), NULL);
  show_message (widget, heading, scrolled);
  gtk_label_select_region (GTK_LABEL (label), 0, 0);
}
