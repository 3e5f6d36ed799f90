/* Processes and threads, as /proc lists them. The lists are arrays of gint32. */
#pragma once

#include "base/capsym-private.h"

GArray *capsym_proc_list_processes (void);
GArray *capsym_proc_list_threads (gint32 pid);

/* Returns the gint32 pids of @pid and its running descendants. */
GArray *capsym_proc_list_family (gint32 pid);

/* Whether any of its threads has not ended. */
gboolean capsym_proc_is_running (gint32 pid);

/* The wall time at which it started, in whole clock ticks. */
gint64 capsym_proc_get_start_wall_ns (gint32 pid);

/* The process that thread @tid belongs to, or 0 if there is no such thread. */
gint32 capsym_proc_get_process_of (gint32 tid);
