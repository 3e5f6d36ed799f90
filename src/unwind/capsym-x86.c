/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-x86-private.h"

/* What follows each opcode:
 *   .  nothing             m  ModRM                   p  (a prefix)
 *   b  1 byte              B  ModRM and 1 byte        x  (invalid, or never in a program)
 *   z  2 or 4 bytes        Z  ModRM and 2 or 4 bytes  a  an address
 *   w  2 bytes             e  3 bytes                 v  2, 4 or 8 bytes
 *   d  4 bytes             t  ModRM, and an immediate if it is a `test` */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpx"
                                     "mmmmbzpxmmmmbzpx"
                                     "................"
                                     "................"
                                     "xxxmppppzZbBxxxx"
                                     "bbbbbbbbbbbbbbbb"
                                     "BZxBmmmmmmmmmmmm"
                                     "..........x....."
                                     "aaaa....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZe.xx.bxx"
                                     "mmmmxxx.mmmmmmmm"
                                     "bbbbxxxxddxbxxxx"
                                     "pxpp..tt......mm";
static const char two_byte_forms[] = "mmmmx.xxxxx.xmxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "xxxxxxxxmmmmmmmm"
                                     "x.x..xxxmxBxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.xxxxmmmm"
                                     "dddddddddddddddd"
                                     "mmmmmmmmmmmmmmmm"
                                     "xx.mBmxxxxxmBmmm"
                                     "mmxmxxmmmxBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmx";

#define REX_B 1
#define REX_X 2
#define REX_R 4
#define REX_W 8

static gint32
take_signed (CapsymCursor *code, guint size)
{
  const guint8 *bytes = capsym_cursor_take (code, size);

  if (bytes == NULL || size == 0)
    return 0;
  if (size < 4)
    return size == 1 ? (gint8)bytes[0] : (gint16)(bytes[0] | bytes[1] << 8);
  return (gint32)(bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (guint32)bytes[3] << 24);
}

/* Returns whether the operand is at an absolute address, or relative to the instruction. */
static gboolean
take_operands (CapsymCursor *code, guint8 rex, CapsymX86Instruction *out)
{
  const guint8 modrm = capsym_cursor_u8 (code), mode = modrm >> 6, high = rex & REX_B ? 8 : 0;
  guint8 base = modrm & 7;
  gboolean is_indexed = FALSE;

  out->reg = (modrm >> 3 & 7) | (rex & REX_R ? 8 : 0);
  if (mode == 3)
    {
      out->rm = base | high;
      return FALSE;
    }
  if (base == CAPSYM_X86_SP)
    {
      const guint8 sib = capsym_cursor_u8 (code);
      is_indexed = (sib >> 3 & 7) != CAPSYM_X86_SP || (rex & REX_X);
      base = sib & 7;
    }

  const gboolean has_base = mode != 0 || base != CAPSYM_X86_BP;
  out->displacement = take_signed (code, mode == 2 || !has_base ? 4 : mode);
  if (has_base && !is_indexed)
    out->base = base | high;
  return !has_base && !is_indexed;
}

/* After the first byte of a VEX or EVEX prefix. */
static char
take_vector_opcode (CapsymCursor *code, guint8 prefix)
{
  const guint8 first = capsym_cursor_u8 (code), map = prefix == 0xc5 ? 1 : first & 7;

  capsym_cursor_take (code, prefix == 0xc5 ? 0 : prefix == 0xc4 ? 1 : 2);
  const char form = two_byte_forms[capsym_cursor_u8 (code)];
  if (map == 1 && (form == '.' || form == 'B'))
    return form;
  return map == 3 ? 'B' : 'm';
}

/* Returns the form of what follows the opcode that starts with @byte. */
static char
take_opcode (CapsymCursor *code, guint8 byte, CapsymX86Instruction *out)
{
  if (byte == 0xc4 || byte == 0xc5 || byte == 0x62)
    {
      out->opcode = CAPSYM_X86_VECTOR;
      return take_vector_opcode (code, byte);
    }
  out->opcode = byte;
  if (byte != 0x0f)
    return one_byte_forms[byte];

  byte = capsym_cursor_u8 (code);
  out->opcode = CAPSYM_X86_0F + byte;
  capsym_cursor_take (code, byte == 0x38 || byte == 0x3a);
  return two_byte_forms[byte];
}

