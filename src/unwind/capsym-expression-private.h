/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Evaluates the DWARF expressions of call frame information, on a copy of a stack. */
#pragma once

#include "unwind/capsym-machine-private.h"

#include <elfutils/libdw.h>

/* The top of a thread's stack, which is all the memory that unwinding may read. */
typedef struct
{
  const CapsymMachine *machine;
  guint64 address;
  CapsymCursor bytes;
} CapsymStackCopy;

static inline gboolean
capsym_stack_copy_read (const CapsymStackCopy *self, guint64 address, guint64 *word)
{
  CapsymCursor at = self->bytes;

  capsym_cursor_take (&at, address - self->address);
  *word = self->machine->word_size == 4 ? capsym_cursor_u32 (&at) : capsym_cursor_u64 (&at);
  return !at.overrun;
}

/* What an expression is evaluated against. */
typedef struct
{
  const CapsymStackCopy *stack;
  const CapsymRegisters *registers;
  guint64 cfa;
} CapsymFrameState;

/* Sets @result to the top of the expression's stack, and @is_value to whether that is the value
 * itself rather than its address. FALSE if the expression is malformed, does not end, or needs an
 * unknown register or memory. */
gboolean capsym_expression_evaluate (const Dwarf_Op *ops, gsize n_ops,
                                     const CapsymFrameState *state, guint64 *result,
                                     gboolean *is_value);

/* Appends a Dwarf_Op to @ops. Its padding is zeroed, so that equal rules have equal bytes. */
void capsym_expression_append (GByteArray *ops, guint8 atom, guint64 number, guint64 number2,
                               guint64 offset);

/* Appends the operations of the expression @code. FALSE if it is cut short or too long. */
gboolean capsym_expression_decode (CapsymCursor code, GByteArray *ops);
