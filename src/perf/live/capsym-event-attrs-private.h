/* Finds out what this kernel lets us sample, and says why where it does not. */
#pragma once

#include "perf/capsym-perf-record-private.h"
#include "perf/live/capsym-perf-events-private.h"

/* Together these fit the 516 KiB for each processor that any user may lock. */
#define CAPSYM_MIN_SAMPLE_RING_SIZE ((gsize)256 * 1024)
#define CAPSYM_MIN_TRACKING_RING_SIZE ((gsize)128 * 1024)

/* Sets the two attributes and the event's name, and adds any warnings. */
gboolean capsym_perf_events_choose_attrs (CapsymPerfEvents *self,
                                          const CapsymPerfEventsRequest *request, GError **error);

/* Returns a descriptor, or -1 with errno. */
int capsym_event_open (const struct perf_event_attr *attr, gint32 tid, int cpu);

/* @pid is -1 for the whole system, and 0 for our own command. Always returns FALSE. */
gboolean capsym_event_explain_refusal (int errno_value, gint32 pid, GError **error);
