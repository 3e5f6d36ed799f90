/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Empties the rings into a CapsymLiveDecoder. Its thread only copies records out and holds
 * mapped files, so that nothing slow makes the kernel drop records. */
#pragma once

#include "perf/live/capsym-event-counts-private.h"
#include "record/capsym-live-decoder-private.h"
#include "record/capsym-session-private.h"

typedef struct _CapsymRingReader CapsymRingReader;

typedef struct
{
  guint64 n_lost;
  guint64 n_throttles;
  guint64 n_gaps;          /* times that records of maps, forks or execs were lost */
  guint64 n_not_unwound;   /* because too many samples were waiting */
  guint n_cpu_changes;     /* times that processors came online */
  guint n_missed_cpus;     /* of those, the times that they could not be sampled */
  guint64 n_refused_waits; /* whose stacks could not be read */
  guint64 running_ns;      /* of the recorded processes */
  gboolean is_skewed;      /* by reading interpreters on busy processors */
  CapsymLiveTotals decoded;
} CapsymRingTotals;

/* Borrows both, and starts its thread. @joins is as in CapsymPerfDecoderOptions. */
CapsymRingReader *capsym_ring_reader_new (CapsymPerfEvents *events, CapsymSession *session,
                                          gboolean joins, GError **error);

/* Enables the events. From then on, only the reader uses them. */
void capsym_ring_reader_start_sampling (CapsymRingReader *self);

/* Starts the decoder, which takes over the session's maps. */
void capsym_ring_reader_start_decoding (CapsymRingReader *self);

/* Disables the events, writes all that the rings hold, and frees the reader. */
CapsymRingTotals capsym_ring_reader_finish (CapsymRingReader *self);
