/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "record/capsym-source.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_TRACE_SOURCE (capsym_trace_source_get_type ())

/**
 * CapsymTraceSource:
 *
 * Merges in what a launched command writes with libsysprof-capture, as GTK 4 does: marks, logs,
 * counters, and samples with their jitmaps. The command gets `SYSPROF_CONTROL_FD`. Add it before
 * the #CapsymSymbolsSource.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymTraceSource, capsym_trace_source, CAPSYM, TRACE_SOURCE, GObject)

/**
 * capsym_trace_source_new:
 *
 * Returns: (transfer full): a new source
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymTraceSource *capsym_trace_source_new (void);

/**
 * capsym_trace_source_add_file:
 * @self: a source that has not started
 * @variable: a name such as `GJS_TRACE_FD`
 *
 * Also gives the command a file to write a capture to, with its descriptor in @variable.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_trace_source_add_file (CapsymTraceSource *self, const char *variable);

G_END_DECLS
