/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The files in which JITs describe their code. They grow while the process runs, and often go with
 * it, so each is kept open from when it appears and copied when its process ends. Any thread may
 * use it. */
#pragma once

#include "capture/capsym-map.h"
#include "files/capsym-file-copies-private.h"

#define CAPSYM_JIT_POLL_MS 10

typedef struct _CapsymJitFiles CapsymJitFiles;

/* A perf map's bytes up to `size`, past those of the step before, were written in this time. */
typedef struct
{
  guint64 size;
  gint64 after;
  gint64 by;
} CapsymGrowthStep;

typedef struct
{
  gint32 pid;
  gint64 time; /* of the map that led to it, which tells the programs of one pid apart */
  gboolean is_jitdump;
  CapsymFile *file; /* NULL if there was none, or it was refused */
  char *refusal;
  GArray *growth; /* of a perf map that was watched: CapsymGrowthStep; else empty */
} CapsymJitFile;

/* Borrows @copies. */
CapsymJitFiles *capsym_jit_files_new (CapsymFileCopies *copies);
void capsym_jit_files_free (CapsymJitFiles *self);

void capsym_jit_files_note_map (CapsymJitFiles *self, const CapsymMap *map, guint64 device);
void capsym_jit_files_note_exec (CapsymJitFiles *self, gint32 pid, gint64 time);
void capsym_jit_files_note_exit (CapsymJitFiles *self, gint32 pid);

/* Whether the running process's jitdump, or its perf map, is held, so that it may be deleted. */
gboolean capsym_jit_files_hold (CapsymJitFiles *self, gint32 pid, gboolean is_jitdump);

/* Returns the jitdump that @map announced, as a file of the caller's own; or NULL. */
CapsymFile *capsym_jit_files_open_jitdump (CapsymJitFiles *self, const CapsymMap *map);

/* Keeps @file as it is now. It describes the program that @pid ran at @time. */
void capsym_jit_files_add (CapsymJitFiles *self, gint32 pid, gint64 time, CapsymFile *file,
                           gboolean is_jitdump);

/* Lets snapshots read a jitdump that is still being written, until capsym_jit_files_add() gets it.
 */
void capsym_jit_files_add_growing (CapsymJitFiles *self, gint32 pid, gint64 time,
                                   CapsymFile *jitdump);

/* Looks for perf maps that have appeared or grown, and processes that have gone. Cheap to call
 * often. Returns whether it watches a perf map, and so wants a call every CAPSYM_JIT_POLL_MS. */
gboolean capsym_jit_files_poll (CapsymJitFiles *self);
void capsym_jit_files_finish (CapsymJitFiles *self);

/* Makes capsym_jit_files_get() give the files as they are now, until the next call or the finish.
 */
void capsym_jit_files_freeze (CapsymJitFiles *self);

/* Releases the files of @pid, unless it is still being watched. */
void capsym_jit_files_forget (CapsymJitFiles *self, gint32 pid);

/* Once finished or frozen: the CapsymJitFile of @pid, or NULL. */
const GPtrArray *capsym_jit_files_get (const CapsymJitFiles *self, gint32 pid);

/* Opens `perf-PID.map` in a /tmp. Anyone may put a file there, so it must be a regular file and no
 * link, belong to @owner or root, and be no older than @since_wall_ns. Error messages are clauses
 * of a sentence that name the file; the code is G_IO_ERROR_NOT_FOUND if there is none. */
CapsymFile *capsym_perf_map_open (int folder_fd, gint32 pid, uid_t owner, gint64 since_wall_ns,
                                  GError **error);
