/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capture/capsym-capture.h"
#include "capture/capsym-sample.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_SAMPLE_READER (capsym_sample_reader_get_type ())

/**
 * CapsymSampleReader:
 *
 * Reads the samples of all of a capture's events in the order of the file, which is only roughly
 * that of time. It takes the same memory for any capture. For one thread at a time.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymSampleReader, capsym_sample_reader, CAPSYM, SAMPLE_READER, GObject)

/**
 * capsym_sample_reader_new:
 * @capture: a capture
 *
 * Returns: (transfer full): a reader at its first sample
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymSampleReader *capsym_sample_reader_new (CapsymCapture *capture);

/**
 * capsym_sample_reader_next:
 * @self: a reader
 * @error: set if the file can no longer be read
 *
 * Returns: (transfer full) (nullable): the next sample, or %NULL at the end or on error
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymSample *capsym_sample_reader_next (CapsymSampleReader *self, GError **error);

G_END_DECLS
