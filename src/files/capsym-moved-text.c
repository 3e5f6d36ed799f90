/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-moved-text-private.h"

#include "base/capsym-io-private.h"
#include "files/capsym-elf-private.h"
#include "process/capsym-map-kind-private.h"

#include <fcntl.h>

#define PROBE_SIZE 4096
#define N_PROBES 4

gboolean
capsym_map_may_be_moved_text (const CapsymMap *map)
{
  return map->build_id == NULL
         && (capsym_map_kind_may_hold_jit_code (capsym_map_get_kind (map))
             || strstr (map->path, "/libhugetlbfs") != NULL);
}

CapsymTextComparison
capsym_moved_text_compare (const CapsymMap *map, const CapsymFile *file, guint64 file_offset)
{
  static const guint8 zeros[PROBE_SIZE];
  g_autofree char *path = g_strdup_printf ("/proc/%d/mem", map->pid);
  capsym_autofd int fd = open (path, O_RDONLY | O_CLOEXEC);
  const guint64 length = MIN (map->end - map->start, file->size - MIN (file_offset, file->size));
  CapsymTextComparison verdict = CAPSYM_TEXT_UNKNOWN;

  for (guint i = 0; fd >= 0 && i < N_PROBES; i++)
    {
      const guint64 at = length / N_PROBES * i;
      const gsize size = MIN (length - at, PROBE_SIZE);
      guint8 in_memory[PROBE_SIZE], in_file[PROBE_SIZE];

      if (capsym_read_at (fd, in_memory, size, map->start + at) != (gssize)size
          || memcmp (in_memory, zeros, size) == 0)
        continue;
      if (!capsym_file_read (file, file_offset + at, in_file, size)
          || memcmp (in_memory, in_file, size) != 0)
        return CAPSYM_TEXT_DIFFERENT;
      verdict = CAPSYM_TEXT_SAME;
    }
  return verdict;
}

static gboolean
maps_page_of (const GElf_Phdr *segment, guint64 position, guint64 segment_start)
{
  const guint64 skew = segment_start % sysconf (_SC_PAGESIZE);
  return position - (segment_start - skew) < segment->p_filesz + skew;
}

gboolean
capsym_moved_text_restore (CapsymMap *map, const CapsymMap *neighbour, CapsymFile *file)
{
  g_autoptr (CapsymElf) elf = capsym_elf_open (file, NULL);
  const guint count = elf != NULL ? MIN (elf->segments->len, 32) : 0;

  /* Segments may share a page of the file, so try each that the neighbour could be. */
  for (guint i = 0; i < count * count; i++)
    {
      const GElf_Phdr *beside = &g_array_index (elf->segments, GElf_Phdr, i / count);
      const GElf_Phdr *code = &g_array_index (elf->segments, GElf_Phdr, i % count);
      const guint64 vaddr = map->start - neighbour->start + neighbour->file_offset
                            - beside->p_offset + beside->p_vaddr;
      const guint64 file_offset = vaddr - code->p_vaddr + code->p_offset;

      if ((code->p_flags & PF_X) && maps_page_of (beside, neighbour->file_offset, beside->p_offset)
          && maps_page_of (code, vaddr, code->p_vaddr)
          && capsym_moved_text_compare (map, file, file_offset) == CAPSYM_TEXT_SAME)
        {
          map->file_offset = file_offset;
          map->inode = neighbour->inode;
          map->path = neighbour->path;
          return TRUE;
        }
    }
  return FALSE;
}
