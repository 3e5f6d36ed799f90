/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads the perf map and the jitdumps that describe a process's generated code. */
#pragma once

#include "files/capsym-file-locator-private.h"

#include "resolve/jit/capsym-jit-table-private.h"

/* Reads what the recorder held for @process, or else what the sysroot or this boot still has.
 * Returns a finished table, or NULL if there is no such file. */
CapsymJitTable *capsym_jit_load (const CapsymFileLocator *file_locator,
                                 const CapsymProcess *process);

/* Opens the jitdump that @map announces, in the sysroot or on this machine; or returns NULL. */
CapsymFile *capsym_jit_open_jitdump (const CapsymFileLocator *file_locator, const CapsymMap *map);
