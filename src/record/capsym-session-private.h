/* What the library's own sources share during one recording. It hangs on the writer, so those
 * sources also work together in a pipeline that is not a CapsymRecorder. */
#pragma once

#include "files/capsym-file-store-private.h"
#include "process/capsym-live-processes-private.h"
#include "record/capsym-source.h"
#include "resolve/kernel/capsym-kernel-watch-private.h"

typedef struct
{
  CapsymWriter *writer; /* borrowed */
  CapsymFileStore *store;
  /* The process source's until the sources have started, then the sampler's. */
  CapsymLiveProcesses *maps;
  gboolean has_process_source;

  CapsymKernelWatch *kernel_watch; /* or NULL */

  /* The command, which waits before its exec until the sources have started; else 0 and NULL. */
  gint32 command_pid;
  char *command_line;

  GMutex mutex;
  GPtrArray *watchers; /* borrowed sources */
  GHashTable *described_pids;
} CapsymSession;

/* Starts one, and notes the boot in the capture, if the writer has none. */
CapsymSession *capsym_session_ensure (CapsymWriter *writer);
CapsymSession *capsym_session_peek (CapsymWriter *writer);

/* Lets go of the held files. */
void capsym_session_end (CapsymWriter *writer);

/* Takes hold of the map's file and tells the watchers. Any thread may call these two. */
void capsym_session_announce_map (CapsymSession *self, const CapsymMap *map, guint64 device,
                                  gboolean is_in_haste);

/* Embeds the process's mountinfo, once, by which a container's files can be found later. */
void capsym_session_describe_mounts (CapsymSession *self, gint32 pid, gint64 time);

/* Embeds a file of this machine under its own name, if it can be read. */
void capsym_session_embed (CapsymSession *self, const char *path, gint64 time);
