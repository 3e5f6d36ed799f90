/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Self and total weights of groups of frames. A stack counts once in a total, however often the
 * group is in it. */
#pragma once

#include "profile/capsym-stacks-private.h"

typedef struct
{
  guint group;
  guint last_stack; /* plus one: the last that was counted */
  guint64 self_weight;
  guint64 total_weight;
} CapsymGroupWeight;

/* An array of CapsymGroupWeight, greatest self weight first, without the groups that weigh nothing.
 * @frame_groups has each frame's group. */
GArray *capsym_shares_new (const CapsymStacks *stacks, const guint *frame_groups, guint n_groups);

/* The functions that call @function, or that it calls, greatest total first. */
GArray *capsym_shares_new_of_calls (const CapsymStacks *stacks, guint function, gboolean callers);
