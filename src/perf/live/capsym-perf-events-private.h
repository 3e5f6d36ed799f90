/* The perf_events of a recording. Each processor has two rings: one for samples, read now and then,
 * and one for maps, forks and names, which wakes its reader at once so that a mapped file can be
 * held before it is deleted. The second is the tracking ring, as in perf. */
#pragma once

#include "perf/live/capsym-ring-private.h"

#include <sys/utsname.h>

typedef struct
{
  const char *event;  /* or NULL to choose */
  guint frequency;    /* samples a second, or 0 to choose */
  guint stack_size;   /* to copy with each sample, along with the registers; or 0 */
  guint n_pages;      /* of each ring of samples, or 0 to choose */
  const GArray *pids; /* gint32; empty for the whole system */
  gint32 command_pid; /* or 0; if it is among the pids, its events start at its exec */
} CapsymPerfEventsRequest;

typedef struct
{
  struct perf_event_attr sample_attr;
  struct perf_event_attr tracking_attr;
  CapsymPerfLayout sample_layout;
  CapsymPerfLayout tracking_layout;
  const char *event_name;
  struct utsname system;
  GPtrArray *sample_rings; /* by processor, NULL where it is offline */
  GPtrArray *tracking_rings;
  GArray *fds; /* of every event */
  GArray *fds_to_enable;
  guint64 initial_fd_limit;
  gboolean is_short_of_fds;
  gboolean may_repeat_samples; /* a thread may have both inherited an event and been given one */
  GPtrArray *warnings;
} CapsymPerfEvents;

/* Tracking starts at once, and sampling with capsym_perf_events_enable(). */
CapsymPerfEvents *capsym_perf_events_open (const CapsymPerfEventsRequest *request, GError **error);
void capsym_perf_events_free (CapsymPerfEvents *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymPerfEvents, capsym_perf_events_free)

void capsym_perf_events_enable (CapsymPerfEvents *self);
void capsym_perf_events_disable (CapsymPerfEvents *self);

/* The records that the kernel has dropped in all, or 0 where it does not say (before Linux 6.0). */
guint64 capsym_perf_events_count_lost (const CapsymPerfEvents *self);
