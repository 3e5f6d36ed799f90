/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "profile/capsym-profile.h"
#include "profile/capsym-stacks-private.h"

/* What capsym_profile_read_tree() adds. */
typedef struct
{
  CapsymStacks *stacks;
  GArray *nodes;
  gboolean is_of_callers;
  GPtrArray *functions;           /* CapsymEntry, greatest self weight first */
  GPtrArray *other_entries;       /* the root's and those of processes */
  CapsymEntry **function_entries; /* by index in `stacks` */
  CapsymEntry **task_entries;
} CapsymProfileTree;

struct _CapsymProfile
{
  GObject parent_instance;
  CapsymSymbolizer *symbolizer;
  CapsymFilter *filter;
  CapsymMetric metric;
  CapsymStacks *kept;          /* all samples of its event, after capsym_profile_keep_samples() */
  CapsymProfileTree tree;      /* zeros until it is read */
  CapsymStackEnds *stack_ends; /* NULL until the stacks are read; set once, by any thread */
  CapsymWaitTotals waits;      /* set with `stack_ends` */
};

/* Reads the stacks that pass its filter, and keeps their weights by stack end. */
CapsymStacks *capsym_profile_read_stacks (CapsymProfile *self, CapsymStackDetail detail,
                                          GCancellable *cancellable, GError **error);
