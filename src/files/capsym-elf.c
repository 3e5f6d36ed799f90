/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-elf-private.h"

#include "base/capsym-io-private.h"
#include "base/capsym-limits-private.h"
#include "base/capsym-text-private.h"
#include "files/capsym-elf-object-private.h"

#include <elfutils/libdwelf.h>
#include <sys/mman.h>

#define PERF_BUILD_ID_LENGTH 40

void
capsym_elf_free (CapsymElf *self)
{
  elf_end (self->elf);
  if (self->is_mapped)
    munmap (self->image, self->file->size);
  else
    g_free (self->image);
  g_array_unref (self->segments);
  g_array_unref (self->sections);
  capsym_file_unref (self->file);
  g_free (self);
}

static gpointer
start_libelf (gpointer data)
{
  return GUINT_TO_POINTER (elf_version (EV_CURRENT));
}

/* libelf writes to an image when it unpacks a section, so each handle has its own. */
static gboolean
load_image (CapsymElf *self, GError **error)
{
  const CapsymFile *file = self->file;

  if (file->is_private && file->bytes == NULL && file->base % sysconf (_SC_PAGESIZE) == 0)
    {
      gpointer image = mmap (NULL, file->size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file->fd,
                             (off_t)file->base);
      if (image == MAP_FAILED)
        {
          capsym_set_errno_clause (error, errno);
          return FALSE;
        }
      self->image = image;
      self->is_mapped = TRUE;
      return TRUE;
    }

  GBytes *bytes = capsym_file_read_all (file, error);
  gsize size;
  self->image = bytes != NULL ? g_bytes_unref_to_data (bytes, &size) : NULL;
  return bytes != NULL;
}

static void
list_segments (CapsymElf *self)
{
  size_t count = 0;
  GElf_Phdr segment;

  elf_getphdrnum (self->elf, &count);
  for (size_t i = 0; i < count && gelf_getphdr (self->elf, (int)i, &segment) != NULL; i++)
    if (segment.p_type == PT_LOAD)
      g_array_append_val (self->segments, segment);
}

static void
list_sections (CapsymElf *self)
{
  size_t names_index = SHN_UNDEF;
  CapsymSection section;

  elf_getshdrstrndx (self->elf, &names_index);
  const gboolean has_names
      = gelf_getshdr (elf_getscn (self->elf, names_index), &section.header) != NULL
        && !(section.header.sh_flags & SHF_COMPRESSED)
        && section.header.sh_size <= CAPSYM_MAX_UNPACKED_SIZE;

  for (size_t i = 0; gelf_getshdr (elf_getscn (self->elf, i), &section.header) != NULL; i++)
    {
      const char *name
          = has_names ? elf_strptr (self->elf, names_index, section.header.sh_name) : NULL;
      section.name = name != NULL ? name : "";
      g_array_append_val (self->sections, section);
    }
  if (!has_names && names_index < self->sections->len)
    capsym_elf_hide_section (self, capsym_elf_get_section (self, names_index));
}

static guint64
take_word (CapsymCursor *cursor, gsize size)
{
  return size == 8 ? capsym_cursor_u64 (cursor) : capsym_cursor_u32 (cursor);
}

/* Counts of over 16 bits are stored in section 0. libelf allocates memory for whatever they claim,
 * and a sparse file can claim billions. */
static gboolean
has_too_many_headers (const CapsymFile *file)
{
  guint8 bytes[sizeof (Elf64_Ehdr)];

  if (!capsym_file_read (file, 0, bytes, sizeof bytes))
    return FALSE;

  const gsize word_size = bytes[EI_CLASS] == ELFCLASS64 ? 8 : 4;
  const gboolean swap = capsym_elf_is_swapped (bytes);
  CapsymCursor header = capsym_cursor (bytes, sizeof bytes, swap);
  capsym_cursor_take (&header, 24 + 2 * word_size); /* up to e_shoff */
  const guint64 offset = take_word (&header, word_size);
  if (offset == 0 || !capsym_file_read (file, offset, bytes, 16 + 4 * word_size))
    return FALSE;

  CapsymCursor section = capsym_cursor (bytes, sizeof bytes, swap);
  capsym_cursor_take (&section, 8 + 3 * word_size); /* up to sh_size */
  const guint64 n_sections = take_word (&section, word_size);
  capsym_cursor_u32 (&section);
  const guint64 n_segments = capsym_cursor_u32 (&section);
  return MAX (n_sections, n_segments) > CAPSYM_MAX_ELF_HEADERS;
}

