/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "record/capsym-recorder.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_SYMBOLS_SOURCE (capsym_symbols_source_get_type ())

/**
 * CapsymSymbolsSource:
 *
 * Resolves every sampled address and embeds the names in the capture, as `__symbols__` for Sysprof
 * and `__symbols_detail__` for capsym.
 *
 * During a recording it holds each file as it is mapped, and it writes in the supplement step. In
 * another pipeline, capsym_source_set_writer() and capsym_source_supplement() are enough. Its
 * properties must not change while it works.
 *
 * A writer takes symbols once. After a supplement step has succeeded, another on the same writer
 * fails with %G_IO_ERROR_EXISTS. One that failed may be repeated.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_FINAL_TYPE (CapsymSymbolsSource, capsym_symbols_source, CAPSYM, SYMBOLS_SOURCE, GObject)

/**
 * capsym_symbols_source_new:
 *
 * Returns: (transfer full): a new source
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymSymbolsSource *capsym_symbols_source_new (void);

/**
 * capsym_symbols_source_bundle:
 * @self: a source
 * @path: (type filename): a capture
 * @output_path: (type filename) (nullable): the capture to write, or %NULL to replace @path
 * @flags: what to do if @output_path exists
 * @cancellable: (nullable): stops the work, and nothing is written
 * @error: set on failure, after which no file has changed
 *
 * Writes the capture again with symbols. Its other frames are kept byte for byte, and names that it
 * had stay wherever no better ones are found. If a capture that is replaced has bytes that cannot
 * be read, it is kept beside the new one and #CapsymSource::warning says where.
 *
 * Returns: whether the capture was written
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gboolean capsym_symbols_source_bundle (CapsymSymbolsSource *self, const char *path,
                                       const char *output_path, CapsymOutputFlags flags,
                                       GCancellable *cancellable, GError **error);

/**
 * capsym_symbols_source_import:
 * @self: a source
 * @path: (type filename): a perf.data file, folder or pipe, or `-` for standard input
 * @output_path: (type filename): the capture to write
 * @event: (nullable): the event to put first, or %NULL for the most sampled
 * @flags: what to do if @output_path exists
 * @cancellable: (nullable): stops the work, and nothing is written
 * @error: set on failure, after which no file has changed
 *
 * Turns what perf recorded into a capture with symbols.
 *
 * Returns: whether the capture was written
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gboolean capsym_symbols_source_import (CapsymSymbolsSource *self, const char *path,
                                       const char *output_path, const char *event,
                                       CapsymOutputFlags flags, GCancellable *cancellable,
                                       GError **error);

/**
 * capsym_symbols_source_dup_summary:
 * @self: a source
 *
 * Describes the last capture that it gave symbols to, in one line: the samples, the share of frames
 * that is named, and the module that most needs symbols.
 *
 * Returns: (transfer full) (nullable): the line, or %NULL if it has embedded none
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
char *capsym_symbols_source_dup_summary (CapsymSymbolsSource *self);

G_END_DECLS
