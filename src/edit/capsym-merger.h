/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capture/capsym-capture.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_MERGER (capsym_merger_get_type ())

/**
 * CapsymMerger:
 *
 * Joins captures into one, with the names that each has. It reads nothing but those captures.
 *
 * Process and thread ids that clash get new numbers. Equal events become one even if their rates
 * differ, and different events stay apart. For one thread at a time.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymMerger, capsym_merger, CAPSYM, MERGER, GObject)

/**
 * capsym_merger_new:
 *
 * Returns: (transfer full): a new merger
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymMerger *capsym_merger_new (void);

/**
 * capsym_merger_set_user_only:
 * @self: a merger
 * @user_only: whether to leave kernel names out
 *
 * Captures of different boots can be merged only so if their kernel names clash.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_merger_set_user_only (CapsymMerger *self, gboolean user_only);

/**
 * capsym_merger_merge:
 * @self: a merger
 * @paths: (array zero-terminated=1) (element-type filename): at least one capture
 * @output_path: (type filename): the capture to write, which may be one of @paths
 * @flags: what to do if it exists
 * @cancellable: (nullable): stops the work, and nothing is written
 * @error: set on failure, after which no file has changed
 *
 * Returns: whether the capture was written
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_merger_merge (CapsymMerger *self, const char *const *paths, const char *output_path,
                              CapsymOutputFlags flags, GCancellable *cancellable, GError **error);

/**
 * capsym_merger_dup_summary:
 * @self: a merger
 *
 * Returns: (transfer full) (nullable): a line about the last capture that it wrote, or %NULL
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char *capsym_merger_dup_summary (CapsymMerger *self);

G_END_DECLS
