/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capsym-version.h"

#include <glib-object.h>

G_BEGIN_DECLS

#define CAPSYM_TYPE_MAP (capsym_map_get_type ())

/**
 * CapsymMap:
 * @pid: the process
 * @time: when the mapping was made, in nanoseconds of `CLOCK_MONOTONIC`
 * @start: its first address
 * @end: one past its last address
 * @file_offset: the place in the file that @start maps
 * @inode: the file's inode, or 0 if it is not known
 * @path: (type filename): the file as the process sees it, or the kernel's name for other memory
 * @build_id: (nullable): the file's build id in lower-case hexadecimal
 *
 * A range of a process's address space, as one mmap() made it. A map that a function is handed
 * lasts only for that call, strings included; capsym_map_copy() keeps it.
 *
 * Since: 0.1
 */
typedef struct
{
  gint32 pid;
  gint64 time;
  guint64 start;
  guint64 end;
  guint64 file_offset;
  guint64 inode;
  const char *path;
  const char *build_id;
} CapsymMap;

CAPSYM_AVAILABLE_IN_0_2
GType capsym_map_get_type (void);

/**
 * capsym_map_copy:
 * @self: a map
 *
 * Returns: (transfer full): a copy that has its own strings
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymMap *capsym_map_copy (const CapsymMap *self);

/**
 * capsym_map_free:
 * @self: (transfer full): a map from capsym_map_copy()
 *
 * Frees a copy of a map.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_map_free (CapsymMap *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymMap, capsym_map_free)

G_END_DECLS
