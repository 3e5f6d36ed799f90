/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-sframe-private.h"

#include <elf.h>

#define MAGIC 0xdee2

#define FLAG_SORTED 1
#define FLAG_START_IS_RELATIVE_TO_FIELD 4

#define ABI_AARCH64_LITTLE_ENDIAN 2
#define ABI_AMD64 3

/* In a function's `info`. */
#define FUNCTION_ADDRESS_SIZE_MASK 0x0f
#define FUNCTION_REPEATS 0x10
#define FUNCTION_IS_SIGNAL_FRAME 0x80

/* In version 3's second byte of it. Any type but 0 has rows of another layout. */
#define FUNCTION_TYPE_MASK 0x1f

/* Version 1 does not store how far apart repeated code, such as PLT entries, is. */
#define VERSION_1_REPEAT_SIZE 16

typedef struct
{
  guint8 version;
  guint8 flags;
  gint8 fixed_return_offset; /* or 0 if each row has its own */
  guint32 n_functions;
  guint function_size;
  guint64 vaddr;
  guint64 functions_vaddr;
  CapsymCursor functions;
  CapsymCursor rows;
} Table;

typedef struct
{
  guint32 n_rows;
  guint8 info;
  guint8 repeat_size;
  CapsymCursor rows;
} Function;

static gboolean
read_header (Table *table, CapsymCursor section, guint64 vaddr, const CapsymMachine *machine)
{
  static const guint function_sizes[] = { 0, 17, 20, 16 };
  const gsize size = section.left;
  const guint16 magic = capsym_cursor_u16 (&section);

  table->version = capsym_cursor_u8 (&section);
  table->flags = capsym_cursor_u8 (&section);
  const guint8 abi = capsym_cursor_u8 (&section);
  capsym_cursor_u8 (&section); /* a fixed offset of the frame pointer, which neither ABI has */
  table->fixed_return_offset = (gint8)capsym_cursor_u8 (&section);
  const guint8 extra_size = capsym_cursor_u8 (&section);
  table->n_functions = capsym_cursor_u32 (&section);
  capsym_cursor_take (&section, 8); /* the number and size of the rows */
  const guint32 functions_offset = capsym_cursor_u32 (&section);
  const guint32 rows_offset = capsym_cursor_u32 (&section);
  capsym_cursor_take (&section, extra_size);
  if (magic != MAGIC || table->version == 0 || table->version >= G_N_ELEMENTS (function_sizes)
      || !(table->flags & FLAG_SORTED) || machine->word_size != 8
      || abi != (machine->elf_machine == EM_X86_64 ? ABI_AMD64 : ABI_AARCH64_LITTLE_ENDIAN))
    return FALSE;

  table->rows = section;
  capsym_cursor_take (&table->rows, rows_offset);
  capsym_cursor_take (&section, functions_offset);
  table->vaddr = vaddr;
  table->functions_vaddr = vaddr + (size - section.left);
  table->function_size = function_sizes[table->version];
  table->functions = capsym_cursor_take_part (&section, table->n_functions, table->function_size);
  return !section.overrun && table->n_functions > 0;
}

/* Leaves @entry after the start address. */
static guint64
get_start (const Table *table, guint32 index, CapsymCursor *entry)
{
  const guint64 offset = (guint64)index * table->function_size;

  *entry = table->functions;
  capsym_cursor_take (entry, offset);
  return (table->flags & FLAG_START_IS_RELATIVE_TO_FIELD ? table->functions_vaddr + offset
                                                         : table->vaddr)
         + (table->version == 3 ? capsym_cursor_u64 (entry)
                                : (guint64)(gint32)capsym_cursor_u32 (entry));
}

