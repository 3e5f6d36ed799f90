/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Programs copy their own code onto huge pages, in place. The kernel then reports anonymous
 * memory, though the file still describes it. What is read of the process here is only compared,
 * and never stored. */
#pragma once

#include "capture/capsym-map.h"
#include "files/capsym-file-private.h"

typedef enum
{
  CAPSYM_TEXT_UNKNOWN, /* the memory cannot be read, or is still empty */
  CAPSYM_TEXT_SAME,
  CAPSYM_TEXT_DIFFERENT,
} CapsymTextComparison;

/* Whether @map could be code that a program moved onto huge pages. */
gboolean capsym_map_may_be_moved_text (const CapsymMap *map);

/* Compares the memory of @map with @file from @file_offset on. */
CapsymTextComparison capsym_moved_text_compare (const CapsymMap *map, const CapsymFile *file,
                                                guint64 file_offset);

/* For code that moved before the recording: if @map holds code of the file that @neighbour maps,
 * makes it a map of that file, with the neighbour's strings. */
gboolean capsym_moved_text_restore (CapsymMap *map, const CapsymMap *neighbour, CapsymFile *file);
