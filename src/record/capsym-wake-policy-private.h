/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Decides on which processors the script sampler pauses, where whole processors are sampled.
 *
 * Every sample wakes it there, and every wake lets the scheduler choose again. On a busy processor,
 * a waiting thread then tends to start just after a sample, and a short burst of work ends before
 * the next. So it pauses on busy processors while the interpreters hardly run. */
#pragma once

#include "perf/capsym-perf-record-private.h"

typedef struct _CapsymWakePolicy CapsymWakePolicy;

CapsymWakePolicy *capsym_wake_policy_new (guint n_cpus);
void capsym_wake_policy_free (CapsymWakePolicy *self);

void capsym_wake_policy_add_sample (CapsymWakePolicy *self, const CapsymPerfRecord *record,
                                    gboolean is_of_interpreter, gboolean has_woken);

/* Reads the processors' loads and ages the recent counts, if that is due. */
void capsym_wake_policy_update (CapsymWakePolicy *self, gint64 now);

gboolean capsym_wake_policy_pauses (const CapsymWakePolicy *self, guint cpu);

/* Whether there have been enough wakes on some busy processor to skew its counts. */
gboolean capsym_wake_policy_has_skewed (const CapsymWakePolicy *self);
