/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The events `running`, `ready` and `wait`, and their sum `wall`. */
#pragma once

#include "capture/capsym-event-private.h"

/* Whether @name is one of the four. */
gboolean capsym_wait_events_have_name (const char *name);

/* Sets `spent` in those of a capture's @events that are one of the three. */
void capsym_wait_events_mark (const GPtrArray *events);

/* If @events has all three, appends their sum and returns it; the caller owns it. Otherwise NULL.
 */
CapsymEvent *capsym_wait_events_add_wall (GPtrArray *events);
