/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From the bytes of a DWARF expression to its operations. */
#include "unwind/capsym-expression-private.h"

#include <dwarf.h>

/* Far more than any compiler writes for one register. */
#define MAX_OPS 64

void
capsym_expression_append (GByteArray *ops, guint8 atom, guint64 number, guint64 number2,
                          guint64 offset)
{
  Dwarf_Op op;

  memset (&op, 0, sizeof op);
  op.atom = atom;
  op.number = number;
  op.number2 = number2;
  op.offset = offset;
  g_byte_array_append (ops, (const guint8 *)&op, sizeof op);
}

/* An operation that is not known is taken to have no operand. Evaluating it fails. */
static guint64
take_operand (CapsymCursor *code, guint8 atom)
{
  switch (atom)
    {
    case DW_OP_const1u:
    case DW_OP_pick:
      return capsym_cursor_u8 (code);
    case DW_OP_const1s:
      return (gint8)capsym_cursor_u8 (code);
    case DW_OP_const2u:
      return capsym_cursor_u16 (code);
    case DW_OP_const2s:
    case DW_OP_skip:
    case DW_OP_bra:
      return (gint16)capsym_cursor_u16 (code);
    case DW_OP_const4u:
      return capsym_cursor_u32 (code);
    case DW_OP_const4s:
      return (gint32)capsym_cursor_u32 (code);
    case DW_OP_const8u:
    case DW_OP_const8s:
      return capsym_cursor_u64 (code);
    case DW_OP_constu:
    case DW_OP_plus_uconst:
    case DW_OP_regx:
    case DW_OP_bregx:
      return capsym_cursor_leb128 (code, FALSE);
    case DW_OP_consts:
    case DW_OP_breg0 ... DW_OP_breg31:
      return capsym_cursor_leb128 (code, TRUE);
    default:
      return 0;
    }
}

gboolean
capsym_expression_decode (CapsymCursor code, GByteArray *ops)
{
  const gsize size = code.left;

  for (guint n_ops = 0; code.left > 0; n_ops++)
    {
      const gsize offset = size - code.left;
      const guint8 atom = capsym_cursor_u8 (&code);
      const guint64 number = take_operand (&code, atom);

      if (n_ops == MAX_OPS)
        return FALSE;
      capsym_expression_append (
          ops, atom, number, atom == DW_OP_bregx ? capsym_cursor_leb128 (&code, TRUE) : 0, offset);
    }
  return !code.overrun;
}
