/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-wait-watcher-private.h"

#include "perf/capsym-wait-writer-private.h"
#include "process/capsym-proc-private.h"
#include "record/capsym-thread-prober-private.h"

/* Looking takes at most a fifth of a processor, and leaves the rings alone for only so long. */
#define BUDGET_DIVISOR 5
#define MAX_BUDGET_NS (40 * CAPSYM_NS_PER_MS)
#define MAX_LOOK_NS (2 * CAPSYM_NS_PER_MS)

/* For how long the waits count as too many, once the budget has run out. */
#define CROWD_NS (100 * CAPSYM_NS_PER_MS)

/* While the kernel samples every switch, looks only read run delays. */
#define RUN_DELAY_INTERVAL_NS (10 * CAPSYM_NS_PER_MS)

/* The kernel samples one switch a millisecond on average, and this many in a burst. */
#define NS_PER_SWITCH_SAMPLE CAPSYM_NS_PER_MS
#define MAX_SWITCH_BURST 2000
#define MIN_SWITCH_BURST 50

/* A thread is called running while it goes to sleep, so a snapshot is tried again. */
#define MAX_TRIES 3

/* A wait whose stack filled the copy gets a second snapshot if it lasts. */
#define DEEP_COPY_SIZE ((gsize)512 * 1024)
#define DEEP_WAIT_NS (20 * CAPSYM_NS_PER_MS)

/* The kernel shortens the largest copy by the size of its sample's other fields. */
#define MAX_SAMPLE_FIELDS_SIZE 1536

/* The times are those of the latest such records. */
typedef struct
{
  gint32 pid;
  gint32 tid;
  gint64 block_time;
  gint64 switch_in_time;
  gint64 sample_time;
  gint64 run_delay_time;
  guint n_tries_left; /* for a snapshot of its current wait */
  gboolean is_deep;   /* its last stack filled the copy */
  gboolean is_due;    /* it is in `due` */
} Thread;

struct _CapsymWaitWatcher
{
  CapsymPerfEvents *events;
  CapsymInterpreters *interpreters;
  CapsymPerfQueue *queue;
  CapsymThreadProber *prober;
  GHashTable *threads; /* by tid */
  GQueue due;          /* the tids of the threads that may need a look */
  GRand *random;
  gint64 last_poll; /* 0 before the first */
  gint64 next_look;
  gint64 budget_ns;
  gint64 crowd_end;
  gint64 switch_credit_ns; /* grows with time, and each sampled switch costs some */
  guint64 n_refused;
};

CapsymWaitWatcher *
capsym_wait_watcher_new (CapsymPerfEvents *events, CapsymSession *session, CapsymPerfQueue *queue)
{
  CapsymWaitWatcher *self = g_new0 (CapsymWaitWatcher, 1);

  self->events = events;
  self->interpreters = session->interpreters;
  self->queue = queue;
  self->prober = capsym_thread_prober_new (session, &events->attrs, queue);
  self->threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->random = g_rand_new ();
  self->budget_ns = MAX_BUDGET_NS;
  self->switch_credit_ns = MAX_SWITCH_BURST * NS_PER_SWITCH_SAMPLE;
  return self;
}

void
capsym_wait_watcher_free (CapsymWaitWatcher *self)
{
  capsym_thread_prober_free (self->prober);
  g_hash_table_unref (self->threads);
  g_queue_clear (&self->due);
  g_rand_free (self->random);
  g_free (self);
}

static void
make_due (CapsymWaitWatcher *self, Thread *thread)
{
  if (!thread->is_due)
    g_queue_push_tail (&self->due, GINT_TO_POINTER (thread->tid));
  thread->is_due = TRUE;
}

/* Also for a thread whose state is not known, which a snapshot then finds out. */
static void
note_block (CapsymWaitWatcher *self, Thread *thread, gint64 time)
{
  if (time < thread->block_time)
    return;
  thread->block_time = time;
  thread->n_tries_left = MAX_TRIES;
  thread->is_deep &= thread->sample_time > thread->switch_in_time;
  make_due (self, thread);
}

static void
add_thread (CapsymWaitWatcher *self, gint32 pid, gint32 tid, gint64 time)
{
  Thread *thread = g_hash_table_lookup (self->threads, GINT_TO_POINTER (tid));

  if (thread == NULL)
    g_hash_table_insert (self->threads, GINT_TO_POINTER (tid), thread = g_new0 (Thread, 1));
  thread->pid = pid;
  thread->tid = tid;
  note_block (self, thread, time);
}

