/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Recovers the frame pointer of an x86-64 thread of which only the stack pointer and the program
 * counter are known, as for a blocked thread that /proc describes. */
#pragma once

#include "unwind/capsym-step-private.h"
#include "unwind/capsym-walk-private.h"

typedef enum
{
  CAPSYM_RECOVERY_FAILED,
  CAPSYM_RECOVERY_MEASURED, /* the function's stack frame has one size there */
  CAPSYM_RECOVERY_INFERRED, /* its size varies, but only one size fits the stack */
} CapsymRecovery;

/* Walks the copy alone from @frame, where the thread has @state, for up to @max_frames. */
typedef void (*CapsymTryWalk) (CapsymWalk *walk, CapsymRuleCache *cache,
                               const CapsymUnwindState *state, const CapsymStackFrame *frame,
                               guint max_frames);

/* Sets the frame pointer in @state, which is at @frame, unless it fails. */
CapsymRecovery capsym_recover_frame_pointer (CapsymRuleCache *cache, const CapsymStackFrame *frame,
                                             CapsymUnwindState *state, CapsymTryWalk try_walk);
