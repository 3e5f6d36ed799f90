/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The statistics of a comparison: each row's mean costs, and how far noise may have moved their
 * difference. docs/comparing.md describes the method. */
#pragma once

#include "base/capsym-private.h"

#define CAPSYM_N_SIDES 2

/* What one row cost in one run. */
typedef struct
{
  double weight;
  double squares; /* the sum of the squares of its samples' weights: the variance from sampling */

  /* The same, but a timed wait counts as exact. Repeated runs show how much it varies. */
  double untimed_squares;
} CapsymCost;

typedef struct
{
  GArray *costs; /* CapsymCost by row; the rows past its end cost nothing */
  CapsymCost total;
} CapsymRun;

typedef struct
{
  double means[CAPSYM_N_SIDES];
  double margin;
} CapsymEstimate;

/* Returns an estimate for each row, and after them one for the total. Each of @runs is an array of
 * at least one CapsymRun. With @are_shares, all runs have the same total. */
CapsymEstimate *capsym_margins_estimate (GArray *const runs[CAPSYM_N_SIDES], guint n_rows,
                                         gboolean are_shares);

/* The value that Student's t exceeds, in either direction, with the chance @risk. With 0 degrees of
 * freedom it is that of the normal distribution. */
double capsym_critical_value (double risk, double freedom);
