/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The perf_events of a recording: for each target on each processor that is online, one for
 * tracking maps, forks and names, as in perf, and one for each event that is sampled. After it is
 * opened, only one thread at a time may use it. */
#pragma once

#include "perf/live/capsym-stack-copies-private.h"
#include "process/capsym-cgroup-private.h"

typedef struct
{
  const char *events; /* a list, or NULL to choose */
  guint frequency;    /* samples a second, or 0 to choose */
  gboolean records_waits;
  gboolean records_data;
  CapsymCopyRequest copies;
  const GArray *pids;     /* gint32; empty for the whole system */
  gint32 command_pid;     /* or 0; if it is among the pids, its events start at its exec */
  gboolean with_children; /* descendants that have appeared since the pids were listed count too */
  const CapsymCgroup *cgroup; /* or NULL; the pids are then its members */
} CapsymPerfEventsRequest;

/* What the events are opened for. */
typedef enum
{
  CAPSYM_SCOPE_THREADS,  /* each thread of the pids; new threads and children inherit them */
  CAPSYM_SCOPE_FILTERED, /* processors, to save descriptors; the reader drops others' records */
  CAPSYM_SCOPE_CGROUP,
  CAPSYM_SCOPE_SYSTEM,
} CapsymEventScope;

typedef struct
{
  int fd;
  guint cpu;
  CapsymRingKind ring_kind;
  const CapsymSampledEvent *sampled; /* NULL for tracking */
  gboolean waits_for_exec;
  gboolean is_of_thread; /* and not of a whole processor */
} CapsymOpenedEvent;

typedef struct
{
  CapsymEventAttrs attrs;
  CapsymRingRequest ring_request;
  GArray *rings;       /* CapsymCpuRings, by processor */
  GArray *online_cpus; /* as last read, or NULL where sysfs does not say */
  CapsymEventScope scope;
  GArray *pids; /* these three are the request's */
  gint32 command_pid;
  const CapsymCgroup *cgroup;
  GArray *opened;            /* CapsymOpenedEvent */
  GHashTable *sampled_by_id; /* from the id in a sample, as a guint64, to its CapsymSampledEvent */
  gboolean tracks_all_symbols; /* kernel symbols are tracked on the whole system */
  guint64 initial_fd_limit;
  gboolean is_short_of_fds;
  gboolean samples_switches;
  gboolean may_repeat_samples; /* a thread may have both inherited an event and been given one */
} CapsymPerfEvents;

/* Tracking starts at once, and sampling with capsym_perf_events_enable(). */
CapsymPerfEvents *capsym_perf_events_open (const CapsymPerfEventsRequest *request, GError **error);
void capsym_perf_events_free (CapsymPerfEvents *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymPerfEvents, capsym_perf_events_free)

void capsym_perf_events_enable (CapsymPerfEvents *self);
void capsym_perf_events_disable (CapsymPerfEvents *self);

/* Turns the samples of context switches on or off, if there are any. They start on. */
void capsym_perf_events_sample_switches (CapsymPerfEvents *self, gboolean is_on);

/* Starts sampling on the processors that have come online since the last call. Returns whether
 * there were any. Sets @error if one of them cannot be sampled. @forked_pids is the set of the
 * processes whose fork has been tracked. */
gboolean capsym_perf_events_follow_cpus (CapsymPerfEvents *self, GHashTable *forked_pids,
                                         GError **error);
