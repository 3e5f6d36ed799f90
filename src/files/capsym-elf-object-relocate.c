/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-elf-object-private.h"

#include "files/capsym-unpack-private.h"

/* A machine's relocations that add an address to 4 and to 8 bytes. */
typedef struct
{
  GElf_Half machine;
  guint32 of_4, of_8;
} Kinds;

/* NULL for one whose debug information needs other kinds too, as RISC-V's does. */
static const Kinds *
find_kinds (GElf_Half machine)
{
  static const Kinds kinds[] = {
    { EM_X86_64, R_X86_64_32, R_X86_64_64 },
    { EM_AARCH64, R_AARCH64_ABS32, R_AARCH64_ABS64 },
    { EM_PPC64, R_PPC64_ADDR32, R_PPC64_ADDR64 },
    { EM_S390, R_390_32, R_390_64 },
    { EM_386, R_386_32, G_MAXUINT32 },
    { EM_ARM, R_ARM_ABS32, G_MAXUINT32 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (kinds[i].machine == machine)
      return &kinds[i];
  return NULL;
}

static gboolean
apply (const CapsymElf *self, const CapsymSection *relocations, guint8 *bytes, gsize size)
{
  g_autoptr (GBytes) rows = capsym_elf_read_unpacked (self, relocations, CAPSYM_MAX_UNPACKED_SIZE);
  g_autoptr (GBytes) symbols = capsym_elf_read_unpacked (
      self, capsym_elf_get_section (self, relocations->header.sh_link), CAPSYM_MAX_UNPACKED_SIZE);
  const gboolean is_64 = capsym_elf_get_word_size (self) == 8,
                 has_addends = relocations->header.sh_type == SHT_RELA;
  const gboolean is_little_endian = self->header.e_ident[EI_DATA] == ELFDATA2LSB;

  const Kinds *kinds = find_kinds (self->header.e_machine);

  if (kinds == NULL)
    return FALSE;
  for (CapsymCursor cursor = capsym_elf_cursor (self, rows); cursor.left > 0;)
    {
      const guint64 offset = capsym_elf_take_word (self, &cursor),
                    info = capsym_elf_take_word (self, &cursor);
      const guint32 type = is_64 ? ELF64_R_TYPE (info) : ELF32_R_TYPE (info);
      const guint width = type == kinds->of_4 ? 4 : type == kinds->of_8 ? 8 : 0;
      guint64 value
          = capsym_elf_get_symbol (self, symbols, is_64 ? ELF64_R_SYM (info) : ELF32_R_SYM (info))
                .st_value
            + (has_addends ? capsym_elf_take_word (self, &cursor) : 0);

      if (cursor.overrun || offset > size || width > size - offset)
        return FALSE;

      CapsymCursor old = capsym_cursor (bytes + offset, width, cursor.swap);

      value += has_addends ? 0 : capsym_cursor_u32 (&old);
      for (guint i = 0; i < width; i++)
        bytes[offset + (is_little_endian ? i : width - 1 - i)] = (guint8)(value >> 8 * i);
    }
  return rows != NULL && symbols != NULL;
}

gboolean
capsym_elf_object_relocate (const CapsymElf *self, const CapsymSection *section, guint8 *bytes,
                            gsize size)
{
  const CapsymSection *other;

  for (guint i = 1; (other = capsym_elf_get_section (self, i)) != NULL; i++)
    if ((other->header.sh_type == SHT_RELA || other->header.sh_type == SHT_REL)
        && capsym_elf_get_section (self, other->header.sh_info) == section)
      return apply (self, other, bytes, size);
  return TRUE;
}
