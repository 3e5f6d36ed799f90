/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Processes and threads, as /proc lists them. The lists are arrays of gint32. */
#pragma once

#include "base/capsym-private.h"

GArray *capsym_proc_list_processes (void);
GArray *capsym_proc_list_threads (gint32 pid);

/* Returns the gint32 pids of @pid and its running descendants. */
GArray *capsym_proc_list_family (gint32 pid);

/* Appends the running descendants of @pids that are not among them, but never this process. */
void capsym_proc_add_descendants (GArray *pids);

/* 0 if there is no such process. */
gint32 capsym_proc_get_parent (gint32 pid);

/* Whether the process, or its thread @tid unless that is 0, is there, if only to be reaped. Much
 * cheaper than capsym_proc_is_running(). */
gboolean capsym_proc_exists (gint32 pid, gint32 tid);

/* What its threads have used, in whole clock ticks; 0 if there is no such process. */
gint64 capsym_proc_get_processor_time_ns (gint32 pid);

/* Whether any of its threads has not ended. */
gboolean capsym_proc_is_running (gint32 pid);

/* The wall time at which it started, in whole clock ticks. */
gint64 capsym_proc_get_start_wall_ns (gint32 pid);

/* The process that thread @tid belongs to, or 0 if there is no such thread. */
gint32 capsym_proc_get_process_of (gint32 tid);
