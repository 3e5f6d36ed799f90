/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How many stacks are whole, joined or cut, and what to tell the user about the cut ones. */
#pragma once

#include "capture/capsym-origin-private.h"

/* Numbers of samples, or their weights. */
typedef struct
{
  guint64 by_end[CAPSYM_N_STACK_ENDS];
} CapsymStackEnds;

/* The share of cut stacks, and a remedy that fits how @origin says they were recorded. NULL if too
 * few are cut to matter. */
char *capsym_stack_ends_dup_warning (const CapsymStackEnds *self, const CapsymOrigin *origin);
char *capsym_stack_ends_dup_warning_with_remedy (const CapsymStackEnds *self, const char *remedy);
