/* Rules for code that has no unwind information. They come from following its instructions to a
 * return, and noting what those do to the stack. */
#pragma once

#include "unwind/capsym-code-private.h"
#include "unwind/capsym-rules-private.h"

/* Fills the zeroed @rules but for their kind. FALSE, with @rules untouched, if no return was found.
 */
gboolean capsym_infer_rules (CapsymCode *code, guint64 file_offset, gboolean is_return,
                             CapsymUnwindRules *rules);
