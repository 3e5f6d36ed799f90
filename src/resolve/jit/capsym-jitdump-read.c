/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/jit/capsym-jit-read-private.h"
#include "resolve/jit/capsym-jitdump-private.h"

/* What a move keeps of a load. */
typedef struct
{
  guint64 index; /* the JIT's own */
  CapsymJitLines lines;
  char name[];
} Code;

static Code *
new_code (const CapsymJitdumpRecord *load, const CapsymJitLines *lines)
{
  const gsize size = strlen (load->name) + 1;
  Code *code = g_malloc0 (sizeof *code + size);

  code->index = load->index;
  if (lines->address == load->address)
    code->lines = *lines;
  memcpy (code->name, load->name, size);
  return code;
}

gboolean
capsym_jitdump_read (CapsymJitTable *table, CapsymFile *file, gboolean has_same_clock,
                     GError **error)
{
  CapsymJitdump dump;

  /* A JIT that is killed may not have flushed anything. */
  if (file->size == 0)
    return TRUE;
  if (!capsym_jitdump_open (&dump, file, error))
    return FALSE;

  g_autoptr (GHashTable) loaded = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  const gboolean has_times = has_same_clock && dump.has_clock_times;
  CapsymJitLines lines = { 0 };

  g_ptr_array_add (table->files, capsym_file_ref (file));
  for (CapsymJitdumpRecord record; capsym_jitdump_next (&dump, &record);)
    {
      if (record.type == CAPSYM_JITDUMP_LINES || record.type == CAPSYM_JITDUMP_INLINES)
        lines = (CapsymJitLines){ file, record.offset, record.address, dump.swap };
      if (record.type == CAPSYM_JITDUMP_LOAD)
        {
          g_hash_table_add (loaded, new_code (&record, &lines));
          lines.file = NULL;
        }

      const Code *code = record.code_size > 0 ? g_hash_table_lookup (loaded, &record.index) : NULL;
      if (code != NULL)
        capsym_jit_table_add (table,
                              (CapsymJitSymbol){ .address = record.address,
                                                 .size = record.code_size,
                                                 .after = has_times ? record.time : G_MININT64,
                                                 .by = has_times ? record.time : G_MAXINT64,
                                                 .name = code->name,
                                                 .lines = code->lines },
                              file, "jitdump");
    }
  return TRUE;
}
