/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sets of processors, which sysfs writes as `0-3,8`. A set is an array of CapsymRange. */
#pragma once

#include "capture/capsym-stack-private.h"

/* NULL unless @text is such a list. An empty text is the empty set. */
GArray *capsym_cpu_list_parse (const char *text);

/* A NULL list has every processor. */
gboolean capsym_cpu_list_contains (const GArray *list, guint cpu);
