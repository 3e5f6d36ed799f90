/* Follows the running kernel's symbols and modules during a recording, on a thread of its own. It
 * writes the notes that identify the kernel and place its modules. */
#pragma once

#include "capture/capsym-writer.h"
#include "resolve/kernel/capsym-kernel-state-private.h"

typedef struct _CapsymKernelWatch CapsymKernelWatch;

/* @root is the folder with `proc` and `sys`. Modules are read every @interval_ns, and
 * kallsyms, which is slow to read, no more often than that and only for a reason. */
CapsymKernelWatch *capsym_kernel_watch_new (CapsymWriter *writer, const char *root,
                                            gint64 interval_ns);
void capsym_kernel_watch_free (CapsymKernelWatch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymKernelWatch, capsym_kernel_watch_free)

/* Takes each sampled kernel address. One outside all known code is a reason to read again, once. */
void capsym_kernel_watch_notice (CapsymKernelWatch *self, guint64 address);

/* Code whose name is known by other means. */
void capsym_kernel_watch_add_known (CapsymKernelWatch *self, guint64 start, guint64 size);

/* Takes a last look and stops. Returns the CapsymKernelState of each reading, by time. */
const GArray *capsym_kernel_watch_finish (CapsymKernelWatch *self);
