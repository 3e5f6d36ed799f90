/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The process's soft RLIMIT_NOFILE, which a recording of many threads can outgrow: it opens
 * events for each thread on each processor. Any thread may call these. */
#pragma once

#include "base/capsym-private.h"

#include <sys/resource.h>

/* Raises the soft limit to @wanted, or as near as the hard limit allows. Never lowers it. Returns
 * whether it rose, and keeps errno. */
gboolean capsym_fd_limit_raise (rlim_t wanted);

/* The limit as the host set it, without what capsym_fd_limit_raise() has added. */
struct rlimit capsym_fd_limit_get_original (void);
