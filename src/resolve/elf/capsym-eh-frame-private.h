/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The extents of functions by `.eh_frame`, which stripping leaves in. */
#pragma once

#include "resolve/elf/capsym-frame-table-private.h"

/* Returns the sorted CapsymExtent of @elf, which may be NULL. */
GArray *capsym_eh_frame_read_extents (const CapsymElf *elf);

/* The one that covers @vaddr, and the first that starts after it; or NULL. */
const CapsymExtent *capsym_extents_find (GArray *extents, guint64 vaddr);
const CapsymExtent *capsym_extents_find_next (GArray *extents, guint64 vaddr);
