/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads an interpreter's stack frames for each of its samples. The kernel cannot copy them, and a
 * moment later they are others. So each processor has a thread that its samples wake, and that
 * takes the processor from the sampled thread while it reads. The ring reader's thread drives it.
 */
#pragma once

#include "perf/capsym-perf-queue-private.h"
#include "perf/live/capsym-perf-events-private.h"
#include "record/capsym-session-private.h"

typedef struct _CapsymScriptSampler CapsymScriptSampler;

/* Borrows both. It wakes no thread until a recorded process runs an interpreter. */
CapsymScriptSampler *capsym_script_sampler_new (const CapsymPerfEvents *events,
                                                CapsymSession *session);
void capsym_script_sampler_free (CapsymScriptSampler *self);

/* Takes each recorded sample as it is drained. */
void capsym_script_sampler_notice (CapsymScriptSampler *self, const CapsymSampledEvent *event,
                                   const CapsymPerfRecord *record);

/* Whether its wakes have changed when threads ran, enough to skew their counts. */
gboolean capsym_script_sampler_has_skewed (const CapsymScriptSampler *self);

/* Starts or stops as interpreters come and go, and moves what it has read to @queue. Returns
 * whether it is on, in which case every sample also wakes whoever polls its ring. */
gboolean capsym_script_sampler_poll (CapsymScriptSampler *self, gint64 now, CapsymPerfQueue *queue);
