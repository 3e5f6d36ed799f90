/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/live/capsym-cpu-rings-private.h"

#include "base/capsym-io-private.h"
#include "perf/live/capsym-cpu-list-private.h"
#include "perf/live/capsym-event-open-private.h"
#include "perf/live/capsym-fd-limit-private.h"

/* With the other two rings at their smallest, this fits the 516 KiB for each processor that any
 * user may lock. */
#define MIN_SAMPLE_RING_SIZE ((gsize)256 * 1024)
#define TRACKING_RING_SIZE ((gsize)512 * 1024)
#define MIN_TRACKING_RING_SIZE ((gsize)128 * 1024)

/* The reader is woken when a ring is this full, or a quarter full if that is less. */
#define MAX_WATERMARK CAPSYM_MIB

static void
clear_rings (gpointer data)
{
  for (guint kind = 0; kind < CAPSYM_N_RING_KINDS; kind++)
    g_clear_pointer (&((CapsymCpuRings *)data)->by_kind[kind], capsym_ring_free);
}

GArray *
capsym_cpu_rings_new (void)
{
  GArray *rings = g_array_new (FALSE, TRUE, sizeof (CapsymCpuRings));
  g_autofree char *text = capsym_read_text ("/sys/devices/system/cpu/possible");
  g_autoptr (GArray) possible = text != NULL ? capsym_cpu_list_parse (text) : NULL;

  g_array_set_clear_func (rings, clear_rings);
  return g_array_set_size (rings, possible != NULL && possible->len > 0
                                      ? g_array_index (possible, CapsymRange, possible->len - 1).end
                                      : (guint)sysconf (_SC_NPROCESSORS_CONF));
}

/* A ring belongs to an event of our own that never counts. Returns NULL with errno. */
static CapsymRing *
map_ring (CapsymRingKind kind, guint cpu, gsize size)
{
  const gsize page_size = sysconf (_SC_PAGESIZE);
  const guint n_pages = 1U << g_bit_storage (MAX (size / page_size, 2) - 1);
  struct perf_event_attr attr = capsym_event_attr_new (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

  /* `wakeup_events` would not wake the reader for each map, since it counts only samples. */
  attr.wakeup_watermark
      = kind == CAPSYM_RING_TRACKING ? 1 : MIN (n_pages * page_size / 4, MAX_WATERMARK);
  attr.inherit = 0;

  int fd = capsym_event_open (&attr, 0, (int)cpu, -1);
  struct rlimit limit;

  if (fd < 0 && errno == EMFILE && getrlimit (RLIMIT_NOFILE, &limit) == 0
      && capsym_fd_limit_raise (limit.rlim_cur + 1))
    fd = capsym_event_open (&attr, 0, (int)cpu, -1);
  return fd >= 0 ? capsym_ring_new (fd, n_pages) : NULL;
}

/* Maps rings for all of @cpus that are still online, or for none. Returns FALSE with errno. */
static gboolean
map_all (GArray *rings, const GArray *cpus, const gsize sizes[CAPSYM_N_RING_KINDS])
{
  for (guint i = 0; i < cpus->len * CAPSYM_N_RING_KINDS; i++)
    {
      const guint cpu = g_array_index (cpus, guint, i / CAPSYM_N_RING_KINDS);
      const CapsymRingKind kind = i % CAPSYM_N_RING_KINDS;
      CapsymRing **ring = &g_array_index (rings, CapsymCpuRings, cpu).by_kind[kind];

      if (sizes[kind] > 0 && (*ring = map_ring (kind, cpu, sizes[kind])) == NULL && errno != ENODEV)
        {
          const int errno_value = errno;
          for (guint n = 0; n < cpus->len; n++)
            clear_rings (&g_array_index (rings, CapsymCpuRings, g_array_index (cpus, guint, n)));
          errno = errno_value;
          return FALSE;
        }
    }
  return TRUE;
}

/* The other rings shrink before the ring of samples does. Returns FALSE with errno. */
static gboolean
map_with_sample_size (GArray *rings, const GArray *cpus, const CapsymRingRequest *request,
                      gsize sample_size)
{
  const gsize tracking_size = request->is_exact ? MAX (TRACKING_RING_SIZE, sample_size / 2)
                                                : MIN (TRACKING_RING_SIZE, sample_size);

  for (guint shift = 0; shift <= 1 || request->is_exact; shift++)
    {
      const gsize sizes[CAPSYM_N_RING_KINDS] = {
        [CAPSYM_RING_COPIES] = request->has_copies ? sample_size / 2 >> MIN (shift, 1) : 0,
        [CAPSYM_RING_SAMPLES] = sample_size,
        [CAPSYM_RING_TRACKING] = tracking_size >> shift,
      };

      if (sizes[CAPSYM_RING_TRACKING] < MIN_TRACKING_RING_SIZE)
        break;
      if (map_all (rings, cpus, sizes))
        return TRUE;
    }
  return FALSE;
}

static gboolean
explain_failure (int errno_value, GError **error)
{
  struct rlimit address_space = { RLIM_INFINITY };

  getrlimit (RLIMIT_AS, &address_space);
  if (errno_value != EPERM && errno_value != ENOMEM)
    return capsym_event_explain_refusal (errno_value, 0, error);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
               errno_value == EPERM
                   ? _ ("Cannot map the sample buffers: %s; raise “ulimit -l” or "
                        "kernel.perf_event_mlock_kb, or use a smaller --buffer-size")
               : address_space.rlim_cur != RLIM_INFINITY
                   ? _ ("Cannot map the sample buffers: %s; raise “ulimit -v”, or use a smaller "
                        "--buffer-size")
                   : _ ("Cannot map the sample buffers: %s; use a smaller --buffer-size"),
               g_strerror (errno_value));
  return FALSE;
}

gboolean
capsym_cpu_rings_map (GArray *rings, const GArray *cpus, const CapsymRingRequest *request,
                      GError **error)
{
  g_autoptr (GArray) unmapped = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint cpu = 0; cpu < rings->len; cpu++)
    if (capsym_cpu_list_contains (cpus, cpu)
        && g_array_index (rings, CapsymCpuRings, cpu).by_kind[CAPSYM_RING_SAMPLES] == NULL)
      g_array_append_val (unmapped, cpu);

  for (gsize size = request->sample_size; !map_with_sample_size (rings, unmapped, request, size);
       size /= 2)
    if (request->is_exact || size / 2 < MIN_SAMPLE_RING_SIZE)
      return explain_failure (errno, error);
  return TRUE;
}

gsize
capsym_cpu_rings_get_size (const GArray *rings, CapsymRingKind kind)
{
  gsize least = 0;

  for (guint cpu = 0; cpu < rings->len; cpu++)
    {
      const CapsymRing *ring = g_array_index (rings, CapsymCpuRings, cpu).by_kind[kind];
      if (ring != NULL && (least == 0 || capsym_ring_get_size (ring) < least))
        least = capsym_ring_get_size (ring);
    }
  return least;
}

guint
capsym_cpu_rings_count (const GArray *rings)
{
  guint count = 0;

  for (guint cpu = 0; cpu < rings->len; cpu++)
    for (guint kind = 0; kind < CAPSYM_N_RING_KINDS; kind++)
      count += g_array_index (rings, CapsymCpuRings, cpu).by_kind[kind] != NULL;
  return count;
}
