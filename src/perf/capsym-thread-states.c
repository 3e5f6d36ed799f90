/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/capsym-thread-states-private.h"

#include "capture/capsym-event-private.h"
#include "perf/capsym-wait-writer-private.h"

/* Running time that no sample claims is written in stretches of about this length. */
#define UNSAMPLED_SPAN_NS (100 * CAPSYM_NS_PER_MS)

#define MAX_HELD_WAITS 8192

typedef enum
{
  UNKNOWN, /* the next record shows what it was */
  RUNNING,
  READY,
  BLOCKED, /* or woken and not yet running, which no switch record tells */
} State;

typedef struct
{
  CapsymWaitWriter waits;
  State state;
  gint64 since;
  gint32 cpu;            /* that it last left */
  CapsymWaitStack stack; /* of its wait; while it runs, of the switch that is about to come */

  gint64 unsampled_ns; /* running time, within the next two */
  gint64 unsampled_from;
  gint64 unsampled_until;

  /* Ended waits are held until the next run delay tells how much of them the thread was ready. */
  GArray *held;         /* CapsymWait, or NULL while no run delay is known */
  guint64 run_delay_ns; /* the last total */
  gint64 preempted_ns;  /* since then */
} Thread;

struct _CapsymThreadStates
{
  CapsymStateEvents events;
  gint64 running_period_ns;
  gboolean is_live;
  gint64 gap_end;
  gint64 crowd_end;
  GHashTable *threads;        /* by tid */
  GHashTable *last_cpu_times; /* gint64 by processor: the time of its last switch */
};

static guint
add_event (CapsymWriter *writer, const char *name)
{
  return capsym_writer_add_event (writer, name, CAPSYM_UNIT_NANOSECONDS, 0, 0);
}

CapsymThreadStates *
capsym_thread_states_new (CapsymWriter *writer, gint64 running_period_ns, gboolean is_live)
{
  CapsymThreadStates *self = g_new0 (CapsymThreadStates, 1);

  self->events.writer = writer;
  self->events.running_id = add_event (writer, CAPSYM_EVENT_RUNNING);
  self->events.ready_id = add_event (writer, CAPSYM_EVENT_READY);
  self->events.wait_id = add_event (writer, CAPSYM_EVENT_WAIT);
  self->running_period_ns = running_period_ns;
  self->is_live = is_live;
  self->threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->last_cpu_times = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return self;
}

/* Writes @weight of the thread's unsampled running time. */
static void
write_running (Thread *thread, CapsymNewSample sample, gint64 weight)
{
  if (weight <= 0)
    return;

  sample.pid = thread->waits.pid;
  sample.tid = thread->waits.tid;
  sample.event_id = thread->waits.events->running_id;
  sample.has_weight = TRUE;
  sample.weight = weight;
  capsym_writer_write_sample (thread->waits.events->writer, &sample);
  thread->unsampled_ns -= weight;
}

static void
write_unsampled (Thread *thread, gint64 kept_ns)
{
  write_running (
      thread,
      (CapsymNewSample){ thread->unsampled_from, -1,
                         .duration_ns = thread->unsampled_until - thread->unsampled_from },
      thread->unsampled_ns - kept_ns);
}

static void
add_running_time (const CapsymThreadStates *self, Thread *thread, gint64 until)
{
  /* One period is kept, for the next sample. */
  if (thread->since - thread->unsampled_from >= UNSAMPLED_SPAN_NS)
    {
      write_unsampled (thread, self->running_period_ns);
      thread->unsampled_from = thread->since;
    }
  thread->unsampled_ns += until - thread->since;
  thread->unsampled_until = until;
}

/* Moves @ready_ns from the blocked to the ready part of the held waits, and writes them. */
static void
release_waits (Thread *thread, gint64 ready_ns)
{
  CapsymWait *waits = (CapsymWait *)thread->held->data;
  gint64 blocked_ns = 0;

  for (guint i = 0; i < thread->held->len; i++)
    blocked_ns += waits[i].blocked_ns;

  const double part = (double)MIN (ready_ns, blocked_ns) / (double)MAX (blocked_ns, 1);

  for (guint i = 0; i < thread->held->len; i++)
    {
      const gint64 moved_ns = (gint64)(part * (double)waits[i].blocked_ns);

      waits[i].blocked_ns -= moved_ns;
      waits[i].ready_ns += moved_ns;
      capsym_wait_writer_add (&thread->waits, &waits[i]);
    }
  g_array_set_size (thread->held, 0);
}

