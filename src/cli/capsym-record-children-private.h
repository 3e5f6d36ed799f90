/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A source that adds no frames: it warns when the recorded processes are idle while children that
 * they already had are busy, as with a server whose workers do the work. */
#pragma once

#include "cli/capsym-cli-private.h"

G_DECLARE_FINAL_TYPE (CapsymChildrenHint, capsym_children_hint, CAPSYM, CHILDREN_HINT, GObject)

CapsymChildrenHint *capsym_children_hint_new (void);
gboolean capsym_children_hint_was_given (const CapsymChildrenHint *self);
