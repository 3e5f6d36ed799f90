/* Each thread keeps a tally under its own numbers. Sorting then gives equal things one number. */
#pragma once

#include "base/capsym-sort-private.h"
#include "profile/capsym-stack-counter-private.h"

/* A tally, and what its numbers become. */
typedef struct
{
  CapsymStackCounter counter;
  guint *first_frames; /* by location, and one more: where its frames start in `frame_ids` */
  guint32 *words;      /* of `stacks` */
  GArray *stacks;      /* CapsymStack, under the tally's numbers */
  GArray *order;       /* CapsymSortItem: those that are not left out, sorted */
  guint n_taken;
  guint32 *stack_ids;
  guint32 *task_ids;
} CapsymCounterResult;

typedef struct
{
  CapsymStacks *result;
  const CapsymStackReader *reader;
  const CapsymFilter *filter;
  CapsymStackDetail keep;
  CapsymCounterResult *parts;
  guint n_parts;
  guint32 *frame_ids; /* each location's, innermost first; before all, an empty stack's */
} CapsymStackCombiner;

/* Fills `frame_ids`, `first_frames`, and the result's routines and sites. */
void capsym_combine_frames (CapsymStackCombiner *combiner);
