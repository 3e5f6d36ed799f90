/* The executable mappings that each process has right now, for events that come in time order.
 * For one thread at a time. */
#pragma once

#include "base/capsym-private.h"
#include "capture/capsym-map.h"

typedef struct _CapsymLiveProcesses CapsymLiveProcesses;

/* One process's mappings. Valid until the next change to its CapsymLiveProcesses. */
typedef struct _CapsymLiveSpace CapsymLiveSpace;

CapsymLiveProcesses *capsym_live_processes_new (void);
void capsym_live_processes_free (CapsymLiveProcesses *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymLiveProcesses, capsym_live_processes_free)

/* Copies @map, which splits or replaces what it overlaps. */
void capsym_live_processes_add (CapsymLiveProcesses *self, const CapsymMap *map);
void capsym_live_processes_fork (CapsymLiveProcesses *self, gint32 parent_pid, gint32 child_pid);

/* Leaves @pid with no mappings, and returns those that it had, or NULL. */
CapsymLiveSpace *capsym_live_processes_steal (CapsymLiveProcesses *self, gint32 pid);

/* NULL if @pid has no mappings. */
const CapsymLiveSpace *capsym_live_processes_get (const CapsymLiveProcesses *self, gint32 pid);

/* These take NULL as an empty space. */
void capsym_live_space_unref (CapsymLiveSpace *self);
const CapsymMap *capsym_live_space_find (const CapsymLiveSpace *self, guint64 address);
