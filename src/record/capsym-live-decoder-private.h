/* Turns a running recording's records into frames, on a thread of its own. Where the records cannot
 * tell what a sampled process has mapped, it asks /proc. */
#pragma once

#include "perf/capsym-perf-decoder-private.h"
#include "perf/capsym-perf-queue-private.h"
#include "record/capsym-session-private.h"

typedef struct _CapsymLiveDecoder CapsymLiveDecoder;

/* Borrows both. @architecture is the kernel's. */
CapsymLiveDecoder *capsym_live_decoder_new (CapsymSession *session, const char *architecture);

/* Starts the thread, which takes over the session's maps. */
void capsym_live_decoder_start (CapsymLiveDecoder *self);

/* Takes @records. Those up to @complete_until are all there, and the latest gap ended at @gap_end,
 * or 0. Returns the bytes that now wait. Any thread may call it. */
guint64 capsym_live_decoder_push (CapsymLiveDecoder *self, CapsymPerfQueue *records,
                                  gint64 complete_until, gint64 gap_end);

/* Writes all that waits, and a note of @n_unreported_lost if that is not 0, and frees the decoder.
 */
CapsymPerfTotals capsym_live_decoder_finish (CapsymLiveDecoder *self, guint64 n_unreported_lost);
