/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-script-sampler-private.h"

#include "record/capsym-time-slice-private.h"
#include "record/capsym-wake-policy-private.h"
#include "unwind/capsym-machine-private.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>

/* It goes to our own threads alone, which block it. By default it does nothing. */
#define WAKE_SIGNAL SIGURG

/* A reader either takes the processor at once, or waits far longer than this for its turn. */
#define MAX_DELAY_NS 200000

/* If the sampled thread has run since, this much of its stack is unlikely to be the same. */
#define COMPARED_SIZE 1024

/* A script may be about to start the next. */
#define LINGER_NS (200 * CAPSYM_NS_PER_MS)
#define PRUNE_INTERVAL_NS (2 * CAPSYM_NS_PER_SECOND)

typedef struct
{
  CapsymScriptSampler *sampler;
  guint cpu;
  const CapsymRing *ring;
  guint64 position;
  GThread *thread;
  gint32 tid;
  gboolean is_paused;
  guint64 resumed_position; /* atomic; the records before it came during a pause */

  CapsymRemoteMemory *memory;
  GArray *frames;
} Reader;

struct _CapsymScriptSampler
{
  const CapsymPerfEvents *events;
  CapsymSession *session;
  const CapsymMachine *machine;
  Reader *readers; /* by processor; one without a thread has not been needed yet */
  guint n_readers;
  guint n_armed; /* the first so many of the opened events signal their samples, unless paused */
  CapsymWakePolicy *policy; /* NULL where threads are sampled, each by its own clock */
  gint64 last_needed;
  gint64 last_prune;
  GAsyncQueue *started;
  gint should_stop; /* atomic */

  GMutex mutex;
  CapsymPerfQueue *results;
};

CapsymScriptSampler *
capsym_script_sampler_new (const CapsymPerfEvents *events, CapsymSession *session)
{
  CapsymScriptSampler *self = g_new0 (CapsymScriptSampler, 1);

  self->events = events;
  self->session = session;
  self->machine = capsym_machine_find (events->attrs.system.machine, FALSE);
  self->n_readers = events->rings->len;
  self->readers = g_new0 (Reader, self->n_readers);
  if (events->scope != CAPSYM_SCOPE_THREADS)
    self->policy = capsym_wake_policy_new (self->n_readers);
  self->started = g_async_queue_new ();
  self->results = capsym_perf_queue_new ();
  g_mutex_init (&self->mutex);
  return self;
}

static gboolean
is_stack_unchanged (const CapsymScriptSampler *self, const CapsymPerfRecord *record)
{
  const CapsymPerfSample *sample = &record->sample;
  const CapsymRegisters registers
      = capsym_machine_read_registers (self->machine, sample->regs_mask, sample->regs);
  const gsize size = MIN (sample->stack.left, COMPARED_SIZE);
  guint8 now[COMPARED_SIZE];
  guint64 sp;

  return capsym_registers_get (&registers, self->machine->sp, &sp)
         && capsym_read_process (record->tid, sp, now, size)
         && memcmp (now, sample->stack.at, size) == 0;
}

static gboolean
is_of_interpreter (const CapsymScriptSampler *self, const CapsymPerfRecord *record)
{
  return record->type == PERF_RECORD_SAMPLE && record->pid > 0
         && record->sample.stack.left > CAPSYM_SHORT_COPY_SIZE
         && capsym_interpreters_contains (self->session->interpreters, record->pid);
}

