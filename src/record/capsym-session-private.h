/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The state of one recording, which the library's own sources share: the held files, what each
 * process has mapped, and the kernel's symbols. It outlives any one output file.
 *
 * A CapsymRecorder creates the session and gives it to each source that is a CapsymSessionMember.
 * A source that was given none, because it runs in another pipeline or inside a source of the
 * user's, finds the session through its writer. */
#pragma once

#include "files/capsym-file-store-private.h"
#include "process/capsym-cgroup-private.h"
#include "process/capsym-live-processes-private.h"
#include "record/capsym-source.h"
#include "resolve/capsym-name-cache-private.h"
#include "resolve/kernel/capsym-kernel-watch-private.h"
#include "runtimes/capsym-interpreters-private.h"
#include "unwind/capsym-generated-code-private.h"

G_DECLARE_FINAL_TYPE (CapsymSession, capsym_session, CAPSYM, SESSION, GObject)

struct _CapsymSession
{
  GObject parent_instance;

  CapsymFileStore *store;
  CapsymGeneratedCode *generated_code;
  CapsymInterpreters *interpreters;
  CapsymNameCache *name_cache; /* NULL unless this is a flight recording */
  gboolean wants_data_maps;
  CapsymKernelWatch *kernel_watch; /* NULL unless the kernel is sampled */

  /* The process source fills this as it starts. After that only the decoding thread uses it. */
  CapsymLiveProcesses *maps;
  gboolean has_process_source;

  /* The command, which waits before its exec until the sources have started; else 0 and NULL. */
  gint32 command_pid;
  char *command_line;

  gboolean with_children;
  const CapsymCgroup *cgroup; /* or NULL; the pids that sources are given are then its members */

  /*< private >*/
  CapsymWriter *writer; /* atomic and borrowed */
  GMutex mutex;         /* guards all that follows */
  GPtrArray *map_listeners;
  GHashTable *pids_with_mountinfo; /* in the current writer's file */

  GMutex cut_mutex; /* guards the next two */
  gint64 cut_time;  /* the latest that was asked for, or 0 */
  gint64 decoded_time;
  GCond has_decoded;
};

/* It needs a writer before any source uses it. */
CapsymSession *capsym_session_new (void);

/* Borrows @writer, makes it the current one, and describes this boot in its file. */
void capsym_session_set_writer (CapsymSession *self, CapsymWriter *writer);
CapsymWriter *capsym_session_get_writer (CapsymSession *self);

/* Detaches the session from its writer and its map listeners, once the sources have stopped. The
 * held files are released with the last reference. */
void capsym_session_end (CapsymSession *self);

/* The session whose current writer is @writer, or NULL. */
CapsymSession *capsym_session_find (CapsymWriter *writer);

/* Borrows @source, which gets capsym_source_map_added() for each map that is announced. */
void capsym_session_add_map_listener (CapsymSession *self, CapsymSource *source);

/* Holds the map's file and tells the listeners. With @may_reuse, a file that was mapped before is
 * not opened again. Any thread may call it. */
void capsym_session_announce_map (CapsymSession *self, const CapsymMap *map, guint64 device,
                                  gboolean may_reuse);

/* Embeds the process's mountinfo once, so that a container's files can be found later. Any thread
 * may call it. */
void capsym_session_embed_mountinfo (CapsymSession *self, gint32 pid, gint64 time);

/* Embeds a file of this machine under its own path, if it can be read. */
void capsym_session_embed (CapsymSession *self, const char *path, gint64 time);

/* Releases what is held for a process that no later file will have. Any thread may call this and
 * the functions below. */
void capsym_session_forget_process (CapsymSession *self, gint32 pid);

/* Waits until all samples up to now are written, with the part of each wait that has passed, and
 * returns that time. */
gint64 capsym_session_cut (CapsymSession *self);
gint64 capsym_session_get_cut_time (CapsymSession *self);

/* The time up to which the decoder has written its frames; G_MAXINT64 while there is no decoder. */
gint64 capsym_session_get_decoded_time (CapsymSession *self);
void capsym_session_set_decoded_time (CapsymSession *self, gint64 time);
