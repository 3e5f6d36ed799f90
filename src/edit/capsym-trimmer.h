/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capture/capsym-capture.h"
#include "profile/capsym-filter.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_TRIMMER (capsym_trimmer_get_type ())

/**
 * CapsymTrimmer:
 *
 * Writes a capture that has only the samples that a #CapsymFilter takes, and only their processes,
 * threads, paths and names. It reads nothing but the capture. For one thread at a time.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymTrimmer, capsym_trimmer, CAPSYM, TRIMMER, GObject)

/**
 * capsym_trimmer_new:
 *
 * Returns: (transfer full): a new trimmer
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymTrimmer *capsym_trimmer_new (void);

/**
 * capsym_trimmer_add_event:
 * @self: a trimmer
 * @name: an event whose samples to keep, as for capsym_filter_set_event()
 *
 * All events are kept unless this or the filter names some. The first one named becomes the new
 * capture's first event.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_trimmer_add_event (CapsymTrimmer *self, const char *name);

/**
 * capsym_trimmer_set_keep_arguments:
 * @self: a trimmer
 * @keep_arguments: whether processes keep their command lines, as by default, or only their names
 *
 * Chooses whether the trimmed capture contains the arguments of commands.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_trimmer_set_keep_arguments (CapsymTrimmer *self, gboolean keep_arguments);

/**
 * capsym_trimmer_set_keep_embedded:
 * @self: a trimmer
 * @keep_embedded: whether to keep embedded source text and machine code
 *
 * They are left out by default, because they are kept whole, with what belongs to the rest.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_trimmer_set_keep_embedded (CapsymTrimmer *self, gboolean keep_embedded);

/**
 * capsym_trimmer_trim:
 * @self: a trimmer
 * @capture: the capture to read
 * @filter: (nullable): the samples and stack frames to keep, or %NULL for all
 * @output_path: (type filename): the capture to write, which cannot be the file of @capture; it is
 *   compressed if it ends in `.gz` or `.zst`, and `-` is standard output
 * @flags: what to do if it exists
 * @cancellable: (nullable): stops the work, and nothing is written
 * @error: set on failure, after which no file has changed; to %G_IO_ERROR_NOT_FOUND if no sample
 *   would be left
 *
 * Returns: whether the capture was written
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_trimmer_trim (CapsymTrimmer *self, CapsymCapture *capture, CapsymFilter *filter,
                              const char *output_path, CapsymOutputFlags flags,
                              GCancellable *cancellable, GError **error);

/**
 * capsym_trimmer_dup_summary:
 * @self: a trimmer
 *
 * Returns: (transfer full) (nullable): a line about the last capture that it wrote, or %NULL
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char *capsym_trimmer_dup_summary (CapsymTrimmer *self);

G_END_DECLS
