/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* File dialogs that answer with a local path, and error dialogs. */
#pragma once

#include "app/capsym-app-private.h"

typedef void (*CapsymChosenFunc) (gpointer widget, const char *path, GtkFileChooser *chooser);

/* Returns a dialog to set up and then pass to capsym_chooser_show(). */
GtkFileChooser *capsym_chooser_new (gpointer widget, const char *title, GtkFileChooserAction action,
                                    const char *accept_label);

/* Takes @chooser. @func is called with a NULL path if the user cancels. */
void capsym_chooser_show (GtkFileChooser *chooser, gpointer widget, CapsymChosenFunc func);

/* Shows @message so that a command in it can be copied. */
void capsym_show_error (gpointer widget, const char *heading, const char *message);

/* Shows a program's @text, scrolled to its end. */
void capsym_show_output (gpointer widget, const char *heading, const char *text);
