/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Captures that are compressed, or come through a pipe. Readers jump about in a capture, so such a
 * one is first unpacked to a temporary file. */
#pragma once

#include "base/capsym-stream-private.h"

/* How the regular file @fd is compressed. */
CapsymCompression capsym_compression_of_fd (int fd);

/* Whether the regular file @fd, once unpacked, starts as a capture does. */
gboolean capsym_fd_is_capture (int fd);

/* Returns a nameless file with the plain contents of @fd, or -1. Of anything that is no capture it
 * holds only the start. The error is a clause. */
int capsym_unpack_capture (int fd, CapsymCompression *compression, GCancellable *cancellable,
                           GError **error);
