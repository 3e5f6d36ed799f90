/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Opens the file of each map of a recording while it is still there, and remembers which held file
 * belongs to which map. Any thread may use it. */
#pragma once

#include "files/capsym-held-file-private.h"
#include "files/capsym-jit-files-private.h"

typedef struct _CapsymFileStore CapsymFileStore;

/* At most @max_open files are kept open; 0 means half of the descriptor limit. */
CapsymFileStore *capsym_file_store_new (guint64 copy_budget, guint max_open);
void capsym_file_store_free (CapsymFileStore *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymFileStore, capsym_file_store_free)

/* Starts holding mapped files. Before this, the store only learns their inodes and build ids. */
void capsym_file_store_start_keeping (CapsymFileStore *self);

/* Nearly every stack passes through the C library, and unpacking its debug file would be most of
 * the wait after a recording. This has that done in the background. */
void capsym_file_store_start_unpacking (CapsymFileStore *self);

/* Call these as soon as a map or fork is seen, while the file is still there. @device is the
 * map's, if it has an inode. */
void capsym_file_store_note_map (CapsymFileStore *self, const CapsymMap *map, guint64 device);
void capsym_file_store_note_fork (CapsymFileStore *self, gint32 parent_pid, gint32 child_pid);

/* For a caller that cannot keep up. Gives @map the file that its path and its build id or inode
 * last led to, without opening it, and returns TRUE; unless that path has been written to since. */
gboolean capsym_file_store_note_repeated_map (CapsymFileStore *self, const CapsymMap *map,
                                              guint64 device);

/* Ends the background work. What was not copied yet stays open. */
void capsym_file_store_finish (CapsymFileStore *self);

/* Lets the recording so far be bundled while it goes on. */
void capsym_file_store_freeze (CapsymFileStore *self);

/* For a flight recording. A file is released with the last map of it. Of @map, only the pid, time
 * and start count. */
void capsym_file_store_forget_map (CapsymFileStore *self, const CapsymMap *map);
void capsym_file_store_forget_process (CapsymFileStore *self, gint32 pid);

/* NULL unless a map with this pid, time and start was noted and its file was found. */
CapsymHeldFile *capsym_file_store_find (CapsymFileStore *self, const CapsymMap *map);

/* Fills in the inode or the build id, since the kernel reports only one of them. */
void capsym_file_store_complete_map (CapsymFileStore *self, CapsymMap *map);

/* NULL before capsym_file_store_start_keeping(). */
CapsymJitFiles *capsym_file_store_get_jit_files (CapsymFileStore *self);

/* The vdso of 32-bit processes, if one of them ran and could be read. */
CapsymFile *capsym_file_store_dup_compat_vdso (CapsymFileStore *self);
