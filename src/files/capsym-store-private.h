/* The files that a recording's processes map, taken hold of while they are still there. Any thread
 * may use it.
 *
 * A package's file is only kept open, because package managers replace files and never write into
 * them. Any other is copied in the background and then let go. */
#pragma once

#include "files/capsym-jit-files-private.h"

typedef struct _CapsymStore CapsymStore;

/* One distinct file. It lasts as long as its store. */
typedef struct _CapsymHeld CapsymHeld;

/* At most @max_open files are kept open; 0 means half of the descriptor limit. */
CapsymStore *capsym_store_new (guint64 snapshot_budget, guint max_open);
void capsym_store_free (CapsymStore *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymStore, capsym_store_free)

/* Until this is called, the store only identifies files. */
void capsym_store_start_keeping (CapsymStore *self);

/* Nearly every stack passes through the C library, and unpacking its debug file would be most of
 * the wait after a recording. This has that done in the background. */
void capsym_store_start_unpacking (CapsymStore *self);

/* To be called as soon as these things happen. @device is the map's, if it has an inode. */
void capsym_store_note_map (CapsymStore *self, const CapsymMap *map, guint64 device);
void capsym_store_note_fork (CapsymStore *self, gint32 parent_pid, gint32 child_pid);

/* For a caller that cannot keep up. Gives @map the file that its path and its build id or inode
 * last led to, without opening it, and returns TRUE; unless that path has been written to since. */
gboolean capsym_store_note_repeated_map (CapsymStore *self, const CapsymMap *map, guint64 device);

/* Ends the background work. What was not copied yet stays open. */
void capsym_store_finish (CapsymStore *self);

/* NULL unless a map with this pid, time and start was noted and its file was found. */
CapsymHeld *capsym_store_find (CapsymStore *self, const CapsymMap *map);

/* Fills in the inode or the build id, since the kernel reports only one of them. */
void capsym_store_complete_map (CapsymStore *self, CapsymMap *map);

/* NULL unless the store is keeping. */
CapsymJitFiles *capsym_store_get_jit_files (CapsymStore *self);

/* The bytes as they were when mapped, or NULL if they could not be kept. */
CapsymFile *capsym_held_dup_file (CapsymHeld *self);

/* Keeps @file too, as what may be one of its debug files. */
void capsym_held_add_companion (CapsymHeld *self, CapsymFile *file);

/* The files that lay where its debug files would, unverified. NULL past the last. */
CapsymHeld *capsym_held_get_companion (CapsymHeld *self, guint index);

/* The vdso of 32-bit processes, if one of them ran and could be read. */
CapsymFile *capsym_store_dup_compat_vdso (CapsymStore *self);
