/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "export/capsym-json-stream-private.h"

#include "base/capsym-text-private.h"

#include <math.h>

#define CHUNK_SIZE 65536

static void
flush (CapsymJsonStream *self)
{
  if (self->error == NULL)
    capsym_export_file_write (self->file, self->text, &self->error);
  g_string_truncate (self->text, 0);
}

static GString *
begin_value (CapsymJsonStream *self, const char *name)
{
  if (self->text->len >= CHUNK_SIZE)
    flush (self);
  if (self->needs_comma)
    g_string_append_c (self->text, ',');
  if (name != NULL)
    {
      g_string_append_c (self->text, '"');
      g_string_append (self->text, name);
      g_string_append (self->text, "\":");
    }
  self->needs_comma = TRUE;
  return self->text;
}

void
capsym_json_stream_open (CapsymJsonStream *self, const char *name, char bracket)
{
  begin_value (self, name);
  g_string_append_c (self->text, bracket);
  self->needs_comma = FALSE;
}

void
capsym_json_stream_close (CapsymJsonStream *self, char bracket)
{
  g_string_append_c (self->text, bracket);
  self->needs_comma = TRUE;
}

void
capsym_json_stream_add (CapsymJsonStream *self, const char *name, const char *json)
{
  g_string_append (begin_value (self, name), json);
}

/* Printable text has no control characters, which leaves two to escape. */
void
capsym_json_stream_add_string (CapsymJsonStream *self, const char *name, const char *text)
{
  g_autofree char *printable = capsym_text_dup_printable (text);
  g_autoptr (GString) escaped = g_string_new (printable);

  g_string_replace (escaped, "\\", "\\\\", 0);
  g_string_replace (escaped, "\"", "\\\"", 0);
  g_string_append_printf (begin_value (self, name), "\"%s\"", escaped->str);
}

void
capsym_json_stream_add_integer (CapsymJsonStream *self, const char *name, gint64 number)
{
  begin_value (self, name);
  if (number < 0)
    g_string_append_c (self->text, '-');
  capsym_append_number (self->text, number < 0 ? -(guint64)number : (guint64)number);
}

void
capsym_json_stream_add_double (CapsymJsonStream *self, const char *name, double number)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  capsym_json_stream_add (
      self, name, g_ascii_formatd (text, sizeof text, "%.15g", isfinite (number) ? number : 0));
}

void
capsym_json_stream_add_repeated (CapsymJsonStream *self, const char *name, const char *json,
                                 guint count)
{
  capsym_json_stream_open (self, name, '[');
  for (guint i = 0; i < count; i++)
    capsym_json_stream_add (self, NULL, json);
  capsym_json_stream_close (self, ']');
}

gboolean
capsym_json_stream_finish (CapsymJsonStream *self, GError **error)
{
  flush (self);
  g_string_free (g_steal_pointer (&self->text), TRUE);
  if (self->error == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&self->error));
  return FALSE;
}
