/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The stacks that one thread has had, from which the outer part of a cut stack is inferred. */
#pragma once

#include "unwind/capsym-walk-private.h"

typedef struct _CapsymStackHistory CapsymStackHistory;

CapsymStackHistory *capsym_stack_history_new (void);
CapsymStackHistory *capsym_stack_history_ref (CapsymStackHistory *self);
void capsym_stack_history_unref (CapsymStackHistory *self);

/* @walk reaches its thread's entry, or the start code. */
void capsym_stack_history_add (CapsymStackHistory *self, const CapsymWalk *walk);

/* Appends to a cut @walk the callers that earlier stacks had beyond its last stack frames. FALSE,
 * with @walk unchanged, if none had those stack frames or if they disagree. A result that would be
 * too deep stays CAPSYM_WALK_CUT. */
gboolean capsym_stack_history_join (const CapsymStackHistory *self, CapsymWalk *walk);

/* Appends to a @walk that ends in the start code the few callers of that code, if they are known.
 * Then all stacks of the thread have the same root. */
void capsym_stack_history_add_entry (const CapsymStackHistory *self, CapsymWalk *walk);

/* How many stack frames it holds. */
guint capsym_stack_history_get_size (const CapsymStackHistory *self);

/* Forgets all but the last stack. */
void capsym_stack_history_shrink (CapsymStackHistory *self);
