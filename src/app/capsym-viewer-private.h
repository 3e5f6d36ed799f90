/* The three pages that show one document, under any warnings about it. */
#pragma once

#include "app/capsym-document-private.h"

#define CAPSYM_TYPE_VIEWER (capsym_viewer_get_type ())
G_DECLARE_FINAL_TYPE (CapsymViewer, capsym_viewer, CAPSYM, VIEWER, AdwBin)

/* @warnings may be NULL. */
GtkWidget *capsym_viewer_new (CapsymDocument *document, const char *warnings);

/* With the warnings and the page that @other shows. */
GtkWidget *capsym_viewer_new_like (CapsymViewer *other, CapsymDocument *document);

/* `flame`, `functions` or `symbols`. */
void capsym_viewer_show_page (CapsymViewer *self, const char *name);
void capsym_viewer_search (CapsymViewer *self);
