#include "resolve/jit/capsym-jit-table-private.h"

#include "base/capsym-cursor-private.h"
#include "base/capsym-sort-private.h"
#include "base/capsym-text-private.h"

#define JITDUMP_MAGIC 0x4A695444U
#define JITDUMP_HEADER_SIZE 40
#define JITDUMP_RECORD_HEADER_SIZE 16
#define JITDUMP_ARCH_TIMESTAMP 1U
#define JITDUMP_CODE_LOAD 0
#define JITDUMP_CODE_MOVE 1

/* Enough for a record's fields and all but very long names, without its code. */
#define JITDUMP_FIRST_READ 512

/* No function is this large, and a bound keeps the offsets from wrapping. */
#define MAX_FUNCTION_SIZE G_MAXUINT32

CapsymJitTable *
capsym_jit_table_new (void)
{
  CapsymJitTable *self = g_new0 (CapsymJitTable, 1);
  self->symbols = g_array_new (FALSE, FALSE, sizeof (CapsymJitSymbol));
  self->names = g_string_chunk_new (4096);
  return self;
}

void
capsym_jit_table_free (CapsymJitTable *self)
{
  g_array_unref (self->symbols);
  g_string_chunk_free (self->names);
  g_clear_pointer (&self->by_address, capsym_timed_range_map_free);
  g_free (self);
}

static void
add_symbol (CapsymJitTable *self, guint64 address, guint64 size, gint64 time, const char *name)
{
  const CapsymJitSymbol symbol = { 0, address, size, time, name };
  if (size > 0 && size <= MAX_FUNCTION_SIZE && *name != '\0')
    g_array_append_val (self->symbols, symbol);
}

static void
set_source (CapsymJitTable *self, const CapsymFile *file, const char *source)
{
  self->path = g_string_chunk_insert (self->names, file->path);
  self->source = source;
}

gboolean
capsym_jit_table_add_perf_map (CapsymJitTable *self, const CapsymFile *file, GError **error)
{
  g_autoptr (GBytes) bytes = capsym_file_read_all (file, error);
  if (bytes == NULL)
    return FALSE;

  CapsymText text = capsym_text_from_bytes (bytes), line;
  gboolean has_lines = FALSE, has_symbols = FALSE;
  while (capsym_text_next_line (&text, &line))
    {
      guint64 address, size;
      has_lines = TRUE;
      if (!capsym_text_next_hex (&line, &address) || !capsym_text_next_hex (&line, &size))
        continue;
      add_symbol (self, address, size, G_MININT64,
                  g_string_chunk_insert_len (
                      self->names, line.at, (gssize)MIN (line.length, CAPSYM_MAX_NAME_LENGTH + 1)));
      has_symbols = TRUE;
    }
  if (has_symbols)
    set_source (self, file, "perf-map");
  else if (has_lines)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                         _ ("no line reads “START SIZE NAME” in ASCII or UTF-8"));
  return has_symbols || !has_lines;
}

typedef struct
{
  CapsymJitTable *table;
  const CapsymFile *file;
  gboolean swap;
  GHashTable *names; /* by the JIT's index of the code, for moves */
  guint8 buffer[JITDUMP_FIRST_READ + CAPSYM_MAX_NAME_LENGTH];
} Jitdump;

static CapsymCursor
read_part (Jitdump *dump, guint64 offset, guint64 size)
{
  size = MIN (MIN (size, sizeof dump->buffer), dump->file->size - offset);
  return capsym_cursor (dump->buffer,
                        capsym_file_read (dump->file, offset, dump->buffer, size) ? size : 0,
                        dump->swap);
}

static void
read_code_record (Jitdump *dump, CapsymCursor *body, guint32 type, gint64 time)
{
  capsym_cursor_take (body, type == JITDUMP_CODE_LOAD ? 16 : 24); /* pid, tid, vma, old address */
  const guint64 address = capsym_cursor_u64 (body);
  const guint64 size = capsym_cursor_u64 (body);
  const guint64 index = capsym_cursor_u64 (body);
  if (body->overrun)
    return;

  char *name = g_hash_table_lookup (dump->names, &index);
  if (type == JITDUMP_CODE_LOAD)
    {
      name = g_string_chunk_insert_len (dump->table->names, (const char *)body->at,
                                        (gssize)strnlen ((const char *)body->at, body->left));
      g_hash_table_insert (dump->names, g_memdup2 (&index, sizeof index), name);
    }
  if (name != NULL)
    add_symbol (dump->table, address, size, time, name);
}

