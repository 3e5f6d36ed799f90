/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Names without the parts that differ from one build to the next. */
#pragma once

#include "symbols/capsym-module-private.h"

/* Drops what compilers add to copies and pieces of a function, such as `.isra.0` and `.cold`, and
 * hashes. All code of a module that has no name gets the same one. */
char *capsym_function_dup_stable_name (const char *name, const CapsymModule *module);

/* The printable file name without its folder, version or hash: `libfoo.so` for
 * `/lib/libfoo-1.2.so.3`. */
char *capsym_module_dup_stable_name (const CapsymModule *module);
