/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capture/capsym-counter.h"
#include "capture/capsym-event.h"
#include "capture/capsym-mark.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_CAPTURE (capsym_capture_get_type ())

/**
 * CapsymOutputFlags:
 * @CAPSYM_OUTPUT_NONE: fail with %G_IO_ERROR_EXISTS if the file exists
 * @CAPSYM_OUTPUT_REPLACE: replace an existing file, all at once
 *
 * Since: 0.1
 */
typedef enum
{
  CAPSYM_OUTPUT_NONE = 0,
  CAPSYM_OUTPUT_REPLACE = 1 << 0,
} CapsymOutputFlags;

/**
 * CapsymCapture:
 *
 * A Sysprof capture, opened for reading. It never changes, so any thread may use it.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_FINAL_TYPE (CapsymCapture, capsym_capture, CAPSYM, CAPTURE, GObject)

/**
 * capsym_capture_open:
 * @path: (type filename): the capture, or `-` for standard input
 * @cancellable: (nullable): stops the pass over the file
 * @error: set to %G_IO_ERROR_INVALID_DATA if the file is not a capture
 *
 * Opens a capture of either byte order and reads through it once. A damaged tail is no error: see
 * capsym_capture_get_n_damaged_bytes().
 *
 * Since 0.2, a pipe and a capture compressed with gzip or zstd are unpacked to a temporary file.
 * Past 16 GiB, or 2,000 times the compressed size, that fails with %G_IO_ERROR_MESSAGE_TOO_LARGE.
 *
 * Returns: (transfer full): the capture, or %NULL on error
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymCapture *capsym_capture_open (const char *path, GCancellable *cancellable, GError **error);

/**
 * capsym_capture_open_fd: (constructor)
 * @fd: a readable regular file or pipe, which is duplicated
 * @name: (type filename): what messages call the file
 * @cancellable: (nullable): stops the pass over the file
 * @error: as for capsym_capture_open()
 *
 * Like capsym_capture_open(), for a file that is already open.
 *
 * Returns: (transfer full): the capture, or %NULL on error
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymCapture *capsym_capture_open_fd (int fd, const char *name, GCancellable *cancellable,
                                       GError **error);

/**
 * capsym_capture_get_n_samples:
 * @self: a capture
 *
 * Returns: the number of samples of the first event
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint64 capsym_capture_get_n_samples (CapsymCapture *self);

/**
 * capsym_capture_get_n_lost:
 * @self: a capture
 *
 * Returns: the number of records that the kernel dropped while recording
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint64 capsym_capture_get_n_lost (CapsymCapture *self);

/**
 * capsym_capture_get_n_throttles:
 * @self: a capture
 *
 * Returns: how often the kernel paused sampling because it cost too much
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_capture_get_n_throttles (CapsymCapture *self);

/**
 * capsym_capture_get_begin_time:
 * @self: a capture
 *
 * The times of samples, marks, counters and maps are nanoseconds of the recording machine's
 * `CLOCK_MONOTONIC`, or of perf's clock in an import.
 *
 * Returns: when the recording began, on that clock
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint64 capsym_capture_get_begin_time (CapsymCapture *self);

/**
 * capsym_capture_list_events:
 * @self: a capture
 *
 * The first event is the one that stock Sysprof shows. If the capture does not say what that is,
 * it is called `samples`. See also capsym_event_is_derived().
 *
 * Returns: (transfer container) (element-type CapsymEvent): what was sampled
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GPtrArray *capsym_capture_list_events (CapsymCapture *self);

/**
 * capsym_capture_list_marks:
 * @self: a capture
 * @cancellable: (nullable): stops the work
 * @error: set if the file can no longer be read
 *
 * The first call reads through the file.
 *
 * Returns: (transfer container) (element-type CapsymMark): the marks, earliest first, or %NULL on
 *   error
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GPtrArray *capsym_capture_list_marks (CapsymCapture *self, GCancellable *cancellable,
                                      GError **error);

/**
 * capsym_capture_list_counters:
 * @self: a capture
 * @cancellable: (nullable): stops the work
 * @error: set if the file can no longer be read
 *
 * Reads through the file.
 *
 * Returns: (transfer container) (element-type CapsymCounter): the counters in the order of their
 *   definitions, or %NULL on error
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GPtrArray *capsym_capture_list_counters (CapsymCapture *self, GCancellable *cancellable,
                                         GError **error);

/**
 * capsym_capture_get_duration:
 * @self: a capture
 *
 * Returns: the length of the recording in nanoseconds
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gint64 capsym_capture_get_duration (CapsymCapture *self);

/**
 * capsym_capture_get_n_damaged_bytes:
 * @self: a capture
 *
 * Returns: the number of bytes after the last whole frame, which are left out
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint64 capsym_capture_get_n_damaged_bytes (CapsymCapture *self);

/**
 * capsym_capture_dup_origin:
 * @self: a capture
 *
 * Tells when, where and how it was recorded. What is not known is left out. The strings `time`
 * (ISO 8601), `recorder`, `architecture`, `kernel_release`, `event` and `unwind` are UTF-8 without
 * control characters; `frequency` is a 64-bit unsigned number of samples a second.
 *
 * Returns: (transfer full): a dictionary of type `a{sv}`
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
GVariant *capsym_capture_dup_origin (CapsymCapture *self);

/**
 * capsym_capture_dup_file:
 * @self: a capture
 * @path: (type filename): the name of an embedded file
 * @error: set to %G_IO_ERROR_NOT_FOUND if the capture has no whole copy of it
 *
 * Reads the first copy of an embedded file, or else unpacks the one named @path with `.gz` added.
 *
 * Returns: (transfer full): the contents, or %NULL on error
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
GBytes *capsym_capture_dup_file (CapsymCapture *self, const char *path, GError **error);

/**
 * capsym_capture_save:
 * @self: a capture
 * @path: (type filename): the copy to write, which gets mode 0600
 * @flags: what to do if it exists
 * @cancellable: (nullable): stops the work, and nothing is written
 * @error: set on failure, after which no file has changed
 *
 * Copies the capture byte for byte, even if its file has since been renamed or deleted. The copy is
 * compressed only if @path ends in `.gz` or `.zst`, and is on disk when this returns.
 *
 * Returns: whether the copy was written
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gboolean capsym_capture_save (CapsymCapture *self, const char *path, CapsymOutputFlags flags,
                              GCancellable *cancellable, GError **error);

G_END_DECLS
