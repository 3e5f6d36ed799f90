/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capsym-version.h"
#include "capture/capsym-stack-end.h"

#include <gio/gio.h>

G_BEGIN_DECLS

/**
 * CapsymUnit:
 * @CAPSYM_UNIT_COUNT: occurrences, such as cycles or page faults
 * @CAPSYM_UNIT_NANOSECONDS: time
 * @CAPSYM_UNIT_BYTES: memory
 *
 * What an event's weights measure.
 *
 * Since: 0.2
 */
typedef enum
{
  CAPSYM_UNIT_COUNT,
  CAPSYM_UNIT_NANOSECONDS,
  CAPSYM_UNIT_BYTES,
} CapsymUnit;

#define CAPSYM_TYPE_EVENT (capsym_event_get_type ())

/**
 * CapsymEvent:
 *
 * Something that a capture has samples of, such as `cpu-clock`, `page-faults` or `allocations`. It
 * never changes.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymEvent, capsym_event, CAPSYM, EVENT, GObject)

/**
 * capsym_event_get_name:
 * @self: an event
 *
 * Returns: its name, which no other event of the capture has: UTF-8 without control characters
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const char *capsym_event_get_name (CapsymEvent *self);

/**
 * capsym_event_get_unit:
 * @self: an event
 *
 * Returns: the unit of its weights
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymUnit capsym_event_get_unit (CapsymEvent *self);

/**
 * capsym_event_has_weights:
 * @self: an event
 *
 * Returns: whether the capture says how much each sample stands for; if not, each weighs 1
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_event_has_weights (CapsymEvent *self);

/**
 * capsym_event_is_derived:
 * @self: an event
 *
 * A capture that has the events `running`, `ready` and `wait` also has `wall`, their sum. A filter
 * can name it, but no #CapsymSample has it as its event.
 *
 * Returns: whether its samples are those of other events
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_event_is_derived (CapsymEvent *self);

/**
 * capsym_event_get_frequency:
 * @self: an event
 *
 * Returns: the samples a second that were asked for, or 0
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_event_get_frequency (CapsymEvent *self);

/**
 * capsym_event_get_period:
 * @self: an event
 *
 * Returns: the weight of each sample if all weigh the same, or else 0
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_event_get_period (CapsymEvent *self);

/**
 * capsym_event_get_n_samples:
 * @self: an event
 *
 * Returns: the number of its samples
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_event_get_n_samples (CapsymEvent *self);

/**
 * capsym_event_get_weight:
 * @self: an event
 *
 * Returns: the sum of its samples' weights
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_event_get_weight (CapsymEvent *self);

/**
 * capsym_event_get_unsampled_weight:
 * @self: an event
 *
 * Returns: how much more of the event the kernel counted than its samples weigh, or 0 if that is
 *   not known
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_event_get_unsampled_weight (CapsymEvent *self);

/**
 * capsym_event_get_n_stacks:
 * @self: an event
 * @end: how a stack ends
 *
 * Returns: the number of its samples whose stack ends that way
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_event_get_n_stacks (CapsymEvent *self, CapsymStackEnd end);

G_END_DECLS
