/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A capture merged with itself, so that every pid, jitmap address and counter clashes. */
#include "fuzz.h"

#include "capture/capsym-capture-private.h"
#include "edit/capsym-merge-private.h"

/* Of all events, since a first event without samples leaves its place to the next. A sample that
 * weighs nothing does not count. */
static guint64
count_samples (const CapsymCapture *capture)
{
  const GPtrArray *events = capture->event_table.events;
  guint64 count = 0;

  for (guint i = 0; i < events->len; i++)
    count += ((const CapsymEvent *)events->pdata[i])->n_samples;
  return count;
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  capsym_autofd int fd = fuzz_open_fd (data, size), out_fd = fuzz_open_fd (NULL, 0);
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);
  const char *const paths[] = { path, path, NULL };
  CapsymBundleSummary summary = { 0 };
  CapsymProgress progress = { 0 };

  if (capsym_merge (&(CapsymMergeRequest){ .paths = paths, .progress = &progress }, out_fd, "out",
                    &summary, NULL))
    {
      g_autoptr (CapsymCapture) input = capsym_capture_open_fd (fd, "in", NULL, NULL);
      g_autoptr (CapsymCapture) merged = capsym_capture_open_fd (out_fd, "out", NULL, NULL);
      g_assert_cmpuint (count_samples (merged), ==, 2 * count_samples (input));
    }
  capsym_bundle_summary_clear (&summary);
  return 0;
}
