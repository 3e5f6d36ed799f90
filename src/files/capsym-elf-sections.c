/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* CapsymElf's look-ups of sections and segments. */
#include "files/capsym-elf-private.h"

const CapsymSection *
capsym_elf_get_section (const CapsymElf *self, guint64 index)
{
  return index < self->sections->len ? &g_array_index (self->sections, CapsymSection, index) : NULL;
}

const CapsymSection *
capsym_elf_find_section (const CapsymElf *self, const char *name)
{
  const CapsymSection *section;

  for (guint i = 1; (section = capsym_elf_get_section (self, i)) != NULL; i++)
    if (section->header.sh_type != SHT_NOBITS && g_str_equal (section->name, name))
      break;
  return section;
}

const CapsymSection *
capsym_elf_find_section_of_type (const CapsymElf *self, GElf_Word type)
{
  const CapsymSection *section;

  for (guint i = 1; (section = capsym_elf_get_section (self, i)) != NULL; i++)
    if (section->header.sh_type == type)
      break;
  return section;
}

const CapsymSection *
capsym_elf_find_debug_section (const CapsymElf *self, const char *name)
{
  g_autofree char *plain = g_strconcat (".debug_", name, NULL);
  g_autofree char *packed = g_strconcat (".zdebug_", name, NULL);
  const CapsymSection *section = capsym_elf_find_section (self, plain);
  return section != NULL ? section : capsym_elf_find_section (self, packed);
}

gboolean
capsym_elf_find_segment (const CapsymElf *self, GElf_Word type, GElf_Phdr *segment)
{
  for (guint i = 0; i < self->program_headers->len; i++)
    {
      *segment = g_array_index (self->program_headers, GElf_Phdr, i);
      if (segment->p_type == type)
        return TRUE;
    }
  return FALSE;
}

guint64
capsym_elf_get_text_vaddr (const CapsymElf *self)
{
  const CapsymSection *section;

  for (guint i = 1; (section = capsym_elf_get_section (self, i)) != NULL; i++)
    if (g_str_equal (section->name, ".text"))
      return section->header.sh_addr;
  return 0;
}

guint64
capsym_elf_get_shift (const CapsymElf *self, guint64 text_vaddr)
{
  const guint64 own = capsym_elf_get_text_vaddr (self);
  return own != 0 && text_vaddr != 0 ? text_vaddr - own : 0;
}

gboolean
capsym_elf_is_cut_short (const CapsymElf *self)
{
  return self->header.e_shnum > 0
         && capsym_address_add (self->header.e_shoff,
                                (guint64)self->header.e_shnum * self->header.e_shentsize)
                > self->file->size;
}

gboolean
capsym_elf_has_code (const CapsymElf *self)
{
  const CapsymSection *section;
  gboolean has_left_code_out = FALSE;

  for (guint i = 1; (section = capsym_elf_get_section (self, i)) != NULL; i++)
    if (section->header.sh_flags & SHF_EXECINSTR)
      {
        if (section->header.sh_type != SHT_NOBITS)
          return TRUE;
        has_left_code_out = TRUE;
      }
  return !has_left_code_out;
}

GBytes *
capsym_elf_read_section (const CapsymElf *self, const CapsymSection *section)
{
  return section != NULL && section->header.sh_type != SHT_NOBITS ? capsym_file_read_part (
             self->file, section->header.sh_offset, section->header.sh_size)
                                                                  : NULL;
}

CapsymCursor
capsym_elf_cursor (const CapsymElf *self, GBytes *bytes)
{
  return capsym_cursor_for_bytes (bytes, capsym_elf_is_swapped (self->header.e_ident));
}

GElf_Sym
capsym_elf_take_symbol (const CapsymElf *self, CapsymCursor *cursor)
{
  const gboolean is_64 = capsym_elf_get_word_size (self) == 8;
  GElf_Sym symbol = { .st_name = capsym_cursor_u32 (cursor) };

  if (!is_64)
    {
      symbol.st_value = capsym_cursor_u32 (cursor);
      symbol.st_size = capsym_cursor_u32 (cursor);
    }
  symbol.st_info = capsym_cursor_u8 (cursor);
  symbol.st_other = capsym_cursor_u8 (cursor);
  symbol.st_shndx = capsym_cursor_u16 (cursor);
  if (is_64)
    {
      symbol.st_value = capsym_cursor_u64 (cursor);
      symbol.st_size = capsym_cursor_u64 (cursor);
    }

  /* In an object file the value counts from the section's start. */
  const CapsymSection *section
      = self->header.e_type == ET_REL ? capsym_elf_get_section (self, symbol.st_shndx) : NULL;

  if (section != NULL)
    symbol.st_value += section->header.sh_addr;
  return symbol;
}

GElf_Sym
capsym_elf_get_symbol (const CapsymElf *self, GBytes *symbols, guint64 index)
{
  const gboolean is_64 = capsym_elf_get_word_size (self) == 8;
  CapsymCursor cursor = capsym_elf_cursor (self, symbols);

  capsym_cursor_take_array (&cursor, index, is_64 ? sizeof (Elf64_Sym) : sizeof (Elf32_Sym));
  return capsym_elf_take_symbol (self, &cursor);
}

const char *
capsym_elf_get_string (GBytes *strings, guint64 offset)
{
  const CapsymCursor table = capsym_cursor_for_bytes (strings, FALSE);

  return offset < table.left && table.at[table.left - 1] == '\0' ? (const char *)table.at + offset
                                                                 : NULL;
}

void
capsym_elf_look_up_symbols (const CapsymElf *self, GElf_Word table_type, const char *const *names,
                            guint64 *values)
{
  const CapsymSection *table = capsym_elf_find_section_of_type (self, table_type);
  g_autoptr (GBytes) symbols = capsym_elf_read_section (self, table);
  g_autoptr (GBytes) strings
      = table != NULL
            ? capsym_elf_read_section (self, capsym_elf_get_section (self, table->header.sh_link))
            : NULL;

  memset (values, 0, g_strv_length ((char **)names) * sizeof *values);
  for (CapsymCursor cursor = capsym_elf_cursor (self, symbols); cursor.left > 0;)
    {
      const GElf_Sym symbol = capsym_elf_take_symbol (self, &cursor);
      const char *name = capsym_elf_get_string (strings, symbol.st_name);

      for (guint i = 0; symbol.st_shndx != SHN_UNDEF && names[i] != NULL; i++)
        if (g_strcmp0 (name, names[i]) == 0)
          values[i] = symbol.st_value;
    }
}
