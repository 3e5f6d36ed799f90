/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a recording tells its user about the samples and stacks that it missed. */
#pragma once

#include "record/capsym-ring-reader-private.h"

/* Adds a sentence to @warnings for each shortfall. */
void capsym_sampling_warnings_add (GPtrArray *warnings, const CapsymRingTotals *totals);
