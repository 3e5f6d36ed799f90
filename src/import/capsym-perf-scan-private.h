/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The first pass over a perf.data file: its events, times, kernel and files. */
#pragma once

#include "import/capsym-perf-import-private.h"
#include "import/capsym-perf-off-cpu-private.h"
#include "import/capsym-perf-origin-private.h"
#include "import/capsym-perf-parts-private.h"
#include "perf/capsym-perf-queue-private.h"

typedef struct
{
  CapsymPerfHeader *header;
  GArray *parts;  /* of CapsymPerfPart */
  GArray *events; /* of CapsymImportedEvent */
  CapsymOrigin origin;
  CapsymRange kernel_text;
  gint64 begin_time;
  gint64 end_time;
  guint64 n_samples;
  guint64 n_throttles;
  gboolean has_data_addresses;
  guint64 n_lost;
  guint64 n_summed_lost;
  gboolean has_switches;
  CapsymPerfOffCpu *off_cpu;
  GHashTable *inodes; /* by path; 0 where a path had several */

  /* The records that perf synthesized for what was already running. They are converted first,
   * wherever they are in the file. Summed off-CPU samples wait here too, for their threads' ends.
   */
  CapsymPerfQueue *queue;
  CapsymKernelInputs *kernel_inputs; /* to read ahead at the first sample in the kernel, or NULL */
} CapsymPerfScan;

/* Error messages are clauses, to follow "Cannot read FILE: ". */
gboolean capsym_perf_scan_run (CapsymPerfScan *self, const CapsymImportRequest *import,
                               GError **error);
void capsym_perf_scan_clear (CapsymPerfScan *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymPerfScan, capsym_perf_scan_clear)

static inline gboolean
capsym_perf_record_is_synthesized (const CapsymPerfRecord *record, const CapsymPerfFileEvent *event)
{
  return record->type != PERF_RECORD_SAMPLE && record->time == 0 && event->layout.sample_id_all
         && (event->layout.sample_type & PERF_SAMPLE_TIME);
}

/* Whether the second pass converts @record. Of the others, the first pass has taken what it needs.
 */
static inline gboolean
capsym_perf_record_is_for_second_pass (const CapsymPerfRecord *record,
                                       const CapsymPerfFileEvent *event)
{
  return record->type != PERF_RECORD_LOST_SAMPLES && record->type != PERF_RECORD_THROTTLE
         && !capsym_perf_record_is_synthesized (record, event)
         && !capsym_perf_record_is_summed (record, event);
}

/* The header's build id for @map. NULL if there is none, or if the file may have been replaced
 * between being mapped and perf reading its id. */
const char *capsym_perf_scan_get_build_id (const CapsymPerfScan *self, const CapsymMap *map);
