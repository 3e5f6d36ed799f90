/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A capture that the user has not saved. Each has its own folder under XDG_STATE_HOME, locked while
 * a window uses it. An unlocked one was left behind, as by a crash, and can be recovered. */
#pragma once

#include "app/capsym-app-private.h"

#define CAPSYM_TYPE_DRAFT (capsym_draft_get_type ())
G_DECLARE_FINAL_TYPE (CapsymDraft, capsym_draft, CAPSYM, DRAFT, GObject)

/* Makes the folder for a capture called @name. Freeing the draft does not delete the capture. */
CapsymDraft *capsym_draft_new (const char *name, GError **error);

/* Takes over the draft at @path, unless a window has it. */
CapsymDraft *capsym_draft_claim (const char *path, GError **error);

/* The paths of the drafts that no window has, in order of name. */
GPtrArray *capsym_draft_list_abandoned (void);

const char *capsym_draft_get_path (CapsymDraft *self);
void capsym_draft_discard (CapsymDraft *self);

/* Prints the capture's path on the terminal, so that the user can find it. */
void capsym_draft_print_path (CapsymDraft *self);
