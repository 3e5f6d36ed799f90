/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Names, lines and inlined calls from a Go program's own table. */
#include "resolve/elf/capsym-elf-job-private.h"

#include "resolve/elf/capsym-elf-relocations-private.h"
#include "resolve/elf/capsym-go-table-private.h"

/* Where releases have had the pointer to all functions' data in `moduledata`, in words. */
#define FIRST_DATA_WORD 38
#define LAST_DATA_WORD 46
#define N_CHECKED_FUNCTIONS 64

/* A table from addresses to values, read forwards. */
typedef struct
{
  CapsymCursor cursor;
  guint64 end;
  gint32 value;
} PcValues;

typedef struct
{
  const char *name;
  guint64 call_vaddr; /* an instruction that has the line of the call */
  guint32 start_line;
} InlinedCall;

typedef struct
{
  CapsymModule *module;
  CapsymGoTable table;
  guint64 data_vaddr; /* of all functions' data, or 0 if inlined calls cannot be read */
} LineReader;

static guint32
take_varint (CapsymCursor *cursor)
{
  guint32 value = 0;
  guint8 byte = 0x80;

  for (guint shift = 0; shift < 32 && (byte & 0x80); shift += 7)
    {
      byte = capsym_cursor_u8 (cursor);
      value |= (guint32)(byte & 0x7f) << shift;
    }
  return value;
}

/* The value at @vaddr, or -1. */
static gint32
get_value_at (const CapsymGoTable *table, const CapsymGoFunction *function, guint32 offset,
              guint64 vaddr)
{
  PcValues own = { capsym_go_table_seek (table, table->values, offset != 0 ? offset : G_MAXUINT64),
                   function->vaddr, -1 };

  while (own.end <= vaddr && !own.cursor.overrun)
    {
      const guint32 change = take_varint (&own.cursor);
      if (change == 0 && own.end != function->vaddr)
        own.cursor.overrun = TRUE;
      own.value = (gint32)((guint32)own.value + ((change >> 1) ^ -(change & 1)));
      own.end += (guint64)take_varint (&own.cursor) * table->quantum;
    }
  return own.cursor.overrun ? -1 : own.value;
}

/* FALSE if what is there is no inlined call of @function. */
static gboolean
read_call (const CapsymGoTable *table, guint64 data_vaddr, const CapsymGoFunction *function,
           guint32 index, InlinedCall *call)
{
  const gboolean is_old = table->version == CAPSYM_GO_1_18;
  const guint64 size = is_old ? 20 : 16;
  g_autoptr (GBytes) bytes = capsym_elf_read_loaded (
      table->elf, data_vaddr + function->inline_tree + index * size, size);
  CapsymCursor cursor = capsym_elf_cursor (table->elf, bytes);

  capsym_cursor_take (&cursor, is_old ? 12 : 4);

  /* A name is the first of all, or follows the end of another. */
  const guint32 name_offset = capsym_cursor_u32 (&cursor);
  CapsymCursor name = capsym_go_table_seek (table, table->names, MAX (name_offset, 1) - 1);
  const gboolean starts_name = name_offset == 0 || capsym_cursor_u8 (&name) == '\0';

  call->name = capsym_cursor_string (&name);
  call->call_vaddr = function->vaddr + capsym_cursor_u32 (&cursor);
  call->start_line = is_old ? 0 : capsym_cursor_u32 (&cursor);
  return !cursor.overrun && starts_name && *call->name != '\0' && call->call_vaddr < function->end;
}

static gboolean
has_inline_trees (const CapsymGoTable *table, guint64 data_vaddr)
{
  CapsymGoFunction function;
  InlinedCall call;
  guint n_checked = 0;
  gboolean has_later_name = FALSE; /* zeros would pass for calls of the first name */

  for (guint64 i = 0; i < table->n_functions && n_checked < N_CHECKED_FUNCTIONS; i++)
    if (capsym_go_table_read_function (table, i, &function) && function.inline_values != 0)
      {
        if (!read_call (table, data_vaddr, &function, 0, &call))
          return FALSE;
        has_later_name
            |= call.name != (const char *)capsym_go_table_seek (table, table->names, 0).at;
        n_checked++;
      }
  return has_later_name;
}

/* Releases move the pointer without a new version of the table, so each place is tried. */
static guint64
find_function_data (const CapsymGoTable *table)
{
  g_autoptr (CapsymRelocations) relocations = capsym_relocations_new (table->elf);
  const guint64 module_data = capsym_go_table_find_module_data (table);

  for (guint64 word = FIRST_DATA_WORD; module_data != 0 && word <= LAST_DATA_WORD; word++)
    {
      const guint64 vaddr = capsym_relocations_get_pointer (
          relocations, module_data + word * capsym_elf_get_word_size (table->elf));

      if (vaddr != 0 && has_inline_trees (table, vaddr))
        return vaddr;
    }
  return 0;
}

static const CapsymLine *
add_line (const LineReader *self, const CapsymGoFunction *function, guint64 vaddr, guint depth)
{
  const CapsymGoTable *table = &self->table;
  const gint32 file = get_value_at (table, function, function->file_values, vaddr);
  const gint32 line = get_value_at (table, function, function->line_values, vaddr);
  const gint32 index
      = self->data_vaddr != 0 ? get_value_at (table, function, function->inline_values, vaddr) : -1;
  InlinedCall call = { .start_line = function->start_line };
  const CapsymLine *caller = NULL;

  if (table->version == CAPSYM_GO_1_2 || file < 0 || line <= 0)
    return NULL;
  if (index >= 0
      && (depth + 1 >= CAPSYM_MAX_INLINE_DEPTH
          || !read_call (table, self->data_vaddr, function, index, &call)
          || (caller = add_line (self, function, call.call_vaddr, depth + 1)) == NULL))
    return NULL;

  CapsymCursor cursor
      = capsym_go_table_seek (table, table->units, ((guint64)function->unit + file) * 4);
  CapsymCursor name = capsym_go_table_seek (table, table->files, capsym_cursor_u32 (&cursor));
  const char *path = capsym_cursor_string (&name);

  return !cursor.overrun && *path != '\0'
             ? capsym_module_add_line (self->module, call.name, path, line, caller, call.start_line)
             : NULL;
}

gboolean
capsym_elf_job_read_go_table (CapsymElfJob *self, gboolean wants_lines)
{
  LineReader reader = { self->module };
  g_autoptr (GBytes) bytes
      = self->code != NULL ? capsym_go_table_find (&reader.table, self->code) : NULL;
  CapsymGoFunction function;

  if (bytes == NULL)
    return FALSE;
  reader.data_vaddr = wants_lines ? find_function_data (&reader.table) : 0;
  for (guint i = 0; i < self->addresses->len; i++)
    {
      const CapsymElfAddress *address = &g_array_index (self->addresses, CapsymElfAddress, i);
      CapsymOffsetRange *range = address->range;

      if (!capsym_go_table_find_function (&reader.table, address->vaddr, &function))
        continue;
      if (range->function == NULL)
        range->function = capsym_module_add_function (
            reader.module, function.name, range->start - (address->vaddr - function.vaddr),
            function.end - function.vaddr, function.vaddr);
      if (wants_lines && range->line == NULL)
        range->line = add_line (&reader, &function, address->vaddr, 0);
    }
  return TRUE;
}
