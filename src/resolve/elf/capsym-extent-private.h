/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A stretch of an ELF file's virtual addresses, such as a function's. */
#pragma once

#include "base/capsym-sort-private.h"

typedef struct
{
  guint64 vaddr;
  guint64 size;
} CapsymExtent;

static inline gboolean
capsym_extent_contains (CapsymExtent self, guint64 vaddr)
{
  return vaddr - self.vaddr < self.size;
}

/* The one of the sorted @extents that covers @vaddr, or NULL. */
static inline const CapsymExtent *
capsym_extents_find (const GArray *extents, guint64 vaddr)
{
  const CapsymExtent *extent = capsym_array_find_floor (extents, vaddr);
  return extent != NULL && capsym_extent_contains (*extent, vaddr) ? extent : NULL;
}
