/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the region of any address of a capture at any time, by offering the address to each
 * resolver in turn. Any thread may ask. */
#pragma once

#include "resolve/capsym-resolver-private.h"

typedef struct _CapsymRegionLocator CapsymRegionLocator;

/* Borrows @inputs. */
CapsymRegionLocator *capsym_region_locator_new (const CapsymResolverInputs *inputs);
void capsym_region_locator_free (CapsymRegionLocator *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymRegionLocator, capsym_region_locator_free)

/* Never NULL. Kernel symbols and JIT files are read when an address first needs them. */
CapsymRegion *capsym_region_locator_locate (CapsymRegionLocator *self, gint32 pid,
                                            CapsymContext context, guint64 address, gint64 time);

/* Passes on the resolvers' warnings. */
void capsym_region_locator_warn (const CapsymRegionLocator *self, CapsymProgress *progress);
