/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capture/capsym-writer.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_COUNTER_WRITER (capsym_counter_writer_get_type ())

/**
 * CapsymCounterWriter:
 *
 * Writes counters, for a source of one's own. Set their values, and then commit them with the time
 * of the measurement. A counter is known by its category and name, and is defined by its first
 * value. One thread at a time may use a counter writer.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymCounterWriter, capsym_counter_writer, CAPSYM, COUNTER_WRITER, GObject)

/**
 * capsym_counter_writer_new:
 * @writer: where the counters go
 *
 * Returns: (transfer full): a new counter writer
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymCounterWriter *capsym_counter_writer_new (CapsymWriter *writer);

/**
 * capsym_counter_writer_set_integer:
 * @self: a counter writer
 * @category: such as `Memory`; its first 31 bytes are kept
 * @name: such as `Used`; its first 31 bytes are kept
 * @description: what it measures; its first 51 bytes are kept
 * @value: its value now
 *
 * Sets a counter of whole numbers.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_counter_writer_set_integer (CapsymCounterWriter *self, const char *category,
                                        const char *name, const char *description, gint64 value);

/**
 * capsym_counter_writer_set_double:
 * @self: a counter writer
 * @category: such as `Memory`; its first 31 bytes are kept
 * @name: such as `Used`; its first 31 bytes are kept
 * @description: what it measures; its first 51 bytes are kept
 * @value: its value now
 *
 * Sets a counter of real numbers. A counter keeps the type of its first value.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_counter_writer_set_double (CapsymCounterWriter *self, const char *category,
                                       const char *name, const char *description, double value);

/**
 * capsym_counter_writer_commit:
 * @self: a counter writer
 * @time: when the values were measured, in nanoseconds of `CLOCK_MONOTONIC`
 *
 * Writes the values that have been set since the last commit.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_counter_writer_commit (CapsymCounterWriter *self, gint64 time);

G_END_DECLS