static void
forget_run_delay (Thread *thread)
{
  if (thread->held != NULL)
    release_waits (thread, 0);
  g_clear_pointer (&thread->held, g_array_unref);
}

/* The kernel's run delay is all the time that a thread was ready. What preemptions do not explain
 * of it passed between a wakeup and the switch in. */
static void
add_run_delay (Thread *thread, guint64 total_ns)
{
  const gint64 growth_ns = (gint64)(total_ns - thread->run_delay_ns);
  gint64 unexplained_ns = 0;

  if (thread->held == NULL)
    thread->held = g_array_new (FALSE, FALSE, sizeof (CapsymWait));
  else
    unexplained_ns = growth_ns - thread->preempted_ns;
  release_waits (thread, MAX (unexplained_ns, 0));
  thread->run_delay_ns = total_ns;

  /* A preemption that ended just after the total was read is in the next one. */
  thread->preempted_ns = CLAMP (-unexplained_ns, 0, CAPSYM_LONG_WAIT_NS);
}

static void
add_wait (const CapsymThreadStates *self, Thread *thread, gint64 until)
{
  CapsymWait wait = { thread->since, .is_preemption = thread->state == READY,
                      .is_in_crowd = thread->since < self->crowd_end, .cpu = thread->cpu,
                      .stack = thread->stack };

  *(wait.is_preemption ? &wait.ready_ns : &wait.blocked_ns) = until - thread->since;
  thread->stack = (CapsymWaitStack){ NULL };
  thread->preempted_ns += wait.ready_ns;
  if (thread->held != NULL && thread->held->len == MAX_HELD_WAITS)
    forget_run_delay (thread);
  if (thread->held != NULL)
    g_array_append_val (thread->held, wait);
  else
    capsym_wait_writer_add (&thread->waits, &wait);
}

static void
change_state (const CapsymThreadStates *self, Thread *thread, State state, gint64 time)
{
  time = MAX (time, thread->since);
  if (thread->state == RUNNING)
    add_running_time (self, thread, time);
  else if (thread->state != UNKNOWN)
    add_wait (self, thread, time);
  thread->state = state;
  thread->since = time;
}

static void
set_stack (Thread *thread, const CapsymPerfStack *stack, gint64 snapshot_ns)
{
  g_bytes_unref (thread->stack.addresses);
  thread->stack = stack == NULL
                      ? (CapsymWaitStack){ NULL }
                      : (CapsymWaitStack){ g_bytes_new (stack->addresses,
                                                        stack->depth * sizeof *stack->addresses),
                                           stack->end, snapshot_ns };
}

/* Writes all that is known of the thread up to @time, after which its state is unknown. */
static void
close_thread (const CapsymThreadStates *self, Thread *thread, gint64 time)
{
  change_state (self, thread, UNKNOWN, time);
  set_stack (thread, NULL, 0);
  write_unsampled (thread, 0);
  forget_run_delay (thread);
  capsym_wait_writer_flush (&thread->waits);
}

static Thread *
add_thread (CapsymThreadStates *self, const CapsymPerfRecord *record, State state)
{
  Thread *old = g_hash_table_lookup (self->threads, GINT_TO_POINTER (record->tid));
  Thread *thread = g_new (Thread, 1);
  const gboolean is_in_gap = record->time < self->gap_end;

  if (old != NULL)
    close_thread (self, old, old->since);
  *thread = (Thread){ { &self->events, record->pid, record->tid },
                      is_in_gap ? UNKNOWN : state,
                      MAX (record->time, self->gap_end),
                      -1,
                      .unsampled_from = record->time };
  g_hash_table_insert (self->threads, GINT_TO_POINTER (record->tid), thread);
  return thread;
}

