/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* With `-X perf`, Python calls each function through a copy of a few instructions. On x86-64,
 * in 3.12 and early 3.13, they keep no frame pointer. A perf map has no rules for them, and a
 * jitdump has them only once Python has flushed it. */
#pragma once

#include "capture/capsym-map.h"
#include "unwind/capsym-rules-private.h"

/* Where the copies lie in a map. */
typedef struct
{
  guint stride;
  guint prefix_size; /* of instructions that leave the stack alone */
} CapsymPythonTrampolines;

/* Looks at the start of @map in its running process. FALSE if that has no such copies. */
gboolean capsym_python_trampolines_find (CapsymPythonTrampolines *self, const CapsymMap *map);

/* For the address at @offset in the map. NULL if no instruction starts there. */
const CapsymUnwindRules *capsym_python_trampolines_get_rules (const CapsymPythonTrampolines *self,
                                                              guint64 offset, gboolean is_return);