CapsymElf *
capsym_elf_open (CapsymFile *file, GError **error)
{
  static GOnce once = G_ONCE_INIT;
  g_autoptr (CapsymElf) self = g_new0 (CapsymElf, 1);
  char magic[SELFMAG];

  g_once (&once, start_libelf, NULL);
  self->file = capsym_file_ref (file);
  self->segments = g_array_new (FALSE, FALSE, sizeof (GElf_Phdr));
  self->sections = g_array_new (FALSE, FALSE, sizeof (CapsymSection));
  if (!capsym_file_read (file, 0, magic, SELFMAG) || memcmp (magic, ELFMAG, SELFMAG) != 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           N_ ("it does not start as one"));
      return NULL;
    }
  if (has_too_many_headers (file))
    {
      capsym_set_errno_clause (error, EFBIG);
      return NULL;
    }

  if (file->whole == NULL && file->bytes == NULL)
    self->elf = elf_begin (file->fd, ELF_C_READ, NULL);
  else if (load_image (self, error))
    self->elf = elf_memory (self->image, file->size);
  else
    return NULL;
  if (self->elf == NULL || gelf_getehdr (self->elf, &self->header) == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, elf_errmsg (-1));
      return NULL;
    }
  list_segments (self);
  list_sections (self);
  if (self->header.e_type == ET_REL)
    capsym_elf_object_lay_out (self);
  return g_steal_pointer (&self);
}

/* libdw reads all notes into memory to find a build id: from sections, or from segments where there
 * are no sections. */
static gboolean
has_too_large_notes (const CapsymElf *self)
{
  const CapsymSection *section;
  GElf_Phdr segment;
  guint64 in_sections = 0, in_segments = 0;

  for (guint i = 0; (section = capsym_elf_get_section (self, i)) != NULL; i++)
    if (section->header.sh_type == SHT_NOTE)
      in_sections = capsym_address_add (in_sections, section->header.sh_size);
  for (int i = 0; self->sections->len <= 1 && gelf_getphdr (self->elf, i, &segment) != NULL; i++)
    if (segment.p_type == PT_NOTE)
      in_segments = capsym_address_add (in_segments, segment.p_filesz);
  return MAX (in_sections, in_segments) > CAPSYM_MAX_ELF_NOTES_SIZE;
}

char *
capsym_elf_dup_build_id (const CapsymElf *self)
{
  const void *id;
  const ssize_t size = has_too_large_notes (self) ? 0 : dwelf_elf_gnu_build_id (self->elf, &id);
  return size > 0 ? capsym_text_dup_hex (id, MIN (size, 128)) : NULL;
}

char *
capsym_file_dup_build_id (CapsymFile *file)
{
  g_autoptr (CapsymElf) elf = capsym_elf_open (file, NULL);
  return elf != NULL ? capsym_elf_dup_build_id (elf) : NULL;
}

gboolean
capsym_build_id_matches (const char *recorded, const char *actual)
{
  if (recorded == NULL || actual == NULL)
    return FALSE;
  if (strlen (recorded) != PERF_BUILD_ID_LENGTH)
    return g_str_equal (recorded, actual);

  const gsize length = MIN (strlen (actual), PERF_BUILD_ID_LENGTH);
  return strncmp (recorded, actual, length) == 0
         && length + strspn (recorded + length, "0") == PERF_BUILD_ID_LENGTH;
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
