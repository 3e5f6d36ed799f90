/* What /proc and /sys tell of the running kernel. @root is the folder that holds both. */
#pragma once

#include "resolve/kernel/capsym-kernel-state-private.h"

/* The image's build id, or NULL. */
char *capsym_running_kernel_dup_build_id (void);

/* Sorted CapsymKernelModule, or NULL if the kernel has no modules to load. */
GArray *capsym_running_kernel_list_modules (const char *root);

/* Whether @modules, which may be NULL, has the very load of @module. */
gboolean capsym_running_kernel_has_load (const GArray *modules, const CapsymKernelModule *module);

/* The modules that were loaded all the while since they were listed as @before. */
GArray *capsym_running_kernel_list_lasting_modules (const char *root, const GArray *before);

/* A count that rises with each module that comes or goes, and with other events of devices.
 * Returns whether the kernel tells it. */
gboolean capsym_running_kernel_count_events (const char *root, guint64 *count);
