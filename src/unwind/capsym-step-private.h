/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One step of unwinding: from a stack frame's registers to its caller's. */
#pragma once

#include "unwind/capsym-rules-private.h"

typedef struct
{
  CapsymStackCopy stack;
  CapsymRegisters registers;

  /* Where on the stack the last step looked for the return address, or 0. After a step that failed,
   * this lies beyond the copy. */
  guint64 slot;
} CapsymUnwindState;

/* Each returns FALSE, with the registers unchanged, if it cannot find the caller. */
gboolean capsym_step_by_rules (CapsymUnwindState *self, const CapsymUnwindRules *rules);
gboolean capsym_step_by_frame_pointer (CapsymUnwindState *self);
gboolean capsym_step_out_of_trampoline (CapsymUnwindState *self);

/* For a stub that has pushed @n_pushed words. */
gboolean capsym_step_out_of_stub (CapsymUnwindState *self, guint n_pushed);
