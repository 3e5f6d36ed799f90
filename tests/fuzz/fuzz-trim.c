/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A capture trimmed with no filter, and with one that cuts waits and stacks. */
#include "fuzz.h"

#include "edit/capsym-trim-private.h"

static void
trim (CapsymCapture *capture, const CapsymFilter *filter, gboolean keeps_all)
{
  capsym_autofd int fd = fuzz_open_fd (NULL, 0);
  g_autoptr (GPtrArray) events = g_ptr_array_new ();
  CapsymProgress progress = { 0 };
  g_autofree char *summary = capsym_trim (
      &(CapsymTrimRequest){ capture, filter, events, keeps_all, keeps_all, &progress }, fd, "out",
      NULL);

  if (summary == NULL)
    return;

  g_autoptr (CapsymCapture) part = capsym_capture_open_fd (fd, "out", NULL, NULL);
  g_assert_cmpuint (capsym_capture_get_n_damaged_bytes (part), ==, 0);

  /* A free has a thread, but is no sample. */
  if (keeps_all && capture->event_table.events->len == 1
      && capture->n_frames[CAPSYM_FRAME_ALLOCATION] == 0)
    g_assert_cmpuint (g_hash_table_size (part->threads), ==, g_hash_table_size (capture->threads));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  capsym_autofd int fd = fuzz_open_fd (data, size);
  g_autoptr (CapsymCapture) capture = capsym_capture_open_fd (fd, "in", NULL, NULL);
  g_autoptr (CapsymFilter) filter = capsym_filter_new ();

  if (capture == NULL)
    return 0;
  trim (capture, filter, TRUE);
  capsym_filter_set_time_range (filter, 4, 12);
  capsym_filter_set_kernel (filter, FALSE);
  trim (capture, filter, FALSE);
  return 0;
}
