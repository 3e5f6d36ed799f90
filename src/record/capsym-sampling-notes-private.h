/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a capture says about its sampling: the events at the start, and at the end what the kernel
 * counted and withheld. */
#pragma once

#include "record/capsym-ring-reader-private.h"

/* Also gives each of @events its id in the capture. @unwind is the keyword of the method. */
void capsym_sampling_notes_begin (CapsymPerfEvents *events, const char *unwind,
                                  CapsymSession *session);

/* Adds to @warnings what a reader of the capture will be told was not sampled. */
void capsym_sampling_notes_end (const CapsymPerfEvents *events, const CapsymRingTotals *totals,
                                CapsymWriter *writer, GPtrArray *warnings);
