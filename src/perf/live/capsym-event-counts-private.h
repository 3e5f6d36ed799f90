/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the kernel has counted for the events of a recording. */
#pragma once

#include "perf/live/capsym-perf-events-private.h"

/* The records that the kernel has dropped in all, or 0 where it does not say (before Linux 6.0). */
guint64 capsym_perf_events_count_lost (const CapsymPerfEvents *self);

/* How much of @sampled the kernel has counted, sampled or not. */
guint64 capsym_perf_events_count (const CapsymPerfEvents *self, const CapsymSampledEvent *sampled);

/* The nanoseconds for which the recorded processes have run, or 0 for the whole system. */
guint64 capsym_perf_events_get_running_time (const CapsymPerfEvents *self);
