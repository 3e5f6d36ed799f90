/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "base/capsym-progress-private.h"
#include "capture/capsym-sample-private.h"
#include "capture/capsym-sample-reader.h"

/* Samples come in batches so that the cache misses of several can overlap. */
#define CAPSYM_SAMPLE_BATCH_SIZE 32

/* The samples last until it returns. @worker is below the number of workers, and no two threads
 * have the same. */
typedef void (*CapsymSampleFunc) (const CapsymSample *samples, guint n_samples, guint worker,
                                  gpointer user_data);

/* Calls @func for all samples from the frame at @first_offset on, on @n_workers threads. With one
 * worker they come in file order. */
gboolean capsym_capture_foreach_samples_from (CapsymCapture *capture, guint64 first_offset,
                                              guint n_workers, CapsymSampleFunc func,
                                              gpointer user_data, CapsymProgress *progress,
                                              GError **error);

static inline gboolean
capsym_capture_foreach_samples (CapsymCapture *capture, guint n_workers, CapsymSampleFunc func,
                                gpointer user_data, CapsymProgress *progress, GError **error)
{
  return capsym_capture_foreach_samples_from (capture, 0, n_workers, func, user_data, progress,
                                              error);
}
