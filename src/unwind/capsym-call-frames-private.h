/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The call frame information of one file, `.eh_frame` and `.debug_frame`. libdw reads it in a
 * worker process, which keeps the file open. If that dies of the file, the file has none from then
 * on. */
#pragma once

#include "base/worker/capsym-worker-private.h"
#include "files/capsym-elf-private.h"
#include "unwind/capsym-rules-private.h"

typedef struct _CapsymCallFrames CapsymCallFrames;

/* Borrows all three. Many files can share a worker. */
CapsymCallFrames *capsym_call_frames_new (const CapsymElf *elf, const CapsymMachine *machine,
                                          CapsymWorker *worker);
void capsym_call_frames_free (CapsymCallFrames *self);

/* Before the first question. */
void capsym_call_frames_ignore_debug_frame (CapsymCallFrames *self);

/* Fills @head but for its kind, and appends any operations to @rules. */
CapsymUnwindRulesKind capsym_call_frames_find (CapsymCallFrames *self, guint64 vaddr,
                                               CapsymUnwindRules *head, GByteArray *rules);

/* As capsym_eh_frame_read_extents(). */
GArray *capsym_call_frames_read_extents (CapsymCallFrames *self);
