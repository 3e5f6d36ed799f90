/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-references-private.h"

/* About a tenth of a second. */
#define MAX_SEARCHED_SIZE (64 << 20)

static gint32
read_distance (const guint8 *at)
{
  gint32 distance;

  memcpy (&distance, at, sizeof distance);
  return GINT32_FROM_LE (distance);
}

static void
search_code (const guint8 *bytes, gsize size, const GElf_Shdr *section, gboolean is_absolute,
             CapsymRange vaddrs, CapsymReferences *found)
{
  for (gsize i = 1; i + 4 <= size; i++)
    {
      const guint8 opcode = bytes[i - 1];
      const guint64 vaddr = section->sh_addr + i;
      const gint32 distance = read_distance (bytes + i);
      const guint64 target = vaddr + 4 + distance;

      /* The padding before a function often ends in four zeros. */
      const gboolean is_padding = distance == 0 && opcode != 0xe9;
      if ((target == vaddrs.start && opcode != 0xe8 && !is_padding)
          || (is_absolute && (guint32)distance == vaddrs.start))
        found->is_only_called = FALSE;
      if (capsym_range_contains (vaddrs, target) && !capsym_range_contains (vaddrs, vaddr)
          && (opcode == 0xe9 || (opcode >> 4 == 8 && i > 1 && bytes[i - 2] == 0x0f))
          && found->n_jumps < G_N_ELEMENTS (found->jumps))
        found->jumps[found->n_jumps++] = section->sh_offset + i;
    }
}

static gboolean
is_loaded (const CapsymSection *section)
{
  return (section->header.sh_flags & SHF_ALLOC) && section->header.sh_type != SHT_NOBITS
         && section->header.sh_size > 0;
}

CapsymReferences
capsym_references_find (const CapsymElf *elf, CapsymRange code)
{
  CapsymReferences found = { .is_only_called = capsym_elf_find_section (elf, ".text") != NULL };
  const CapsymSection *section;
  guint64 vaddr, total = 0;

  for (guint i = 1; (section = capsym_elf_get_section (elf, i)) != NULL; i++)
    total += is_loaded (section) ? MIN (section->header.sh_size, MAX_SEARCHED_SIZE) : 0;
  if (total >= MAX_SEARCHED_SIZE || !capsym_elf_offset_to_vaddr (elf, code.start, &vaddr))
    return (CapsymReferences){ 0 };

  const guint64 pointer = GUINT64_TO_LE (vaddr);
  for (guint i = 1; (section = capsym_elf_get_section (elf, i)) != NULL; i++)
    {
      if (!is_loaded (section))
        continue;

      g_autoptr (GBytes) contents = capsym_elf_read_section (elf, section);
      if (contents == NULL)
        return (CapsymReferences){ 0 };

      /* Relocations and exported symbols hold the address in full, as data does. */
      const CapsymCursor bytes = capsym_cursor_for_bytes (contents, FALSE);
      if (memmem (bytes.at, bytes.left, &pointer, sizeof pointer) != NULL)
        found.is_only_called = FALSE;
      if (section->header.sh_flags & SHF_EXECINSTR)
        search_code (bytes.at, bytes.left, &section->header, elf->header.e_type == ET_EXEC,
                     (CapsymRange){ vaddr, vaddr + (code.end - code.start) }, &found);
    }
  return found;
}
