/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What /proc and /sys tell of the running kernel. @root is the folder that holds both. */
#pragma once

#include "resolve/kernel/capsym-kernel-state-private.h"

/* The image's build id, or NULL. */
char *capsym_running_kernel_dup_build_id (void);

/* Sorted CapsymKernelModule, or NULL if the kernel has no modules to load. */
GArray *capsym_running_kernel_list_modules (const char *root);

/* Whether @modules, which may be NULL, has @module, not unloaded and loaded again since. */
gboolean capsym_running_kernel_has_load (const GArray *modules, const CapsymKernelModule *module);

/* Those modules of @before that have stayed loaded ever since. */
GArray *capsym_running_kernel_list_lasting_modules (const char *root, const GArray *before);

/* A count that rises with each module that comes or goes, and with other events of devices.
 * Returns whether the kernel tells it. */
gboolean capsym_running_kernel_count_events (const char *root, guint64 *count);
