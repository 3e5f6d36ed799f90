/* The table of functions and lines that Go's runtime needs, and that stripping therefore leaves. */
#include "resolve/elf/capsym-go-private.h"

#include "resolve/elf/capsym-elf-job-private.h"
#include "resolve/elf/capsym-elf-relocations-private.h"

/* Each is the first four bytes of the table since that release. */
#define GO_1_2 0xfffffffb
#define GO_1_16 0xfffffffa
#define GO_1_18 0xfffffff0
#define GO_1_20 0xfffffff1

typedef struct
{
  const CapsymElf *elf;
  CapsymCursor all;
  guint32 version;
  guint quantum;    /* the size of the shortest instruction */
  guint entry_size; /* of a function's address, or of its distance from `text_vaddr` */
  guint64 n_functions;
  guint64 text_vaddr;

  /* Where the parts begin. */
  guint64 names, units, files, values, functions, index;
} Table;

typedef struct
{
  guint64 vaddr;
  guint64 end;
  const char *name;
  guint32 file_values, line_values, unit;
  guint32 start_line; /* 0 before Go 1.20 */
} Function;

/* A table from addresses to values, read forwards. */
typedef struct
{
  CapsymCursor cursor;
  guint64 end;
  gint32 value;
} PcValues;

static CapsymCursor
seek (const Table *table, guint64 part, guint64 offset)
{
  CapsymCursor cursor = table->all;

  g_assert (cursor.at != NULL);
  capsym_cursor_take (&cursor, capsym_address_add (part, offset));
  return cursor;
}

static guint64
take_entry (const Table *table, CapsymCursor *cursor)
{
  return table->entry_size == 8 ? capsym_cursor_u64 (cursor) : capsym_cursor_u32 (cursor);
}

static guint64
get_start (const Table *table, guint64 number)
{
  CapsymCursor cursor = seek (table, table->index, number * 2 * table->entry_size);
  return table->text_vaddr + take_entry (table, &cursor);
}

static gboolean
read_function (const Table *table, guint64 number, Function *function)
{
  *function = (Function){ get_start (table, number), get_start (table, number + 1) };

  CapsymCursor cursor = seek (table, table->index, (number * 2 + 1) * table->entry_size);
  cursor = seek (table, table->functions, take_entry (table, &cursor));
  const gboolean agrees = table->text_vaddr + take_entry (table, &cursor) == function->vaddr;
  CapsymCursor name = seek (table, table->names, capsym_cursor_u32 (&cursor));
  function->name = capsym_cursor_string (&name);
  capsym_cursor_take (&cursor, 3 * sizeof (guint32));
  function->file_values = capsym_cursor_u32 (&cursor);
  function->line_values = capsym_cursor_u32 (&cursor);
  capsym_cursor_u32 (&cursor);
  function->unit = capsym_cursor_u32 (&cursor);
  if (table->version == GO_1_20)
    function->start_line = capsym_cursor_u32 (&cursor);
  return agrees && !cursor.overrun && *function->name != '\0';
}

static gboolean
find_function (const Table *table, guint64 vaddr, Function *function)
{
  guint64 low = 0, high = table->n_functions;

  while (high - low > 1)
    {
      const guint64 middle = low + (high - low) / 2;
      *(get_start (table, middle) <= vaddr ? &low : &high) = middle;
    }
  return read_function (table, low, function) && function->vaddr <= vaddr && vaddr < function->end;
}

/* The header's pointer may await a relocation, and the newest releases leave it empty. Then the
 * code starts with `.text`, if that puts a function at the entry point. */
static gboolean
find_text (Table *table, guint64 pointer_vaddr)
{
  g_autoptr (CapsymRelocations) relocations = capsym_relocations_new (table->elf);
  const CapsymSection *text = capsym_elf_find_section (table->elf, ".text");
  Function first;

  table->text_vaddr = capsym_relocations_get_pointer (relocations, pointer_vaddr);
  if (table->text_vaddr != 0 || text == NULL)
    return table->text_vaddr != 0;
  table->text_vaddr = text->header.sh_addr;
  return find_function (table, table->elf->header.e_entry, &first)
         && first.vaddr == table->elf->header.e_entry && g_str_has_prefix (first.name, "_rt0_");
}

