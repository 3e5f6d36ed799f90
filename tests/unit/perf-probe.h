/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Skips the test if the machine allows no sampling. It does not ask capsym, whose refusal must
 * fail the test. */
static inline gboolean
require_perf_event (void)
{
  const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
                                        .size = sizeof attr,
                                        .sample_period = 1000000,
                                        .disabled = 1,
                                        .exclude_kernel = 1,
                                        .exclude_hv = 1 };
  const int fd = (int)syscall (SYS_perf_event_open, &attr, 0, -1, -1, 0);

  if (fd < 0)
    g_test_skip ("needs perf_event");
  else
    close (fd);
  return fd >= 0;
}
