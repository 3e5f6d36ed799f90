/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The selected function's lines or instructions, with their shares. */
#pragma once

#include "app/capsym-scope-private.h"

#define CAPSYM_TYPE_SOURCE_PANE (capsym_source_pane_get_type ())
G_DECLARE_FINAL_TYPE (CapsymSourcePane, capsym_source_pane, CAPSYM, SOURCE_PANE, AdwBin)

GtkWidget *capsym_source_pane_new (CapsymScope *scope);
