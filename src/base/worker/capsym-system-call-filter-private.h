/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The seccomp filter of a worker process. */
#pragma once

#include "base/capsym-private.h"

/* From now on, this process can compute, start threads, and use the descriptors that it is given.
 * Opening any file for reading gives descriptor 0, which cannot be closed. Other system calls fail
 * with ENOSYS. Returns FALSE if the kernel has no seccomp. */
gboolean capsym_system_call_filter_install (void);
