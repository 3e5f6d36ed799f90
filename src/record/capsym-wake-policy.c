/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-wake-policy-private.h"

#include "process/capsym-cpu-times-private.h"

/* /proc/stat counts in hundredths of a second. */
#define LOAD_INTERVAL_NS (100 * CAPSYM_NS_PER_MS)
#define MIN_BUSY_PERCENT 75

/* The part of the counts that each interval keeps, so that they cover about the last second. */
#define DECAY 0.9

/* With a larger share of the samples, the interpreters' functions are worth the skew. */
#define MAX_NEGLIGIBLE_SHARE 0.005

/* An interpreter's sample ends its processor's pause for this many samples. */
#define LINGER_SAMPLES 20

#define MIN_SAMPLES_TO_JUDGE 500
#define MAX_CONTESTED_SHARE 0.2

typedef struct
{
  CapsymCpuTime time; /* at the last reading */
  gboolean is_busy;
  gboolean is_paused;
  guint64 n_since_interpreter; /* samples */
  gint32 last_pid;
} Cpu;

struct _CapsymWakePolicy
{
  Cpu *cpus;
  guint n_cpus;
  gint64 last_reading;

  double n_samples;
  double n_of_interpreters;
  double n_contested; /* woke the sampler on a busy processor that had changed process */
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
                               gboolean is_of_interpreter)
{
  Cpu *cpu = &self->cpus[record->cpu];

  self->n_samples++;
  self->n_of_interpreters += is_of_interpreter;
  self->n_contested += cpu->is_busy && !cpu->is_paused && record->pid != cpu->last_pid;
  cpu->n_since_interpreter = is_of_interpreter ? 0 : cpu->n_since_interpreter + 1;
  cpu->last_pid = record->pid;
}

void
capsym_wake_policy_update (CapsymWakePolicy *self, gint64 now)
{
  if (now - self->last_reading >= LOAD_INTERVAL_NS)
    {
      read_loads (self, now);
      self->n_samples *= DECAY;
      self->n_of_interpreters *= DECAY;
      self->n_contested *= DECAY;
    }

  const gboolean may_pause = self->n_of_interpreters <= MAX_NEGLIGIBLE_SHARE * self->n_samples;

  for (Cpu *cpu = self->cpus; cpu < self->cpus + self->n_cpus; cpu++)
    cpu->is_paused = may_pause && cpu->is_busy && cpu->n_since_interpreter >= LINGER_SAMPLES;
}

gboolean
capsym_wake_policy_pauses (const CapsymWakePolicy *self, guint cpu)
{
  return self->cpus[cpu].is_paused;
}

gboolean
capsym_wake_policy_is_skewing (const CapsymWakePolicy *self)
{
  return self->n_samples >= MIN_SAMPLES_TO_JUDGE
         && self->n_contested > MAX_CONTESTED_SHARE * self->n_samples;
}
