/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The V8 of Node.js 18 to 22 writes a script's name into its line records from memory that it has
 * freed. The name has the right length, but its first bytes are the allocator's, NULs included. */
#pragma once

#include "base/capsym-cursor-private.h"

#include "resolve/jit/capsym-jit-table-private.h"

/* Takes the name that ends an entry of @symbol's line record. Returns the script's path, or "" if
 * the name fits none of the table's scripts, or several. @previous is the entry before's. */
const char *capsym_v8_take_script (CapsymCursor *record, const CapsymJitSymbol *symbol,
                                   const char *previous);
