/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds what the addresses of a trimmed capture lie in: maps, jitmap entries, kernel modules and
 * BPF programs. */
#pragma once

#include "capture/capsym-frame-copier-private.h"
#include "edit/capsym-kept-processes-private.h"

typedef struct _CapsymKeptCode CapsymKeptCode;

/* Borrows all four. Maps go to @processes. Jitmap entries go to @writer, and @copier is told their
 * new addresses. */
CapsymKeptCode *capsym_kept_code_new (CapsymSymbolizer *symbolizer, CapsymKeptProcesses *processes,
                                      CapsymWriter *writer, CapsymFrameCopier *copier);
void capsym_kept_code_free (CapsymKeptCode *self);

/* After the processes have got @sample, and before the copier does. */
void capsym_kept_code_add_sample (CapsymKeptCode *self, const CapsymSample *sample);

/* After the last sample: whether @frame is a note about code that was sampled. */
void capsym_kept_code_finish (CapsymKeptCode *self);
gboolean capsym_kept_code_needs (CapsymKeptCode *self, const CapsymFrame *frame);
