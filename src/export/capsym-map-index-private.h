/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the map that a location was sampled in. A location has its module and where that was
 * loaded, but no process. */
#pragma once

#include "profile/capsym-stack-namer-private.h"

typedef GHashTable CapsymMapIndex;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymMapIndex, g_hash_table_unref)

/* Borrows from @processes. */
CapsymMapIndex *capsym_map_index_new (const CapsymProcessTable *processes);

/* NULL for code that is in no mapped file, such as the kernel's. */
const CapsymMap *capsym_map_index_find (CapsymMapIndex *self, const CapsymLocation *location);
