/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "profile/capsym-profile.h"

G_BEGIN_DECLS

/**
 * CapsymRemark:
 * @CAPSYM_REMARK_NONE: it is like the rest
 * @CAPSYM_REMARK_BUSIER: it has over twice the usual weight
 * @CAPSYM_REMARK_QUIETER: it has under a third of the usual weight
 * @CAPSYM_REMARK_DIFFERENT: it has the usual weight, but in an unusual function
 *
 * How a #CapsymSlice stands apart, beyond what chance would give.
 *
 * Since: 0.2
 */
typedef enum
{
  CAPSYM_REMARK_NONE,
  CAPSYM_REMARK_BUSIER,
  CAPSYM_REMARK_QUIETER,
  CAPSYM_REMARK_DIFFERENT,
} CapsymRemark;

/**
 * CAPSYM_MAX_SLICES:
 *
 * The most slices that a profile is cut into.
 *
 * Since: 0.2
 */
#define CAPSYM_MAX_SLICES 100000

#define CAPSYM_TYPE_SLICE (capsym_slice_get_type ())

/**
 * CapsymSlice:
 *
 * A stretch of time of a #CapsymProfile. It never changes. Its entries have their weights within
 * it.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymSlice, capsym_slice, CAPSYM, SLICE, GObject)

/**
 * capsym_profile_list_slices:
 * @self: a profile
 * @length_ns: the length of each slice, or 0 to choose
 * @cancellable: (nullable): stops the work
 * @error: set to %G_IO_ERROR_INVALID_ARGUMENT if there would be over %CAPSYM_MAX_SLICES
 *
 * Reads all stacks, and cuts the filter's range of time into slices. Without @length_ns it looks at
 * short ones, and joins those that are alike. That leaves some twenty, and up to twelve that stand
 * apart.
 *
 * Returns: (transfer container) (element-type CapsymSlice): in time order, or %NULL on error
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GPtrArray *capsym_profile_list_slices (CapsymProfile *self, gint64 length_ns,
                                       GCancellable *cancellable, GError **error);

/**
 * capsym_slice_get_from:
 * @self: a slice
 *
 * Returns: its first time, in nanoseconds since the recording began
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint64 capsym_slice_get_from (CapsymSlice *self);

/**
 * capsym_slice_get_to:
 * @self: a slice
 *
 * Returns: the first time after it
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint64 capsym_slice_get_to (CapsymSlice *self);

/**
 * capsym_slice_get_weight:
 * @self: a slice
 *
 * Returns: the weight of the stacks in it
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_slice_get_weight (CapsymSlice *self);

/**
 * capsym_slice_get_remark:
 * @self: a slice
 *
 * Returns: how it stands apart from the rest
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymRemark capsym_slice_get_remark (CapsymSlice *self);

/**
 * capsym_slice_get_heaviest:
 * @self: a slice
 *
 * Returns: (transfer none) (nullable): the function with the greatest self weight in it
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymEntry *capsym_slice_get_heaviest (CapsymSlice *self);

/**
 * capsym_slice_get_unusual:
 * @self: a slice
 *
 * Returns: (transfer none) (nullable): the outermost function whose total is far above its usual
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymEntry *capsym_slice_get_unusual (CapsymSlice *self);

G_END_DECLS
