/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How much of the stack each sample carries, and how large the rings must be for that. */
#pragma once

#include "perf/live/capsym-cpu-rings-private.h"
#include "perf/live/capsym-event-attrs-private.h"

/* Enough to find the caller of a function without a frame. Every sample carries at least this. */
#define CAPSYM_SHORT_COPY_SIZE 256U

typedef struct
{
  guint size;           /* of each copy, or 0 to rely on frame pointers */
  gboolean is_flexible; /* a smaller copy is better than a lost sample */
  gboolean is_whole_system;
  guint n_pages; /* of each ring of samples, or 0 to choose */
} CapsymCopyRequest;

CapsymRingRequest capsym_stack_copies_plan_rings (const CapsymEventAttrs *attrs,
                                                  const CapsymCopyRequest *request);

/* Sets the sizes in @attrs to what @rings can carry, with a warning if that is less than wanted. */
void capsym_stack_copies_choose (CapsymEventAttrs *attrs, const CapsymCopyRequest *request,
                                 const GArray *rings);
