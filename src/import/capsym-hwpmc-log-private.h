/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The records of a log that FreeBSD's hwpmc(4) wrote on a 64-bit little-endian machine. The layouts
 * are those of its sys/sys/pmclog.h. */
#pragma once

#include "base/capsym-cursor-private.h"
#include "files/capsym-file-private.h"

typedef enum
{
  CAPSYM_HWPMC_DROP = 2,
  CAPSYM_HWPMC_START = 3,
  CAPSYM_HWPMC_COUNTER = 5,
  CAPSYM_HWPMC_EXEC = 9,
  CAPSYM_HWPMC_FORK = 11,
  CAPSYM_HWPMC_EXIT = 12,
  CAPSYM_HWPMC_MAP = 14,
  CAPSYM_HWPMC_UNMAP = 15,
  CAPSYM_HWPMC_CALL_CHAIN = 16,
  CAPSYM_HWPMC_NAMED_COUNTER = 17,
  CAPSYM_HWPMC_THREAD = 18,
  CAPSYM_HWPMC_PROCESS = 20,
} CapsymHwpmcType;

typedef struct
{
  guint8 type;
  gint64 time;       /* nanoseconds since the log began */
  CapsymCursor body; /* lasts until the next record is read */
} CapsymHwpmcRecord;

typedef struct
{
  const CapsymFile *file;
  gboolean is_freebsd_14;
  guint64 ticks_per_second; /* 0 where the log does not say; times then only give the order */
  guint64 first_tick;
  gint64 wall_ns;

  guint64 offset; /* of the next record */
  GBytes *window;
  guint64 window_offset;
} CapsymHwpmcLog;

gboolean capsym_hwpmc_log_is_in (const CapsymFile *file);

/* Error messages are clauses of a sentence. */
gboolean capsym_hwpmc_log_init (CapsymHwpmcLog *self, const CapsymFile *file, GError **error);
void capsym_hwpmc_log_clear (CapsymHwpmcLog *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymHwpmcLog, capsym_hwpmc_log_clear)

/* FALSE at the end, or where no whole record starts. */
gboolean capsym_hwpmc_log_next (CapsymHwpmcLog *self, CapsymHwpmcRecord *record);