void
capsym_wait_watcher_note_gap (CapsymWaitWatcher *self, gint64 start, gint64 end)
{
  GHashTableIter iter;
  Thread *thread;

  capsym_perf_queue_push_own (self->queue, CAPSYM_RECORD_SWITCH_GAP, start, 0, 0, &end, sizeof end);

  g_hash_table_iter_init (&iter, self->threads);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *)&thread))
    {
      thread->sample_time = 0;
      note_block (self, thread, end);
    }
}

static void
notice_thread (CapsymWaitWatcher *self, Thread *thread, const CapsymPerfRecord *record)
{
  if (record->type == PERF_RECORD_EXIT)
    g_hash_table_remove (self->threads, GINT_TO_POINTER (record->tid));

  else if (!capsym_perf_record_is_switch (record))
    return;
  else if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
    {
      thread->switch_in_time = MAX (thread->switch_in_time, record->time);
      make_due (self, thread);
    }
  else if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT))
    note_block (self, thread, record->time);
}

void
capsym_wait_watcher_notice (CapsymWaitWatcher *self, const CapsymPerfRecord *record)
{
  Thread *thread;

  if (record->pid <= 0 || record->tid <= 0)
    return;
  if (record->type == PERF_RECORD_FORK
      || (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC)))
    add_thread (self, record->pid, record->tid, record->time);
  else if ((thread = g_hash_table_lookup (self->threads, GINT_TO_POINTER (record->tid))) != NULL)
    notice_thread (self, thread, record);
}

gboolean
capsym_wait_watcher_takes_sample (CapsymWaitWatcher *self, const CapsymPerfRecord *record)
{
  Thread *thread = g_hash_table_lookup (self->threads, GINT_TO_POINTER (record->tid));

  self->switch_credit_ns -= NS_PER_SWITCH_SAMPLE;

  /* Only a snapshot has an interpreter's frames. */
  if (capsym_interpreters_contains (self->interpreters, record->pid))
    return FALSE;
  if (thread != NULL && record->time > thread->sample_time)
    {
      thread->sample_time = record->time;
      thread->is_deep = record->sample.stack.left + MAX_SAMPLE_FIELDS_SIZE
                        > self->events->attrs.switches.attr.sample_stack_user;
    }
  return TRUE;
}

/* Finds the threads that were there before the recording. The command is found by its exec. */
static void
find_threads (CapsymWaitWatcher *self, gint64 time)
{
  const CapsymPerfEvents *events = self->events;
  const gboolean is_system = events->scope == CAPSYM_SCOPE_SYSTEM;
  g_autoptr (GArray) pids = is_system ? capsym_proc_list_processes () : g_array_ref (events->pids);

  for (guint i = 0; i < pids->len; i++)
    {
      const gint32 pid = g_array_index (pids, gint32, i);
      g_autoptr (GArray) tids = capsym_proc_list_threads (pid);

      for (guint n = 0; n < tids->len && (pid != events->command_pid || is_system); n++)
        {
          const gint32 tid = g_array_index (tids, gint32, n);

          capsym_perf_queue_push_own (self->queue, CAPSYM_RECORD_THREAD_FOUND, time, pid, tid, "",
                                      0);
          add_thread (self, pid, tid, time);
          ((Thread *)g_hash_table_lookup (self->threads, GINT_TO_POINTER (tid)))->sample_time = 0;
        }
    }
}

static gboolean
needs_snapshot (const Thread *thread)
{
  return thread->n_tries_left > 0 && thread->block_time > thread->switch_in_time
         && (thread->is_deep || thread->sample_time <= thread->switch_in_time);
}

static gboolean
needs_run_delay (const Thread *thread)
{
  return thread->switch_in_time >= thread->run_delay_time;
}

/* Returns FALSE if the thread has gone. */
static gboolean
take_snapshot (CapsymWaitWatcher *self, Thread *thread)
{
  const CapsymSnapshotResult result = capsym_thread_prober_take_snapshot (
      self->prober, thread->pid, thread->tid,
      thread->is_deep ? DEEP_COPY_SIZE : CAPSYM_MAX_STACK_SIZE);

  self->n_refused += result == CAPSYM_SNAPSHOT_REFUSED && !thread->is_deep;
  if (result == CAPSYM_SNAPSHOT_RUNNING)
    thread->n_tries_left--;
  else if (result == CAPSYM_SNAPSHOT_FULL && !thread->is_deep)
    thread->is_deep = TRUE;
  else
    thread->n_tries_left = 0;
  return result != CAPSYM_SNAPSHOT_GONE;
}

