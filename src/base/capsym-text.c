/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-text-private.h"

static void
advance (CapsymText *self, gsize count)
{
  self->at += count;
  self->length -= count;
}

static void
skip_space (CapsymText *self)
{
  while (self->length > 0 && g_ascii_isspace (*self->at))
    advance (self, 1);
}

CapsymText
capsym_text_from_data (gconstpointer data, gsize size)
{
  CapsymText text = { data, size };

  if (capsym_text_has_prefix (text, "\xef\xbb\xbf"))
    advance (&text, 3);
  return text;
}

CapsymText
capsym_text_from_bytes (GBytes *bytes)
{
  return capsym_text_from_data (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

gboolean
capsym_text_next_line (CapsymText *self, CapsymText *line)
{
  skip_space (self);
  if (self->length == 0)
    return FALSE;

  /* In short steps, so that a file with only one kind of line end is not searched to its end for
   * the other at every line. */
  *line = (CapsymText){ self->at, 0 };
  for (const char *end = NULL; end == NULL && self->length > 0;)
    {
      const gsize step = MIN (self->length, 256);
      const char *feed = memchr (self->at, '\n', step);
      const char *carriage
          = memchr (self->at, '\r', feed != NULL ? (gsize)(feed - self->at) : step);
      end = carriage != NULL ? carriage : feed;
      advance (self, end != NULL ? (gsize)(end - self->at) : step);
    }
  line->length = self->at - line->at;
  while (g_ascii_isspace (line->at[line->length - 1]))
    line->length--;
  return TRUE;
}

CapsymText
capsym_text_next_word (CapsymText *self)
{
  CapsymText word = { self->at, capsym_text_measure_printing (*self) };
  while (word.length < self->length && !g_ascii_isspace (word.at[word.length]))
    word.length++;
  advance (self, word.length);
  skip_space (self);
  return word;
}

gboolean
capsym_text_next_hex (CapsymText *self, guint64 *value)
{
  CapsymText word = capsym_text_next_word (self);
  guint64 number = 0;

  if (word.length > 2 && word.at[0] == '0' && (word.at[1] | 0x20) == 'x')
    advance (&word, 2);
  for (gsize i = 0; i < word.length; i++)
    {
      const guint8 digit = word.at[i];
      if (!g_ascii_isxdigit (digit) || number >> 60 != 0)
        return FALSE;
      number = number << 4 | ((digit & 0xf) + 9 * (digit >> 6));
    }
  *value = number;
  return word.length > 0;
}

/* The length of the character at @text if it is harmless, else 0. */
static gsize
printable_length (const char *text)
{
  if (g_ascii_isprint (*text))
    return 1;

  const gunichar c = g_utf8_get_char_validated (text, -1);
  const gboolean reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  if (c > 0x10ffff || c == 0xfffe || c == 0xffff || reorders || g_unichar_iscntrl (c))
    return 0;
  return g_utf8_next_char (text) - text;
}

gboolean
capsym_text_is_printable (const char *text)
{
  /* Nearly all text is ASCII to its end. */
  while (*text >= ' ' && *text <= '~')
    text++;
  for (gsize length; *text != '\0'; text += length)
    if ((length = printable_length (text)) == 0)
      return FALSE;
  return TRUE;
}

char *
capsym_text_dup_printable (const char *text)
{
  GString *out = g_string_sized_new (strlen (text));
  while (*text != '\0')
    {
      const gsize length = printable_length (text);
      if (length > 0)
        g_string_append_len (out, text, (gssize)length);
      else
        g_string_append_printf (out, "\\x%02x", (guint8)*text);
      text += MAX (length, 1);
    }
  return g_string_free (out, FALSE);
}

char *
capsym_text_dup_hex (const guint8 *bytes, gsize size)
{
  static const char digits[] = "0123456789abcdef";
  char *hex = g_malloc0 (2 * size + 1);
  for (gsize i = 0; i < size; i++)
    {
      hex[2 * i] = digits[bytes[i] >> 4];
      hex[2 * i + 1] = digits[bytes[i] & 0xf];
    }
  return hex;
}

const char *
capsym_path_get_name (const char *path)
{
  const char *slash = strrchr (path, '/');
  return slash != NULL ? slash + 1 : path;
}
