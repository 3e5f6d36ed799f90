/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capsym.h"
#include <sysprof.h>

G_BEGIN_DECLS

#define CAPSYM_TYPE_SYSPROF_SOURCE (capsym_sysprof_source_get_type ())

/**
 * CapsymSysprofSource:
 *
 * A `SysprofSource` for Sysprof 3 that runs a #CapsymSymbolsSource in its supplement step. Add it
 * to a `SysprofProfiler` in place of `SysprofSymbolsSource`, never beside it.
 *
 * If the symbols cannot be embedded, it logs a warning and leaves the capture as it was, since a
 * profiler that has failed does not show what it recorded.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_FINAL_TYPE (CapsymSysprofSource, capsym_sysprof_source, CAPSYM, SYSPROF_SOURCE, GObject)

/**
 * capsym_sysprof_source_new:
 *
 * Returns: (transfer full): a new #CapsymSysprofSource
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
SysprofSource *capsym_sysprof_source_new (void);

/**
 * capsym_sysprof_source_get_symbols_source:
 * @self: a source
 *
 * Returns: (transfer none): the source that does the work, for its properties and signals
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymSymbolsSource *capsym_sysprof_source_get_symbols_source (CapsymSysprofSource *self);

G_END_DECLS
