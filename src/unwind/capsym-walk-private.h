/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the stack frames of one sample: from the copy of its stack as far as that goes, then from
 * the kernel's frame-pointer chain. */
#pragma once

#include "unwind/capsym-rule-cache-private.h"

/* Sysprof 45 and later drop a deeper stack altogether. */
#define CAPSYM_MAX_STACK_DEPTH 1024

/* A sample's user space, as perf_event gives it. */
typedef struct
{
  guint64 pc;
  gboolean is_32_bit;
  guint64 perf_mask; /* 0 without registers */
  CapsymCursor registers;
  CapsymCursor stack;
  CapsymCursor chain; /* the callers that the kernel found by frame pointers, if it was asked to */
  gboolean is_chain_full; /* the kernel stopped at its limit */
} CapsymUserState;

typedef struct
{
  guint64 address;
  guint64 slot;        /* where on the stack the address was found, or 0 if that is not known */
  guint32 fingerprint; /* of the callee-saved registers, which tell one call from another; 0 if they
                          are unknown */
  gboolean is_exact;   /* it is no return address */
  guint64 sp; /* where the function's part of the stack begins, or 0 if that is not known */
} CapsymStackFrame;

typedef enum
{
  CAPSYM_WALK_CUT,
  CAPSYM_WALK_AT_ENTRY,
  CAPSYM_WALK_AT_START_CODE, /* at the C library's caller of main() or of a thread's function */
  CAPSYM_WALK_IN_MISSING_FILE,
  CAPSYM_WALK_JOINED, /* set by capsym_stack_history_join() */
} CapsymWalkEnd;

typedef struct
{
  CapsymWalkEnd end;
  guint64 stack_address; /* of the copy */
  guint64 missed_slot;   /* of the first return address beyond the copy, or 0 */
  gboolean is_inferred;  /* it rests on a frame pointer that was searched for */
  gboolean is_in_doubt;  /* it was cut for want of a register, and so must not be joined */
  guint n_frames;
  guint n_gapless; /* after these, the frame-pointer chain skips callers */
  CapsymStackFrame frames[CAPSYM_MAX_STACK_DEPTH]; /* the sampled address, then its callers */
} CapsymWalk;

/* The sample's process is selected in @cache. @machine is NULL if it cannot be unwound. */
void capsym_walk_run (CapsymWalk *walk, CapsymRuleCache *cache, const CapsymMachine *machine,
                      const CapsymUserState *sample);
