/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finding a kernel module's `.ko` file. Any thread may use it. */
#pragma once

#include "files/capsym-elf-private.h"
#include "files/capsym-symbol-options-private.h"

typedef struct _CapsymKernelModuleIndex CapsymKernelModuleIndex;

/* Borrows @options. @release is that of the kernel that ran, or NULL. It reads nothing yet. */
CapsymKernelModuleIndex *capsym_kernel_module_index_new (const CapsymSymbolOptions *options,
                                                         const char *release);
void capsym_kernel_module_index_free (CapsymKernelModuleIndex *self);

/* The file with @build_id, unpacked. Without a build id only the sysroot's is trusted. @has_other
 * is set if a file of that name is not the one. */
CapsymElf *capsym_kernel_module_index_open (const CapsymKernelModuleIndex *self, const char *name,
                                            const char *build_id, gboolean *has_other);
