/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-elf-object-private.h"

#define UNKNOWN_PLACE (1024 * CAPSYM_MIB)

static void
place (CapsymSection *section, guint64 *end)
{
  const guint64 alignment = MAX (section->header.sh_addralign, 1);

  section->header.sh_addr = capsym_address_add (*end, (alignment - *end % alignment) % alignment);
  *end = capsym_address_add (section->header.sh_addr, section->header.sh_size);
}

/* Linux makes these as large as it needs. */
static gboolean
is_resized (const CapsymSection *section)
{
  return g_str_equal (section->name, ".plt") || g_str_equal (section->name, ".stubs")
         || g_str_equal (section->name, ".text.ftrace_trampoline");
}

/* Both systems keep the file's order. Linux puts the lasting code first, and FreeBSD sorts nothing.
 */
void
capsym_elf_object_lay_out (CapsymElf *self)
{
  const gboolean is_freebsd = self->header.e_ident[EI_OSABI] == ELFOSABI_FREEBSD;
  guint64 end = 0, unknown_end = UNKNOWN_PLACE;
  gboolean is_known = TRUE;

  for (guint i = 1; i < self->sections->len; i++)
    {
      CapsymSection *section = &g_array_index (self->sections, CapsymSection, i);
      const GElf_Shdr *header = &section->header;
      const gboolean is_loaded = is_freebsd ? header->sh_type != SHT_NOTE && header->sh_size > 0
                                            : (header->sh_flags & SHF_EXECINSTR)
                                                  && !g_str_has_prefix (section->name, ".init");

      if (!(header->sh_flags & SHF_ALLOC))
        continue;
      is_known &= !is_resized (section);

      /* FreeBSD loads notes too, or not, by its release. */
      is_known &= !is_freebsd || header->sh_type != SHT_NOTE || end == 0;
      place (section, is_loaded && is_known ? &end : &unknown_end);
    }
}
