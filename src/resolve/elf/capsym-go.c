/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-go-private.h"

#include "resolve/elf/capsym-elf-relocations-private.h"
#include "resolve/elf/capsym-go-table-private.h"

/* Words of `moduledata`: the length and capacity of its list of functions, and the start of code.
 */
#define MODULE_N_FUNCTIONS 17
#define MODULE_TEXT 22

/* Places in a function's two lists. */
#define INLINE_VALUES 2
#define INLINE_TREE 3

CapsymCursor
capsym_go_table_seek (const CapsymGoTable *table, guint64 part, guint64 offset)
{
  CapsymCursor cursor = table->all;

  g_assert (cursor.at != NULL);
  capsym_cursor_take (&cursor, capsym_address_add (part, offset));
  return cursor;
}

static guint64
take_entry (const CapsymGoTable *table, CapsymCursor *cursor)
{
  return table->entry_size == 8 ? capsym_cursor_u64 (cursor) : capsym_cursor_u32 (cursor);
}

static guint64
get_start (const CapsymGoTable *table, guint64 number)
{
  CapsymCursor cursor = capsym_go_table_seek (table, table->index, number * 2 * table->entry_size);
  return table->text_vaddr + take_entry (table, &cursor);
}

/* @cursor is at the last four bytes of the function's fixed fields. */
static void
read_inline_offsets (CapsymGoFunction *function, CapsymCursor cursor, guint32 n_values)
{
  capsym_cursor_take (&cursor, 3);

  const guint8 n_data = capsym_cursor_u8 (&cursor);
  CapsymCursor values = capsym_cursor_take_part (&cursor, n_values, 4);

  capsym_cursor_take_array (&values, INLINE_VALUES, 4);
  capsym_cursor_take_array (&cursor, INLINE_TREE, 4);
  function->inline_tree = capsym_cursor_u32 (&cursor);
  if (n_data > INLINE_TREE && !cursor.overrun && function->inline_tree != G_MAXUINT32)
    function->inline_values = capsym_cursor_u32 (&values);
}

gboolean
capsym_go_table_read_function (const CapsymGoTable *table, guint64 number,
                               CapsymGoFunction *function)
{
  *function = (CapsymGoFunction){ get_start (table, number), get_start (table, number + 1) };

  CapsymCursor cursor
      = capsym_go_table_seek (table, table->index, (number * 2 + 1) * table->entry_size);
  cursor = capsym_go_table_seek (table, table->functions, take_entry (table, &cursor));
  const gboolean agrees = table->text_vaddr + take_entry (table, &cursor) == function->vaddr;
  CapsymCursor name = capsym_go_table_seek (table, table->names, capsym_cursor_u32 (&cursor));
  function->name = capsym_cursor_string (&name);
  capsym_cursor_take (&cursor, 3 * sizeof (guint32));
  function->file_values = capsym_cursor_u32 (&cursor);
  function->line_values = capsym_cursor_u32 (&cursor);

  const guint32 n_values = capsym_cursor_u32 (&cursor);

  function->unit = capsym_cursor_u32 (&cursor);
  if (table->version == CAPSYM_GO_1_20)
    function->start_line = capsym_cursor_u32 (&cursor);
  if (table->version == CAPSYM_GO_1_18 || table->version == CAPSYM_GO_1_20)
    read_inline_offsets (function, cursor, n_values);
  return agrees && !cursor.overrun && *function->name != '\0';
}

gboolean
capsym_go_table_find_function (const CapsymGoTable *table, guint64 vaddr,
                               CapsymGoFunction *function)
{
  guint64 low = 0, high = table->n_functions;

  while (high - low > 1)
    {
      const guint64 middle = low + (high - low) / 2;
      *(get_start (table, middle) <= vaddr ? &low : &high) = middle;
    }
  return capsym_go_table_read_function (table, low, function) && function->vaddr <= vaddr
         && vaddr < function->end;
}

/* Since Go 1.26 it has a section. Its pointers may await relocation, so it is found by a length. */
guint64
capsym_go_table_find_module_data (const CapsymGoTable *table)
{
  const CapsymElf *elf = table->elf;
  const CapsymSection *own = capsym_elf_find_section (elf, ".go.module");
  const CapsymSection *section = own != NULL ? own : capsym_elf_find_section (elf, ".noptrdata");
  g_autoptr (CapsymRelocations) relocations = capsym_relocations_new (elf);
  g_autoptr (GBytes) bytes = capsym_elf_read_section (elf, section);
  guint64 previous = 0;
  guint n_tries = 0;

  for (CapsymCursor cursor = capsym_elf_cursor (elf, bytes); cursor.left > 0 && n_tries < 16;)
    {
      const guint64 vaddr = section->header.sh_addr + section->header.sh_size - cursor.left
                            - (guint64)(MODULE_N_FUNCTIONS + 1) * capsym_elf_get_word_size (elf);
      const guint64 word = capsym_elf_take_word (elf, &cursor);
      const gboolean may_be_it = word == previous && word == table->n_functions + 1;

      if (may_be_it && capsym_relocations_get_pointer (relocations, vaddr) == table->vaddr)
        return vaddr;
      n_tries += may_be_it;
      previous = word;
    }
  return 0;
}

