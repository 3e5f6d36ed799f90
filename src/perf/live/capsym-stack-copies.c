/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/live/capsym-stack-copies-private.h"

#define SMALL_RING_SIZE CAPSYM_MIB
#define MEDIUM_RING_SIZE (4 * CAPSYM_MIB)
#define LARGE_RING_SIZE (8 * CAPSYM_MIB)
#define MAX_SIZE_OF_ALL_RINGS (128 * CAPSYM_MIB)

/* On a busy machine the reader may wait this long for a processor, and the ring must last. */
#define READER_DELAY_MS 30

/* What the kernel may copy in a second on one processor, and on all when it samples them all. */
#define MAX_RATE_OF_PROCESSOR (64 * CAPSYM_MIB)
#define MAX_RATE_OF_SYSTEM (1024 * CAPSYM_MIB)

/* A ring of copies holds this many, to last through a burst of occurrences. */
#define MIN_COPIES_IN_RING 16

static gboolean
has_occurrences (const CapsymEventAttrs *attrs)
{
  for (guint i = 0; i < attrs->sampled->len; i++)
    if (!capsym_event_attrs_get (attrs, i)->attr.freq)
      return TRUE;
  return FALSE;
}

static guint64
sum_frequencies (const CapsymEventAttrs *attrs)
{
  guint64 sum = 0;

  for (guint i = 0; i < attrs->sampled->len; i++)
    {
      const struct perf_event_attr *attr = &capsym_event_attrs_get (attrs, i)->attr;
      sum += attr->freq ? attr->sample_freq : 0;
    }
  return sum;
}

CapsymRingRequest
capsym_stack_copies_plan_rings (const CapsymEventAttrs *attrs, const CapsymCopyRequest *request)
{
  const gboolean has_copies = (request->is_flexible && request->size > 0 && has_occurrences (attrs))
                              || attrs->may_sample_switches;
  gsize size = has_occurrences (attrs) || (request->size > 0 && !request->is_flexible)
                   ? LARGE_RING_SIZE
               : request->size > 0 || attrs->records_waits ? MEDIUM_RING_SIZE
                                                           : SMALL_RING_SIZE;

  if (request->n_pages > 0)
    return (CapsymRingRequest){ MAX ((gsize)request->n_pages * sysconf (_SC_PAGESIZE),
                                     request->is_flexible ? 0 : 2 * (gsize)request->size),
                                TRUE, has_copies };

  while (size > SMALL_RING_SIZE && size * sysconf (_SC_NPROCESSORS_ONLN) > MAX_SIZE_OF_ALL_RINGS)
    size /= 2;
  return (CapsymRingRequest){ size, FALSE, has_copies };
}

/* @size, or the largest power of two up to @most. */
static guint
fit (guint size, guint64 most)
{
  return size <= most ? size
                      : MAX (1U << g_bit_storage (most / 2), MIN (size, CAPSYM_SHORT_COPY_SIZE));
}

static void
warn_of_smaller_copies (CapsymEventAttrs *attrs, const CapsymCopyRequest *request, guint size,
                        gboolean is_for_ring)
{
  g_ptr_array_add (
      attrs->warnings,
      g_strdup_printf (
          !is_for_ring
              ? _ ("Copying %u bytes of each stack instead of %u to limit the overhead, so deep "
                   "call stacks may be cut; to copy more, lower --frequency or use --unwind=dwarf")
          : request->n_pages > 0
              ? _ ("Copying %u bytes of each stack instead of %u to fit the buffers, so deep call "
                   "stacks may be cut; to copy more, raise --buffer-size")
              : _ ("Copying %u bytes of each stack instead of %u to fit the buffers, so deep call "
                   "stacks may be cut; to copy more, raise “ulimit -l” or lower --frequency"),
          size, request->size));
}

/* The size for the events that are sampled at a frequency. */
static guint
choose_flexible_size (CapsymEventAttrs *attrs, const CapsymCopyRequest *request, guint wanted,
                      const GArray *rings)
{
  const guint64 frequency = sum_frequencies (attrs);
  if (frequency == 0)
    return wanted;

  const guint64 n_busy = request->is_whole_system ? sysconf (_SC_NPROCESSORS_ONLN) : 1;
  const guint for_cost
      = fit (wanted, MIN (MAX_RATE_OF_PROCESSOR, MAX_RATE_OF_SYSTEM / n_busy) / frequency);
  const guint for_ring = fit (for_cost, capsym_cpu_rings_get_size (rings, CAPSYM_RING_SAMPLES)
                                            * 1000 / READER_DELAY_MS / frequency);

  if (for_ring < wanted)
    warn_of_smaller_copies (attrs, request, for_ring, for_ring < for_cost);
  return for_ring;
}

void
capsym_stack_copies_choose (CapsymEventAttrs *attrs, const CapsymCopyRequest *request,
                            const GArray *rings)
{
  const guint wanted = request->size > 0 ? (request->size + 7) & ~7U : CAPSYM_SHORT_COPY_SIZE;

  if (capsym_event_attrs_get (attrs, 0)->attr.sample_regs_user == 0)
    {
      if (request->size > 0)
        g_ptr_array_add (attrs->warnings,
                         g_strdup_printf (_ ("Using frame pointers, because capsym cannot unwind "
                                             "stack copies on this %s kernel"),
                                          attrs->system.machine));
      return;
    }

  const guint size
      = request->is_flexible ? choose_flexible_size (attrs, request, wanted, rings) : wanted;
  const gsize copy_ring_size = capsym_cpu_rings_get_size (rings, CAPSYM_RING_COPIES);

  attrs->switches.attr.sample_stack_user = fit (wanted, copy_ring_size / MIN_COPIES_IN_RING);
  for (guint i = 0; i < attrs->sampled->len; i++)
    {
      CapsymSampledEvent *event = capsym_event_attrs_get (attrs, i);

      /* Occurrences come in bursts that no ring could hold with their stacks. So each is sampled
       * twice: with a short copy, to be counted, and with a long one, in a ring that may fill. */
      if (!event->attr.freq && copy_ring_size > 0 && request->is_flexible && request->size > 0)
        {
          event->attr.sample_stack_user = MIN (wanted, CAPSYM_SHORT_COPY_SIZE);
          event->copy_size = fit (wanted, copy_ring_size / MIN_COPIES_IN_RING);
        }
      else
        event->attr.sample_stack_user = size;
    }
}
