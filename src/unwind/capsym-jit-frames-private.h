/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The call frame information in a jitdump, which may still be growing. It stays on one thread. */
#pragma once

#include "files/capsym-file-private.h"

typedef struct _CapsymJitFrames CapsymJitFrames;

/* Takes @file, which nobody else may use. Its times count only if @has_same_clock. */
CapsymJitFrames *capsym_jit_frames_new (CapsymFile *file, gboolean has_same_clock);
void capsym_jit_frames_free (CapsymJitFrames *self);

/* Reads the records up to @time, which does not decrease. Returns whether an answer has changed. */
gboolean capsym_jit_frames_advance (CapsymJitFrames *self, gint64 time);

/* Returns an ELF file with the function at @address and its `.eh_frame`, or NULL if it has none.
 * Equal functions give equal files. */
GBytes *capsym_jit_frames_dup_image (const CapsymJitFrames *self, guint64 address,
                                     guint64 *file_offset);