/* The thread is known to be running at @time. If it was thought to wait, a record is missing, and
 * when the wait ended is not known. */
static void
notice_running (Thread *thread, gint64 time)
{
  if (thread->state == READY || thread->state == BLOCKED)
    {
      set_stack (thread, NULL, 0);
      thread->since = MAX (thread->since, time);
    }
  thread->state = RUNNING;
}

static void
add_switch (CapsymThreadStates *self, Thread *thread, const CapsymPerfRecord *record)
{
  if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
    {
      notice_running (thread, record->time);
      thread->cpu = record->cpu;
      change_state (self, thread,
                    record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? READY : BLOCKED,
                    record->time);
      return;
    }

  /* It cannot have been running, so the switch out is missing. */
  if (thread->state == RUNNING)
    {
      thread->state = UNKNOWN;
      set_stack (thread, NULL, 0);
    }
  else if (thread->state == UNKNOWN)
    thread->state = BLOCKED;
  change_state (self, thread, RUNNING, record->time);
}

/* A snapshot counts only if one wait lasted from its start to its end. It may complete a cut stack.
 */
static void
add_snapshot (Thread *thread, const CapsymPerfRecord *record, const CapsymPerfStack *stack)
{
  const gint64 snapshot_ns = (gint64)MAX (record->sample.period, 1);

  if (thread->since > record->time - snapshot_ns)
    return;
  if (thread->state == UNKNOWN)
    thread->state = BLOCKED;
  if (thread->state == BLOCKED
      && (thread->stack.addresses == NULL
          || (thread->stack.end == CAPSYM_STACK_END_CUT && stack->end != CAPSYM_STACK_END_CUT
              && stack->end != CAPSYM_STACK_END_UNKNOWN)))
    set_stack (thread, stack, snapshot_ns);
}

static void
add_sample (const CapsymThreadStates *self, Thread *thread, const CapsymPerfRecord *record,
            const CapsymPerfStack *stack)
{
  if (record->sample.role == CAPSYM_ROLE_SNAPSHOT)
    add_snapshot (thread, record, stack);
  else if (record->sample.role == CAPSYM_ROLE_SWITCH)
    {
      notice_running (thread, record->time);
      set_stack (thread, stack, 0);
    }

  /* A sample between the two records of a switch is left to the unsampled time. */
  else if (record->sample.role == CAPSYM_ROLE_PROCESSOR && thread->state <= RUNNING)
    {
      thread->state = RUNNING;
      change_state (self, thread, RUNNING, record->time);
      write_running (thread,
                     (CapsymNewSample){ record->time, record->cpu, .addresses = stack->addresses,
                                        .n_addresses = stack->depth, .stack_end = stack->end },
                     MIN (thread->unsampled_ns, self->running_period_ns));
    }
}

static gint64 *
get_last_cpu_time (CapsymThreadStates *self, gint32 cpu)
{
  gint64 *time = g_hash_table_lookup (self->last_cpu_times, GINT_TO_POINTER (cpu));

  if (time == NULL)
    g_hash_table_insert (self->last_cpu_times, GINT_TO_POINTER (cpu), time = g_new0 (gint64, 1));
  return time;
}

/* Any thread may have run or blocked unseen between the two times. */
static void
add_gap (CapsymThreadStates *self, gint64 start, gint64 end)
{
  GHashTableIter iter;
  Thread *thread;

  g_hash_table_iter_init (&iter, self->threads);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *)&thread))
    {
      close_thread (self, thread, start);
      thread->since = MAX (thread->since, end);
    }
  self->gap_end = MAX (self->gap_end, end);
}

/* Closes and removes the threads of process @pid, or all if that is 0. */
static void
remove_threads (CapsymThreadStates *self, gint32 pid, gint64 time)
{
  GHashTableIter iter;
  Thread *thread;

  g_hash_table_iter_init (&iter, self->threads);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *)&thread))
    if (pid == 0 || thread->waits.pid == pid)
      {
        close_thread (self, thread, time);
        g_hash_table_iter_remove (&iter);
      }
}