static void
read_record (const guint8 *bytes, gsize size, gpointer data)
{
  Reader *reader = data;
  CapsymScriptSampler *self = reader->sampler;
  CapsymInterpreters *interpreters = self->session->interpreters;
  GArray *frames = reader->frames;
  CapsymPerfRecord record;

  if (!capsym_perf_record_parse (&record, bytes, size,
                                 &capsym_event_attrs_get (&self->events->attrs, 0)->layout)
      || !is_of_interpreter (self, &record))
    return;

  const gboolean is_read
      = capsym_now () - record.time < MAX_DELAY_NS && sched_getcpu () == record.cpu
        && capsym_interpreters_read_stack (interpreters, record.pid, record.tid, reader->memory,
                                           capsym_session_get_writer (self->session), frames)
        && (frames->len == 0 || is_stack_unchanged (self, &record));

  capsym_interpreters_count_sample (interpreters, record.pid, is_read);
  if (!is_read || frames->len == 0)
    return;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  capsym_perf_queue_push_own (self->results, CAPSYM_RECORD_SCRIPT_FRAMES, record.time - 1,
                              record.pid, record.tid, frames->data,
                              frames->len * sizeof (CapsymScriptFrame));
}

static void
move_to_cpu (guint cpu)
{
  cpu_set_t *set = CPU_ALLOC (cpu + 1);

  CPU_ZERO_S (CPU_ALLOC_SIZE (cpu + 1), set);
  CPU_SET_S (cpu, CPU_ALLOC_SIZE (cpu + 1), set);
  sched_setaffinity (0, CPU_ALLOC_SIZE (cpu + 1), set);
  CPU_FREE (set);
}

static gpointer
run_reader (gpointer data)
{
  Reader *reader = data;
  g_autoptr (CapsymRemoteMemory) memory = reader->memory = capsym_remote_memory_new ();
  g_autoptr (GArray) frames = reader->frames
      = g_array_new (FALSE, FALSE, sizeof (CapsymScriptFrame));
  sigset_t signals;

  sigemptyset (&signals);
  sigaddset (&signals, WAKE_SIGNAL);
  pthread_sigmask (SIG_BLOCK, &signals, NULL);
  reader->tid = gettid ();
  g_async_queue_push (reader->sampler->started, reader);

  capsym_ask_for_short_time_slice ();
  move_to_cpu (reader->cpu);
  while (!g_atomic_int_get (&reader->sampler->should_stop))
    {
      const guint64 resumed = __atomic_load_n (&reader->resumed_position, __ATOMIC_RELAXED);

      reader->position
          = capsym_ring_peek (reader->ring, MAX (reader->position, resumed), read_record, reader);
      sigwaitinfo (&signals, NULL);
    }
  return NULL;
}

static const Reader *
ensure_reader (CapsymScriptSampler *self, guint cpu)
{
  Reader *reader = &self->readers[cpu];

  if (reader->thread == NULL)
    {
      const CapsymRing *ring
          = g_array_index (self->events->rings, CapsymCpuRings, cpu).by_kind[CAPSYM_RING_SAMPLES];

      *reader = (Reader){ self, cpu, ring, capsym_ring_get_head (ring) };
      reader->thread = g_thread_new ("capsym-script", run_reader, reader);
      g_async_queue_pop (self->started);
    }
  return reader;
}

/* Occurrences may come far faster than they could be read, and a short copy of the stack has no
 * place for the frames. */
static gboolean
is_worth_reading (const CapsymSampledEvent *event)
{
  return event->attr.freq && event->attr.sample_stack_user > CAPSYM_SHORT_COPY_SIZE;
}

static gboolean
wakes_reader (const CapsymOpenedEvent *event)
{
  return event->ring_kind == CAPSYM_RING_SAMPLES && is_worth_reading (event->sampled);
}

static void
set_signalling (const CapsymScriptSampler *self, const CapsymOpenedEvent *event)
{
  fcntl (event->fd, F_SETFL, self->readers[event->cpu].is_paused ? 0 : O_ASYNC);
}

