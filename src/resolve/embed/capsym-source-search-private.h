/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the source files of one module: the text that was compiled, where that can be told, and
 * only what those who named the file may read. */
#pragma once

#include "resolve/embed/capsym-embed-module-private.h"

typedef struct _CapsymSourceSearch CapsymSourceSearch;

/* Borrows @module. */
CapsymSourceSearch *capsym_source_search_new (const CapsymEmbedModule *module);
void capsym_source_search_free (CapsymSourceSearch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymSourceSearch, capsym_source_search_free)

/* NULL if there is none. It warns once of a file that is refused or may have changed. */
const CapsymSourceText *capsym_source_search_find (CapsymSourceSearch *self, const char *path);
