/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The interpreters that the recorded processes run. Any thread may use it. */
#pragma once

#include "runtimes/capsym-interpreter-private.h"

typedef struct _CapsymInterpreters CapsymInterpreters;

CapsymInterpreters *capsym_interpreters_new (void);
void capsym_interpreters_free (CapsymInterpreters *self);

/* Takes @interpreter, which @map has brought into its process, or is NULL if its version is not
 * known. */
void capsym_interpreters_add (CapsymInterpreters *self, const CapsymMap *map,
                              CapsymInterpreter *interpreter);

void capsym_interpreters_note_fork (CapsymInterpreters *self, gint64 time, gint32 parent_pid,
                                    gint32 pid);

/* The process has exited or executed another program. */
void capsym_interpreters_note_end (CapsymInterpreters *self, gint64 time, gint32 pid);

/* Drops the processes that have gone, whose exit was lost or read before their start. */
void capsym_interpreters_prune (CapsymInterpreters *self);

/* Whether process @pid, or with 0 any process, has one that can be read. */
gboolean capsym_interpreters_contains (CapsymInterpreters *self, gint32 pid);

/* Sets @frames to the thread's CapsymScriptFrame, leaf first, and adds new lines to @writer.
 * Returns FALSE, with @frames empty, if they could not be read. */
gboolean capsym_interpreters_read_stack (CapsymInterpreters *self, gint32 pid, gint32 tid,
                                         CapsymRemoteMemory *memory, CapsymWriter *writer,
                                         GArray *frames);

/* Counts a sample of the process, and whether its interpreter's frames were read in time. */
void capsym_interpreters_count_sample (CapsymInterpreters *self, gint32 pid, gboolean is_read);

/* Notes in the capture whose functions are missing so far and why, each problem only once. Returns
 * whether there was a new one. */
gboolean capsym_interpreters_note_problems (CapsymInterpreters *self, CapsymWriter *writer);

/* For the end of a recording: judges the share of missed samples, notes what is new, and returns
 * all problems as warnings. */
GPtrArray *capsym_interpreters_report_problems (CapsymInterpreters *self, CapsymWriter *writer);
