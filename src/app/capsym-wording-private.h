/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Formats numbers and names the same way for every page. */
#pragma once

#include "app/capsym-app-private.h"

char *capsym_dup_count (guint64 count);
char *capsym_dup_samples (guint64 n_samples);

/* Says 100% only for all, and 0% only for none. */
char *capsym_dup_percent (guint64 part, guint64 whole);

/* Such as `120 samples`, `1,200 page-faults` or `1.250 s of cpu-clock`. */
char *capsym_dup_amount (CapsymProfile *profile, guint64 weight);

/* The same with its percentage: `120 samples (12.0%)`. */
char *capsym_dup_share (CapsymProfile *profile, guint64 weight);

char *capsym_dup_duration (gint64 ns);

/* Such as `200.000 ms from 1.400 s`. */
char *capsym_dup_range (gint64 from_ns, gint64 to_ns);

const char *capsym_get_module_name (CapsymEntry *entry);
char *capsym_dup_node_name (CapsymProfile *profile, guint node);

/* The start of @text, short enough to lay out at once: a name may be of any length. */
char *capsym_dup_shortened (const char *text);

/* A row whose title and subtitle are text, not markup. */
AdwActionRow *capsym_new_text_row (const char *title, const char *subtitle);
