/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "record/capsym-source.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_PROCESS_SOURCE (capsym_process_source_get_type ())

/**
 * CapsymProcessSource:
 *
 * Describes what is already running when a recording starts: each process's command line, threads,
 * mounts and executable mappings.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_FINAL_TYPE (CapsymProcessSource, capsym_process_source, CAPSYM, PROCESS_SOURCE, GObject)

/**
 * capsym_process_source_new:
 *
 * Returns: (transfer full): a new source
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymProcessSource *capsym_process_source_new (void);

G_END_DECLS
