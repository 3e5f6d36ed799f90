/* Where and when a perf.data file was recorded, which it does not say outright. */
#pragma once

#include "capture/capsym-origin-private.h"
#include "capture/capsym-stack-private.h"
#include "import/capsym-perf-header-private.h"

/* Notes the reference symbol and the text of the host's kernel, if @map is that kernel's. */
gboolean capsym_perf_origin_note_kernel (CapsymOrigin *origin, CapsymRange *text,
                                         const CapsymMap *map);

/* Fills in the machine, the wall time and, if the file is from it, this boot. @end_time is that of
 * the last record. */
void capsym_perf_origin_complete (CapsymOrigin *origin, CapsymRange text,
                                  const CapsymPerfHeader *header, const CapsymFile *file,
                                  gint64 end_time);
