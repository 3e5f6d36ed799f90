/* What a recording has learnt about the code that its processes generate, which has no file to take
 * rules from. Any thread may use it. */
#pragma once

#include "process/capsym-process-private.h"

typedef struct _CapsymGeneratedCode CapsymGeneratedCode;

CapsymGeneratedCode *capsym_generated_code_new (void);
void capsym_generated_code_free (CapsymGeneratedCode *self);

/* Says whether the program that @pid ran at @time keeps frame pointers in the code that it
 * generates. Most do, so that is assumed. */
void capsym_generated_code_set_frame_pointers (CapsymGeneratedCode *self, gint32 pid, gint64 time,
                                               gboolean has_them);

/* @self may be NULL. */
gboolean capsym_generated_code_has_frame_pointers (CapsymGeneratedCode *self,
                                                   const CapsymProcess *process);
