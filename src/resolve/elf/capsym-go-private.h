/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Go's table of functions, for those who do not resolve addresses. */
#pragma once

#include "files/capsym-elf-private.h"
#include "resolve/elf/capsym-extent-private.h"

/* Returns the sorted CapsymExtent of the functions with these @names, or NULL if @elf has no such
 * table. */
GArray *capsym_go_find_functions (const CapsymElf *elf, const char *const *names);
