#include "files/capsym-elf-object-private.h"

#include "files/capsym-unpack-private.h"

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

static guint64
get_symbol_vaddr (const CapsymElf *self, GBytes *symbols, guint64 index)
{
  const gboolean is_64 = capsym_elf_get_word_size (self) == 8;
  CapsymCursor cursor = capsym_elf_cursor (self, symbols);

  capsym_cursor_take_array (&cursor, index, is_64 ? sizeof (Elf64_Sym) : sizeof (Elf32_Sym));
  return capsym_elf_take_symbol (self, &cursor).st_value;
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
          = get_symbol_vaddr (self, symbols, is_64 ? ELF64_R_SYM (info) : ELF32_R_SYM (info))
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
