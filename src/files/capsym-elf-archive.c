/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-elf-archive-private.h"

/* Only a member that starts on a page can be mapped, whatever the archive's format. */
#define SMALLEST_PAGE 4096

/* Linkers put the section headers last. Without them, the member may take up all the rest. */
static guint64
measure_member (const CapsymFile *archive, guint64 start)
{
  guint8 header[sizeof (Elf64_Ehdr)];
  if (!capsym_file_read (archive, start, header, sizeof header)
      || memcmp (header, ELFMAG, SELFMAG) != 0)
    return 0;

  const gboolean is_64 = header[EI_CLASS] == ELFCLASS64;
  CapsymCursor cursor = capsym_cursor (header, sizeof header, capsym_elf_is_swapped (header));
  capsym_cursor_take (&cursor,
                      is_64 ? offsetof (Elf64_Ehdr, e_shoff) : offsetof (Elf32_Ehdr, e_shoff));
  const guint64 table_offset = is_64 ? capsym_cursor_u64 (&cursor) : capsym_cursor_u32 (&cursor);
  capsym_cursor_take (&cursor, offsetof (Elf64_Ehdr, e_shentsize) - offsetof (Elf64_Ehdr, e_flags));
  const guint64 entry_size = capsym_cursor_u16 (&cursor);
  const guint64 table_size = entry_size * capsym_cursor_u16 (&cursor);
  return MIN (archive->size - start,
              table_size > 0 ? capsym_address_add (table_offset, table_size) : G_MAXUINT64);
}

CapsymElf *
capsym_archive_open_member (CapsymArchive *self, guint64 offset, guint64 *member_offset)
{
  const guint64 floor = self->searched_to;

  if (offset >= self->file->size)
    return NULL;
  self->searched_to = offset - offset % SMALLEST_PAGE + SMALLEST_PAGE;
  for (guint64 end = self->searched_to; end > floor && self->n_searched < CAPSYM_MAX_ARCHIVE_SEARCH;
       end -= SMALLEST_PAGE)
    {
      const guint64 start = end - SMALLEST_PAGE, size = measure_member (self->file, start);
      self->n_searched += SMALLEST_PAGE;
      if (size <= offset - start)
        continue;

      g_autoptr (CapsymFile) part
          = capsym_file_new_part (self->file, start, size, self->file->path);
      g_autoptr (CapsymElf) member = capsym_elf_open (part, NULL);
      *member_offset = start;
      if (member != NULL && capsym_elf_offset_to_vaddr (member, offset - start, &(guint64){ 0 }))
        return g_steal_pointer (&member);
      self->n_searched += size;
    }
  return NULL;
}
