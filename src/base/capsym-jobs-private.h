/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A loop shared among threads. */
#pragma once

#include "base/capsym-private.h"

/* @worker is below the number of workers, and no two threads have the same. */
typedef void (*CapsymJobFunc) (guint index, guint worker, gpointer user_data);

/* The number of workers for a `--jobs` value, where 0 means one per processor. */
guint capsym_jobs_count (guint requested);

/* Calls @func for each index below @n_items, starting them in order, and waits for all. Once
 * cancelled it starts no more. The calling thread is worker 0. */
void capsym_jobs_run (guint n_workers, guint n_items, CapsymJobFunc func, gpointer user_data,
                      GCancellable *cancellable);