static guint
get_immediate_size (char form, const CapsymX86Instruction *instruction, guint operand_size,
                    guint address_size)
{
  switch (form)
    {
    case 'b':
    case 'B':
      return 1;
    case 'w':
      return 2;
    case 'e':
      return 3;
    case 'd':
      return 4;
    case 'z':
    case 'Z':
      return MIN (operand_size, 4);
    case 'v':
      return operand_size;
    case 'a':
      return address_size;
    case 't':
      if ((instruction->reg & 7) > 1)
        return 0;
      return instruction->opcode == 0xf6 ? 1 : MIN (operand_size, 4);
    default:
      return 0;
    }
}

static CapsymFlow
get_flow (const CapsymX86Instruction *instruction, gboolean has_fixed_operand)
{
  switch (instruction->opcode)
    {
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case CAPSYM_X86_0F + 0x80 ... CAPSYM_X86_0F + 0x8f:
      return CAPSYM_FLOW_BRANCH;
    case 0xe9:
    case 0xeb:
      return CAPSYM_FLOW_JUMP;
    case 0xe8:
      return CAPSYM_FLOW_CALL;
    case 0xc2:
    case 0xc3:
      return CAPSYM_FLOW_RETURN;
    case 0xcc:
    case 0xf4:
    case CAPSYM_X86_0F + 0x0b:
      return CAPSYM_FLOW_END;
    case 0xff:
      if ((instruction->reg & 7) == 4)
        return has_fixed_operand ? CAPSYM_FLOW_RETURN : CAPSYM_FLOW_END;
      return (instruction->reg & 7) == 2 ? CAPSYM_FLOW_CALL : CAPSYM_FLOW_NEXT;
    default:
      return CAPSYM_FLOW_NEXT;
    }
}

gboolean
capsym_x86_decode (CapsymCursor code, gboolean is_64_bit, CapsymX86Instruction *out)
{
  const gsize available = code.left = MIN (code.left, CAPSYM_X86_MAX_SIZE);
  guint operand_size = 4, address_size = is_64_bit ? 8 : 4;
  guint8 byte, rex = 0;

  while (one_byte_forms[byte = capsym_cursor_u8 (&code)] == 'p')
    if (byte == 0x66)
      operand_size = 2;
    else if (byte == 0x67)
      address_size = is_64_bit ? 4 : 2;
  if (is_64_bit && (byte & 0xf0) == 0x40)
    {
      rex = byte;
      byte = capsym_cursor_u8 (&code);
    }

  *out = (CapsymX86Instruction){ .is_wide = (rex & REX_W) != 0,
                                 .reg = (byte & 7) | (rex & REX_B ? 8 : 0),
                                 .rm = CAPSYM_X86_NO_REGISTER,
                                 .base = CAPSYM_X86_NO_REGISTER };
  const char form = take_opcode (&code, byte, out);
  const gboolean has_operands = form == 'm' || form == 'B' || form == 'Z' || form == 't';
  const gboolean has_fixed_operand = has_operands && take_operands (&code, rex, out);

  out->immediate = take_signed (
      &code, get_immediate_size (form, out, out->is_wide ? 8 : operand_size, address_size));
  out->flow = get_flow (out, has_fixed_operand);
  out->size = available - code.left;
  return form != 'x' && form != 'p' && !code.overrun;
}

gboolean
capsym_x86_ends_in_call (const guint8 *code, gsize size, gboolean is_64_bit)
{
  CapsymX86Instruction call;

  /* Without its prefixes, a call is still a call, of at most 7 bytes. */
  for (guint length = 2; length <= MIN (size, 7); length++)
    {
      const guint8 *start = code + size - length;
      if ((*start == 0xe8 || *start == 0xff)
          && capsym_x86_decode (capsym_cursor (start, length, FALSE), is_64_bit, &call)
          && call.flow == CAPSYM_FLOW_CALL && call.size == length)
        return TRUE;
    }
  return FALSE;
}
