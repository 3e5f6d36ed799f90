/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-off-cpu-private.h"

typedef struct
{
  gint32 pid;
  gint64 last_time;
} Thread;

struct _CapsymPerfOffCpu
{
  GHashTable *threads; /* by tid */
};

CapsymPerfOffCpu *
capsym_perf_off_cpu_new (void)
{
  CapsymPerfOffCpu *self = g_new (CapsymPerfOffCpu, 1);

  self->threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return self;
}

void
capsym_perf_off_cpu_free (CapsymPerfOffCpu *self)
{
  g_hash_table_unref (self->threads);
  g_free (self);
}

static Thread *
find_thread (const CapsymPerfOffCpu *self, gint32 pid, gint32 tid)
{
  Thread *thread = g_hash_table_lookup (self->threads, GINT_TO_POINTER (tid));

  return thread != NULL && thread->pid == pid ? thread : NULL;
}

void
capsym_perf_off_cpu_notice (CapsymPerfOffCpu *self, const CapsymPerfRecord *record)
{
  if (record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_COMM
      && record->type != PERF_RECORD_EXIT)
    return;

  Thread *thread = find_thread (self, record->pid, record->tid);

  if (thread == NULL)
    {
      thread = g_memdup2 (&(Thread){ record->pid, G_MAXINT64 }, sizeof *thread);
      g_hash_table_insert (self->threads, GINT_TO_POINTER (record->tid), thread);
    }
  if (record->type == PERF_RECORD_EXIT && record->time > 0)
    thread->last_time = record->time - 1;
}

/* The two ids are the halves of one word. perf puts them one way round in direct samples and the
 * other in summed ones, so the threads that the file lists decide. */
static void
set_ids (const CapsymPerfOffCpu *self, CapsymPerfRecord *record, guint64 ids)
{
  const gint32 high = (gint32)(ids >> 32), low = (gint32)ids;
  const gboolean is_pid_high
      = find_thread (self, high, low) != NULL
        || (find_thread (self, low, high) == NULL && find_thread (self, high, high) != NULL);

  record->pid = is_pid_high ? high : low;
  record->tid = is_pid_high ? low : high;
}

gboolean
capsym_perf_off_cpu_unpack (const CapsymPerfOffCpu *self, CapsymPerfRecord *record)
{
  CapsymPerfSample *sample = &record->sample;
  CapsymCursor raw = sample->raw;

  if (raw.at == NULL)
    return TRUE;

  /* The usual fields describe the thread that ran before the waiting one. */
  set_ids (self, record, capsym_cursor_u64 (&raw));
  record->misc = PERF_RECORD_MISC_USER;
  sample->has_ip = FALSE;
  sample->period = capsym_cursor_u64 (&raw);
  sample->addresses = capsym_cursor_take_part (&raw, capsym_cursor_u64 (&raw), 8);
  sample->n_addresses = sample->addresses.left / 8;
  sample->omits_user_frames = FALSE;
  return !raw.overrun;
}

gint64
capsym_perf_off_cpu_choose_time (const CapsymPerfOffCpu *self, const CapsymPerfRecord *record)
{
  const Thread *thread = find_thread (self, record->pid, record->tid);

  return thread != NULL ? thread->last_time : G_MAXINT64;
}
