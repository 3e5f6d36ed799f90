/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The samples of `perf record --off-cpu`. Each weighs the nanoseconds that a thread was blocked.
 *
 * A *direct* sample is one wait, and is stamped with its end. A *summed* sample adds up all other
 * waits of one thread in one stack. perf appends those to the file, with made-up times. Since
 * Linux 6.16 the ids, weight and stack of both kinds are embedded in the raw field. */
#pragma once

#include "import/capsym-perf-header-private.h"

#define CAPSYM_OFF_CPU_EVENT "offcpu-time"

typedef struct _CapsymPerfOffCpu CapsymPerfOffCpu;

CapsymPerfOffCpu *capsym_perf_off_cpu_new (void);
void capsym_perf_off_cpu_free (CapsymPerfOffCpu *self);

/* For the first pass. Takes every record, to learn the threads and their ends. */
void capsym_perf_off_cpu_notice (CapsymPerfOffCpu *self, const CapsymPerfRecord *record);

/* Moves what is embedded in an off-CPU sample to the usual fields of @record. FALSE if that is cut
 * short. */
gboolean capsym_perf_off_cpu_unpack (const CapsymPerfOffCpu *self, CapsymPerfRecord *record);

/* The time for an unpacked summed sample: the last of its thread, when its maps still hold, or
 * G_MAXINT64 if that outlived the recording. */
gint64 capsym_perf_off_cpu_choose_time (const CapsymPerfOffCpu *self,
                                        const CapsymPerfRecord *record);

static inline gboolean
capsym_perf_file_event_is_off_cpu (const CapsymPerfFileEvent *event)
{
  return event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_BPF_OUTPUT
         && g_str_equal (event->name, CAPSYM_OFF_CPU_EVENT);
}

/* The made-up times have the top bit set. */
static inline gboolean
capsym_perf_record_is_summed (const CapsymPerfRecord *record, const CapsymPerfFileEvent *event)
{
  return record->type == PERF_RECORD_SAMPLE && record->time < 0
         && capsym_perf_file_event_is_off_cpu (event);
}
