/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The rules that the call frame information of one file gives: `.eh_frame`, else `.debug_frame`. */
#pragma once

#include "files/capsym-elf-private.h"
#include "unwind/capsym-rules-private.h"

typedef struct _CapsymCallFrames CapsymCallFrames;

/* Borrows both. */
CapsymCallFrames *capsym_call_frames_new (const CapsymElf *elf, const CapsymMachine *machine);
void capsym_call_frames_free (CapsymCallFrames *self);

/* Before the first question. */
void capsym_call_frames_ignore_debug_frame (CapsymCallFrames *self);

/* Fills @head but for its kind, and appends any operations to @rules. */
CapsymUnwindRulesKind capsym_call_frames_find (CapsymCallFrames *self, guint64 vaddr,
                                               CapsymUnwindRules *head, GByteArray *rules);

/* Returns a few CapsymExtent, outside which no address has the rules CAPSYM_RULES_OUTERMOST. */
GArray *capsym_call_frames_list_outermost (CapsymCallFrames *self);
