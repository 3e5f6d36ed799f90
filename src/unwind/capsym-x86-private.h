/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Splits x86 code into instructions. It finds their lengths and operands, not their meanings. */
#pragma once

#include "base/capsym-cursor-private.h"

#define CAPSYM_X86_MAX_SIZE 15

/* As instructions number them. */
#define CAPSYM_X86_SP 4
#define CAPSYM_X86_BP 5
#define CAPSYM_X86_NO_REGISTER 0xff

/* Added to the opcodes that follow a 0x0f byte, and the opcode of all that have a longer prefix. */
#define CAPSYM_X86_0F 0x100
#define CAPSYM_X86_VECTOR 0x200

typedef enum
{
  CAPSYM_FLOW_NEXT,
  CAPSYM_FLOW_CALL,
  CAPSYM_FLOW_BRANCH, /* to the next instruction, or by `immediate` from it */
  CAPSYM_FLOW_JUMP,   /* by `immediate` from the next instruction */
  CAPSYM_FLOW_RETURN, /* also a tail call through the GOT */
  CAPSYM_FLOW_END,    /* a trap, or a jump to a computed address */
} CapsymFlow;

typedef struct
{
  guint size;
  guint opcode;
  CapsymFlow flow;
  gboolean is_wide; /* REX.W */
  guint8 reg;       /* ModRM's register or opcode extension, or the register in the opcode */
  guint8 rm;        /* ModRM's other operand, if that is a register */
  guint8 base;      /* if that operand is the memory at a register plus `displacement` */
  gint32 displacement;
  gint32 immediate;
} CapsymX86Instruction;

/* FALSE if @code does not start with a whole instruction. */
gboolean capsym_x86_decode (CapsymCursor code, gboolean is_64_bit, CapsymX86Instruction *out);

/* Whether @size bytes of @code end in a call instruction. */
gboolean capsym_x86_ends_in_call (const guint8 *code, gsize size, gboolean is_64_bit);
