/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads the part of a running thread's stack that a sample's copy lacks. */
#pragma once

#include "base/capsym-cursor-private.h"

/* Returns @copy, which was taken at @address, followed by what lies beyond it in the process now.
 * NULL if the process has gone or may not be read. */
GBytes *capsym_live_stack_extend (gint32 tid, guint64 address, CapsymCursor copy,
                                  guint64 missed_slot);
