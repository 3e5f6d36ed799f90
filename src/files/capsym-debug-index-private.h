/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The files at any depth under the `--debug-dir` folders, by name and by build id. The folders are
 * read at the first look-up. Any thread may use it. */
#pragma once

#include "base/capsym-private.h"

typedef struct _CapsymDebugIndex CapsymDebugIndex;

/* Borrows @folders, which may be NULL. */
CapsymDebugIndex *capsym_debug_index_new (char **folders);
void capsym_debug_index_free (CapsymDebugIndex *self);

/* These return paths in a fixed order, or NULL. */
const GPtrArray *capsym_debug_index_find_name (CapsymDebugIndex *self, const char *name);
const GPtrArray *capsym_debug_index_find_build_id (CapsymDebugIndex *self, const char *build_id);
