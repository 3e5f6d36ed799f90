/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/python/capsym-python-string-private.h"

#include "base/capsym-cursor-private.h"

#define MAX_LENGTH 4096

/* The bits of a string's state, from the lowest of its kind, which is the size of a character. */
#define KIND_MASK 7
#define IS_COMPACT 8
#define IS_ASCII 16

/* Python keeps a byte of a file name that is not UTF-8 as this plus the byte. */
#define ESCAPED_BYTE_BASE 0xDC00

static void
append_characters (GString *text, CapsymCursor characters, guint kind)
{
  while (characters.left > 0)
    {
      const gunichar c = kind == 1   ? capsym_cursor_u8 (&characters)
                         : kind == 2 ? capsym_cursor_u16 (&characters)
                                     : capsym_cursor_u32 (&characters);

      if (c - (ESCAPED_BYTE_BASE + 0x80) < 0x80)
        g_string_append_c (text, (char)(c - ESCAPED_BYTE_BASE));
      else
        g_string_append_unichar (text, g_unichar_validate (c) ? c : 0xFFFD);
    }
}

gboolean
capsym_python_read_string (const CapsymPythonLayout *layout, CapsymRemoteMemory *memory,
                           guint64 address, GString *text)
{
  const guint64 length
      = capsym_remote_memory_read_u64 (memory, address + layout->of[CAPSYM_PY_STRING_LENGTH]);
  const guint64 state
      = capsym_remote_memory_read_u64 (memory, address + layout->of[CAPSYM_PY_STRING_STATE])
        >> (layout->is_free_threaded && layout->minor >= 14 ? 8 : 2);
  const guint kind = state & KIND_MASK;
  const guint64 data = address + layout->of[CAPSYM_PY_STRING_DATA];

  if (!(state & IS_COMPACT) || (kind != 1 && kind != 2 && kind != 4) || length > MAX_LENGTH)
    return FALSE;
  if (state & IS_ASCII)
    return capsym_remote_memory_read (memory, data, g_string_set_size (text, length)->str, length);

  /* Other strings have the fields of a cached UTF-8 form before their characters. */
  g_autofree guint8 *characters = g_malloc (length * kind + 1);

  if (!capsym_remote_memory_read (memory, data + (layout->minor == 11 ? 24 : 16), characters,
                                  length * kind))
    return FALSE;
  append_characters (g_string_truncate (text, 0), capsym_cursor (characters, length * kind, FALSE),
                     kind);
  return TRUE;
}
