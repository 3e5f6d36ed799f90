/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs the call frame instructions of a function up to an address, which gives that address's row
 * of rules (DWARF 5, section 6.4). */
#pragma once

#include "resolve/elf/capsym-frame-table-private.h"
#include "unwind/capsym-machine-private.h"

typedef enum
{
  CAPSYM_RULE_SAME, /* also for a register that has no rule */
  CAPSYM_RULE_UNDEFINED,
  CAPSYM_RULE_AT_OFFSET, /* from the CFA */
  CAPSYM_RULE_IS_OFFSET,
  CAPSYM_RULE_IN_REGISTER,
  CAPSYM_RULE_AT_EXPRESSION,
  CAPSYM_RULE_IS_EXPRESSION,
} CapsymRuleKind;

typedef struct
{
  CapsymRuleKind kind;
  guint32 size; /* of the expression */
  union
  {
    guint64 number; /* an offset or a register */
    const guint8 *expression;
  };
} CapsymRule;

typedef struct
{
  guint64 cfa_register;
  guint64 cfa_offset;
  CapsymRule cfa; /* in that register, with that offset; or an expression; or CAPSYM_RULE_SAME */
  CapsymRule registers[CAPSYM_MAX_REGISTERS];
} CapsymFrameRow;

/* Rules for higher registers than the row has are passed over. FALSE if the instructions are
 * damaged, unknown or past the limits. */
gboolean capsym_frame_row_compute (CapsymFrameRow *row, const CapsymFrameTable *table,
                                   const CapsymFrameEntry *entry, guint64 vaddr);
