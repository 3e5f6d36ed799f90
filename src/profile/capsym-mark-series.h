/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "profile/capsym-profile.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_MARK_SERIES (capsym_mark_series_get_type ())

/**
 * CapsymMarkSeries:
 *
 * The marks of one group and name. It never changes.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymMarkSeries, capsym_mark_series, CAPSYM, MARK_SERIES, GObject)

/**
 * capsym_profile_list_mark_series:
 * @self: a profile
 * @cancellable: (nullable): stops the work
 * @error: set if the capture can no longer be read
 *
 * Lists the marks that pass the filter's conditions on pids, times and marks. One that began
 * before the recording is cut to the part inside it.
 *
 * Returns: (transfer container) (element-type CapsymMarkSeries): greatest total first, or %NULL
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GPtrArray *capsym_profile_list_mark_series (CapsymProfile *self, GCancellable *cancellable,
                                            GError **error);

/**
 * capsym_mark_series_get_n_marks:
 * @self: a series
 *
 * Returns: how many marks it has; at least one
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint capsym_mark_series_get_n_marks (CapsymMarkSeries *self);

/**
 * capsym_mark_series_get_total:
 * @self: a series
 *
 * Returns: the sum of their durations, in nanoseconds
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint64 capsym_mark_series_get_total (CapsymMarkSeries *self);

/**
 * capsym_mark_series_get_longest:
 * @self: a series
 *
 * Returns: (transfer none): the longest mark, which also tells their group and name
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymMark *capsym_mark_series_get_longest (CapsymMarkSeries *self);

/**
 * capsym_mark_series_get_mark:
 * @self: a series
 * @index: below the number of marks, which are in time order
 *
 * Returns: (transfer none): that mark
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymMark *capsym_mark_series_get_mark (CapsymMarkSeries *self, guint index);

G_END_DECLS