/* Sets @offset to that of @vaddr in the function. */
static gboolean
find_function (const Table *table, guint64 vaddr, Function *function, guint64 *offset)
{
  guint32 low = 0, high = table->n_functions;
  CapsymCursor entry;

  while (high - low > 1)
    {
      const guint32 middle = low + (high - low) / 2;
      *(get_start (table, middle, &entry) <= vaddr ? &low : &high) = middle;
    }
  *offset = vaddr - get_start (table, low, &entry);
  if (*offset >= capsym_cursor_u32 (&entry))
    return FALSE;

  function->rows = table->rows;
  capsym_cursor_take (&function->rows, capsym_cursor_u32 (&entry));
  if (table->version < 3)
    {
      function->n_rows = capsym_cursor_u32 (&entry);
      function->info = capsym_cursor_u8 (&entry);
      function->repeat_size
          = table->version == 2 ? capsym_cursor_u8 (&entry) : VERSION_1_REPEAT_SIZE;
      return TRUE;
    }

  function->n_rows = capsym_cursor_u16 (&function->rows);
  function->info = capsym_cursor_u8 (&function->rows);
  const guint8 type = capsym_cursor_u8 (&function->rows) & FUNCTION_TYPE_MASK;
  function->repeat_size = capsym_cursor_u8 (&function->rows);
  return type == 0 && !(function->info & FUNCTION_IS_SIGNAL_FRAME);
}

/* Sizes are stored as 0, 1 or 2 for 1, 2 or 4 bytes. */
static guint32
take_unsigned (CapsymCursor *cursor, guint size_code)
{
  cursor->overrun |= size_code > 2;
  if (size_code == 0)
    return capsym_cursor_u8 (cursor);
  return size_code == 1 ? capsym_cursor_u16 (cursor) : capsym_cursor_u32 (cursor);
}

static gint32
take_signed (CapsymCursor *cursor, guint size_code)
{
  const guint32 value = take_unsigned (cursor, size_code);

  if (size_code == 0)
    return (gint8)value;
  return size_code == 1 ? (gint16)value : (gint32)value;
}

typedef struct
{
  gboolean is_based_on_sp;
  guint n_offsets;
  gint32 offsets[15]; /* of the CFA, of the return address unless that is fixed, and of the frame
                         pointer */
} Row;

static gboolean
find_row (Function *function, guint64 offset, Row *row)
{
  CapsymCursor *rows = &function->rows;
  gboolean is_found = FALSE;

  if (function->info & FUNCTION_REPEATS)
    offset %= MAX (function->repeat_size, 1);
  for (guint32 i = 0; i < function->n_rows && !rows->overrun; i++)
    {
      if (take_unsigned (rows, function->info & FUNCTION_ADDRESS_SIZE_MASK) > offset)
        break;

      const guint8 info = capsym_cursor_u8 (rows);
      row->is_based_on_sp = info & 1;
      row->n_offsets = info >> 1 & 15;
      for (guint n = 0; n < row->n_offsets; n++)
        row->offsets[n] = take_signed (rows, info >> 5 & 3);
      is_found = TRUE;
    }
  return is_found && !rows->overrun;
}

CapsymUnwindRulesKind
capsym_sframe_find (CapsymCursor section, guint64 section_vaddr, const CapsymMachine *machine,
                    guint64 vaddr, CapsymUnwindRules *rules)
{
  Table table;
  Function function;
  Row row = { 0 };
  guint64 offset;
  guint next = 1;

  if (!read_header (&table, section, section_vaddr, machine)
      || !find_function (&table, vaddr, &function, &offset) || !find_row (&function, offset, &row))
    return CAPSYM_RULES_NONE;
  if (row.n_offsets == 0)
    return CAPSYM_RULES_OUTERMOST;

  rules->return_register = machine->link != 0 ? machine->link : machine->pc;
  rules->cfa_register = row.is_based_on_sp ? machine->sp : machine->fp;
  rules->cfa_offset = row.offsets[0];
  if (table.fixed_return_offset != 0)
    capsym_rules_add_saved (rules, rules->return_register, table.fixed_return_offset);
  else if (next < row.n_offsets)
    capsym_rules_add_saved (rules, rules->return_register, row.offsets[next++]);
  if (next < row.n_offsets)
    capsym_rules_add_saved (rules, machine->fp, row.offsets[next]);
  return CAPSYM_RULES_CALL;
}
