/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The current process of each pid, for records that arrive in time order. For one thread at a
 * time. */
#pragma once

#include "process/capsym-process-private.h"

typedef struct _CapsymLiveProcesses CapsymLiveProcesses;

CapsymLiveProcesses *capsym_live_processes_new (void);
void capsym_live_processes_free (CapsymLiveProcesses *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymLiveProcesses, capsym_live_processes_free)

void capsym_live_processes_add (CapsymLiveProcesses *self, const CapsymMap *map);
void capsym_live_processes_fork (CapsymLiveProcesses *self, gint64 time, gint32 parent_pid,
                                 gint32 child_pid);

/* For an exec or an exit: forgets the process of @pid, and hands it to the caller. */
CapsymProcess *capsym_live_processes_steal (CapsymLiveProcesses *self, gint32 pid);

/* NULL if no map of @pid is known. */
const CapsymProcess *capsym_live_processes_get (const CapsymLiveProcesses *self, gint32 pid);
