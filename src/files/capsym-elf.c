/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-elf-private.h"

#include "files/capsym-elf-object-private.h"

void
capsym_elf_free (CapsymElf *self)
{
  g_array_unref (self->program_headers);
  g_array_unref (self->segments);
  g_array_unref (self->sections);
  g_bytes_unref (self->names);
  capsym_file_unref (self->file);
  g_free (self);
}

static gboolean
is_64_bit (const CapsymElf *self)
{
  return self->header.e_ident[EI_CLASS] == ELFCLASS64;
}

static gboolean
read_file_header (CapsymElf *self)
{
  g_autoptr (GBytes) bytes
      = capsym_file_read_part (self->file, 0, MIN (self->file->size, sizeof (Elf64_Ehdr)));
  GElf_Ehdr *header = &self->header;
  const guint8 *ident = header->e_ident;

  if (!capsym_file_read (self->file, 0, header->e_ident, EI_NIDENT))
    return FALSE;

  CapsymCursor cursor = capsym_elf_cursor (self, bytes);

  capsym_cursor_take (&cursor, EI_NIDENT);
  header->e_type = capsym_cursor_u16 (&cursor);
  header->e_machine = capsym_cursor_u16 (&cursor);
  header->e_version = capsym_cursor_u32 (&cursor);
  header->e_entry = capsym_elf_take_word (self, &cursor);
  header->e_phoff = capsym_elf_take_word (self, &cursor);
  header->e_shoff = capsym_elf_take_word (self, &cursor);
  header->e_flags = capsym_cursor_u32 (&cursor);
  header->e_ehsize = capsym_cursor_u16 (&cursor);
  header->e_phentsize = capsym_cursor_u16 (&cursor);
  header->e_phnum = capsym_cursor_u16 (&cursor);
  header->e_shentsize = capsym_cursor_u16 (&cursor);
  header->e_shnum = capsym_cursor_u16 (&cursor);
  header->e_shstrndx = capsym_cursor_u16 (&cursor);
  return !cursor.overrun && (ident[EI_CLASS] == ELFCLASS32 || ident[EI_CLASS] == ELFCLASS64)
         && (ident[EI_DATA] == ELFDATA2LSB || ident[EI_DATA] == ELFDATA2MSB)
         && ident[EI_VERSION] == EV_CURRENT;
}

static GElf_Phdr
take_program_header (const CapsymElf *self, CapsymCursor *cursor)
{
  GElf_Phdr segment = { .p_type = capsym_cursor_u32 (cursor) };

  if (is_64_bit (self))
    segment.p_flags = capsym_cursor_u32 (cursor);
  segment.p_offset = capsym_elf_take_word (self, cursor);
  segment.p_vaddr = capsym_elf_take_word (self, cursor);
  segment.p_paddr = capsym_elf_take_word (self, cursor);
  segment.p_filesz = capsym_elf_take_word (self, cursor);
  segment.p_memsz = capsym_elf_take_word (self, cursor);
  if (!is_64_bit (self))
    segment.p_flags = capsym_cursor_u32 (cursor);
  segment.p_align = capsym_elf_take_word (self, cursor);
  return segment;
}

static GElf_Shdr
take_section_header (const CapsymElf *self, CapsymCursor *cursor)
{
  GElf_Shdr section = { .sh_name = capsym_cursor_u32 (cursor) };

  section.sh_type = capsym_cursor_u32 (cursor);
  section.sh_flags = capsym_elf_take_word (self, cursor);
  section.sh_addr = capsym_elf_take_word (self, cursor);
  section.sh_offset = capsym_elf_take_word (self, cursor);
  section.sh_size = capsym_elf_take_word (self, cursor);
  section.sh_link = capsym_cursor_u32 (cursor);
  section.sh_info = capsym_cursor_u32 (cursor);
  section.sh_addralign = capsym_elf_take_word (self, cursor);
  section.sh_entsize = capsym_elf_take_word (self, cursor);
  return section;
}

/* NULL unless the whole table is in the file. */
static GBytes *
read_section_headers (const CapsymElf *self, guint64 count)
{
  const gsize size = is_64_bit (self) ? sizeof (Elf64_Shdr) : sizeof (Elf32_Shdr);

  return self->header.e_shoff != 0
             ? capsym_file_read_part (self->file, self->header.e_shoff, count * size)
             : NULL;
}

