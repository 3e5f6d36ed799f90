/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "profile/capsym-comparison.h"
#include "profile/capsym-entry-private.h"
#include "profile/capsym-margins-private.h"
#include "profile/capsym-profile-private.h"

/* A node of the call tree of all runs. The root is node 0, and processes are its children. */
typedef struct
{
  guint parent;
  guint row;
  double sums[CAPSYM_N_SIDES]; /* of its self cost in each run */
} CapsymComparedNode;

/* What a side's runs have in common, for telling whether the sides are alike. */
typedef struct
{
  double weight;
  double cut_weight;
  double unnamed_weight;
  GHashTable *module_weights; /* a double for the stable name of each program and library */
} CapsymSideTraits;

struct _CapsymComparison
{
  GObject parent_instance;
  CapsymGrouping grouping;
  CapsymComparisonFlags flags;

  /* Of the first run. */
  CapsymCapture *first_capture;
  CapsymMetric metric;
  char *filters;

  GHashTable *rows;   /* each row's number, by a key that is the same in all builds */
  GPtrArray *entries; /* by row */
  GArray *runs[CAPSYM_N_SIDES];
  CapsymSideTraits traits[CAPSYM_N_SIDES];
  GPtrArray *warnings;

  GArray *nodes;
  CapsymInterner node_keys; /* parent and row, from node 1 on */

  GPtrArray *changes; /* by row, and last the total; NULL until it is needed */
};

static inline gboolean
capsym_comparison_has_both_sides (CapsymComparison *self)
{
  return CAPSYM_IS_COMPARISON (self) && self->runs[0]->len > 0 && self->runs[1]->len > 0;
}

/* A reference to `changes`. */
GPtrArray *capsym_comparison_list_by_row (CapsymComparison *self);

/* Fails if @metric of @capture cannot be compared with the first run's. */
gboolean capsym_comparison_check_metric (const CapsymComparison *self, const CapsymCapture *capture,
                                         const CapsymMetric *metric, GError **error);

/* Keeps what capsym_comparison_dup_warnings() needs to know of a run. */
void capsym_comparison_note_run (CapsymComparison *self, CapsymSide side, CapsymProfile *profile,
                                 const CapsymStacks *stacks);
