/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/jit/capsym-jitdump-private.h"

#include "base/capsym-cursor-private.h"

/* What it reads is followed by a NUL. */
static CapsymCursor
read_part (CapsymJitdump *self, guint64 offset, guint64 size)
{
  size = MIN (MIN (size, sizeof self->buffer - 1), self->file->size - offset);
  if (!capsym_file_read (self->file, offset, self->buffer, size))
    size = 0;
  self->buffer[size] = '\0';
  return capsym_cursor (self->buffer, size, self->swap);
}

gboolean
capsym_jitdump_open (CapsymJitdump *self, const CapsymFile *file, GError **error)
{
  self->file = file;
  self->swap = FALSE;

  CapsymCursor header = read_part (self, 0, CAPSYM_JITDUMP_HEADER_SIZE);
  const guint32 magic = capsym_cursor_u32 (&header);

  self->swap = header.swap = magic != CAPSYM_JITDUMP_MAGIC;
  capsym_cursor_u32 (&header); /* version */
  self->offset = capsym_cursor_u32 (&header);
  self->machine = capsym_cursor_u32 (&header);
  capsym_cursor_take (&header, 16); /* padding, pid, time */
  self->has_clock_times = !(capsym_cursor_u64 (&header) & CAPSYM_JITDUMP_ARCH_TIMESTAMP);
  if (!header.overrun && (!self->swap || magic == GUINT32_SWAP_LE_BE (CAPSYM_JITDUMP_MAGIC))
      && self->offset >= CAPSYM_JITDUMP_HEADER_SIZE)
    return TRUE;

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       N_ ("it does not start as a jitdump"));
  return FALSE;
}

static void
read_code_fields (CapsymJitdump *self, CapsymCursor body, CapsymJitdumpRecord *record)
{
  const guint64 body_offset = record->offset + CAPSYM_JITDUMP_RECORD_HEADER_SIZE;

  if (body_offset + body.left < record->end && body.left > CAPSYM_JITDUMP_LOAD_FIELDS_SIZE
      && memchr (body.at + CAPSYM_JITDUMP_LOAD_FIELDS_SIZE, '\0',
                 body.left - CAPSYM_JITDUMP_LOAD_FIELDS_SIZE)
             == NULL)
    body = read_part (self, body_offset, record->end - body_offset);

  /* pid, tid, vma, old address */
  capsym_cursor_take (&body, record->type == CAPSYM_JITDUMP_LOAD ? 16 : 24);
  record->address = capsym_cursor_u64 (&body);
  record->code_size = capsym_cursor_u64 (&body);
  record->index = capsym_cursor_u64 (&body);
  if (body.overrun)
    record->code_size = 0;
  else if (record->type == CAPSYM_JITDUMP_LOAD)
    record->name = (const char *)body.at;
}

gboolean
capsym_jitdump_next (CapsymJitdump *self, CapsymJitdumpRecord *record)
{
  if (self->offset >= self->file->size)
    return FALSE;

  CapsymCursor body = read_part (self, self->offset, CAPSYM_JITDUMP_FIRST_READ);
  const guint32 type = capsym_cursor_u32 (&body);
  const guint32 size = capsym_cursor_u32 (&body);
  const gint64 time = (gint64)capsym_cursor_u64 (&body);
  if (body.overrun || size < CAPSYM_JITDUMP_RECORD_HEADER_SIZE
      || size > self->file->size - self->offset)
    return FALSE;

  *record = (CapsymJitdumpRecord){ type, time, self->offset, self->offset + size, .name = "" };
  self->offset = record->end;
  body.left = MIN (body.left, size - CAPSYM_JITDUMP_RECORD_HEADER_SIZE);
  self->buffer[CAPSYM_JITDUMP_RECORD_HEADER_SIZE + body.left] = '\0';
  if (type == CAPSYM_JITDUMP_LOAD || type == CAPSYM_JITDUMP_MOVE)
    read_code_fields (self, body, record);
  else
    record->address = capsym_cursor_u64 (&body);
  return TRUE;
}
