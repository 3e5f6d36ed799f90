/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Memory for hash tables and large buffers, on huge pages. Probing many tables at random is
 * otherwise bound by misses of the TLB, above all in a virtual machine, and filling a buffer by
 * page faults. Any thread may call these, except the last. */
#pragma once

#include <glib.h>

/* Returns 2 to the power of @bits bytes, zeroed. */
gpointer capsym_huge_pages_alloc (guint bits);

/* The same without the zeros, so that pages which are never used cost nothing. */
gpointer capsym_huge_pages_alloc_unset (guint bits);

void capsym_huge_pages_free (gpointer memory, guint bits);

/* For any memory that is about to be written whole. If it is large, its pages are mapped at once,
 * since a fault for each takes longer than filling it. Returns @memory. */
gpointer capsym_huge_pages_prefault (gpointer memory, gsize size);

/* Makes malloc() keep freed pages for reuse, and lets prefaulted memory stay on huge pages. Both
 * save faults and cost memory. For the start of a short-lived program of our own: a library must
 * leave that to its host. */
void capsym_keep_freed_pages (void);
