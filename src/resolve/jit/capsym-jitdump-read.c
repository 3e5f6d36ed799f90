#include "base/capsym-cursor-private.h"

#include "resolve/jit/capsym-jit-read-private.h"
#include "resolve/jit/capsym-jitdump-format-private.h"

/* Enough for a record's fields and all but very long names, without its code. */
#define FIRST_READ 512

#define LOAD_FIELDS_SIZE 40

/* What a move keeps of a load. */
typedef struct
{
  guint64 index; /* the JIT's own */
  CapsymJitLines lines;
  char name[];
} Code;

typedef struct
{
  CapsymJitTable *table;
  const CapsymFile *file;
  gboolean swap;
  gboolean has_times;
  GHashTable *code;     /* a set of Code */
  CapsymJitLines lines; /* for the next load */
  guint8 buffer[FIRST_READ + CAPSYM_MAX_NAME_LENGTH];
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
add_code (Jitdump *dump, guint64 index, guint64 address, CapsymCursor name)
{
  const gsize length = strnlen ((const char *)name.at, name.left);
  Code *code = g_malloc0 (sizeof *code + length + 1);

  code->index = index;
  if (dump->lines.address == address)
    code->lines = dump->lines;
  memcpy (code->name, name.at, length);
  g_hash_table_add (dump->code, code);
  dump->lines.file = NULL;
}

static void
read_code_record (Jitdump *dump, CapsymCursor *body, guint32 type, gint64 time)
{
  capsym_cursor_take (body, type == CAPSYM_JITDUMP_LOAD ? 16 : 24); /* pid, tid, vma, old address */
  const guint64 address = capsym_cursor_u64 (body);
  const guint64 size = capsym_cursor_u64 (body);
  const guint64 index = capsym_cursor_u64 (body);
  if (body->overrun)
    return;
  if (type == CAPSYM_JITDUMP_LOAD)
    add_code (dump, index, address, *body);

  const Code *code = g_hash_table_lookup (dump->code, &index);
  if (code != NULL)
    capsym_jit_table_add (dump->table,
                          (CapsymJitSymbol){ .address = address,
                                             .size = size,
                                             .after = dump->has_times ? time : G_MININT64,
                                             .by = dump->has_times ? time : G_MAXINT64,
                                             .name = code->name,
                                             .lines = code->lines },
                          dump->file, "jitdump");
}

/* Returns the record's size, or 0 if there is no whole record at @offset. */
static guint32
read_record (Jitdump *dump, guint64 offset)
{
  CapsymCursor record = read_part (dump, offset, FIRST_READ);
  const guint32 type = capsym_cursor_u32 (&record);
  const guint32 size = capsym_cursor_u32 (&record);
  const gint64 time = (gint64)capsym_cursor_u64 (&record);

  if (record.overrun || size < CAPSYM_JITDUMP_RECORD_HEADER_SIZE
      || size > dump->file->size - offset)
    return 0;

  record.left = MIN (record.left, size - CAPSYM_JITDUMP_RECORD_HEADER_SIZE);
  if (type == CAPSYM_JITDUMP_LINES || type == CAPSYM_JITDUMP_INLINES)
    dump->lines = (CapsymJitLines){ dump->file, offset, capsym_cursor_u64 (&record), dump->swap };
  if (type != CAPSYM_JITDUMP_LOAD && type != CAPSYM_JITDUMP_MOVE)
    return size;

  if (size > FIRST_READ && record.left > LOAD_FIELDS_SIZE
      && memchr (record.at + LOAD_FIELDS_SIZE, '\0', record.left - LOAD_FIELDS_SIZE) == NULL)
    record = read_part (dump, offset + CAPSYM_JITDUMP_RECORD_HEADER_SIZE,
                        size - CAPSYM_JITDUMP_RECORD_HEADER_SIZE);
  read_code_record (dump, &record, type, time);
  return size;
}

gboolean
capsym_jitdump_read (CapsymJitTable *table, CapsymFile *file, gboolean has_same_clock,
                     GError **error)
{
  g_autoptr (GHashTable) code = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  Jitdump dump = { table, file, .code = code };
  CapsymCursor header = read_part (&dump, 0, CAPSYM_JITDUMP_HEADER_SIZE);
  const guint32 magic = capsym_cursor_u32 (&header);

  /* The JIT has not yet flushed anything. */
  if (file->size == 0)
    return TRUE;

  dump.swap = header.swap = magic != CAPSYM_JITDUMP_MAGIC;
  capsym_cursor_u32 (&header); /* version */
  guint64 offset = capsym_cursor_u32 (&header);
  capsym_cursor_take (&header, 20); /* machine, padding, pid, time */
  const guint64 flags = capsym_cursor_u64 (&header);
  if (header.overrun || (dump.swap && magic != GUINT32_SWAP_LE_BE (CAPSYM_JITDUMP_MAGIC))
      || offset < CAPSYM_JITDUMP_HEADER_SIZE)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           _ ("it does not start as a jitdump"));
      return FALSE;
    }

  dump.has_times = has_same_clock && !(flags & CAPSYM_JITDUMP_ARCH_TIMESTAMP);
  g_ptr_array_add (table->files, capsym_file_ref (file));
  for (guint32 size; offset < file->size && (size = read_record (&dump, offset)) > 0;)
    offset += size;
  return TRUE;
}
