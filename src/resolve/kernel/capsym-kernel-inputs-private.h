/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The files that the user gave for the kernels, read and checked before any long work. */
#pragma once

#include "capture/capsym-origin-private.h"
#include "files/capsym-file-private.h"
#include "files/capsym-symbol-options-private.h"
#include "resolve/kernel/capsym-kernel-state-private.h"

typedef struct _CapsymKernelInputs
{
  CapsymKernelState host;
  CapsymKernelState guest; /* for those that `guests` lacks */
  GHashTable *guests;      /* CapsymKernelState by pid */
  CapsymFile *vmlinux;
  char *vmlinux_build_id;
  guint64 vmlinux_text; /* where it puts `_text` and `_stext`, or 0 */
  guint64 vmlinux_stext;
  GPtrArray *warnings;
  GThread *reader; /* of the running kernel's symbols, or NULL */
} CapsymKernelInputs;

CapsymKernelInputs *capsym_kernel_inputs_new (const CapsymSymbolOptions *options, GError **error);
void capsym_kernel_inputs_free (CapsymKernelInputs *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymKernelInputs, capsym_kernel_inputs_free)

/* The kernel takes long to list its symbols, so that can begin while other work is done. */
void capsym_kernel_inputs_read_ahead (CapsymKernelInputs *self);

/* The running kernel's symbols, or NULL. For one thread. */
CapsymKallsyms *capsym_kernel_inputs_dup_running (CapsymKernelInputs *self);

const CapsymKernelState *capsym_kernel_inputs_get_guest (const CapsymKernelInputs *self,
                                                         gint32 pid);
