/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Self and total weights by function, module, line, process or thread. */
#pragma once

#include "profile/capsym-profile.h"
#include "profile/capsym-stacks-private.h"

/* The least that stacks must keep for @grouping. */
CapsymStackDetail capsym_grouping_get_detail (CapsymGrouping grouping);

/* An array of CapsymEntry, greatest self weight first. With @frame_entries, each frame's entry is
 * also stored there; that is for the groupings of code only. */
GPtrArray *capsym_totals_list (const CapsymStacks *stacks, CapsymGrouping grouping,
                               CapsymEntry **frame_entries);
