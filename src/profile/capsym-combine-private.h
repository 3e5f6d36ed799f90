/* Each thread keeps a tally under its own numbers. Sorting then gives equal things one number. */
#pragma once

#include "capsym-sort-private.h"
#include "profile/capsym-tally-private.h"

/* A tally, and what its numbers become. */
typedef struct
{
  CapsymTally tally;
  guint *first_frames; /* by location, and one more: where its frames start in `frame_sites` */
  guint32 *words;      /* of `stacks` */
  GArray *stacks;      /* CapsymStack, under the tally's numbers */
  GArray *order;       /* CapsymKeyed: those that are not left out, sorted */
  guint n_taken;
  guint32 *stack_ids;
  guint32 *task_ids;
} CapsymPart;

typedef struct
{
  CapsymStacks *result;
  const CapsymStackReader *reader;
  const CapsymFilter *filter;
  CapsymKeep keep;
  CapsymPart *parts;
  guint n_parts;
  guint32 *frame_sites; /* each location's, innermost first; before all, an empty stack's */
} CapsymCombining;

/* Fills `frame_sites`, `first_frames`, and the result's routines and sites. */
void capsym_combine_sites (CapsymCombining *combining);