/* The header's pointer may await a relocation, and since Go 1.26 it is empty. With cgo, Go's code
 * does not start where `.text` does. */
static gboolean
find_text (CapsymGoTable *table, guint64 pointer_vaddr)
{
  g_autoptr (CapsymRelocations) relocations = capsym_relocations_new (table->elf);

  table->text_vaddr = capsym_relocations_get_pointer (relocations, pointer_vaddr);

  const guint64 module_data = table->text_vaddr == 0 ? capsym_go_table_find_module_data (table) : 0;

  if (module_data != 0)
    table->text_vaddr = capsym_relocations_get_pointer (
        relocations, module_data + (guint64)MODULE_TEXT * capsym_elf_get_word_size (table->elf));
  return table->text_vaddr != 0;
}

static gboolean
read_header (CapsymGoTable *table, const CapsymElf *elf, CapsymCursor cursor, guint64 vaddr)
{
  const guint word_size = capsym_elf_get_word_size (elf);

  *table = (CapsymGoTable){ .elf = elf, .all = cursor, .vaddr = vaddr };
  table->version = capsym_cursor_u32 (&cursor);
  const gboolean is_relative = table->version == CAPSYM_GO_1_18 || table->version == CAPSYM_GO_1_20;
  if ((!is_relative && table->version != CAPSYM_GO_1_2 && table->version != CAPSYM_GO_1_16)
      || capsym_cursor_u16 (&cursor) != 0)
    return FALSE;
  table->quantum = capsym_cursor_u8 (&cursor);
  if (capsym_cursor_u8 (&cursor) != word_size)
    return FALSE;

  table->entry_size = is_relative ? 4 : word_size;
  table->n_functions = capsym_elf_take_word (elf, &cursor);
  table->index = 8 + word_size;
  if (table->version != CAPSYM_GO_1_2)
    {
      capsym_cursor_take (&cursor, (1 + is_relative) * word_size);
      table->names = capsym_elf_take_word (elf, &cursor);
      table->units = capsym_elf_take_word (elf, &cursor);
      table->files = capsym_elf_take_word (elf, &cursor);
      table->values = capsym_elf_take_word (elf, &cursor);
      table->functions = table->index = capsym_elf_take_word (elf, &cursor);
    }
  cursor = capsym_go_table_seek (table, table->index, 0);
  return table->n_functions > 0
         && capsym_cursor_take_array (&cursor, table->n_functions, 2 * table->entry_size) != NULL
         && (!is_relative || find_text (table, vaddr + 8 + 2 * word_size));
}

/* Returns the bytes that @table lies in. The system's linker merges it into another section. */
GBytes *
capsym_go_table_find (CapsymGoTable *table, const CapsymElf *elf)
{
  const CapsymSection *section = capsym_elf_find_section (elf, ".gopclntab");

  if (section == NULL)
    section = capsym_elf_find_section (elf, ".data.rel.ro.gopclntab");
  if (section == NULL && capsym_elf_find_section (elf, ".go.buildinfo") != NULL)
    section = capsym_elf_find_section (elf, ".data.rel.ro");
  if (section == NULL)
    return NULL;

  g_autoptr (GBytes) bytes = capsym_elf_read_section (elf, section);
  guint n_tries = 0;
  for (CapsymCursor cursor = capsym_elf_cursor (elf, bytes); cursor.left > 0 && n_tries < 16;
       capsym_cursor_take (&cursor, 4))
    {
      if (read_header (table, elf, cursor,
                       section->header.sh_addr + section->header.sh_size - cursor.left))
        return g_steal_pointer (&bytes);
      n_tries += table->n_functions > 0;
    }
  return NULL;
}

GArray *
capsym_go_find_functions (const CapsymElf *elf, const char *const *names)
{
  CapsymGoTable table;
  g_autoptr (GBytes) bytes = capsym_go_table_find (&table, elf);
  GArray *extents = bytes != NULL ? g_array_new (FALSE, FALSE, sizeof (CapsymExtent)) : NULL;
  CapsymGoFunction function;

  for (guint64 i = 0; bytes != NULL && i < table.n_functions; i++)
    if (capsym_go_table_read_function (&table, i, &function)
        && g_strv_contains (names, function.name))
      {
        const CapsymExtent extent = { function.vaddr, function.end - function.vaddr };
        g_array_append_val (extents, extent);
      }
  return extents;
}
