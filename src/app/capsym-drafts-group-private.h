/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lists the unsaved recordings that no window has, to open or to discard. */
#pragma once

#include "app/capsym-app-private.h"

#define CAPSYM_TYPE_DRAFTS_GROUP (capsym_drafts_group_get_type ())
G_DECLARE_FINAL_TYPE (CapsymDraftsGroup, capsym_drafts_group, CAPSYM, DRAFTS_GROUP,
                      AdwPreferencesGroup)

void capsym_drafts_group_refresh (CapsymDraftsGroup *self);
