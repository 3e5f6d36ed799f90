/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads `.symtab` and `.dynsym` into CapsymElfSymbols. */
#include "resolve/elf/capsym-elf-symbols-private.h"

#include "files/capsym-unpack-private.h"
#include "symbols/capsym-kallsyms-private.h"

#define MAX_RESERVED_ENTRIES (1 << 20)

typedef struct
{
  const CapsymElf *elf;
  CapsymRelocations *relocations;
  GBytes *symbols;
  GBytes *strings;
} Table;

/* The dynamic section's value for @tag, or 0. */
static guint64
get_dynamic (const CapsymElf *elf, GBytes *dynamic, guint64 tag)
{
  for (CapsymCursor cursor = capsym_elf_cursor (elf, dynamic); cursor.left > 0;)
    {
      const guint64 own_tag = capsym_elf_take_word (elf, &cursor),
                    value = capsym_elf_take_word (elf, &cursor);
      if (own_tag == tag || own_tag == DT_NULL)
        return own_tag == tag ? value : 0;
    }
  return 0;
}

/* For files without section headers. The table has no stated size; it ends where another begins. */
static void
read_by_segments (Table *table)
{
  static const guint32 others[] = { DT_STRTAB,  DT_HASH, DT_GNU_HASH, DT_VERSYM, DT_VERDEF,
                                    DT_VERNEED, DT_RELA, DT_REL,      DT_JMPREL };
  const CapsymElf *elf = table->elf;
  GElf_Phdr segment;
  if (!capsym_elf_find_segment (elf, PT_DYNAMIC, &segment))
    return;

  g_autoptr (GBytes) dynamic = capsym_elf_read_loaded (elf, segment.p_vaddr, segment.p_filesz);
  const guint64 start = get_dynamic (elf, dynamic, DT_SYMTAB);
  guint64 end = G_MAXUINT64;
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    {
      const guint64 vaddr = get_dynamic (elf, dynamic, others[i]);
      end = vaddr > start ? MIN (end, vaddr) : end;
    }
  if (start == 0 || end == G_MAXUINT64)
    return;
  table->symbols = capsym_elf_read_loaded (elf, start, end - start);
  table->strings = capsym_elf_read_loaded (elf, get_dynamic (elf, dynamic, DT_STRTAB),
                                           get_dynamic (elf, dynamic, DT_STRSZ));
}

/* Where the code around @vaddr ends, or 0 if there is none there. */
static guint64
find_code_end (const CapsymElf *elf, const CapsymSection *section, guint64 vaddr)
{
  if (section != NULL)
    return (section->header.sh_flags & SHF_EXECINSTR)
                   && vaddr - section->header.sh_addr < section->header.sh_size
               ? capsym_address_add (section->header.sh_addr, section->header.sh_size)
               : 0;

  for (guint i = 0; i < elf->segments->len; i++)
    {
      const GElf_Phdr *segment = &g_array_index (elf->segments, GElf_Phdr, i);
      if ((segment->p_flags & PF_X) && vaddr - segment->p_vaddr < segment->p_memsz)
        return capsym_address_add (segment->p_vaddr, segment->p_memsz);
    }
  return 0;
}

/* Finds the code that @symbol stands for, and returns whether there is any. */
static gboolean
locate (const Table *table, const GElf_Sym *symbol, CapsymElfSymbol *entry)
{
  const CapsymElf *elf = table->elf;
  const CapsymSection *section
      = symbol->st_shndx != SHN_XINDEX ? capsym_elf_get_section (elf, symbol->st_shndx) : NULL;
  const GElf_Half machine = elf->header.e_machine;

  /* The lowest bit selects Thumb, or its like. */
  if ((machine == EM_ARM || machine == EM_MIPS) && GELF_ST_TYPE (symbol->st_info) != STT_NOTYPE)
    entry->vaddr &= ~G_GUINT64_CONSTANT (1);

  /* Under ELFv1 a function's symbol is its descriptor, and one with a dot may be its code. */
  if (machine == EM_PPC64 && section != NULL && g_str_equal (section->name, ".opd")
      && table->relocations != NULL)
    {
      entry->vaddr = capsym_relocations_get_pointer (table->relocations, entry->vaddr);
      section = NULL;
    }
  else if (machine == EM_PPC64 && entry->name[0] == '.' && entry->name[1] != 'L')
    entry->name++;

  entry->section_end = find_code_end (elf, section, entry->vaddr);
  return entry->section_end != 0;
}

