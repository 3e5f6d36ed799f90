/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The records in the data of a perf.data file, with zstd records unpacked and the bulk data that
 * follows some records passed over. */
#pragma once

#include "files/capsym-file-private.h"
#include "perf/capsym-perf-record-private.h"

/* Records that perf itself adds. */
typedef enum
{
  CAPSYM_PERF_HEADER_ATTR = 64,
  CAPSYM_PERF_TRACING_DATA = 66,
  CAPSYM_PERF_HEADER_BUILD_ID = 67,
  CAPSYM_PERF_FINISHED_ROUND = 68,
  CAPSYM_PERF_AUXTRACE_INFO = 70,
  CAPSYM_PERF_AUXTRACE = 71,
  CAPSYM_PERF_EVENT_UPDATE = 78,
  CAPSYM_PERF_HEADER_FEATURE = 80,
  CAPSYM_PERF_COMPRESSED = 81,
  CAPSYM_PERF_COMPRESSED2 = 83,
} CapsymPerfUserType;

typedef struct _CapsymPerfStream CapsymPerfStream;

/* Borrows @file, and reads it from @begin to @end. */
CapsymPerfStream *capsym_perf_stream_new (const CapsymFile *file, guint64 begin, guint64 end,
                                          gboolean swap, GCancellable *cancellable);
void capsym_perf_stream_free (CapsymPerfStream *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymPerfStream, capsym_perf_stream_free)

/* Gives the next whole @record, which lasts until the next call. FALSE at the end, at damage or on
 * an error. */
gboolean capsym_perf_stream_next (CapsymPerfStream *self, guint32 *type, CapsymCursor *record);

/* Says why there is no next record. Error messages are clauses, to follow "Cannot read FILE: ". */
gboolean capsym_perf_stream_finish (CapsymPerfStream *self, GError **error);

/* The size of what follows the last whole record that was read. */
guint64 capsym_perf_stream_get_n_unread_bytes (const CapsymPerfStream *self);
