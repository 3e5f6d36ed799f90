/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The build ids of CapsymElf: finding them among the notes, and comparing them. */
#include "files/capsym-elf-private.h"

#include "base/capsym-text-private.h"

#define PERF_BUILD_ID_LENGTH 40
#define MAX_BUILD_ID_SIZE 128

/* @budget is how many bytes of notes may still be read. */
static char *
search_notes (const CapsymElf *self, guint64 offset, guint64 size, guint64 alignment,
              guint64 *budget)
{
  g_autoptr (GBytes) notes
      = size <= *budget ? capsym_file_read_part (self->file, offset, size) : NULL;
  const guint64 step = alignment == 8 ? 8 : 4;

  *budget -= MIN (*budget, size);
  for (CapsymCursor cursor = capsym_elf_cursor (self, notes); cursor.left > 0;)
    {
      const guint32 name_size = capsym_cursor_u32 (&cursor), id_size = capsym_cursor_u32 (&cursor),
                    type = capsym_cursor_u32 (&cursor);
      const guint8 *name = capsym_cursor_take (&cursor, name_size);

      capsym_cursor_take (&cursor, (cursor.left - size) % step);

      const guint8 *id = capsym_cursor_take (&cursor, id_size);

      if (!cursor.overrun && type == NT_GNU_BUILD_ID && id_size > 0
          && name_size == sizeof ELF_NOTE_GNU && memcmp (name, ELF_NOTE_GNU, name_size) == 0)
        return capsym_text_dup_hex (id, MIN (id_size, MAX_BUILD_ID_SIZE));
      capsym_cursor_take (&cursor, (cursor.left - size) % step);
    }
  return NULL;
}

char *
capsym_elf_dup_build_id (const CapsymElf *self)
{
  guint64 budget = CAPSYM_MAX_ELF_NOTES_SIZE;
  const CapsymSection *section;
  char *id = NULL;

  for (guint i = 1; id == NULL && (section = capsym_elf_get_section (self, i)) != NULL; i++)
    if (section->header.sh_type == SHT_NOTE)
      id = search_notes (self, section->header.sh_offset, section->header.sh_size,
                         section->header.sh_addralign, &budget);
  for (guint i = 0; id == NULL && self->sections->len <= 1 && i < self->program_headers->len; i++)
    {
      const GElf_Phdr *segment = &g_array_index (self->program_headers, GElf_Phdr, i);

      if (segment->p_type == PT_NOTE)
        id = search_notes (self, segment->p_offset, segment->p_filesz, segment->p_align, &budget);
    }
  return id;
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
