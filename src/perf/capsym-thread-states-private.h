/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Follows each thread through running, ready and blocked by the kernel's switch records, and writes
 * that time as samples of three events. Durations come from those records alone. Stacks come from
 * samples, by their CapsymSampleRole. For one thread at a time. */
#pragma once

#include "capture/capsym-writer.h"
#include "perf/capsym-perf-record-private.h"

typedef struct _CapsymThreadStates CapsymThreadStates;

typedef struct
{
  const guint64 *addresses; /* leaf first, with context markers */
  guint depth;
  CapsymStackEnd end;
} CapsymPerfStack;

/* Adds the three events to @writer, which it borrows. @running_period_ns is the running time from
 * one processor sample to the next. With @is_live, run delays and gaps will be reported. */
CapsymThreadStates *capsym_thread_states_new (CapsymWriter *writer, gint64 running_period_ns,
                                              gboolean is_live);

/* Writes what lasted until @end_time, and frees @self. */
void capsym_thread_states_finish (CapsymThreadStates *self, gint64 end_time);

/* Takes every record in time order. @stack is that of a sample, and else NULL. */
void capsym_thread_states_add (CapsymThreadStates *self, const CapsymPerfRecord *record,
                               const CapsymPerfStack *stack);

/* Follows a thread from @time on, unless it is followed already. */
void capsym_thread_states_ensure_thread (CapsymThreadStates *self, gint64 time, gint32 pid,
                                         gint32 tid);

/* Writes what has lasted until @time, which no record so far is after. Waits go on from there as
 * new ones with the same stacks. */
void capsym_thread_states_cut (CapsymThreadStates *self, gint64 time);
