/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-hwpmc-log-private.h"

#define MAGIC 0xEE
#define HEADER_SIZE 16
#define MAX_RECORD_SIZE 65535
#define WINDOW_SIZE CAPSYM_MIB

/* The first record's size, where a time has two 64-bit fields. */
#define START_SIZE 112

/* The driver's major versions. */
#define FREEBSD_13 9
#define FREEBSD_14 10

/* 32-bit Arm's kinds of processor. */
#define ARMV7_FAMILY 0x5

#define MAX_SECONDS 4e9

/* FreeBSD 11 and before numbered the first record one lower. */
gboolean
capsym_hwpmc_log_is_in (const CapsymFile *file)
{
  guint8 head[4];

  return capsym_file_read (file, 0, head, sizeof head)
         && ((head[3] == MAGIC
              && (head[2] == CAPSYM_HWPMC_START || head[2] == CAPSYM_HWPMC_START - 1))
             || (head[0] == MAGIC && head[1] == CAPSYM_HWPMC_START));
}

static CapsymCursor
read_ahead (CapsymHwpmcLog *self)
{
  const guint64 left = self->file->size - self->offset;

  if (self->window == NULL || self->offset < self->window_offset
      || self->offset + MIN (left, MAX_RECORD_SIZE)
             > self->window_offset + g_bytes_get_size (self->window))
    {
      g_clear_pointer (&self->window, g_bytes_unref);
      self->window = capsym_file_read_part (self->file, self->offset, MIN (left, WINDOW_SIZE));
      self->window_offset = self->offset;
    }

  CapsymCursor cursor = capsym_cursor_for_bytes (self->window, G_BYTE_ORDER == G_BIG_ENDIAN);

  capsym_cursor_take (&cursor, self->offset - self->window_offset);
  return cursor;
}

static gint64
get_time (const CapsymHwpmcLog *self, guint64 tick)
{
  if (self->ticks_per_second == 0)
    return (gint64)self->offset;

  const double seconds
      = (double)(MAX (tick, self->first_tick) - self->first_tick) / (double)self->ticks_per_second;

  return (gint64)(MIN (seconds, MAX_SECONDS) * CAPSYM_NS_PER_SECOND);
}

gboolean
capsym_hwpmc_log_next (CapsymHwpmcLog *self, CapsymHwpmcRecord *record)
{
  CapsymCursor cursor = read_ahead (self);
  const guint16 size = capsym_cursor_u16 (&cursor);

  record->type = capsym_cursor_u8 (&cursor);
  if (capsym_cursor_u8 (&cursor) != MAGIC || size < HEADER_SIZE)
    return FALSE;
  capsym_cursor_u32 (&cursor);
  record->time = get_time (self, capsym_cursor_u64 (&cursor));
  record->body = capsym_cursor_take_part (&cursor, size - HEADER_SIZE, 1);
  self->offset += cursor.overrun ? 0 : size;
  return !cursor.overrun;
}

gboolean
capsym_hwpmc_log_init (CapsymHwpmcLog *self, const CapsymFile *file, GError **error)
{
  *self = (CapsymHwpmcLog){ file };

  CapsymCursor cursor = read_ahead (self);
  const guint32 header = capsym_cursor_u32 (&cursor);

  capsym_cursor_u32 (&cursor);
  self->first_tick = capsym_cursor_u64 (&cursor);

  const guint32 version = capsym_cursor_u32 (&cursor) >> 24,
                processor = capsym_cursor_u32 (&cursor);

  self->is_freebsd_14 = version == FREEBSD_14;
  self->ticks_per_second = capsym_cursor_u64 (&cursor);

  const guint64 seconds = capsym_cursor_u64 (&cursor), nanoseconds = capsym_cursor_u64 (&cursor);

  self->wall_ns = (gint64)(MIN (seconds, (guint64)MAX_SECONDS) * CAPSYM_NS_PER_SECOND
                           + nanoseconds % CAPSYM_NS_PER_SECOND);
  if (header == ((guint32)MAGIC << 24 | CAPSYM_HWPMC_START << 16 | START_SIZE) && !cursor.overrun
      && (version == FREEBSD_13 || version == FREEBSD_14) && processor >> 8 != ARMV7_FAMILY)
    return TRUE;

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                       file->size < HEADER_SIZE + 8
                           ? _ ("it is cut short")
                           : _ ("it is a hwpmc log, but capsym reads only those of FreeBSD 13 or "
                                "14 on a 64-bit little-endian machine"));
  return FALSE;
}

void
capsym_hwpmc_log_clear (CapsymHwpmcLog *self)
{
  g_clear_pointer (&self->window, g_bytes_unref);
}
