/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-excerpt-private.h"

#include "base/capsym-text-private.h"

static CapsymCodeExcerpt *
create (GBytes *bytes, CapsymSymbolIndex *symbol_index)
{
  CapsymCodeExcerpt *self = g_new (CapsymCodeExcerpt, 1);

  *self
      = (CapsymCodeExcerpt){ g_bytes_ref (bytes), symbol_index,
                             g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, g_free) };
  return self;
}

CapsymCodeExcerpt *
capsym_code_excerpt_new (GBytes *bytes)
{
  CapsymCodeExcerpt *self = create (bytes, capsym_symbol_index_new ());

  capsym_symbol_index_add_module (self->index, CAPSYM_MODULE_USER, "");
  return self;
}

void
capsym_code_excerpt_free (CapsymCodeExcerpt *self)
{
  g_bytes_unref (self->bytes);
  g_clear_pointer (&self->index, capsym_symbol_index_free);
  g_hash_table_unref (self->targets);
  g_free (self);
}

void
capsym_code_excerpt_add_target (CapsymCodeExcerpt *self, guint64 vaddr, const char *name)
{
  g_hash_table_insert (self->targets, g_memdup2 (&vaddr, sizeof vaddr),
                       capsym_text_dup_printable (name));
}

static void
append_u64 (GByteArray *array, guint64 value)
{
  const guint64 stored = GUINT64_TO_LE (value);

  g_byte_array_append (array, (const guint8 *)&stored, sizeof stored);
}

static void
append_bytes (GByteArray *array, GBytes *bytes)
{
  append_u64 (array, g_bytes_get_size (bytes));
  g_byte_array_append (array, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

GBytes *
capsym_code_excerpt_to_bytes (const CapsymCodeExcerpt *self, GError **error)
{
  g_autoptr (GBytes) lines = capsym_symbol_index_to_bytes (self->index, error);
  GHashTableIter iter;
  gpointer vaddr, name;

  if (lines == NULL)
    return NULL;

  GByteArray *array = g_byte_array_new ();

  append_bytes (array, self->bytes);
  append_bytes (array, lines);
  g_hash_table_iter_init (&iter, self->targets);
  while (g_hash_table_iter_next (&iter, &vaddr, &name))
    {
      append_u64 (array, *(const guint64 *)vaddr);
      g_byte_array_append (array, name, strlen (name) + 1);
    }
  return g_byte_array_free_to_bytes (array);
}

static GBytes *
take_bytes (CapsymCursor *cursor)
{
  const guint64 size = capsym_cursor_u64 (cursor);
  const CapsymCursor part = capsym_cursor_take_part (cursor, size, 1);

  return g_bytes_new (part.at, part.left);
}

CapsymCodeExcerpt *
capsym_code_excerpt_parse (GBytes *excerpt, GError **error)
{
  const gboolean fits = g_bytes_get_size (excerpt) <= CAPSYM_MAX_EXCERPT_SIZE;
  CapsymCursor cursor
      = capsym_cursor_for_bytes (fits ? excerpt : NULL, G_BYTE_ORDER != G_LITTLE_ENDIAN);
  g_autoptr (GBytes) bytes = take_bytes (&cursor);
  g_autoptr (GBytes) lines = take_bytes (&cursor);
  g_autoptr (CapsymCodeExcerpt) self
      = create (bytes, cursor.overrun ? NULL : capsym_symbol_index_new_from_bytes (lines, NULL));

  while (cursor.left > 0)
    {
      const guint64 vaddr = capsym_cursor_u64 (&cursor);

      capsym_code_excerpt_add_target (self, vaddr, capsym_cursor_string (&cursor));
    }
  if (!cursor.overrun && self->index != NULL && self->index->modules->len == 1)
    return g_steal_pointer (&self);
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       _ ("The embedded code is damaged"));
  return NULL;
}
