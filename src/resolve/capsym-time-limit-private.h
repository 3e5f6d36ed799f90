/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs a pure computation that cannot be interrupted, with a limit on its processor time.
 *
 * It runs in a child process that shares our memory while the calling thread waits, as in
 * posix_spawn(), so starting it copies no page tables. The kernel kills it at the limit. The host
 * program does not notice it: it sends no SIGCHLD, wait() does not see it, and it runs none of the
 * host's signal or fork handlers. */
#pragma once

#include "base/capsym-private.h"

#include <sys/syscall.h>

/* For each function that the child calls. Sanitizers know neither its stack nor its sudden end. */
#ifdef __clang__
#define CAPSYM_RUNS_IN_CHILD __attribute__ ((disable_sanitizer_instrumentation))
#else
#define CAPSYM_RUNS_IN_CHILD __attribute__ ((no_sanitize ("address", "thread")))
#endif

typedef void (*CapsymComputeFunc) (gpointer data);

/* Calls @func on a stack of @stack_size bytes. With a @limit_ms other than 0 it may be stopped at
 * any instruction, so it must take no lock and allocate nothing. Returns FALSE if it was stopped,
 * or if no child could be started. */
gboolean capsym_time_limit_run (CapsymComputeFunc func, gpointer data, gsize stack_size,
                                guint limit_ms);

/* Ends the time-limited function early, which counts as finishing. */
#define capsym_time_limit_leave() syscall (SYS_exit, 0)
