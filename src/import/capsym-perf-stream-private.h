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
  CAPSYM_PERF_AUXTRACE = 71,
  CAPSYM_PERF_EVENT_UPDATE = 78,
  CAPSYM_PERF_HEADER_FEATURE = 80,
  CAPSYM_PERF_COMPRESSED = 81,
  CAPSYM_PERF_COMPRESSED2 = 83,
} CapsymPerfUserType;

/* @record is the whole record, and lasts until the function returns. */
typedef void (*CapsymPerfStreamFunc) (guint32 type, CapsymCursor record, gpointer user_data);

/* Reads from @begin to @end, and sets @n_damaged_bytes to the size of what follows the last whole
 * record. Error messages are clauses, to follow "Cannot read FILE: ". */
gboolean capsym_perf_stream_foreach (const CapsymFile *file, guint64 begin, guint64 end,
                                     gboolean swap, CapsymPerfStreamFunc func, gpointer user_data,
                                     guint64 *n_damaged_bytes, GCancellable *cancellable,
                                     GError **error);
