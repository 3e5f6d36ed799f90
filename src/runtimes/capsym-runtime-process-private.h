/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A process that runs a runtime, and what that runtime's steps may do with it. */
#pragma once

#include "files/capsym-jit-files-private.h"
#include "runtimes/capsym-litter-private.h"
#include "unwind/capsym-generated-code-private.h"

typedef enum
{
  CAPSYM_ROLE_OTHER, /* only recorded, as part of the whole system */
  CAPSYM_ROLE_LAUNCHED,
  CAPSYM_ROLE_NAMED,
} CapsymProcessRole;

/* What the processes of one recording share. */
typedef struct
{
  char *id;                  /* the value of CAPSYM_RECORDING_VARIABLE */
  gint64 start_wall_ns;      /* the recording has caused no file that is older */
  CapsymJitFiles *jit_files; /* NULL if the recording resolves no names */
  CapsymGeneratedCode *generated_code;
  GCancellable *stop;

  /* Shows @message, unless an earlier one had the same @format and @pid. Any thread may call it. */
  void (*warn) (const char *format, gint32 pid, const char *message, gpointer user_data);
  gpointer user_data;
} CapsymRuntimeContext;

typedef struct
{
  const CapsymRuntimeContext *context;
  CapsymProcessRole role;
  gint32 pid;
  gint32 own_pid; /* in its pid namespace */
  uid_t uid;
  gint64 time; /* when it was recognised */

  /* As they were then. Both are empty if they could not be read. */
  char **argv;
  char **environment;

  int tmp_fd; /* its /tmp, or -1 */
  int cwd_fd; /* its working folder then, or -1 */
  int pid_fd; /* -1 before Linux 5.3 */
  CapsymLitter *litter;
  gpointer data; /* the runtime's own */
} CapsymRuntimeProcess;

CapsymRuntimeProcess *capsym_runtime_process_new (const CapsymRuntimeContext *context, gint32 pid,
                                                  gint64 time, gboolean is_named);
void capsym_runtime_process_free (CapsymRuntimeProcess *self);

/* Closes its folders and forgets its litter, so that no file system is kept busy. */
void capsym_runtime_process_let_go (CapsymRuntimeProcess *self);

/* "" for a variable that is not set. */
const char *capsym_runtime_process_getenv (const CapsymRuntimeProcess *self, const char *variable);

gboolean capsym_runtime_process_has_ended (const CapsymRuntimeProcess *self);

/* Sleeps. Returns FALSE as soon as the process or the recording has ended. */
gboolean capsym_runtime_process_wait (const CapsymRuntimeProcess *self, guint duration_ms);

/* Without them, its stacks are cut at the first address in generated code. */
void capsym_runtime_process_set_frame_pointers (const CapsymRuntimeProcess *self,
                                                gboolean has_them);

/* Whether it has a perf map or a jitdump. */
gboolean capsym_runtime_process_names_its_code (const CapsymRuntimeProcess *self);

/* Each warning is shown once for a named process, and once for all that were launched. */
void capsym_runtime_process_warn (const CapsymRuntimeProcess *self, const char *format, ...)
    G_GNUC_PRINTF (2, 3);

/* Waits until the recording has opened the process's perf map, or its jitdump in @folder_fd, and
 * then removes that file's name. The process goes on writing to it, and nothing is left behind
 * however it ends. */
void capsym_runtime_process_take_perf_map (CapsymRuntimeProcess *self);
void capsym_runtime_process_take_jitdump (CapsymRuntimeProcess *self, int folder_fd);
