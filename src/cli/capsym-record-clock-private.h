/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A source that adds no frames: it shows the recording's progress on a terminal, and ends it when
 * its time is up. */
#pragma once

#include "cli/capsym-cli-private.h"

G_DECLARE_FINAL_TYPE (CapsymRecordClock, capsym_record_clock, CAPSYM, RECORD_CLOCK, GObject)

/* Borrows @recorder. @duration_ms is 0 for no limit. */
CapsymRecordClock *capsym_record_clock_new (CapsymRecorder *recorder, guint duration_ms,
                                            gboolean has_command);
