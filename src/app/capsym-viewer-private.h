/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The views of one document: the timeline, the pages and the source pane, under any warnings. */
#pragma once

#include "app/capsym-banner-private.h"

#define CAPSYM_TYPE_VIEWER (capsym_viewer_get_type ())
G_DECLARE_FINAL_TYPE (CapsymViewer, capsym_viewer, CAPSYM, VIEWER, AdwBin)

/* @warnings and @recorded are the banner's. */
GtkWidget *capsym_viewer_new (CapsymScope *scope, const char *warnings, CapsymRecorded recorded);

/* `flame`, `functions`, `top-down`, `bottom-up`, `symbols` or `changes`. */
void capsym_viewer_show_page (CapsymViewer *self, const char *name);
void capsym_viewer_search (CapsymViewer *self);

/* Shows what changed since the capture at @path. */
void capsym_viewer_compare (CapsymViewer *self, const char *path);