static gboolean
is_function (const GElf_Sym *symbol, const char *name)
{
  const int type = GELF_ST_TYPE (symbol->st_info);

  if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS || *name == '\0')
    return FALSE;
  if (type != STT_NOTYPE)
    return type == STT_FUNC || type == STT_GNU_IFUNC;

  /* Assemblers' own labels, and annobin's. */
  return !capsym_name_is_mapping_symbol (name, strnlen (name, 3)) && !g_str_has_prefix (name, ".L")
         && !g_str_has_prefix (name, ".annobin");
}

/* A thread's own variables have no fixed address. */
static gboolean
is_variable (const GElf_Sym *symbol, const char *name)
{
  return GELF_ST_TYPE (symbol->st_info) == STT_OBJECT && symbol->st_size > 0 && *name != '\0'
         && symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS;
}

/* Growing step by step would touch twice the memory. */
static void
reserve_entries (CapsymElfSymbols *self, const Table *table)
{
  const guint length = self->entries->len;
  const gsize n_more = capsym_elf_cursor (table->elf, table->symbols).left / sizeof (Elf64_Sym);

  g_array_set_size (g_array_set_size (self->entries, length + MIN (n_more, MAX_RESERVED_ENTRIES)),
                    length);
}

static void
add_table (CapsymElfSymbols *self, const Table *table, gboolean is_own)
{
  gsize strings_size;
  const char *strings = g_bytes_get_data (table->strings, &strings_size);

  const guint64 shift = capsym_elf_get_shift (table->elf, self->text_vaddr);
  const char *file = NULL;

  if (strings_size == 0 || strings[strings_size - 1] != '\0')
    return;
  reserve_entries (self, table);
  for (CapsymCursor cursor = capsym_elf_cursor (table->elf, table->symbols); cursor.left > 0;)
    {
      const GElf_Sym symbol = capsym_elf_take_symbol (table->elf, &cursor);
      CapsymElfSymbol entry
          = { .vaddr = symbol.st_value,
              .size = symbol.st_size,
              .name = symbol.st_name < strings_size ? strings + symbol.st_name : "",
              .info = symbol.st_info,
              .had_size = symbol.st_size > 0,
              .is_own = is_own };

      if (GELF_ST_TYPE (symbol.st_info) == STT_FILE)
        file = entry.name;
      if (cursor.overrun
          || !(self->wants_variables
                   ? is_variable (&symbol, entry.name)
                   : is_function (&symbol, entry.name) && locate (table, &symbol, &entry)))
        continue;
      entry.vaddr += shift;
      entry.section_end += shift;
      entry.file = GELF_ST_BIND (symbol.st_info) == STB_LOCAL ? file : NULL;
      g_array_append_val (self->entries, entry);
    }
}

gboolean
capsym_elf_symbols_add (CapsymElfSymbols *self, const CapsymElf *elf, GElf_Word table_type,
                        const CapsymElf *code, CapsymRelocations *relocations)
{
  const CapsymSection *section
      = elf != NULL ? capsym_elf_find_section_of_type (elf, table_type) : NULL;
  const guint count_before = self->entries->len;
  Table table = { elf, relocations };

  if (section != NULL)
    {
      table.symbols = capsym_elf_read_unpacked (elf, section, CAPSYM_MAX_UNPACKED_SIZE);
      table.strings = capsym_elf_read_unpacked (
          elf, capsym_elf_get_section (elf, section->header.sh_link), CAPSYM_MAX_UNPACKED_SIZE);
    }
  else if (elf != NULL && table_type == SHT_DYNSYM)
    read_by_segments (&table);

  if (table.strings != NULL)
    {
      g_ptr_array_add (self->strings, table.strings);
      add_table (self, &table, elf == code && table_type == SHT_SYMTAB);
    }
  g_clear_pointer (&table.symbols, g_bytes_unref);
  return self->entries->len > count_before;
}
