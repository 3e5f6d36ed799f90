/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns a running recording's records into frames, on a thread of its own. Where the records cannot
 * tell what a sampled process has mapped, it asks /proc. */
#pragma once

#include "perf/capsym-perf-decoder-private.h"
#include "perf/capsym-perf-queue-private.h"
#include "perf/live/capsym-stack-copies-private.h"
#include "record/capsym-copy-matcher-private.h"
#include "record/capsym-session-private.h"

typedef struct _CapsymLiveDecoder CapsymLiveDecoder;

typedef struct
{
  CapsymPerfTotals stacks;
  struct
  {
    guint64 n_samples;
    guint64 weight;
  } by_event[CAPSYM_MAX_SAMPLED_EVENTS];
  guint64 n_without_copy; /* occurrences whose long copy of the stack was lost */
} CapsymLiveTotals;

/* Borrows both. */
CapsymLiveDecoder *capsym_live_decoder_new (CapsymSession *session, const CapsymEventAttrs *attrs,
                                            gboolean joins);

/* Starts the thread, which takes over the session's maps. */
void capsym_live_decoder_start (CapsymLiveDecoder *self);

/* The latest time in which maps were lost. */
typedef struct
{
  gint64 end; /* or 0 */

  /* No flood of maps caused it, so all processes are read again at once. After a flood, which may
   * go on, each is read only when it is next sampled. */
  gboolean is_isolated;
} CapsymLiveGap;

/* Moves @records to the decoder. No later push has a record from before @complete_until. Returns
 * the bytes that have yet to be decoded. */
guint64 capsym_live_decoder_push (CapsymLiveDecoder *self, CapsymPerfQueue *records,
                                  gint64 complete_until, CapsymLiveGap gap);

/* Decodes the remaining records, notes @n_unreported_lost unless it is 0, and frees the decoder.
 * Waits that still last end at @end_time. */
CapsymLiveTotals capsym_live_decoder_finish (CapsymLiveDecoder *self, guint64 n_unreported_lost,
                                             gint64 end_time);