/* Returns the record's size, or 0 if there is no whole record at @offset. */
static guint32
read_record (Jitdump *dump, guint64 offset)
{
  CapsymCursor record = read_part (dump, offset, JITDUMP_FIRST_READ);
  const guint32 type = capsym_cursor_u32 (&record);
  const guint32 size = capsym_cursor_u32 (&record);
  const gint64 time = (gint64)capsym_cursor_u64 (&record);

  if (record.overrun || size < JITDUMP_RECORD_HEADER_SIZE || size > dump->file->size - offset)
    return 0;
  if (type != JITDUMP_CODE_LOAD && type != JITDUMP_CODE_MOVE)
    return size;

  record.left = MIN (record.left, size - JITDUMP_RECORD_HEADER_SIZE);
  if (size > JITDUMP_FIRST_READ && record.left > 40
      && memchr (record.at + 40, '\0', record.left - 40) == NULL)
    record
        = read_part (dump, offset + JITDUMP_RECORD_HEADER_SIZE, size - JITDUMP_RECORD_HEADER_SIZE);
  read_code_record (dump, &record, type, time);
  return size;
}

/* Without comparable times, nothing tells which of two functions at one address was sampled. */
static void
drop_times (GArray *symbols, guint first)
{
  CapsymJitSymbol *all = &g_array_index (symbols, CapsymJitSymbol, first);
  const guint count = symbols->len - first;
  g_autofree CapsymSortItem *order = g_new (CapsymSortItem, count);
  guint64 reach = 0;

  for (guint i = 0; i < count; i++)
    order[i] = (CapsymSortItem){ all[i].address, i };
  capsym_sort_items (order, count);
  for (guint i = 0; i < count; i++)
    {
      CapsymJitSymbol *symbol = &all[order[i].value];
      const guint64 end = capsym_address_add (symbol->address, symbol->size);
      if (symbol->address < reach || (i + 1 < count && order[i + 1].key < end))
        symbol->size = 0;
      symbol->time = G_MININT64;
      reach = MAX (reach, end);
    }
}

gboolean
capsym_jit_table_add_jitdump (CapsymJitTable *self, const CapsymFile *file, gboolean has_same_clock,
                              GError **error)
{
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  Jitdump dump = { self, file, FALSE, names };
  CapsymCursor header = read_part (&dump, 0, JITDUMP_HEADER_SIZE);
  const guint32 magic = capsym_cursor_u32 (&header);
  const guint first = self->symbols->len;

  dump.swap = header.swap = magic != JITDUMP_MAGIC;
  capsym_cursor_u32 (&header); /* version */
  guint64 offset = capsym_cursor_u32 (&header);
  capsym_cursor_take (&header, 20); /* machine, padding, pid, time */
  const guint64 flags = capsym_cursor_u64 (&header);
  if (header.overrun || (dump.swap && magic != GUINT32_SWAP_LE_BE (JITDUMP_MAGIC))
      || offset < JITDUMP_HEADER_SIZE)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           _ ("it does not start as a jitdump"));
      return FALSE;
    }

  for (guint32 size; offset < file->size && (size = read_record (&dump, offset)) > 0;)
    offset += size;
  if (self->symbols->len == first)
    return TRUE;
  if (!has_same_clock || (flags & JITDUMP_ARCH_TIMESTAMP))
    drop_times (self->symbols, first);
  set_source (self, file, "jitdump");
  return TRUE;
}

void
capsym_jit_table_finish (CapsymJitTable *self)
{
  guint64 offset = 0;

  self->by_address = capsym_timed_range_map_new ();
  for (guint i = 0; i < self->symbols->len; i++)
    {
      CapsymJitSymbol *symbol = &g_array_index (self->symbols, CapsymJitSymbol, i);
      symbol->offset = offset;
      offset += symbol->size;
      capsym_timed_range_map_add (self->by_address, symbol->address,
                                  capsym_address_add (symbol->address, symbol->size), symbol->time,
                                  symbol);
    }
  capsym_timed_range_map_build_index (self->by_address);
}
