/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-disassembler-private.h"

#if HAVE_ZYDIS
#include <Zydis/Zydis.h>
#endif
#if HAVE_CAPSTONE
#include <capstone.h>
#include <dlfcn.h>
#endif

#define ARM64_INSTRUCTION_SIZE 4

struct _CapsymDisassembler
{
  gboolean (*decode) (const CapsymDisassembler *self, const guint8 *bytes, gsize size,
                      guint64 vaddr, CapsymInstruction *result);
  guint step; /* over bytes that are no instruction */
#if HAVE_ZYDIS
  ZydisDecoder decoder;
  ZydisFormatter formatter;
#endif
#if HAVE_CAPSTONE
  csh handle;
#endif
};

#if HAVE_ZYDIS
static gboolean
decode_x86 (const CapsymDisassembler *self, const guint8 *bytes, gsize size, guint64 vaddr,
            CapsymInstruction *result)
{
  ZydisDecodedInstruction instruction;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  ZyanU64 target = 0;

  if (!ZYAN_SUCCESS (ZydisDecoderDecodeFull (&self->decoder, bytes, size, &instruction, operands))
      || !ZYAN_SUCCESS (ZydisFormatterFormatInstruction (
          &self->formatter, &instruction, operands, instruction.operand_count_visible, result->text,
          sizeof result->text, vaddr, NULL)))
    return FALSE;
  result->size = instruction.length;
  result->has_target
      = instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE
        && instruction.operand_count_visible > 0
        && ZYAN_SUCCESS (ZydisCalcAbsoluteAddress (&instruction, &operands[0], vaddr, &target));
  result->target = target;
  return TRUE;
}

static void
open_x86 (CapsymDisassembler *self, gboolean is_64)
{
  ZydisDecoderInit (&self->decoder,
                    is_64 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                    is_64 ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
  ZydisFormatterInit (&self->formatter, ZYDIS_FORMATTER_STYLE_INTEL);
  ZydisFormatterSetProperty (&self->formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
  ZydisFormatterSetProperty (&self->formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                             ZYDIS_PADDING_DISABLED);
  self->decode = decode_x86;
}
#endif

#if HAVE_CAPSTONE
/* Loaded only when it is needed: its tables would slow every start. */
static struct
{
  __typeof__ (cs_open) *open;
  __typeof__ (cs_close) *close;
  __typeof__ (cs_disasm) *disasm;
  __typeof__ (cs_free) *free;
} capstone;

static gpointer
load_capstone (gpointer unused)
{
  void *library = dlopen ("libcapstone.so." G_STRINGIFY (CS_API_MAJOR), RTLD_NOW | RTLD_LOCAL);

#define LOAD(name) ((capstone.name = dlsym (library, "cs_" #name)) != NULL)
  return library != NULL && LOAD (open) && LOAD (close) && LOAD (disasm) && LOAD (free) ? library
                                                                                        : NULL;
#undef LOAD
}

static gboolean
decode_arm64 (const CapsymDisassembler *self, const guint8 *bytes, gsize size, guint64 vaddr,
              CapsymInstruction *result)
{
  cs_insn *instruction;

  if (capstone.disasm (self->handle, bytes, size, vaddr, 1, &instruction) != 1)
    return FALSE;
  g_snprintf (result->text, sizeof result->text, "%s %s", instruction->mnemonic,
              instruction->op_str);
  g_strchomp (result->text);
  result->size = instruction->size;
  result->has_target = instruction->id == ARM64_INS_B || instruction->id == ARM64_INS_BL;
  result->target = g_ascii_strtoull (instruction->op_str + (*instruction->op_str == '#'), NULL, 0);
  capstone.free (instruction, 1);
  return TRUE;
}

static void
open_arm64 (CapsymDisassembler *self)
{
  static GOnce once = G_ONCE_INIT;

  if (g_once (&once, load_capstone, NULL) != NULL
      && capstone.open (CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &self->handle) == CS_ERR_OK)
    self->decode = decode_arm64;
}
#endif

CapsymDisassembler *
capsym_disassembler_new (const char *architecture)
{
  CapsymDisassembler *self = g_new0 (CapsymDisassembler, 1);
  const gboolean is_arm64 = g_strcmp0 (architecture, "aarch64") == 0;

  self->step = is_arm64 ? ARM64_INSTRUCTION_SIZE : 1;
#if HAVE_ZYDIS
  if (g_strcmp0 (architecture, "x86_64") == 0 || g_strcmp0 (architecture, "i386") == 0)
    open_x86 (self, g_str_equal (architecture, "x86_64"));
#endif
#if HAVE_CAPSTONE
  if (is_arm64)
    open_arm64 (self);
#endif
  return self;
}

void
capsym_disassembler_free (CapsymDisassembler *self)
{
#if HAVE_CAPSTONE
  if (self->handle != 0)
    capstone.close (&self->handle);
#endif
  g_free (self);
}

gboolean
capsym_disassembler_can_decode (const CapsymDisassembler *self)
{
  return self->decode != NULL;
}

CapsymInstruction
capsym_disassembler_decode (const CapsymDisassembler *self, const guint8 *bytes, gsize size,
                            guint64 vaddr)
{
  CapsymInstruction result = { 0 };

  if (self->decode != NULL && self->decode (self, bytes, size, vaddr, &result))
    return result;

  result = (CapsymInstruction){ ".byte", MIN (self->step, size) };
  for (guint i = 0; i < result.size; i++)
    {
      const gsize length = strlen (result.text);

      g_snprintf (result.text + length, sizeof result.text - length, "%s 0x%02x", i > 0 ? "," : "",
                  bytes[i]);
    }
  return result;
}
