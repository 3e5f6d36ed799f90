/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "record/capsym-source.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_RUNTIMES_SOURCE (capsym_runtimes_source_get_type ())

/**
 * CapsymRuntimesSource:
 *
 * Gets the names of a language's functions from its runtime: Node.js, the JVM or .NET.
 *
 * The command gets variables that make these runtimes name their code, and the files that they then
 * write are removed. A JVM is attached to if the command starts it or its pid is given; no other
 * process is touched. Add this source before the #CapsymSymbolsSource, which stores the names.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymRuntimesSource, capsym_runtimes_source, CAPSYM, RUNTIMES_SOURCE,
                      GObject)

/**
 * capsym_runtimes_source_new:
 *
 * Returns: (transfer full): a new source
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymRuntimesSource *capsym_runtimes_source_new (void);

/**
 * capsym_runtimes_source_set_passive:
 * @self: a source whose recording has not begun
 * @is_passive: whether to leave the command and all processes as they are
 *
 * A passive source only notices the JVMs that keep no frame pointers, so that their stacks are cut
 * where they would get wrong callers.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_runtimes_source_set_passive (CapsymRuntimesSource *self, gboolean is_passive);

G_END_DECLS
