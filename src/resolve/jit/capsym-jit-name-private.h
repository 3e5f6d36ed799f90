/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns what a JIT calls its code into the name that the language's users write, which is the same
 * for each tier of a function. */
#pragma once

#include "base/capsym-private.h"

/* The module of all that a JVM generates. One for each class would not do, since an inlined method
 * counts to the module of the method that it was inlined into. */
#define CAPSYM_JVM_PATH "[jvm]"

typedef struct
{
  char *name;
  char *module; /* the source file or the like; NULL if the name tells none */
  gboolean is_from_v8;
  gboolean is_optimised; /* by V8 */
} CapsymJitName;

/* A name in no known form stays as it is. */
CapsymJitName capsym_jit_name_parse (const char *text);
void capsym_jit_name_clear (CapsymJitName *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymJitName, capsym_jit_name_clear)
