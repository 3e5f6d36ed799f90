/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-string-pool-private.h"

struct _CapsymStringPool
{
  GString *data;
  GStringChunk *keys; /* `data` moves as it grows */
  GHashTable *offsets;
};

CapsymStringPool *
capsym_string_pool_new (void)
{
  CapsymStringPool *self = g_new0 (CapsymStringPool, 1);
  self->data = g_string_new_len ("", 1);
  self->keys = g_string_chunk_new (65536);
  self->offsets = g_hash_table_new (g_str_hash, g_str_equal);
  return self;
}

void
capsym_string_pool_free (CapsymStringPool *self)
{
  g_string_free (self->data, TRUE);
  g_string_chunk_free (self->keys);
  g_hash_table_unref (self->offsets);
  g_free (self);
}

guint32
capsym_string_pool_add (CapsymStringPool *self, const char *string)
{
  if (string == NULL || *string == '\0')
    return 0;

  guint32 offset = GPOINTER_TO_UINT (g_hash_table_lookup (self->offsets, string));
  if (offset == 0 && self->data->len <= CAPSYM_MAX_TABLE_SIZE)
    {
      offset = self->data->len;
      g_string_append_len (self->data, string, (gssize)strlen (string) + 1);
      g_hash_table_insert (self->offsets, g_string_chunk_insert (self->keys, string),
                           GUINT_TO_POINTER (offset));
    }
  return offset;
}

const char *
capsym_string_pool_get_data (const CapsymStringPool *self)
{
  return self->data->str;
}

gsize
capsym_string_pool_get_size (const CapsymStringPool *self)
{
  return self->data->len;
}