static gboolean
read_header (Table *table, const CapsymElf *elf, CapsymCursor cursor, guint64 vaddr)
{
  const guint word_size = capsym_elf_get_word_size (elf);

  *table = (Table){ .elf = elf, .all = cursor };
  table->version = capsym_cursor_u32 (&cursor);
  const gboolean is_relative = table->version == GO_1_18 || table->version == GO_1_20;
  if ((!is_relative && table->version != GO_1_2 && table->version != GO_1_16)
      || capsym_cursor_u16 (&cursor) != 0)
    return FALSE;
  table->quantum = capsym_cursor_u8 (&cursor);
  if (capsym_cursor_u8 (&cursor) != word_size)
    return FALSE;

  table->entry_size = is_relative ? 4 : word_size;
  table->n_functions = capsym_elf_take_word (elf, &cursor);
  table->index = 8 + word_size;
  if (table->version != GO_1_2)
    {
      capsym_cursor_take (&cursor, (1 + is_relative) * word_size);
      table->names = capsym_elf_take_word (elf, &cursor);
      table->units = capsym_elf_take_word (elf, &cursor);
      table->files = capsym_elf_take_word (elf, &cursor);
      table->values = capsym_elf_take_word (elf, &cursor);
      table->functions = table->index = capsym_elf_take_word (elf, &cursor);
    }
  cursor = seek (table, table->index, 0);
  return table->n_functions > 0
         && capsym_cursor_take_array (&cursor, table->n_functions, 2 * table->entry_size) != NULL
         && (!is_relative || find_text (table, vaddr + 8 + 2 * word_size));
}

/* Returns the bytes that @table lies in. The system's linker merges it into another section. */
static GBytes *
find_table (Table *table, const CapsymElf *elf)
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
  Table table;
  g_autoptr (GBytes) bytes = find_table (&table, elf);
  GArray *extents = bytes != NULL ? g_array_new (FALSE, FALSE, sizeof (CapsymExtent)) : NULL;
  Function function;

  for (guint64 i = 0; bytes != NULL && i < table.n_functions; i++)
    if (read_function (&table, i, &function) && g_strv_contains (names, function.name))
      {
        const CapsymExtent extent = { function.vaddr, function.end - function.vaddr };
        g_array_append_val (extents, extent);
      }
  return extents;
}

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

static PcValues
begin_pc_values (const Table *table, const Function *function, guint32 offset)
{
  return (PcValues){ seek (table, table->values, offset != 0 ? offset : G_MAXUINT64),
                     function->vaddr, -1 };
}

/* The value at @vaddr, or -1. */
static gint32
get_value_at (const Table *table, const Function *function, PcValues *values, guint64 vaddr)
{
  while (values->end <= vaddr && !values->cursor.overrun)
    {
      const guint32 change = take_varint (&values->cursor);
      if (change == 0 && values->end != function->vaddr)
        values->cursor.overrun = TRUE;
      values->value = (gint32)((guint32)values->value + ((change >> 1) ^ -(change & 1)));
      values->end += (guint64)take_varint (&values->cursor) * table->quantum;
    }
  return values->cursor.overrun ? -1 : values->value;
}

static const CapsymLine *
add_line (CapsymModule *module, const Table *table, const Function *function, gint32 file,
          gint32 line)
{
  if (table->version == GO_1_2 || file < 0 || line <= 0)
    return NULL;

  CapsymCursor cursor = seek (table, table->units, ((guint64)function->unit + file) * 4);
  const guint32 offset = capsym_cursor_u32 (&cursor);
  CapsymCursor name = seek (table, table->files, offset);
  const char *path = capsym_cursor_string (&name);
  return !cursor.overrun && *path != '\0'
             ? capsym_module_add_line (module, NULL, path, line, NULL, function->start_line)
             : NULL;
}

gboolean
capsym_elf_job_read_go_table (CapsymElfJob *self, gboolean wants_lines)
{
  CapsymModule *module = self->request->module;
  Table table;
  g_autoptr (GBytes) bytes = self->code != NULL ? find_table (&table, self->code) : NULL;
  Function function;

  for (guint i = 0; bytes != NULL && i < self->addresses->len;)
    {
      if (!find_function (&table, g_array_index (self->addresses, CapsymElfAddress, i).vaddr,
                          &function))
        {
          i++;
          continue;
        }

      PcValues files = begin_pc_values (&table, &function, function.file_values);
      PcValues lines = begin_pc_values (&table, &function, function.line_values);
      for (; i < self->addresses->len
             && g_array_index (self->addresses, CapsymElfAddress, i).vaddr < function.end;
           i++)
        {
          const CapsymElfAddress *address = &g_array_index (self->addresses, CapsymElfAddress, i);
          if (address->range->function == NULL)
            address->range->function = capsym_module_add_function (
                module, function.name, address->range->start - (address->vaddr - function.vaddr),
                function.end - function.vaddr, function.vaddr);
          if (wants_lines && address->range->line == NULL)
            address->range->line = add_line (
                module, &table, &function, get_value_at (&table, &function, &files, address->vaddr),
                get_value_at (&table, &function, &lines, address->vaddr));
        }
    }
  return bytes != NULL;
}
