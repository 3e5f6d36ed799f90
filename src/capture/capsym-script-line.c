/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-script-line-private.h"

#include "capture/capsym-writer-private.h"

#define TAIL_MAGIC 0x637273C3 /* the bytes C3 and "src" */

guint64
capsym_writer_add_script_line (CapsymWriter *self, const CapsymScriptLine *line)
{
  const guint64 address = capsym_writer_take_jitmap_address (self);
  const guint32 numbers[] = { GUINT32_TO_LE (TAIL_MAGIC), GUINT32_TO_LE (line->line),
                              GUINT32_TO_LE (line->start_line) };
  const gsize name_size = strnlen (line->name, CAPSYM_MAX_NAME_LENGTH) + 1;
  const gsize file_size = strnlen (line->file, PATH_MAX) + 1;
  guint8 *at
      = capsym_writer_begin_frame (self, CAPSYM_FRAME_JITMAP, capsym_writer_get_begin_time (self),
                                   -1, -1, 12 + name_size + sizeof numbers + file_size);

  at = capsym_writer_put_u64 (self, capsym_writer_put_u32 (self, at, 1), address);
  at = mempcpy (capsym_writer_put_string (at, line->name, name_size), numbers, sizeof numbers);
  capsym_writer_put_string (at, line->file, file_size);
  capsym_writer_end_frame (self);
  return address;
}

void
capsym_script_line_read_tail (CapsymScriptLine *self, CapsymCursor tail)
{
  tail.swap = G_BYTE_ORDER == G_BIG_ENDIAN;

  const guint32 magic = capsym_cursor_u32 (&tail), line = capsym_cursor_u32 (&tail),
                start_line = capsym_cursor_u32 (&tail);
  const char *file = capsym_cursor_string (&tail);

  if (magic == TAIL_MAGIC && !tail.overrun && *file != '\0')
    *self = (CapsymScriptLine){ self->name, file, line, start_line };
}
