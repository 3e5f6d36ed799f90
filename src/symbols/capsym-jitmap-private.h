/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The names in a capture's jitmap frames, which hold for all pids. */
#pragma once

#include "capture/capsym-capture-private.h"
#include "capture/capsym-script-line-private.h"
#include "symbols/capsym-module-private.h"

/* Returns a table from guint64 addresses to CapsymScriptLine, whose strings are borrowed from
 * @capture. Most have only a name. Equal files are the same pointer. */
GHashTable *capsym_jitmap_read (const CapsymCapture *capture);

/* Gives @range, which starts at the jitmap address of @entry, its function and line. */
void capsym_jitmap_name_range (const CapsymScriptLine *entry, CapsymModule *module,
                               CapsymOffsetRange *range);
