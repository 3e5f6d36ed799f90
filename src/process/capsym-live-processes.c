/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "process/capsym-live-processes-private.h"

struct _CapsymLiveProcesses
{
  GHashTable *by_pid;
};

CapsymLiveProcesses *
capsym_live_processes_new (void)
{
  CapsymLiveProcesses *self = g_new0 (CapsymLiveProcesses, 1);

  self->by_pid = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)capsym_process_unref);
  return self;
}

void
capsym_live_processes_free (CapsymLiveProcesses *self)
{
  g_hash_table_unref (self->by_pid);
  g_free (self);
}

void
capsym_live_processes_add (CapsymLiveProcesses *self, const CapsymMap *map)
{
  CapsymProcess *process = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (map->pid));

  if (process == NULL)
    g_hash_table_insert (self->by_pid, GINT_TO_POINTER (map->pid),
                         process = capsym_process_new (map->pid, G_MININT64, NULL));
  capsym_process_add_map (process, map);
  capsym_process_index_maps (process);
}

void
capsym_live_processes_fork (CapsymLiveProcesses *self, gint64 time, gint32 parent_pid,
                            gint32 child_pid)
{
  CapsymProcess *parent = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (parent_pid));

  if (parent == NULL)
    {
      g_hash_table_remove (self->by_pid, GINT_TO_POINTER (child_pid));
      return;
    }

  CapsymProcess *child = capsym_process_new (child_pid, time, parent);

  capsym_process_index_maps (child);
  g_hash_table_insert (self->by_pid, GINT_TO_POINTER (child_pid), child);
}

CapsymProcess *
capsym_live_processes_steal (CapsymLiveProcesses *self, gint32 pid)
{
  gpointer process = NULL;

  g_hash_table_steal_extended (self->by_pid, GINT_TO_POINTER (pid), NULL, &process);
  return process;
}

const CapsymProcess *
capsym_live_processes_get (const CapsymLiveProcesses *self, gint32 pid)
{
  return g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (pid));
}
