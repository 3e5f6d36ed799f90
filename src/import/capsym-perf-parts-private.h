/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The files that hold a recording's records. There is one, unless `perf record --threads` wrote a
 * folder: then `data` has the header, and `data.0`, `data.1` and so on have what each thread read.
 */
#pragma once

#include "base/capsym-progress-private.h"
#include "import/capsym-perf-header-private.h"

#define CAPSYM_PERF_HEADER_FILE "data"

/* In each round perf drains every ring buffer once. So no later record should be older than the end
 * of the previous round. The parts of a folder have no rounds. */
typedef struct
{
  gint64 latest_time;
  gint64 previous_round_time;
  gint64 complete_time; /* no record that is still to be read should be older */
} CapsymPerfRounds;

static inline void
capsym_perf_rounds_finish_one (CapsymPerfRounds *self)
{
  self->complete_time = MAX (self->complete_time, self->previous_round_time);
  self->previous_round_time = self->latest_time;
}

typedef struct
{
  CapsymFile *file;
  guint64 begin;
  guint64 end;

  /* Found by the first pass. */
  CapsymPerfRounds rounds;
  gboolean has_late_records; /* so its rounds cannot be relied on */
  gint64 max_delay_ns;       /* the most that a record is older than one before it in the file */
} CapsymPerfPart;

/* Returns an array of CapsymPerfPart, of which the first is @file. Error messages are clauses, to
 * follow "Cannot read FILE: ". */
GArray *capsym_perf_parts_open (const CapsymFile *file, const CapsymPerfHeader *header,
                                CapsymProgress *progress, GError **error);
