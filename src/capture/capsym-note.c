/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-note-private.h"

#define VERSION_LINE "version=1\n"

gboolean
capsym_note_is (const CapsymFrame *frame, const char *id)
{
  return frame->type == CAPSYM_FRAME_METADATA && g_str_equal (frame->metadata.id, id)
         && g_str_has_prefix (frame->metadata.text, VERSION_LINE);
}

static const char *
find_value (const CapsymFrame *frame, const char *key)
{
  const gsize length = strlen (key);

  for (const char *end = strchr (frame->metadata.text, '\n'); end != NULL;
       end = strchr (end + 1, '\n'))
    if (strncmp (end + 1, key, length) == 0 && end[1 + length] == '=')
      return end + length + 2;
  return NULL;
}

char *
capsym_note_dup_string (const CapsymFrame *frame, const char *key)
{
  const char *value = find_value (frame, key);
  if (value == NULL)
    return NULL;

  g_autofree char *escaped = g_strndup (value, strcspn (value, "\n"));
  return g_uri_unescape_string (escaped, NULL);
}

guint64
capsym_note_get_number (const CapsymFrame *frame, const char *key)
{
  const char *value = find_value (frame, key);
  return value != NULL ? g_ascii_strtoull (value, NULL, g_str_has_prefix (value, "0x") ? 16 : 10)
                       : 0;
}

GString *
capsym_note_new (void)
{
  return g_string_new (VERSION_LINE);
}

void
capsym_note_add_string (GString *note, const char *key, const char *value)
{
  if (value == NULL)
    return;
  g_string_append_printf (note, "%s=", key);
  g_string_append_uri_escaped (
      note, value,
      " " G_URI_RESERVED_CHARS_GENERIC_DELIMITERS G_URI_RESERVED_CHARS_SUBCOMPONENT_DELIMITERS,
      FALSE);
  g_string_append_c (note, '\n');
}

void
capsym_note_add_number (GString *note, const char *key, guint64 value)
{
  g_string_append_printf (note, "%s=%" G_GUINT64_FORMAT "\n", key, value);
}

void
capsym_note_add_address (GString *note, const char *key, guint64 value)
{
  g_string_append_printf (note, "%s=0x%" G_GINT64_MODIFIER "x\n", key, value);
}

void
capsym_note_write (GString *note, CapsymWriter *writer, const char *id, gint64 time, gint32 pid)
{
  capsym_writer_add_metadata (writer, time, pid, id, note->str);
  g_string_free (note, TRUE);
}

void
capsym_note_write_count (CapsymWriter *writer, const char *id, gint64 time, guint64 count)
{
  if (count == 0)
    return;

  GString *note = capsym_note_new ();
  capsym_note_add_number (note, "count", count);
  capsym_note_write (note, writer, id, time, -1);
}

void
capsym_note_write_thread (CapsymWriter *writer, gint64 time, gint32 pid, gint32 tid,
                          const char *name)
{
  GString *note = capsym_note_new ();
  capsym_note_add_number (note, "tid", (guint32)tid);
  capsym_note_add_string (note, "name", name);
  capsym_note_write (note, writer, CAPSYM_NOTE_THREAD, time, pid);
}

void
capsym_note_write_new_thread (CapsymWriter *writer, gint64 time, gint32 pid, gint32 tid,
                              gint32 creator_tid)
{
  GString *note = capsym_note_new ();

  capsym_note_add_number (note, "tid", (guint32)tid);
  capsym_note_add_number (note, "creator", (guint32)creator_tid);
  capsym_note_write (note, writer, CAPSYM_NOTE_THREAD, time, pid);
}
