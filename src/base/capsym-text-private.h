/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reading line-based inputs as people save them, and making untrusted text harmless. */
#pragma once

#include "base/capsym-private.h"

/* How much of a line a message shows. */
#define CAPSYM_QUOTED_LINE_LENGTH 80

/* A stretch of text that is not NUL-terminated. */
typedef struct
{
  const char *at;
  gsize length;
} CapsymText;

/* These leave out a UTF-8 byte order mark at the start. */
CapsymText capsym_text_from_data (gconstpointer data, gsize size);
CapsymText capsym_text_from_bytes (GBytes *bytes);

/* Takes the next line that is not blank, less the space around it. LF, CRLF and CR end a line. */
gboolean capsym_text_next_line (CapsymText *self, CapsymText *line);

/* Takes the next word and the space after it. The word is empty at the end. */
CapsymText capsym_text_next_word (CapsymText *self);

/* Takes the next word as a hexadecimal number, in either case, with or without `0x`. */
gboolean capsym_text_next_hex (CapsymText *self, guint64 *value);

static inline gboolean
capsym_text_equal (CapsymText text, const char *string)
{
  return strlen (string) == text.length && memcmp (text.at, string, text.length) == 0;
}

static inline gboolean
capsym_text_has_prefix (CapsymText text, const char *prefix)
{
  return text.length >= strlen (prefix) && memcmp (text.at, prefix, strlen (prefix)) == 0;
}

static inline gboolean
capsym_text_has_suffix (CapsymText text, const char *suffix)
{
  const gsize length = strlen (suffix);
  return text.length >= length && memcmp (text.at + text.length - length, suffix, length) == 0;
}

/* How many bytes at the start are above the space character, as far as whole words of eight bytes
 * tell. kallsyms has megabytes of them. */
static inline gsize
capsym_text_measure_printing (CapsymText text)
{
  const guint64 ones = G_MAXUINT64 / 0xff;
  gsize length = 0;

  for (guint64 bytes; length + sizeof bytes <= text.length; length += sizeof bytes)
    {
      memcpy (&bytes, text.at + length, sizeof bytes);
      bytes = GUINT64_FROM_LE (bytes);

      const guint64 low = (bytes - ones * (' ' + 1)) & ~bytes & ones * 0x80;

      if (low != 0)
        return length + __builtin_ctzll (low) / 8;
    }
  return length;
}

/* Reads eight hexadecimal digits in lower case, all at once. */
static inline gboolean
capsym_text_read_hex32 (const char *digits, guint32 *value)
{
  const guint64 ones = G_MAXUINT64 / 0xff;
  guint64 bytes;

  memcpy (&bytes, digits, sizeof bytes);
  bytes = GUINT64_FROM_BE (bytes);

  /* They are digits if spelling their values gives the same bytes. */
  guint64 number = ((bytes & ones * 0xf) + 9 * (bytes >> 6 & ones)) & ones * 0xf;
  const guint64 letters = (number + ones * 6) >> 4 & ones;
  const guint64 spelled = number + ones * '0' + letters * ('a' - '0' - 10);

  number = (number | number >> 4) & G_GUINT64_CONSTANT (0x00ff00ff00ff00ff);
  number = (number | number >> 8) & G_GUINT64_CONSTANT (0x0000ffff0000ffff);
  *value = number | number >> 16;
  return spelled == bytes;
}

/* Returns valid UTF-8 in which control characters, bidirectional overrides and stray bytes are
 * spelled `\xNN`. Applying it twice changes nothing more. */
char *capsym_text_dup_printable (const char *text);

/* Whether capsym_text_dup_printable() would return @text as it is. */
gboolean capsym_text_is_printable (const char *text);

char *capsym_text_dup_hex (const guint8 *bytes, gsize size);

/* What follows the last slash. */
const char *capsym_path_get_name (const char *path);

static inline gboolean
capsym_path_is_c_library (const char *path)
{
  return g_str_has_prefix (capsym_path_get_name (path), "libc.so.");
}
