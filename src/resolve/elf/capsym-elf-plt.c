/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-elf-plt-private.h"

#define X86_STUB_SIZE 16
#define X86_SHORT_STUB_SIZE 8

#define AARCH64_BTI 0xd503245f
#define AARCH64_JUMP 0xd61f0220

typedef struct
{
  const CapsymElf *elf;
  CapsymRelocations *relocations;
  guint64 got_vaddr; /* what an i386 stub has in %ebx */
} Plt;

/* Fills in the slot and size of @stub if one starts at @code. */
typedef void (*Decoder) (const Plt *plt, CapsymCursor code, CapsymPltStub *stub);

static gboolean
skip (CapsymCursor *code, const char *bytes)
{
  const gsize length = strlen (bytes);
  return code->left >= length && memcmp (code->at, bytes, length) == 0
         && capsym_cursor_take (code, length) != NULL;
}

static void
decode_x86 (const Plt *plt, CapsymCursor code, CapsymPltStub *stub)
{
  const gboolean is_i386 = plt->elf->header.e_machine == EM_386;
  const guint8 *start = code.at;
  const gboolean has_landing_pad = skip (&code, is_i386 ? "\xf3\x0f\x1e\xfb" : "\xf3\x0f\x1e\xfa");

  /* The lazy-binding half of a split stub pushes the index of its relocation (on i386, the offset);
   * mold's stubs load it into a register. */
  if ((has_landing_pad && skip (&code, "\x68")) || skip (&code, is_i386 ? "\xb9" : "\x41\xbb"))
    {
      const guint32 relocation = capsym_cursor_u32 (&code);
      stub->slot = capsym_relocations_get_plt_slot (
          plt->relocations, is_i386 ? relocation / sizeof (Elf32_Rel) : relocation);
      stub->size = X86_STUB_SIZE;
      return;
    }

  skip (&code, "\xf2");
  if (skip (&code, "\xff\x25"))
    {
      const guint32 operand = capsym_cursor_u32 (&code);
      stub->slot = is_i386 ? operand : stub->vaddr + (code.at - start) + (gint32)operand;
    }
  else if (is_i386 && skip (&code, "\xff\xa3"))
    stub->slot = (guint32)(plt->got_vaddr + capsym_cursor_u32 (&code));
  else
    return;
  stub->size = has_landing_pad || skip (&code, "\x68") ? X86_STUB_SIZE : X86_SHORT_STUB_SIZE;
}

static gint64
sign_extend (guint64 value, guint n_bits)
{
  return (gint64)(value << (64 - n_bits)) >> (64 - n_bits);
}

/* [bti c;] adrp x16, PAGE; ldr x17, [x16, OFFSET]; …; br x17 */
static void
decode_aarch64 (const Plt *plt, CapsymCursor code, CapsymPltStub *stub)
{
  const guint8 *start = code.at;
  guint32 page = capsym_cursor_u32 (&code);

  if (page == AARCH64_BTI)
    page = capsym_cursor_u32 (&code);

  const guint64 page_vaddr = stub->vaddr + (code.at - start) - 4;
  const guint32 load = capsym_cursor_u32 (&code);
  if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
    return;
  stub->slot = (page_vaddr & ~G_GUINT64_CONSTANT (0xfff))
               + sign_extend ((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21) * 4096
               + (load >> 10 & 0xfff) * 8;
  for (guint i = 0; i < 3 && stub->size == 0; i++)
    if (capsym_cursor_u32 (&code) == AARCH64_JUMP)
      stub->size = code.at - start;
}

/* add ip, pc, A; add ip, ip, B …; ldr pc, [ip, C]!  or  ldr ip, L; add ip, ip, pc; ldr pc, [ip];
 * L */
static void
decode_arm (const Plt *plt, CapsymCursor code, CapsymPltStub *stub)
{
  const guint8 *start = code.at;
  guint32 word = capsym_cursor_u32 (&code), slot = stub->vaddr + 8;

  if (word == 0xe59fc004 && capsym_cursor_u32 (&code) == 0xe08cc00f
      && capsym_cursor_u32 (&code) == 0xe59cf000)
    slot += 4 + capsym_cursor_u32 (&code);
  else if ((word & ~0xfffU) == 0xe28fc000)
    {
      do
        {
          const guint rotation = (word >> 8 & 0xf) * 2;
          slot += (word & 0xff) >> rotation | (word & 0xff) << (-rotation & 31);
          word = capsym_cursor_u32 (&code);
        }
      while ((word & ~0xfffU) == 0xe28cc000);
      if ((word & ~0xfffU) != 0xe5bcf000)
        return;
      slot += word & 0xfff;
    }
  else
    return;
  *stub = (CapsymPltStub){ stub->vaddr, code.at - start, slot };
}

/* auipc t3, HIGH; ld t3, LOW(t3); jalr t1, t3; nop */
static void
decode_riscv (const Plt *plt, CapsymCursor code, CapsymPltStub *stub)
{
  const guint32 high = capsym_cursor_u32 (&code), low = capsym_cursor_u32 (&code);

  if ((high & 0xfff) == 0xe17 && (low & 0xfefff) == 0xe2e03)
    *stub = (CapsymPltStub){ stub->vaddr, 16,
                             stub->vaddr + (gint32)(high & ~0xfffU) + sign_extend (low >> 20, 12) };
}

static Decoder
get_decoder (const CapsymElf *elf)
{
  switch (elf->header.e_machine)
    {
    case EM_386:
    case EM_X86_64:
      return decode_x86;
    case EM_AARCH64:
      return decode_aarch64;
    case EM_ARM:
      return decode_arm;
    case EM_RISCV:
      return decode_riscv;
    default:
      return NULL;
    }
}

GArray *
capsym_elf_plt_read (const CapsymElf *elf, const CapsymSection *section,
                     CapsymRelocations *relocations)
{
  GArray *stubs = g_array_new (FALSE, FALSE, sizeof (CapsymPltStub));
  const Decoder decode = get_decoder (elf);
  const CapsymSection *got = capsym_elf_find_section (elf, ".got.plt");
  g_autoptr (GBytes) bytes = decode != NULL ? capsym_elf_read_section (elf, section) : NULL;
  CapsymCursor code = capsym_elf_cursor (elf, bytes);

  if (got == NULL)
    got = capsym_elf_find_section (elf, ".got");

  /* These machines' instructions are little-endian whatever their data is. */
  const Plt plt = { elf, relocations, got != NULL ? got->header.sh_addr : 0 };
  code.swap = G_BYTE_ORDER != G_LITTLE_ENDIAN;
  while (code.left > 0)
    {
      CapsymPltStub stub = { section->header.sh_addr + section->header.sh_size - code.left };
      decode (&plt, code, &stub);
      if (stub.size > 0)
        g_array_append_val (stubs, stub);
      capsym_cursor_take (&code, stub.size > 0          ? stub.size
                                 : decode == decode_x86 ? X86_SHORT_STUB_SIZE
                                                        : 4);
    }
  return stubs;
}

gboolean
capsym_section_is_plt (const CapsymSection *section)
{
  return (section->header.sh_flags & SHF_EXECINSTR)
         && (g_str_has_prefix (section->name, ".plt") || g_str_equal (section->name, ".iplt"));
}
