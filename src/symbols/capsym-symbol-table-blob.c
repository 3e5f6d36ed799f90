/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* `__symbols__`, the stored form of the table. docs/formats.md describes it. */
#include "symbols/capsym-symbol-table-private.h"

#include "base/capsym-cursor-private.h"
#include "base/capsym-huge-pages-private.h"

typedef struct
{
  guint64 begin;
  guint64 end;
  guint32 pid;
  guint32 name;
  guint32 tag;
  guint32 padding;
} StoredRecord;

G_STATIC_ASSERT (sizeof (StoredRecord) == 32);

static StoredRecord
swap_record (StoredRecord record)
{
  return (StoredRecord){ GUINT64_SWAP_LE_BE (record.begin), GUINT64_SWAP_LE_BE (record.end),
                         GUINT32_SWAP_LE_BE (record.pid),   GUINT32_SWAP_LE_BE (record.name),
                         GUINT32_SWAP_LE_BE (record.tag),   0 };
}

static StoredRecord
store_record (const CapsymSymbolRecord *record, guint32 strings_offset, gboolean swap)
{
  const StoredRecord stored = { record->begin,
                                record->end,
                                record->pid,
                                record->name != 0 ? strings_offset + record->name : 0,
                                record->tag != 0 ? strings_offset + record->tag : 0,
                                0 };

  return swap ? swap_record (stored) : stored;
}

GBytes *
capsym_symbol_records_to_blob (GArray *const *lists, guint n_lists, const CapsymStringPool *strings,
                               gboolean swap, GError **error)
{
  const gsize strings_size = capsym_string_pool_get_size (strings);
  guint64 records_size = sizeof (StoredRecord);

  for (guint i = 0; i < n_lists; i++)
    records_size += (guint64)lists[i]->len * sizeof (StoredRecord);
  if (records_size + strings_size > CAPSYM_MAX_TABLE_SIZE)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                   _ ("The symbol table would be larger than the limit of %u MiB; record fewer "
                      "processes or for less time"),
                   (guint)(CAPSYM_MAX_TABLE_SIZE / CAPSYM_MIB));
      return NULL;
    }

  guint8 *blob = capsym_huge_pages_prefault (g_malloc (records_size + strings_size),
                                             records_size + strings_size);
  StoredRecord *next = (StoredRecord *)blob;

  for (guint i = 0; i < n_lists; i++)
    for (guint n = 0; n < lists[i]->len; n++)
      *next++ = store_record (&g_array_index (lists[i], CapsymSymbolRecord, n), records_size, swap);
  *next = (StoredRecord){ 0 };
  memcpy (blob + records_size, capsym_string_pool_get_data (strings), strings_size);
  return g_bytes_new_take (blob, records_size + strings_size);
}

typedef struct
{
  const char *blob;
  gsize strings_end;  /* one past the blob's last NUL */
  GHashTable *pooled; /* from offsets in the blob to offsets in the pool */
  CapsymStringPool *pool;
} BlobReader;

static guint32
read_string (BlobReader *reader, guint32 offset)
{
  gpointer pooled;

  /* An offset into the middle of a string is refused: no writer makes one, and copying every suffix
   * of a crafted string would take memory quadratic in its length. */
  if (offset == 0 || offset >= reader->strings_end || reader->blob[offset - 1] != '\0')
    return 0;
  if (!g_hash_table_lookup_extended (reader->pooled, GUINT_TO_POINTER (offset), NULL, &pooled))
    {
      const char *string = reader->blob + offset;
      g_autofree char *bounded = g_strndup (string, strnlen (string, CAPSYM_MAX_NAME_LENGTH));
      pooled = GUINT_TO_POINTER (capsym_string_pool_add (reader->pool, bounded));
      g_hash_table_insert (reader->pooled, GUINT_TO_POINTER (offset), pooled);
    }
  return GPOINTER_TO_UINT (pooled);
}

/* Sysprof 3 puts its first name right after the closing record; later writers put a NUL first. */
static gboolean
has_inclusive_ends (CapsymCursor strings)
{
  return capsym_cursor_u8 (&strings) != 0;
}

static StoredRecord
take_record (CapsymCursor *cursor)
{
  StoredRecord record;

  record.begin = capsym_cursor_u64 (cursor);
  record.end = capsym_cursor_u64 (cursor);
  record.pid = capsym_cursor_u32 (cursor);
  record.name = capsym_cursor_u32 (cursor);
  record.tag = capsym_cursor_u32 (cursor);
  record.padding = capsym_cursor_u32 (cursor);
  return record;
}

static gboolean
is_closing_record (StoredRecord record)
{
  return (record.begin | record.end | record.pid | record.name) == 0;
}

CapsymSymbolTable *
capsym_symbol_table_new_from_blob (GBytes *blob, gboolean swap, GError **error)
{
  gsize size, n_records = 0;
  const char *data = g_bytes_get_data (blob, &size);
  CapsymCursor records = capsym_cursor (data, size, swap), strings = records;

  while (!is_closing_record (take_record (&strings)) && !strings.overrun)
    n_records++;
  if (strings.overrun)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           _ ("The embedded symbol table has no closing record"));
      return NULL;
    }

  CapsymSymbolTable *self = capsym_symbol_table_new ();
  g_autoptr (GHashTable) pooled = g_hash_table_new (NULL, NULL);
  const char *last_nul = memrchr (data, '\0', size);
  BlobReader reader = { data, last_nul - data + 1, pooled, self->strings };
  const gboolean is_inclusive = has_inclusive_ends (strings);

  for (gsize i = 0; i < n_records; i++)
    {
      const StoredRecord stored = take_record (&records);
      const guint32 name = read_string (&reader, stored.name);
      const guint64 end
          = capsym_address_add (stored.end, is_inclusive || stored.begin == stored.end);
      if (name != 0)
        capsym_symbol_table_add (self, (CapsymSymbolRecord){ stored.begin, end, stored.pid, name,
                                                             read_string (&reader, stored.tag) });
    }
  return self;
}
