/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A capture compressed with gzip or zstd. */
#include "fuzz.h"

#include "capture/capsym-capture.h"
#include "capture/capsym-unpack-private.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  capsym_autofd int fd = fuzz_open_fd (data, size);
  g_autoptr (GError) error = NULL;
  g_autoptr (CapsymCapture) capture = capsym_capture_open_fd (fd, "in", NULL, &error);

  g_assert_true (capture != NULL ? capsym_fd_is_capture (fd) : error != NULL);
  return 0;
}
