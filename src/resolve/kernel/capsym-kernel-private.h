/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One kernel, the host's or a guest's: which part of it an address was in, and the names there.
 * Any thread may read it. */
#pragma once

#include "base/capsym-timed-range-map-private.h"
#include "capture/capsym-capture-private.h"
#include "resolve/kernel/capsym-kernel-symbol-choice-private.h"
#include "symbols/capsym-module-private.h"

typedef struct _CapsymKernel CapsymKernel;

/* A part of the kernel: its image, a module, or generated code. A module offset in it is an address
 * minus `base`. */
typedef struct
{
  const CapsymKernel *kernel;
  CapsymModuleKind kind;
  const char *path;
  const char *module; /* as kallsyms has it; NULL for the image */
  const char *build_id;
  guint64 base;
  guint64 end;                    /* 0 where its range is not known */
  const CapsymKallsyms *kallsyms; /* or NULL */
  const char *symbol;             /* where the whole area is this one function */
} CapsymKernelArea;

/* Borrows all. @live_states are a CapsymKernelWatch's, or NULL. */
CapsymKernel *capsym_kernel_new_for_host (CapsymCapture *capture, CapsymKernelInputs *inputs,
                                          const GArray *live_states, gboolean is_this_boot);
CapsymKernel *capsym_kernel_new_for_guest (CapsymCapture *capture, const CapsymKernelInputs *inputs,
                                           gint32 pid);
void capsym_kernel_free (CapsymKernel *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymKernel, capsym_kernel_free)

/* Never NULL: an address in no other area belongs to the image. Also narrows @span. */
const CapsymKernelArea *capsym_kernel_locate (const CapsymKernel *self, guint64 address,
                                              gint64 time, CapsymSpan *span);

/* The area of all its variables, in which a module offset is an address. */
const CapsymKernelArea *capsym_kernel_get_data (const CapsymKernel *self);

/* Whether there is anything to name @area from. */
gboolean capsym_kernel_has_names (const CapsymKernelArea *area);

/* The symbol that covers @address in @area, cut to the area's end. */
gboolean capsym_kernel_find_symbol (const CapsymKernelArea *area, guint64 address,
                                    CapsymKernelSymbol *symbol);

const CapsymKernelSymbolChoice *capsym_kernel_get_symbol_choice (const CapsymKernel *self);
