/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Which symbols belong to the kernel that a capture was recorded on. */
#pragma once

#include "capture/capsym-capture-private.h"
#include "resolve/kernel/capsym-kernel-inputs-private.h"
#include "symbols/capsym-problem-private.h"

typedef struct
{
  GArray *states;         /* CapsymKernelState, by time */
  gboolean is_running;    /* they were read from this machine, so modules may have moved since */
  gboolean is_image_only; /* they may be of another boot of the same kernel */
  guint64 shift; /* added to an address of the image's symbols, it gives the recorded one */
  const char *verified;

  CapsymFile *vmlinux; /* borrowed; NULL unless it fits */
  guint64 vmlinux_bias;

  CapsymProblem problem; /* why there are no symbols, if so */
  char *warning;         /* why a file that the user gave is not used, or NULL */
} CapsymKernelSymbolChoice;

/* In order: what the user gave, what was read while recording, what the capture embeds, the
 * running kernel if it is provably the same, and perf's build-id cache. */
void capsym_kernel_symbol_choice_init (CapsymKernelSymbolChoice *self, CapsymCapture *capture,
                                       CapsymKernelInputs *inputs, const GArray *live_states,
                                       gboolean is_this_boot);
void capsym_kernel_symbol_choice_init_for_guest (CapsymKernelSymbolChoice *self,
                                                 const CapsymKernelState *given);
void capsym_kernel_symbol_choice_clear (CapsymKernelSymbolChoice *self);
