/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Notices a program that maps the same files again and again, as a loop of dlopen() and dlclose()
 * does. Waking for each of those maps and opening its file would slow that program by a third. */
#pragma once

#include "base/capsym-private.h"
#include "capture/capsym-map.h"

typedef struct
{
  guint seen[256]; /* hashes of the maps of late, each at the index that it gives */
  guint n_repeats; /* in a row */
} CapsymMapLoop;

/* Returns whether @map continues a loop. */
gboolean capsym_map_loop_add (CapsymMapLoop *self, const CapsymMap *map);
