/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How the stacks of `running`, `ready` and `wait` are shown. */
#pragma once

#include "profile/capsym-stack-counter-private.h"

/* How many locations at the leaf of @stack are left out: the kernel's where a thread was ready, and
 * the scheduler's where it was blocked. */
guint capsym_wait_stack_count_hidden (const CapsymStackCounter *counter,
                                      const CapsymCountedStack *stack);

/* Whether @stack is a wait's, and the recorder could not get its user frames. */
gboolean capsym_wait_stack_lacks_user_stack (const CapsymStackCounter *counter,
                                             const CapsymCountedStack *stack);

/* The share of waits that have no user stack, and why. NULL if it is too small to matter. */
char *capsym_wait_totals_dup_warning (const CapsymWaitTotals *totals);
