/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The functions and lines of held files, kept from one bundling of a recording to the next, so that
 * a file is parsed only for offsets that were not sampled before. Any thread may use it. */
#pragma once

#include "files/capsym-held-file-private.h"
#include "symbols/capsym-module-private.h"

typedef struct _CapsymNameCache CapsymNameCache;

CapsymNameCache *capsym_name_cache_new (void);
void capsym_name_cache_free (CapsymNameCache *self);

/* Does what a resolver's `resolve` does, for the offset ranges that @module has now. */
typedef void (*CapsymResolveFunc) (CapsymModule *module, gconstpointer user_data);

/* Resolves @module, whose file is @held. @resolve gets the offsets that are not known yet. */
void capsym_name_cache_resolve (CapsymNameCache *self, CapsymHeldFile *held, CapsymModule *module,
                                CapsymResolveFunc resolve, gconstpointer user_data);

/* Drops the names of the files that have been released. */
void capsym_name_cache_sweep (CapsymNameCache *self);
