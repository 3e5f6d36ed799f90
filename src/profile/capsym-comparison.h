/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "profile/capsym-change.h"
#include "profile/capsym-profile.h"

G_BEGIN_DECLS

/**
 * CapsymComparisonFlags:
 * @CAPSYM_COMPARISON_NONE: compare costs in the event's unit
 * @CAPSYM_COMPARISON_SHARES: compare each row's share of its run, in percent
 * @CAPSYM_COMPARISON_STACKS: keep the stacks for capsym_comparison_write_svg(); only with
 * %CAPSYM_GROUPING_FUNCTION
 *
 * How a #CapsymComparison is made.
 *
 * Since: 0.2
 */
typedef enum /*< flags >*/
{
  CAPSYM_COMPARISON_NONE = 0,
  CAPSYM_COMPARISON_SHARES = 1 << 0,
  CAPSYM_COMPARISON_STACKS = 1 << 1,
} CapsymComparisonFlags;

#define CAPSYM_TYPE_COMPARISON (capsym_comparison_get_type ())

/**
 * CapsymComparison:
 *
 * What changed between old and new runs of a program, and whether that is more than noise.
 * Functions match by name and by their module's file name, without versions, hashes and compilers'
 * suffixes. Processes and threads match by name.
 *
 * Add the runs first. All other functions need at least one run on each side. One thread at a time
 * may use it.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymComparison, capsym_comparison, CAPSYM, COMPARISON, GObject)

/**
 * capsym_comparison_new:
 * @grouping: what its rows are
 * @flags: how to compare
 *
 * Returns: (transfer full): a comparison without runs
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymComparison *capsym_comparison_new (CapsymGrouping grouping, CapsymComparisonFlags flags);

/**
 * capsym_comparison_add_run:
 * @self: a comparison
 * @side: which side the run is of
 * @profile: one run, which needs no tree and is not kept
 * @cancellable: (nullable): stops the work
 * @error: set to %G_IO_ERROR_INVALID_ARGUMENT if it counts something else than the first run, or
 * has no samples
 *
 * Reads the stacks that pass the profile's filter. With %CAPSYM_WEIGHT_AUTO they count as what
 * their samples stand for, so the runs' rates may differ.
 *
 * Returns: whether the run was added
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_comparison_add_run (CapsymComparison *self, CapsymSide side, CapsymProfile *profile,
                                    GCancellable *cancellable, GError **error);

/**
 * capsym_comparison_get_n_runs:
 * @self: a comparison
 * @side: a side
 *
 * Returns: how many runs it has
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint capsym_comparison_get_n_runs (CapsymComparison *self, CapsymSide side);

/**
 * capsym_comparison_get_event:
 * @self: a comparison
 *
 * Returns: (transfer none): the event of the first run
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymEvent *capsym_comparison_get_event (CapsymComparison *self);

/**
 * capsym_comparison_get_weight:
 * @self: a comparison
 *
 * Returns: what it counts, which is never %CAPSYM_WEIGHT_AUTO
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymWeight capsym_comparison_get_weight (CapsymComparison *self);

/**
 * capsym_comparison_list_changes:
 * @self: a comparison
 *
 * Returns: (transfer container) (element-type CapsymChange): the rows that have a self weight in
 * any run, largest difference first
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GPtrArray *capsym_comparison_list_changes (CapsymComparison *self);

/**
 * capsym_comparison_get_total:
 * @self: a comparison
 *
 * Returns: (transfer none): the change of all rows together, valid until a run is added
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymChange *capsym_comparison_get_total (CapsymComparison *self);

/**
 * capsym_comparison_format_cost:
 * @self: a comparison
 * @cost: one of its numbers
 *
 * Returns: (transfer full): the number with the unit that suits the total, such as "12.5 ms" or
 * "3.20%"; a count has none
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char *capsym_comparison_format_cost (CapsymComparison *self, double cost);

/**
 * capsym_comparison_dup_method:
 * @self: a comparison
 *
 * Returns: (transfer full): a line for the user that says what is compared, and which noise the
 * margins allow for
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char *capsym_comparison_dup_method (CapsymComparison *self);

/**
 * capsym_comparison_dup_warnings:
 * @self: a comparison
 *
 * Gives the runs' own warnings, and says where the sides were not recorded or named alike.
 *
 * Returns: (transfer full) (array zero-terminated=1): lines for the user
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char **capsym_comparison_dup_warnings (CapsymComparison *self);

/**
 * capsym_comparison_write_svg:
 * @self: a comparison made with %CAPSYM_COMPARISON_STACKS
 * @path: (type filename): the file, which is replaced unless it is a capture
 * @cancellable: (nullable): stops the work
 * @error: set if the file cannot be written
 *
 * Writes a differential flame graph, which also shows the stacks that vanished.
 *
 * Returns: whether it was written
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_comparison_write_svg (CapsymComparison *self, const char *path,
                                      GCancellable *cancellable, GError **error);

G_END_DECLS
