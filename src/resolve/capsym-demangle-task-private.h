/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Demangling for resolvers that do not run in a worker process themselves. */
#pragma once

#include "base/worker/capsym-worker-pool-private.h"

extern const CapsymTask capsym_demangle_task;

/* As capsym_demangle(). A symbol that the worker dies of stays mangled, and counts as a timeout. */
char *capsym_demangle_in_worker (CapsymWorkerPool *workers, const char *symbol, guint *n_timeouts);
