/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-process-filter-private.h"

#include "process/capsym-proc-private.h"

/* A process is sampled for a while after its exit record, as it takes its memory down. */
#define LINGER_NS (2 * CAPSYM_NS_PER_SECOND)

typedef struct
{
  gboolean is_followed;
  gint64 exit_time; /* of its main thread, or 0 */
} Process;

struct _CapsymProcessFilter
{
  GHashTable *processes; /* by pid */
  gint64 last_sweep;
};

static gboolean
add_process (CapsymProcessFilter *self, gint32 pid, gboolean is_followed)
{
  g_hash_table_insert (self->processes, GINT_TO_POINTER (pid),
                       g_memdup2 (&(Process){ is_followed }, sizeof (Process)));
  return is_followed;
}

CapsymProcessFilter *
capsym_process_filter_new (const GArray *pids)
{
  CapsymProcessFilter *self = g_new0 (CapsymProcessFilter, 1);
  g_autoptr (GArray) all = capsym_proc_list_processes ();

  self->processes = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  for (guint i = 0; i < all->len; i++)
    add_process (self, g_array_index (all, gint32, i), FALSE);
  for (guint i = 0; i < pids->len; i++)
    add_process (self, g_array_index (pids, gint32, i), TRUE);
  return self;
}

void
capsym_process_filter_free (CapsymProcessFilter *self)
{
  g_hash_table_unref (self->processes);
  g_free (self);
}

/* A new process's records may be read before its fork, which is in another ring. /proc then tells
 * its parent. */
static gboolean
is_followed (CapsymProcessFilter *self, gint32 pid)
{
  gint32 ancestor = pid;

  for (guint n = 0; ancestor > 0 && n < CAPSYM_MAX_GENERATIONS; n++)
    {
      const Process *known = g_hash_table_lookup (self->processes, GINT_TO_POINTER (ancestor));

      if (known != NULL)
        return n == 0 ? known->is_followed : add_process (self, pid, known->is_followed);
      ancestor = capsym_proc_get_parent (ancestor);
    }
  return FALSE;
}

static gboolean
has_gone (gpointer pid, gpointer data, gpointer now)
{
  const Process *process = data;

  return process->exit_time != 0 && *(const gint64 *)now - process->exit_time > LINGER_NS
         && !capsym_proc_exists (GPOINTER_TO_INT (pid), 0);
}

static void
note_exit (CapsymProcessFilter *self, gint32 pid, gint64 time)
{
  Process *process = g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));

  if (process != NULL)
    process->exit_time = time;
  if (time - self->last_sweep > LINGER_NS)
    {
      self->last_sweep = time;
      g_hash_table_foreach_remove (self->processes, has_gone, &self->last_sweep);
    }
}

gboolean
capsym_process_filter_drops (CapsymProcessFilter *self, const CapsymPerfRecord *record)
{
  if (self == NULL || record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES
      || record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_KSYMBOL)
    return FALSE;
  if (record->type == PERF_RECORD_FORK && record->pid != record->parent.pid)
    return !add_process (self, record->pid, is_followed (self, record->parent.pid));

  const gboolean is_dropped = !is_followed (self, record->pid);

  if (record->type == PERF_RECORD_EXIT && record->pid == record->tid)
    note_exit (self, record->pid, record->time);
  return is_dropped;
}
