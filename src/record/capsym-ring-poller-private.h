/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lets the ring reader sleep until a ring has records for it. */
#pragma once

#include "perf/live/capsym-cpu-rings-private.h"

typedef struct
{
  int epoll_fd;
  int stop_fd;
  gboolean ignores_samples;
} CapsymRingPoller;

/* @rings are CapsymCpuRings. After a failure there is nothing to clear. */
gboolean capsym_ring_poller_init (CapsymRingPoller *self, const GArray *rings, GError **error);
void capsym_ring_poller_clear (CapsymRingPoller *self);

/* Takes in new rings, and leaves out those of samples or takes them in again. Returns FALSE with
 * errno. */
gboolean capsym_ring_poller_update (CapsymRingPoller *self, const GArray *rings,
                                    gboolean ignores_samples);

/* Sleeps until @deadline at the latest, which is under a second away. Returns FALSE once stopped.
 */
gboolean capsym_ring_poller_wait (CapsymRingPoller *self, gint64 deadline);

/* Any thread may call it. */
void capsym_ring_poller_stop (CapsymRingPoller *self);
