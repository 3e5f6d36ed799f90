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

/* Moves @records to the decoder. No later push has a record from before @complete_until. @gap_end
 * is when the latest loss of maps ended, or 0. Returns the bytes that have yet to be decoded. */
guint64 capsym_live_decoder_push (CapsymLiveDecoder *self, CapsymPerfQueue *records,
                                  gint64 complete_until, gint64 gap_end);

/* Decodes the remaining records, notes @n_unreported_lost unless it is 0, and frees the decoder. */
CapsymLiveTotals capsym_live_decoder_finish (CapsymLiveDecoder *self, guint64 n_unreported_lost);
