/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Prints a comparison, through the library's public API. */
#pragma once

#include "cli/capsym-cli-private.h"

typedef struct
{
  CapsymComparison *comparison;
  CapsymGrouping grouping;
  gboolean are_shares;
  const CapsymFilter *filter;
  const GPtrArray *changes;
  int limit;                 /* of rows; 0 for all, and -1 for the format's own */
  double fail_above_percent; /* negative without a gate */
} CapsymDiff;

/* The difference as a percentage of the old total. */
double capsym_diff_get_percent (const CapsymDiff *self, CapsymChange *change);

gboolean capsym_diff_fails_gate (const CapsymDiff *self, CapsymChange *change);

void capsym_diff_print_text (const CapsymDiff *self);
void capsym_diff_print_markdown (const CapsymDiff *self);
void capsym_diff_print_json (const CapsymDiff *self);