static void
arm_new_events (CapsymScriptSampler *self)
{
  for (; self->n_armed < self->events->opened->len; self->n_armed++)
    {
      const CapsymOpenedEvent *event
          = &g_array_index (self->events->opened, CapsymOpenedEvent, self->n_armed);
      if (!wakes_reader (event))
        continue;

      fcntl (event->fd, F_SETOWN_EX,
             &(struct f_owner_ex){ F_OWNER_TID, ensure_reader (self, event->cpu)->tid });
      fcntl (event->fd, F_SETSIG, WAKE_SIGNAL);
      set_signalling (self, event);
    }
}

static void
set_paused (CapsymScriptSampler *self, Reader *reader, gboolean is_paused)
{
  reader->is_paused = is_paused;
  if (!is_paused)
    __atomic_store_n (&reader->resumed_position, capsym_ring_get_head (reader->ring),
                      __ATOMIC_RELAXED);
  for (guint i = 0; i < self->n_armed; i++)
    {
      const CapsymOpenedEvent *event = &g_array_index (self->events->opened, CapsymOpenedEvent, i);
      if (event->cpu == reader->cpu && wakes_reader (event))
        set_signalling (self, event);
    }
}

static void
follow_policy (CapsymScriptSampler *self, gint64 now)
{
  capsym_wake_policy_update (self->policy, now);
  for (Reader *reader = self->readers; reader < self->readers + self->n_readers; reader++)
    if (reader->thread != NULL
        && reader->is_paused != capsym_wake_policy_pauses (self->policy, reader->cpu))
      set_paused (self, reader, !reader->is_paused);
}

void
capsym_script_sampler_notice (CapsymScriptSampler *self, const CapsymSampledEvent *event,
                              const CapsymPerfRecord *record)
{
  if (self->policy == NULL || !is_worth_reading (event) || (guint)record->cpu >= self->n_readers)
    return;

  const gboolean is_on = self->n_armed > 0, is_paused = self->readers[record->cpu].is_paused;
  const gboolean is_script = is_on && is_of_interpreter (self, record);

  capsym_wake_policy_add_sample (self->policy, record, is_script, is_on && !is_paused);
  if (is_script && is_paused)
    capsym_interpreters_count_sample (self->session->interpreters, record->pid, FALSE);
}

gboolean
capsym_script_sampler_has_skewed (const CapsymScriptSampler *self)
{
  return self->policy != NULL && capsym_wake_policy_has_skewed (self->policy);
}

static void
disarm_all (CapsymScriptSampler *self)
{
  for (guint i = 0; i < self->n_armed; i++)
    fcntl (g_array_index (self->events->opened, CapsymOpenedEvent, i).fd, F_SETFL, 0);
  self->n_armed = 0;
}

gboolean
capsym_script_sampler_poll (CapsymScriptSampler *self, gint64 now, CapsymPerfQueue *queue)
{
  CapsymInterpreters *interpreters = self->session->interpreters;

  if (now - self->last_prune >= PRUNE_INTERVAL_NS)
    {
      self->last_prune = now;
      capsym_interpreters_prune (interpreters);
    }
  if (self->machine != NULL && capsym_interpreters_contains (interpreters, 0))
    {
      self->last_needed = now;
      arm_new_events (self);
      if (self->policy != NULL)
        follow_policy (self, now);
    }
  else if (now - self->last_needed > LINGER_NS)
    disarm_all (self);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  capsym_perf_queue_take_all (queue, self->results);
  return self->n_armed > 0;
}

void
capsym_script_sampler_free (CapsymScriptSampler *self)
{
  disarm_all (self);
  g_atomic_int_set (&self->should_stop, TRUE);
  for (const Reader *reader = self->readers; reader < self->readers + self->n_readers; reader++)
    if (reader->thread != NULL)
      {
        tgkill (getpid (), reader->tid, WAKE_SIGNAL);
        g_thread_join (reader->thread);
      }
  g_free (self->readers);
  g_clear_pointer (&self->policy, capsym_wake_policy_free);
  g_async_queue_unref (self->started);
  capsym_perf_queue_free (self->results);
  g_mutex_clear (&self->mutex);
  g_free (self);
}
