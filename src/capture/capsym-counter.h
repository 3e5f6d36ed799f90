/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capsym-version.h"

#include <gio/gio.h>

G_BEGIN_DECLS

#define CAPSYM_TYPE_COUNTER (capsym_counter_get_type ())

/**
 * CapsymCounter:
 *
 * A quantity that was measured now and then during a recording, such as the memory in use. It
 * never changes. Its strings are UTF-8 without control characters.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymCounter, capsym_counter, CAPSYM, COUNTER, GObject)

/**
 * capsym_counter_get_category:
 * @self: a counter
 *
 * Returns: its category, such as `Memory`
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const char *capsym_counter_get_category (CapsymCounter *self);

/**
 * capsym_counter_get_name:
 * @self: a counter
 *
 * Returns: its name, such as `Used`
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const char *capsym_counter_get_name (CapsymCounter *self);

/**
 * capsym_counter_get_description:
 * @self: a counter
 *
 * Returns: its description
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const char *capsym_counter_get_description (CapsymCounter *self);

/**
 * capsym_counter_get_n_values:
 * @self: a counter
 *
 * Returns: how many values it has
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint capsym_counter_get_n_values (CapsymCounter *self);

/**
 * capsym_counter_get_time:
 * @self: a counter
 * @index: below the number of values, which are in time order
 *
 * Returns: when that value was measured, on the capture's clock
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint64 capsym_counter_get_time (CapsymCounter *self, guint index);

/**
 * capsym_counter_get_value:
 * @self: a counter
 * @index: below the number of values, which are in time order
 *
 * Returns: that value; an integer past 2^53 is rounded
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
double capsym_counter_get_value (CapsymCounter *self, guint index);

/**
 * capsym_counter_get_level:
 * @self: a counter
 * @index: below the number of values
 *
 * Returns: what a graph shows for that value: the amount for each second if the counter is of a
 *   disk's or the network's traffic, and otherwise the value
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
double capsym_counter_get_level (CapsymCounter *self, guint index);

/**
 * capsym_counter_is_notable:
 * @self: a counter
 *
 * Returns: whether a timeline should show it: its level changes, and it is not of just one
 *   processor or device
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_counter_is_notable (CapsymCounter *self);

G_END_DECLS
