/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a recording has learnt about the code that its processes generate, which has no file to take
 * rules from. Any thread may use it. */
#pragma once

#include "process/capsym-process-private.h"
#include "unwind/capsym-rules-private.h"

typedef struct _CapsymGeneratedCode CapsymGeneratedCode;

CapsymGeneratedCode *capsym_generated_code_new (void);
void capsym_generated_code_free (CapsymGeneratedCode *self);

/* Says whether the program that @pid ran at @time keeps frame pointers in the code that it
 * generates. Most do, so that is assumed. */
void capsym_generated_code_set_frame_pointers (CapsymGeneratedCode *self, gint32 pid, gint64 time,
                                               gboolean has_them);

/* Call it as soon as a map is seen, while its process is still there. */
void capsym_generated_code_note_map (CapsymGeneratedCode *self, const CapsymMap *map);

/* The rules at @address, in @map of @process; or NULL if nothing is known. @self may be NULL. */
const CapsymUnwindRules *capsym_generated_code_find_rules (CapsymGeneratedCode *self,
                                                           const CapsymProcess *process,
                                                           const CapsymMap *map, guint64 address,
                                                           gboolean is_return);
