/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "profile/capsym-entry.h"

G_BEGIN_DECLS

/**
 * CapsymSide:
 * @CAPSYM_SIDE_OLD: the runs before a change
 * @CAPSYM_SIDE_NEW: the runs after it
 *
 * One side of a #CapsymComparison.
 *
 * Since: 0.2
 */
typedef enum
{
  CAPSYM_SIDE_OLD,
  CAPSYM_SIDE_NEW,
} CapsymSide;

#define CAPSYM_TYPE_CHANGE (capsym_change_get_type ())

/**
 * CapsymChange:
 *
 * A row of a #CapsymComparison. It never changes, and may outlive the comparison.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymChange, capsym_change, CAPSYM, CHANGE, GObject)

/**
 * capsym_change_get_entry:
 * @self: a change
 *
 * Returns: (transfer none): what changed, as the last run that has it calls it; without weights,
 * pid or tid
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymEntry *capsym_change_get_entry (CapsymChange *self);

/**
 * capsym_change_get_cost:
 * @self: a change
 * @side: which cost
 *
 * Returns: the mean self weight of that side's runs, or with %CAPSYM_COMPARISON_SHARES their mean
 * share in percent
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
double capsym_change_get_cost (CapsymChange *self, CapsymSide side);

/**
 * capsym_change_get_difference:
 * @self: a change
 *
 * Returns: the new cost less the old
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
double capsym_change_get_difference (CapsymChange *self);

/**
 * capsym_change_get_margin:
 * @self: a change
 *
 * The intervals of all rows of a comparison hold together with a confidence of 95%.
 *
 * Returns: how far the interval reaches on each side of the difference
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
double capsym_change_get_margin (CapsymChange *self);

/**
 * capsym_change_is_significant:
 * @self: a change
 *
 * Returns: whether the interval leaves out 0
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_change_is_significant (CapsymChange *self);

G_END_DECLS