/* When the budget runs low, what is left of it goes to the waits that have proved long. */
static void
look_at_thread (CapsymWaitWatcher *self, Thread *thread, gint64 now, gboolean is_last)
{
  const gboolean is_short_of_time = self->budget_ns < MAX_BUDGET_NS / 2 && !is_last;
  const gint64 least_wait_ns = thread->is_deep    ? DEEP_WAIT_NS
                               : is_short_of_time ? CAPSYM_LONG_WAIT_NS / 2
                                                  : 0;

  thread->is_due = FALSE;
  if (needs_snapshot (thread) && (now - thread->block_time >= least_wait_ns || least_wait_ns == 0)
      && !take_snapshot (self, thread))
    {
      g_hash_table_remove (self->threads, GINT_TO_POINTER (thread->tid));
      return;
    }
  if (needs_run_delay (thread)
      && (is_last
          || now - thread->run_delay_time >= RUN_DELAY_INTERVAL_NS * (is_short_of_time ? 20 : 1)))
    {
      thread->run_delay_time = now;
      capsym_thread_prober_read_run_delay (self->prober, thread->pid, thread->tid);
    }
  if (needs_snapshot (thread) || needs_run_delay (thread))
    make_due (self, thread);
}

/* Returns whether it got through all threads that were due. */
static gboolean
look (CapsymWaitWatcher *self, gint64 now, gboolean is_last)
{
  const gint64 deadline = capsym_now () + MIN (self->budget_ns, MAX_LOOK_NS);
  const gint64 cpu_start = self->due.length > 0 ? capsym_clock_ns (CLOCK_THREAD_CPUTIME_ID) : 0;
  guint n_left = self->due.length;

  for (; n_left > 0 && (is_last || capsym_now () < deadline); n_left--)
    {
      Thread *thread = g_hash_table_lookup (self->threads, g_queue_pop_head (&self->due));

      if (thread != NULL)
        look_at_thread (self, thread, now, is_last);
    }
  if (cpu_start != 0)
    self->budget_ns -= capsym_clock_ns (CLOCK_THREAD_CPUTIME_ID) - cpu_start;
  if (n_left > 0 && self->budget_ns < MAX_BUDGET_NS / 2 && now > self->crowd_end - CROWD_NS / 2)
    {
      self->crowd_end = now + CROWD_NS;
      capsym_perf_queue_push_own (self->queue, CAPSYM_RECORD_CROWDED, now, 0, 0, &self->crowd_end,
                                  sizeof self->crowd_end);
    }
  return n_left == 0;
}

/* Turning the events on takes a system call for each, so with many it is done less often. */
static void
limit_switch_samples (CapsymWaitWatcher *self)
{
  const gint64 least_burst
      = CLAMP (self->events->opened->len / 4, MIN_SWITCH_BURST, MAX_SWITCH_BURST);

  if (self->switch_credit_ns <= 0 || self->switch_credit_ns >= least_burst * NS_PER_SWITCH_SAMPLE)
    capsym_perf_events_sample_switches (self->events, self->switch_credit_ns > 0);
  if (!self->events->samples_switches
      && self->next_look > self->last_poll + 2 * CAPSYM_SNAPSHOT_INTERVAL_NS)
    self->next_look = self->last_poll;
}

gint64
capsym_wait_watcher_poll (CapsymWaitWatcher *self, gint64 now, gboolean is_last)
{
  const gint64 elapsed_ns = self->last_poll != 0 ? now - self->last_poll : 0;

  if (self->last_poll == 0)
    find_threads (self, now);
  self->last_poll = now;
  self->budget_ns = MIN (self->budget_ns + elapsed_ns / BUDGET_DIVISOR, MAX_BUDGET_NS);
  self->switch_credit_ns
      = MIN (self->switch_credit_ns + elapsed_ns, MAX_SWITCH_BURST * NS_PER_SWITCH_SAMPLE);
  limit_switch_samples (self);
  if (now < self->next_look && !is_last)
    return self->next_look;

  const gboolean is_done = look (self, now, is_last);
  const gint32 interval_ns = is_done && self->events->samples_switches
                                     && !capsym_interpreters_contains (self->interpreters, 0)
                                 ? RUN_DELAY_INTERVAL_NS
                                 : CAPSYM_SNAPSHOT_INTERVAL_NS;

  /* At random steps, so that the looks do not fall in step with the program. */
  return self->next_look
         = now + g_rand_int_range (self->random, interval_ns / 2, interval_ns * 3 / 2);
}

guint64
capsym_wait_watcher_get_n_refused (const CapsymWaitWatcher *self)
{
  return self->n_refused;
}
