/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works out in which boot and at what wall time a perf.data file was recorded. */
#pragma once

#include "capture/capsym-origin-private.h"
#include "capture/capsym-stack-private.h"
#include "import/capsym-perf-header-private.h"

/* If @map is of the host's kernel, stores its reference symbol and the range of its code. */
gboolean capsym_perf_origin_note_kernel (CapsymOrigin *origin, CapsymRange *text,
                                         const CapsymMap *map);

/* Fills in the machine, the wall time and, if the file was recorded in this boot, the boot id.
 * @end_time is that of the last record. */
void capsym_perf_origin_complete (CapsymOrigin *origin, CapsymRange text,
                                  const CapsymPerfHeader *header, const CapsymFile *file,
                                  gint64 end_time);
