/* The files in which JITs describe their code. They grow while the process runs, and often go with
 * it, so each is kept open from when it appears and copied when its process ends. Any thread may
 * use it. */
#pragma once

#include "capture/capsym-map.h"
#include "files/capsym-file-copies-private.h"

typedef struct _CapsymJitFiles CapsymJitFiles;

typedef struct
{
  gint32 pid;
  gint64 time; /* of the map that led to it, which tells the programs of one pid apart */
  gboolean is_jitdump;
  CapsymFile *file; /* NULL if there was none, or it was refused */
  char *refusal;
} CapsymJitFile;

/* Borrows @copies. */
CapsymJitFiles *capsym_jit_files_new (CapsymFileCopies *copies);
void capsym_jit_files_free (CapsymJitFiles *self);

void capsym_jit_files_note_map (CapsymJitFiles *self, const CapsymMap *map, guint64 device);
void capsym_jit_files_note_exec (CapsymJitFiles *self, gint32 pid, gint64 time);
void capsym_jit_files_note_exit (CapsymJitFiles *self, gint32 pid);

/* Looks for perf maps that have appeared, and processes that have gone. Cheap to call often. */
void capsym_jit_files_poll (CapsymJitFiles *self);
void capsym_jit_files_finish (CapsymJitFiles *self);

/* Once finished: the CapsymJitFile of @pid, or NULL. */
const GPtrArray *capsym_jit_files_get (const CapsymJitFiles *self, gint32 pid);

/* Opens `perf-PID.map` in a /tmp. Anyone may put a file there, so it must be a regular file and no
 * link, belong to @owner or root, and be no older than @since_wall_ns. Error messages are clauses
 * of a sentence that name the file; the code is G_IO_ERROR_NOT_FOUND if there is none. */
CapsymFile *capsym_perf_map_open (int folder_fd, gint32 pid, uid_t owner, gint64 since_wall_ns,
                                  GError **error);