/* Only these records introduce a thread, since one that has exited still switches a few times. */
static void
introduce_thread (CapsymThreadStates *self, const CapsymPerfRecord *record)
{
  if (record->type == PERF_RECORD_FORK)
    {
      Thread *thread = add_thread (self, record, READY);

      if (self->is_live && thread->state == READY)
        add_run_delay (thread, 0);
    }

  /* Any thread that executes a program takes over the main thread's id. */
  else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
    {
      remove_threads (self, record->pid, record->time);
      add_thread (self, record, RUNNING);
    }
  else if (record->type == PERF_RECORD_COMM || record->type == CAPSYM_RECORD_THREAD_FOUND)
    add_thread (self, record, UNKNOWN);
}

static guint64
get_number (const CapsymPerfRecord *record)
{
  CapsymCursor data = record->data;
  return capsym_cursor_u64 (&data);
}

void
capsym_thread_states_add (CapsymThreadStates *self, const CapsymPerfRecord *record,
                          const CapsymPerfStack *stack)
{
  Thread *thread = g_hash_table_lookup (self->threads, GINT_TO_POINTER (record->tid));

  if (capsym_perf_record_is_switch (record) && !self->is_live)
    *get_last_cpu_time (self, record->cpu) = record->time;

  if (record->type == CAPSYM_RECORD_SWITCH_GAP)
    add_gap (self, record->time, (gint64)get_number (record));
  else if (record->type == CAPSYM_RECORD_CROWDED)
    self->crowd_end = (gint64)get_number (record);
  else if (record->type == PERF_RECORD_LOST && !self->is_live)
    add_gap (self, *get_last_cpu_time (self, record->cpu), record->time);
  else if (record->pid <= 0 || record->tid <= 0)
    return;
  else if (thread == NULL || record->type == PERF_RECORD_FORK
           || record->type == CAPSYM_RECORD_THREAD_FOUND)
    introduce_thread (self, record);
  else if (record->time < self->gap_end && record->type != PERF_RECORD_EXIT)
    return;
  else if (capsym_perf_record_is_switch (record))
    add_switch (self, thread, record);
  else if (record->type == PERF_RECORD_SAMPLE)
    add_sample (self, thread, record, stack);
  else if (record->type == CAPSYM_RECORD_RUN_DELAY)
    add_run_delay (thread, get_number (record));
  else if (record->type == PERF_RECORD_EXIT)
    {
      notice_running (thread, record->time);
      close_thread (self, thread, record->time);
      g_hash_table_remove (self->threads, GINT_TO_POINTER (record->tid));
    }
}

void
capsym_thread_states_ensure_thread (CapsymThreadStates *self, gint64 time, gint32 pid, gint32 tid)
{
  if (!g_hash_table_contains (self->threads, GINT_TO_POINTER (tid)))
    add_thread (self, &(CapsymPerfRecord){ .time = time, .pid = pid, .tid = tid }, UNKNOWN);
}

static void
cut_thread (const CapsymThreadStates *self, Thread *thread, gint64 time)
{
  const CapsymWaitStack stack = thread->stack;

  if ((thread->state == READY || thread->state == BLOCKED) && stack.addresses != NULL)
    g_bytes_ref (stack.addresses);
  if (thread->state != UNKNOWN)
    change_state (self, thread, thread->state, time);
  thread->stack = stack;

  write_unsampled (thread, 0);
  thread->unsampled_from = thread->since;
  if (thread->held != NULL)
    release_waits (thread, 0);
  capsym_wait_writer_flush (&thread->waits);
}

void
capsym_thread_states_cut (CapsymThreadStates *self, gint64 time)
{
  GHashTableIter iter;
  Thread *thread;

  g_hash_table_iter_init (&iter, self->threads);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *)&thread))
    cut_thread (self, thread, time);
}

void
capsym_thread_states_finish (CapsymThreadStates *self, gint64 end_time)
{
  remove_threads (self, 0, end_time);
  g_hash_table_unref (self->threads);
  g_hash_table_unref (self->last_cpu_times);
  g_free (self);
}
