/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A perf.data file's header: its events, build ids and machine. In pipe mode, perf sends these as
 * records among the others. */
#pragma once

#include "import/capsym-perf-stream-private.h"

typedef struct
{
  CapsymPerfLayout layout;
  char *name;
  guint32 type;
  guint64 config;
  gboolean is_frequency;
  guint64 rate; /* a frequency or a period */
  gboolean is_inherited;
  gboolean uses_monotonic_clock;

  /* Found by the first pass. */
  guint64 n_samples;  /* its own sample records */
  guint64 min_period; /* of those; 0 for a sample whose period is not known */
  guint64 max_period;
  guint64 n_odd_periods; /* that are not `layout.period` */
  gboolean is_read;      /* some sample carries a value of its counter other than 0 */
  const char *new_name;  /* in the capture, if that is not `name` */
} CapsymPerfFileEvent;

/* Whether it is `cpu-clock` or `task-clock`, whatever it was named. */
static inline gboolean
capsym_perf_file_event_is_clock (const CapsymPerfFileEvent *event)
{
  return event->type == PERF_TYPE_SOFTWARE
         && (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK);
}

typedef struct
{
  gboolean swap;
  gboolean is_unfinished;
  gboolean is_in_folder; /* of `perf record --threads`, whose other files have the samples */
  gboolean has_aux_data;
  guint64 data_begin;
  guint64 data_end;
  guint64 n_missing_bytes; /* of data that the header promises and the file lacks */
  GPtrArray *events;
  GHashTable *events_by_id;
  GHashTable *build_ids; /* by path, of the host's files; "" where a path has several */

  /* NULL or 0 where the file does not say. */
  char *command; /* that perf launched */
  char *hostname;
  char *kernel_release;
  char *architecture;
  char *kernel_build_id;
  gint64 wall_offset_ns;
} CapsymPerfHeader;

/* Error messages are clauses, to follow "Cannot read FILE: ". */
CapsymPerfHeader *capsym_perf_header_read (const CapsymFile *file, GError **error);
void capsym_perf_header_free (CapsymPerfHeader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymPerfHeader, capsym_perf_header_free)

/* Reads one of the records that perf itself adds, whose types start at CAPSYM_PERF_HEADER_ATTR. */
void capsym_perf_header_add_record (CapsymPerfHeader *self, guint32 type, CapsymCursor record);

/* Parses one of the kernel's records. Returns its event, or NULL if it cannot be parsed. */
CapsymPerfFileEvent *capsym_perf_header_parse (const CapsymPerfHeader *self, guint32 type,
                                               const guint8 *bytes, gsize size,
                                               CapsymPerfRecord *record);
