/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-excerpt-private.h"

/* How far a function's text is followed before and after its lines of code. */
#define MAX_LINES_AROUND 500

CapsymSourceText *
capsym_source_text_new (const char *check)
{
  CapsymSourceText *self = g_new (CapsymSourceText, 1);

  *self = (CapsymSourceText){ g_strdup (check), g_hash_table_new_full (NULL, NULL, NULL, g_free) };
  return self;
}

void
capsym_source_text_free (CapsymSourceText *self)
{
  if (self == NULL)
    return;
  g_free (self->check);
  g_hash_table_unref (self->lines);
  g_free (self);
}

static void
add_lines (CapsymSourceText *self, guint32 number, const char *text, gsize size)
{
  for (const char *end = text + size;
       text < end && number != 0 && g_hash_table_size (self->lines) < CAPSYM_MAX_SOURCE_LINES;
       number++)
    {
      const char *newline = memchr (text, '\n', end - text);
      const gsize length = (newline != NULL ? newline : end) - text;

      g_hash_table_insert (self->lines, GUINT_TO_POINTER (number),
                           g_strndup (text, length - (length > 0 && text[length - 1] == '\r')));
      text += length + (newline != NULL);
    }
}

CapsymSourceText *
capsym_source_text_new_for_file (GBytes *bytes, const char *check)
{
  gsize size;
  const char *text = g_bytes_get_data (bytes, &size);

  if (size == 0 || memchr (text, '\0', size) != NULL)
    return NULL;

  CapsymSourceText *self = capsym_source_text_new (check);

  add_lines (self, 1, text, size);
  return self;
}

const char *
capsym_source_text_get_line (const CapsymSourceText *self, guint32 number)
{
  return self != NULL ? g_hash_table_lookup (self->lines, GUINT_TO_POINTER (number)) : NULL;
}

static gsize
get_indent (const char *line)
{
  return strspn (line, " \t");
}

void
capsym_source_text_widen (const CapsymSourceText *self, guint32 start_line, guint32 *first,
                          guint32 *last)
{
  const char *head = capsym_source_text_get_line (self, start_line), *line;

  if (head == NULL || start_line > *first || *first - start_line > MAX_LINES_AROUND)
    return;

  const gsize own_indent = get_indent (head);
  const guint32 last_of_code = *last;

  *first = start_line;
  for (guint32 number = last_of_code;
       number - last_of_code < MAX_LINES_AROUND
       && (line = capsym_source_text_get_line (self, number)) != NULL;
       number++)
    {
      const gsize indent = get_indent (line);
      const gboolean is_closing = indent == own_indent && line[indent] == '}';

      if (line[indent] == '\0')
        continue;
      if (indent > own_indent || is_closing)
        *last = number;
      if (is_closing || (indent <= own_indent && number > last_of_code))
        return;
    }
}

GHashTable *
capsym_source_texts_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                (GDestroyNotify)capsym_source_text_free);
}

void
capsym_source_excerpt_append (GString *excerpt, const char *path, const CapsymSourceText *text,
                              guint32 first, guint32 last)
{
  const guint32 stored_first = GUINT32_TO_LE (first);
  const char *line;

  if (capsym_source_text_get_line (text, first) == NULL)
    return;
  g_string_append_len (excerpt, path, (gssize)strlen (path) + 1);
  g_string_append_len (excerpt, text->check, (gssize)strlen (text->check) + 1);
  g_string_append_len (excerpt, (const char *)&stored_first, sizeof stored_first);
  for (guint32 number = first;
       number <= last && (line = capsym_source_text_get_line (text, number)) != NULL; number++)
    g_string_append_c (g_string_append (excerpt, line), '\n');
  g_string_append_c (excerpt, '\0');
}

/* Without @texts, it only checks. */
static gboolean
read_parts (GBytes *excerpt, GHashTable *texts)
{
  CapsymCursor cursor = capsym_cursor_for_bytes (excerpt, G_BYTE_ORDER != G_LITTLE_ENDIAN);

  while (cursor.left > 0)
    {
      const char *path = capsym_cursor_string (&cursor);
      const char *check = capsym_cursor_string (&cursor);
      const guint32 first = capsym_cursor_u32 (&cursor);
      const char *lines = capsym_cursor_string (&cursor);

      if (texts == NULL)
        continue;
      if (!g_hash_table_contains (texts, path))
        g_hash_table_insert (texts, g_strdup (path), capsym_source_text_new (check));
      add_lines (g_hash_table_lookup (texts, path), first, lines, strlen (lines));
    }
  return !cursor.overrun;
}

gboolean
capsym_source_excerpt_parse (GBytes *excerpt, GHashTable *texts, GError **error)
{
  if (g_bytes_get_size (excerpt) <= CAPSYM_MAX_EXCERPT_SIZE && read_parts (excerpt, NULL))
    return read_parts (excerpt, texts);
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       _ ("The embedded source is damaged"));
  return FALSE;
}
