/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Putting a new capture in the place of one that it was made from. */
#pragma once

#include "capture/capsym-capture-private.h"
#include "capture/capsym-output-private.h"

/* Publishes @output, whose path is that of @old, with the mode, owner and compression of @old.
 * Fails if @old has changed since it was opened. If @old is damaged, or with @is_lossy, it is kept
 * beside the new file, and @warning says where. */
gboolean capsym_replace_capture (CapsymOutput *output, CapsymCapture *old, gboolean is_lossy,
                                 char **warning, GError **error);
