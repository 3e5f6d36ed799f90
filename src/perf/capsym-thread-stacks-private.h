/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tells threads' stacks from other anonymous memory. A thread library reserves addresses, opens all
 * but a guard at their low end, and then starts the thread. */
#pragma once

#include "capture/capsym-writer.h"
#include "perf/capsym-perf-record-private.h"

typedef struct _CapsymThreadStacks CapsymThreadStacks;

CapsymThreadStacks *capsym_thread_stacks_new (void);
void capsym_thread_stacks_free (CapsymThreadStacks *self);

/* Takes any record. When a thread starts, it writes a map `[stack]` over its stack. */
void capsym_thread_stacks_notice (CapsymThreadStacks *self, const CapsymPerfRecord *record,
                                  CapsymWriter *writer);
