/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-wake-policy-private.h"

#include "process/capsym-cpu-times-private.h"

/* /proc/stat counts in hundredths of a second. */
#define LOAD_INTERVAL_NS (100 * CAPSYM_NS_PER_MS)
#define MIN_BUSY_PERCENT 75

/* The part of the recent counts that each interval keeps. */
#define DECAY 0.9

/* With a larger share of the samples, the interpreters' functions are worth the skew. */
#define MAX_NEGLIGIBLE_SHARE 0.005

/* An interpreter's sample ends its processor's pause for this many samples. */
#define LINGER_SAMPLES 20

#define MIN_CONTESTED_SAMPLES 100
#define MAX_CONTESTED_PERCENT 10

typedef struct
{
  CapsymCpuTime time; /* at the last reading */
  gboolean is_busy;
  guint64 n_since_interpreter; /* samples */

  gint32 last_tid;
  guint64 n_samples;
  guint64 n_contested; /* woke the sampler while it was busy, and found another thread */
} Cpu;

struct _CapsymWakePolicy
{
  Cpu *cpus;
  guint n_cpus;
  gint64 last_reading;
  double n_recent_samples;
  double n_recent_of_interpreters;
};

static void
read_loads (CapsymWakePolicy *self, gint64 now)
{
  g_autoptr (GArray) times = capsym_cpu_times_read ();

  for (guint i = 0; i < times->len; i++)
    {
      const CapsymCpuTime *time = &g_array_index (times, CapsymCpuTime, i);
      if ((guint)time->cpu >= self->n_cpus)
        continue;

      Cpu *cpu = &self->cpus[time->cpu];
      const gint64 busy = time->busy - cpu->time.busy, idle = time->idle - cpu->time.idle;

      cpu->is_busy = self->last_reading != 0 && 100 * busy > MIN_BUSY_PERCENT * (busy + idle);
      cpu->time = *time;
    }
  self->last_reading = now;
}

CapsymWakePolicy *
capsym_wake_policy_new (guint n_cpus)
{
  CapsymWakePolicy *self = g_new (CapsymWakePolicy, 1);

  *self = (CapsymWakePolicy){ g_new0 (Cpu, n_cpus), n_cpus };
  read_loads (self, capsym_now ());
  return self;
}

void
capsym_wake_policy_free (CapsymWakePolicy *self)
{
  g_free (self->cpus);
  g_free (self);
}

void
capsym_wake_policy_add_sample (CapsymWakePolicy *self, const CapsymPerfRecord *record,
                               gboolean is_of_interpreter, gboolean has_woken)
{
  Cpu *cpu = &self->cpus[record->cpu];

  self->n_recent_samples++;
  self->n_recent_of_interpreters += is_of_interpreter;
  cpu->n_since_interpreter = is_of_interpreter ? 0 : cpu->n_since_interpreter + 1;
  cpu->n_samples++;
  cpu->n_contested += has_woken && cpu->is_busy && record->tid != cpu->last_tid;
  cpu->last_tid = record->tid;
}

void
capsym_wake_policy_update (CapsymWakePolicy *self, gint64 now)
{
  if (now - self->last_reading < LOAD_INTERVAL_NS)
    return;

  /* There are no updates while no interpreter runs. */
  const double decay = now - self->last_reading < CAPSYM_NS_PER_SECOND ? DECAY : 0;

  self->n_recent_samples *= decay;
  self->n_recent_of_interpreters *= decay;
  read_loads (self, now);
}

gboolean
capsym_wake_policy_pauses (const CapsymWakePolicy *self, guint cpu)
{
  return self->n_recent_of_interpreters <= MAX_NEGLIGIBLE_SHARE * self->n_recent_samples
         && self->cpus[cpu].is_busy && self->cpus[cpu].n_since_interpreter >= LINGER_SAMPLES;
}

gboolean
capsym_wake_policy_has_skewed (const CapsymWakePolicy *self)
{
  for (const Cpu *cpu = self->cpus; cpu < self->cpus + self->n_cpus; cpu++)
    if (cpu->n_contested >= MIN_CONTESTED_SAMPLES
        && 100 * cpu->n_contested > MAX_CONTESTED_PERCENT * cpu->n_samples)
      return TRUE;
  return FALSE;
}
