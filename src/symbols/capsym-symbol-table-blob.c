/* `__symbols__`, the stored form of the table. docs/formats.md describes it. */
#include "symbols/capsym-symbol-table-private.h"

#include "base/capsym-cursor-private.h"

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

typedef struct
{
  StoredRecord *next;
  guint32 strings_offset;
  gboolean swap;
} Packing;

static void
pack_record (gpointer data, gpointer user_data)
{
  const CapsymSymbolRecord *record = data;
  Packing *packing = user_data;
  const StoredRecord stored = { record->begin,
                                record->end,
                                record->pid,
                                record->name != 0 ? packing->strings_offset + record->name : 0,
                                record->tag != 0 ? packing->strings_offset + record->tag : 0,
                                0 };

  *packing->next++ = packing->swap ? swap_record (stored) : stored;
}

GBytes *
capsym_symbol_table_to_blob (const CapsymSymbolTable *self, gboolean swap, GError **error)
{
  const guint64 records_size
      = ((guint64)g_sequence_get_length (self->records) + 1) * sizeof (StoredRecord);
  const gsize strings_size = capsym_string_pool_get_size (self->strings);

  if (records_size + strings_size > CAPSYM_MAX_TABLE_SIZE)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                   _ ("The symbol table would be larger than the limit of %u MiB; record fewer "
                      "processes or for less time"),
                   (guint)(CAPSYM_MAX_TABLE_SIZE / CAPSYM_MIB));
      return NULL;
    }

  guint8 *blob = g_malloc (records_size + strings_size);
  Packing packing = { (StoredRecord *)blob, records_size, swap };
  g_sequence_foreach (self->records, pack_record, &packing);
  *packing.next = (StoredRecord){ 0 };
  memcpy (blob + records_size, capsym_string_pool_get_data (self->strings), strings_size);
  return g_bytes_new_take (blob, records_size + strings_size);
}

typedef struct
{
  const char *blob;
  gsize strings_end;  /* one past the blob's last NUL */
  GHashTable *pooled; /* from offsets in the blob to offsets in the pool */
  CapsymStringPool *pool;
} Unpacking;

static guint32
unpack_string (Unpacking *unpacking, guint32 offset)
{
  gpointer pooled;

  /* No writer shares the tails of strings, and a copy of each would be a bomb. */
  if (offset == 0 || offset >= unpacking->strings_end || unpacking->blob[offset - 1] != '\0')
    return 0;
  if (!g_hash_table_lookup_extended (unpacking->pooled, GUINT_TO_POINTER (offset), NULL, &pooled))
    {
      const char *string = unpacking->blob + offset;
      g_autofree char *bounded = g_strndup (string, strnlen (string, CAPSYM_MAX_NAME_LENGTH));
      pooled = GUINT_TO_POINTER (capsym_string_pool_add (unpacking->pool, bounded));
      g_hash_table_insert (unpacking->pooled, GUINT_TO_POINTER (offset), pooled);
    }
  return GPOINTER_TO_UINT (pooled);
}

/* Sysprof 3 puts its first name right after the closing record; later writers put a NUL first. */
static gboolean
has_inclusive_ends (CapsymCursor strings)
{
  return capsym_cursor_u8 (&strings) != 0;
}

/* Leaves the records sorted, each with a name and at least one address, and without overlap. */
static void
repair (GArray *records, gboolean inclusive)
{
  CapsymSymbolRecord *all = (CapsymSymbolRecord *)records->data;
  guint n_kept = 0;

  g_array_sort_with_data (records, capsym_symbol_record_compare, NULL);
  for (guint i = 0; i < records->len; i++)
    {
      CapsymSymbolRecord record = all[i];
      record.end = capsym_address_add (record.end, inclusive || record.begin == record.end);
      if (i + 1 < records->len && all[i + 1].pid == record.pid)
        record.end = MIN (record.end, all[i + 1].begin);
      if (record.begin < record.end && record.name != 0)
        all[n_kept++] = record;
    }
  g_array_set_size (records, n_kept);
}

CapsymSymbolTable *
capsym_symbol_table_new_from_blob (GBytes *blob, gboolean swap, GError **error)
{
  g_autoptr (CapsymSymbolTable) self = capsym_symbol_table_new ();
  g_autoptr (GArray) records = g_array_new (FALSE, FALSE, sizeof (CapsymSymbolRecord));
  g_autoptr (GHashTable) pooled = g_hash_table_new (NULL, NULL);
  gsize size;
  const char *data = g_bytes_get_data (blob, &size);
  const char *last_nul = size > 0 ? memrchr (data, '\0', size) : NULL;
  Unpacking unpacking = { data, last_nul != NULL ? last_nul - data + 1 : 0, pooled, self->strings };
  CapsymCursor cursor = capsym_cursor (data, size, swap);

  for (;;)
    {
      CapsymSymbolRecord record;
      record.begin = capsym_cursor_u64 (&cursor);
      record.end = capsym_cursor_u64 (&cursor);
      record.pid = capsym_cursor_u32 (&cursor);
      const guint32 name = capsym_cursor_u32 (&cursor);
      const guint32 tag = capsym_cursor_u32 (&cursor);
      capsym_cursor_u32 (&cursor);
      if (cursor.overrun)
        {
          g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                               _ ("The embedded symbol table has no closing record"));
          return NULL;
        }
      if ((record.begin | record.end | record.pid | name) == 0)
        break;
      record.name = unpack_string (&unpacking, name);
      record.tag = unpack_string (&unpacking, tag);
      g_array_append_val (records, record);
    }

  repair (records, has_inclusive_ends (cursor));
  CapsymSymbolTableRun run = capsym_symbol_table_run_new (g_steal_pointer (&records));
  capsym_symbol_table_insert_run (self, &run);
  return g_steal_pointer (&self);
}