/* Of a table that is cut short, the entries that are left still count. */
static void
list_segments (CapsymElf *self, guint64 count)
{
  const gsize size = is_64_bit (self) ? sizeof (Elf64_Phdr) : sizeof (Elf32_Phdr);
  const guint64 offset = self->header.e_phoff,
                room = self->file->size - MIN (self->file->size, offset);
  g_autoptr (GBytes) table
      = offset != 0 ? capsym_file_read_part (self->file, offset, MIN (count, room / size) * size)
                    : NULL;

  for (CapsymCursor cursor = capsym_elf_cursor (self, table); cursor.left > 0;)
    {
      const GElf_Phdr segment = take_program_header (self, &cursor);

      g_array_append_val (self->program_headers, segment);
      if (segment.p_type == PT_LOAD)
        g_array_append_val (self->segments, segment);
    }
}

static void
list_sections (CapsymElf *self, guint64 count, guint names_index)
{
  g_autoptr (GBytes) table = read_section_headers (self, count);

  for (CapsymCursor cursor = capsym_elf_cursor (self, table); cursor.left > 0;)
    g_array_append_vals (self->sections, &(CapsymSection){ take_section_header (self, &cursor) },
                         1);

  const CapsymSection *names = capsym_elf_get_section (self, names_index);

  if (names != NULL && names->header.sh_type == SHT_STRTAB
      && !(names->header.sh_flags & SHF_COMPRESSED))
    self->names = capsym_elf_read_section (self, names);
  for (guint i = 0; i < self->sections->len; i++)
    {
      CapsymSection *section = &g_array_index (self->sections, CapsymSection, i);
      const char *name = capsym_elf_get_string (self->names, section->header.sh_name);

      section->name = name != NULL ? name : "";
    }
}

/* Numbers of over 16 bits are stored in section 0, and a sparse file can claim billions. */
static gboolean
read_tables (CapsymElf *self)
{
  const GElf_Ehdr *header = &self->header;
  g_autoptr (GBytes) bytes = read_section_headers (self, 1);
  CapsymCursor cursor = capsym_elf_cursor (self, bytes);
  const GElf_Shdr first = take_section_header (self, &cursor);

  if (MAX (first.sh_size, first.sh_info) > CAPSYM_MAX_ELF_HEADERS)
    return FALSE;
  list_segments (self, header->e_phnum == PN_XNUM ? first.sh_info : header->e_phnum);
  list_sections (self, header->e_shnum == 0 ? first.sh_size : header->e_shnum,
                 header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx);
  return TRUE;
}

CapsymElf *
capsym_elf_open (CapsymFile *file, GError **error)
{
  g_autoptr (CapsymElf) self = g_new0 (CapsymElf, 1);
  char magic[SELFMAG];

  self->file = capsym_file_ref (file);
  self->program_headers = g_array_new (FALSE, FALSE, sizeof (GElf_Phdr));
  self->segments = g_array_new (FALSE, FALSE, sizeof (GElf_Phdr));
  self->sections = g_array_new (FALSE, FALSE, sizeof (CapsymSection));
  if (!capsym_file_read (file, 0, magic, SELFMAG) || memcmp (magic, ELFMAG, SELFMAG) != 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           N_ ("it does not start as one"));
      return NULL;
    }
  if (!read_file_header (self))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           N_ ("its header is damaged"));
      return NULL;
    }
  if (!read_tables (self))
    {
      capsym_set_errno_clause (error, EFBIG);
      return NULL;
    }
  if (self->header.e_type == ET_REL)
    capsym_elf_object_lay_out (self);
  return g_steal_pointer (&self);
}

static const GElf_Phdr *
find_segment (const CapsymElf *self, guint64 position, gboolean is_vaddr)
{
  const GElf_Phdr *found = NULL;

  for (guint i = 0; i < self->segments->len; i++)
    {
      const GElf_Phdr *segment = &g_array_index (self->segments, GElf_Phdr, i);
      if (position - (is_vaddr ? segment->p_vaddr : segment->p_offset) >= segment->p_filesz)
        continue;
      if (segment->p_flags & PF_X)
        return segment;
      found = segment;
    }
  return found;
}

const GElf_Phdr *
capsym_elf_find_segment_at (const CapsymElf *self, guint64 file_offset)
{
  return find_segment (self, file_offset, FALSE);
}

gboolean
capsym_elf_offset_to_vaddr (const CapsymElf *self, guint64 file_offset, guint64 *vaddr)
{
  const GElf_Phdr *segment = find_segment (self, file_offset, FALSE);
  if (segment != NULL)
    *vaddr = file_offset - segment->p_offset + segment->p_vaddr;
  return segment != NULL;
}

GBytes *
capsym_elf_read_loaded (const CapsymElf *self, guint64 vaddr, guint64 size)
{
  const GElf_Phdr *segment = find_segment (self, vaddr, TRUE);
  if (segment == NULL)
    return NULL;

  const guint64 into = vaddr - segment->p_vaddr;
  return capsym_file_read_part (self->file, segment->p_offset + into,
                                MIN (size, segment->p_filesz - into));
}
