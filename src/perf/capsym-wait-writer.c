/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/capsym-wait-writer-private.h"

/* A pool is written at the first age if it has a caught wait, and at the second in any case. */
#define POOL_AGE_NS (100 * CAPSYM_NS_PER_MS)
#define MAX_POOL_AGE_NS (500 * CAPSYM_NS_PER_MS)

/* In a crowd, longer waits are pooled too, and their pools last for so many of their lengths. */
#define MAX_CROWDED_LENGTH_NS (250 * CAPSYM_NS_PER_MS)
#define LENGTHS_IN_POOL_AGE 25

/* Waits up to this length are all in one pool. */
#define MIN_POOLED_LENGTH_NS 4096

/* The bounds of the estimated chance that a snapshot catches a short wait. */
#define MIN_CHANCE 0.001
#define MAX_CHANCE 0.9

/* Short waits of one kind whose lengths are within a factor of 1.5. */
typedef struct
{
  guint key;
  gint64 start;
  guint n_waits;
  guint n_switch_sampled;
  GArray *caught; /* CapsymWait */

  /* The sums of the others, and the time from the first of them to the end of the last. */
  CapsymWait missed;
  gint64 missed_end;
} Pool;

static gint64
get_length (const CapsymWait *wait)
{
  return wait->blocked_ns + wait->ready_ns;
}

/* A thread that is ready is no longer in the kernel function that it waited in. */
static void
skip_kernel_frames (CapsymNewSample *sample)
{
  for (; sample->n_addresses > 0 && *sample->addresses != CAPSYM_MARKER_USER; sample->addresses++)
    sample->n_addresses--;
}

static void
write_part (const CapsymWaitWriter *self, const CapsymWait *wait, guint event_id, gint64 time,
            gint64 duration_ns, gint64 weight)
{
  gsize size = 0;
  const guint64 *addresses
      = wait->stack.addresses != NULL ? g_bytes_get_data (wait->stack.addresses, &size) : NULL;
  CapsymNewSample sample = { time,
                             wait->cpu,
                             self->pid,
                             self->tid,
                             addresses,
                             size / sizeof *addresses,
                             wait->stack.end,
                             event_id,
                             TRUE,
                             weight,
                             duration_ns };

  if (event_id == self->events->ready_id)
    skip_kernel_frames (&sample);
  if (weight > 0)
    capsym_writer_write_sample (self->events->writer, &sample);
}

/* @wait also stands for the part @share of @missed. Frees its stack. */
static void
write_wait (const CapsymWaitWriter *self, const CapsymWait *wait, const CapsymWait *missed,
            double share)
{
  write_part (self, wait, self->events->wait_id, wait->start, wait->blocked_ns,
              wait->blocked_ns + (gint64)(share * (double)missed->blocked_ns));
  write_part (self, wait, self->events->ready_id, wait->start + wait->blocked_ns, wait->ready_ns,
              wait->ready_ns + (gint64)(share * (double)missed->ready_ns));
  g_bytes_unref (wait->stack.addresses);
}

/* The missed time that is to be expected for each caught wait like @wait. The kernel samples a
 * switch whatever follows it, but a snapshot is more likely to fall into a longer wait. */
static double
estimate_missed_time (const Pool *pool, const CapsymWait *wait)
{
  const double by_switch = (double)pool->n_switch_sampled / pool->n_waits;
  const double by_snapshot
      = (double)(wait->blocked_ns - wait->stack.snapshot_ns) / CAPSYM_SNAPSHOT_INTERVAL_NS;
  const double chance = by_switch + (1 - by_switch) * MAX (by_snapshot, 0);

  return (double)MAX (get_length (wait), 1) * (1 / CLAMP (chance, MIN_CHANCE, MAX_CHANCE) - 1);
}

static void
write_pool (const CapsymWaitWriter *self, Pool *pool)
{
  const CapsymWait *caught = (const CapsymWait *)pool->caught->data, *missed = &pool->missed;
  const gint64 missed_span = pool->missed_end - missed->start;
  double sum = 0;

  for (guint i = 0; i < pool->caught->len; i++)
    sum += estimate_missed_time (pool, &caught[i]);
  for (guint i = 0; i < pool->caught->len; i++)
    write_wait (self, &caught[i], missed, estimate_missed_time (pool, &caught[i]) / sum);
  if (pool->caught->len == 0)
    {
      write_part (self, missed, self->events->wait_id, missed->start, missed_span,
                  missed->blocked_ns);
      write_part (self, missed, self->events->ready_id, missed->start, missed_span,
                  missed->ready_ns);
    }
  *pool = (Pool){ pool->key, .caught = g_array_set_size (pool->caught, 0) };
}

/* The position of the length's highest bit, the bit after that, and the kind of wait. */
static guint
get_pool_key (const CapsymWait *wait)
{
  const guint length = MAX (get_length (wait), MIN_POOLED_LENGTH_NS),
              n_bits = g_bit_storage (length);
  return n_bits << 2 | (length >> (n_bits - 2) & 1) << 1 | wait->is_preemption;
}

static Pool *
ensure_pool (CapsymWaitWriter *self, guint key)
{
  if (self->pools == NULL)
    self->pools = g_array_new (FALSE, FALSE, sizeof (Pool));
  for (guint i = 0; i < self->pools->len; i++)
    if (g_array_index (self->pools, Pool, i).key == key)
      return &g_array_index (self->pools, Pool, i);

  g_array_append_vals (
      self->pools, &(Pool){ key, .caught = g_array_new (FALSE, FALSE, sizeof (CapsymWait)) }, 1);
  return &g_array_index (self->pools, Pool, self->pools->len - 1);
}

static void
add_to_pool (Pool *pool, const CapsymWait *wait)
{
  if (pool->n_waits++ == 0)
    pool->start = wait->start;
  if (wait->stack.addresses != NULL)
    {
      pool->n_switch_sampled += wait->stack.snapshot_ns == 0;
      g_array_append_vals (pool->caught, wait, 1);
      return;
    }

  if (get_length (&pool->missed) == 0)
    pool->missed = (CapsymWait){ wait->start, .cpu = -1 };
  pool->missed.blocked_ns += wait->blocked_ns;
  pool->missed.ready_ns += wait->ready_ns;
  pool->missed_end = wait->start + get_length (wait);
}

void
capsym_wait_writer_add (CapsymWaitWriter *self, const CapsymWait *wait)
{
  if (get_length (wait) >= (wait->is_in_crowd ? MAX_CROWDED_LENGTH_NS : CAPSYM_LONG_WAIT_NS))
    {
      write_wait (self, wait, wait, 0);
      return;
    }

  Pool *pool = ensure_pool (self, get_pool_key (wait));
  const gint64 stretch = MAX (1, get_length (wait) * LENGTHS_IN_POOL_AGE / POOL_AGE_NS);

  if (pool->n_waits > 0
      && wait->start - pool->start
             >= stretch * (pool->caught->len > 0 ? POOL_AGE_NS : MAX_POOL_AGE_NS))
    write_pool (self, pool);
  add_to_pool (pool, wait);
}

void
capsym_wait_writer_flush (CapsymWaitWriter *self)
{
  g_autoptr (GArray) pools = g_steal_pointer (&self->pools);

  for (guint i = 0; pools != NULL && i < pools->len; i++)
    {
      write_pool (self, &g_array_index (pools, Pool, i));
      g_array_unref (g_array_index (pools, Pool, i).caught);
    }
}
