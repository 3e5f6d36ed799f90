#pragma once

#include <glib.h>

G_BEGIN_DECLS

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
 * A stretch of a process's address space. The strings are borrowed.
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

G_END_DECLS
