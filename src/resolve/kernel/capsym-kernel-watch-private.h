/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Follows the running kernel's symbols and modules during a recording, on a thread of its own. It
 * writes the notes that identify the kernel and give its modules' ranges. */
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

/* To be called with each sampled kernel address. The first one in a stretch of unknown code makes
 * the watch read kallsyms again. */
void capsym_kernel_watch_notice (CapsymKernelWatch *self, guint64 address);

/* Tells the watch of code that a note already names, so that samples in it cause no reading. */
void capsym_kernel_watch_add_known (CapsymKernelWatch *self, guint64 start, guint64 size);

/* Tells it that a note has a BPF function come or go. */
void capsym_kernel_watch_note_bpf (CapsymKernelWatch *self, gint64 time, guint64 start, guint64 end,
                                   gboolean is_gone);

/* Records may have been lost since @from, so BPF programs are to be listed again. */
void capsym_kernel_watch_note_gap (CapsymKernelWatch *self, gint64 from);

/* Checks the kernel a last time and stops. Returns the CapsymKernelState of each reading, by
 * time. */
const GArray *capsym_kernel_watch_finish (CapsymKernelWatch *self);

/* A copy of the readings so far, after the first has been made. The watch goes on. */
GArray *capsym_kernel_watch_dup_states (CapsymKernelWatch *self);
