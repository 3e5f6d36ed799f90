/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each worker's counter has its own ids for locations, stacks and tasks. Combining sorts them, so
 * that equal ones get one id in the result. */
#pragma once

#include "base/capsym-sort-private.h"
#include "profile/capsym-stack-counter-private.h"

#define CAPSYM_STACK_LEFT_OUT G_MAXUINT32
#define CAPSYM_PREFETCH_DISTANCE 8

/* One worker's counter, and what its ids become. */
typedef struct
{
  CapsymStackCounter counter;
  guint *first_frames; /* by location, and one more: where its frames start in `frame_ids` */
  guint32 *words;      /* of `stacks` */
  GArray *stacks;      /* CapsymStack, by the counter's ids */
  GArray *order;       /* CapsymSortItem: those that are not left out, sorted */
  guint n_taken;
  guint32 *stack_ids;
  guint32 *task_ids;
  guint32 *thread_ids;
  guint32 *row_ids; /* only for the samples */
} CapsymCounterResult;

typedef struct
{
  CapsymStacks *result;
  CapsymSymbolizer *symbolizer;
  const CapsymFilter *filter;
  CapsymStackDetail detail;
  CapsymCounterResult *parts;
  guint n_parts;
  guint32 *frame_ids; /* those of each location, innermost first */
  gboolean *is_focus; /* beside `frame_ids` */

  /* Indices in `frame_ids`, valid if a stack needs them. */
  guint cut_frame;
  guint leaf_frames[CAPSYM_SPENT_ANYHOW]; /* `(unknown)`, `(running)`, `(ready)` and `(blocked)` */
} CapsymStackCombiner;

/* Fills `frame_ids`, the indices in it and `is_focus`, and the result's functions and frames. */
void capsym_combine_frames (CapsymStackCombiner *combiner);

/* Fills the result's totals, tasks, rows and samples. Without tasks it also fills its stacks. */
void capsym_combine_rows (const CapsymStackCombiner *combiner);
