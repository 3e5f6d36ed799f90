/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Rules for code that has no unwind information. They come from following its instructions to a
 * return, and noting what those do to the stack. */
#pragma once

#include "unwind/capsym-code-private.h"
#include "unwind/capsym-rules-private.h"

typedef enum
{
  CAPSYM_BASE_UNKNOWN,
  CAPSYM_BASE_SP,
  CAPSYM_BASE_FP
} CapsymStackBase;

/* An address on the stack, relative to what a register held at the first instruction. */
typedef struct
{
  CapsymStackBase base;
  gint64 offset;
} CapsymStackLocation;

/* What rsp and rbp hold after one x86-64 instruction. */
void capsym_infer_x86_effect (const CapsymX86Instruction *instruction, CapsymStackLocation *sp,
                              CapsymStackLocation *fp);

/* Fills the zeroed @rules but for their kind. FALSE, with @rules untouched, if no return was found.
 */
gboolean capsym_infer_rules (CapsymCode *code, guint64 file_offset, gboolean is_return,
                             CapsymUnwindRules *rules);
