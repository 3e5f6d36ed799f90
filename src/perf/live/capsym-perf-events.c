#include "perf/live/capsym-perf-events-private.h"

#include "perf/live/capsym-event-attrs-private.h"
#include "perf/live/capsym-fd-limit-private.h"
#include "process/capsym-proc-private.h"

#include <sys/ioctl.h>

/* The multiple of the minimum ring size that is tried first. The larger is for samples that carry
 * stack copies or have no fixed frequency. */
#define RING_SCALE 4
#define LARGE_RING_SCALE 32

/* Threads that start while we attach are caught by the next round. */
#define MAX_ATTACH_ROUNDS 16

/* With fewer descriptors than this left after the events, the rest of the recording would fail. */
#define MIN_SPARE_FDS 32

static CapsymPerfLayout
get_layout (const struct perf_event_attr *attr)
{
  return (CapsymPerfLayout){ .sample_type = attr->sample_type,
                             .sample_regs_user = attr->sample_regs_user,
                             .sample_id_all = TRUE };
}

typedef struct
{
  int fd;
  int cpu;
  gboolean is_tracking;
} OpenedEvent;

/* Raises the limit on open files so that the events, and one more, do not count against it. */
static gboolean
raise_fd_limit (const CapsymPerfEvents *self)
{
  return capsym_fd_limit_raise (self->initial_fd_limit + self->fds->len + 1);
}

/* Returns a descriptor, or -1 with errno. */
static int
open_event (CapsymPerfEvents *self, const struct perf_event_attr *attr, gint32 tid, int cpu)
{
  int fd = capsym_event_open (attr, tid, cpu);

  if (fd < 0 && errno == EMFILE && raise_fd_limit (self))
    fd = capsym_event_open (attr, tid, cpu);
  self->is_short_of_fds |= fd >= 0 && (guint64)fd + MIN_SPARE_FDS > self->initial_fd_limit;
  return fd;
}

/* Returns FALSE with errno. An offline processor and a thread that has ended are skipped. */
static gboolean
open_on_each_cpu (CapsymPerfEvents *self, GArray *opened, struct perf_event_attr attr,
                  gboolean is_tracking, gint32 tid, gboolean waits_for_exec)
{
  attr.enable_on_exec = waits_for_exec;
  attr.inherit = tid >= 0;
  for (int cpu = 0; cpu < (int)self->sample_rings->len; cpu++)
    {
      const OpenedEvent event = { open_event (self, &attr, tid, cpu), cpu, is_tracking };
      if (event.fd < 0 && errno != ENODEV && errno != ESRCH)
        return FALSE;
      if (event.fd < 0)
        continue;

      g_array_append_val (self->fds, event.fd);
      g_array_append_val (opened, event);
      if (!waits_for_exec && !is_tracking)
        g_array_append_val (self->fds_to_enable, event.fd);
    }
  return TRUE;
}

static gboolean
attach_thread (CapsymPerfEvents *self, GArray *opened, gint32 tid, gboolean waits_for_exec)
{
  struct perf_event_attr tracking = self->tracking_attr;

  tracking.disabled = waits_for_exec;
  return open_on_each_cpu (self, opened, tracking, TRUE, tid, waits_for_exec)
         && open_on_each_cpu (self, opened, self->sample_attr, FALSE, tid, waits_for_exec);
}

static gboolean
attach_process (CapsymPerfEvents *self, GArray *opened, gint32 pid, GError **error)
{
  g_autoptr (GHashTable) attached = g_hash_table_new (NULL, NULL);
  gboolean has_new_threads = TRUE;

  for (guint round = 0; has_new_threads && round < MAX_ATTACH_ROUNDS; round++)
    {
      g_autoptr (GArray) threads = capsym_proc_list_threads (pid);
      has_new_threads = FALSE;
      for (guint i = 0; i < threads->len; i++)
        {
          const gint32 tid = g_array_index (threads, gint32, i);
          if (!g_hash_table_add (attached, GINT_TO_POINTER (tid)))
            continue;
          if (!attach_thread (self, opened, tid, FALSE))
            return capsym_event_explain_refusal (errno, pid, error);
          has_new_threads = TRUE;
          self->may_repeat_samples |= round > 0;
        }
    }
  return TRUE;
}

static gboolean
attach (CapsymPerfEvents *self, GArray *opened, const CapsymPerfEventsRequest *request,
        GError **error)
{
  if (request->pids->len == 0)
    return attach_thread (self, opened, -1, FALSE)
           || capsym_event_explain_refusal (errno, -1, error);

  /* BPF programs are unloaded by a kernel thread, and may be loaded by any process. So they are
   * tracked on the whole system if that is permitted. */
  if (self->tracking_attr.ksymbol && !self->sample_attr.exclude_kernel)
    {
      struct perf_event_attr attr = self->tracking_attr;
      attr.disabled = attr.mmap = attr.mmap2 = attr.build_id = attr.comm = attr.comm_exec
          = attr.task = 0;
      self->tracking_attr.ksymbol = !open_on_each_cpu (self, opened, attr, TRUE, -1, FALSE);
    }
  for (guint i = 0; i < request->pids->len; i++)
    {
      const gint32 pid = g_array_index (request->pids, gint32, i);
      if (pid == request->command_pid ? !attach_thread (self, opened, pid, TRUE)
                                            && !capsym_event_explain_refusal (errno, 0, error)
                                      : !attach_process (self, opened, pid, error))
        return FALSE;
    }
  return TRUE;
}

static void
drop_rings (GPtrArray *rings)
{
  for (guint cpu = 0; cpu < rings->len; cpu++)
    g_clear_pointer ((CapsymRing **)&rings->pdata[cpu], capsym_ring_free);
}

static guint
count_pages (gsize size)
{
  return 1U << g_bit_storage (MAX (size / sysconf (_SC_PAGESIZE), 2) - 1);
}

/* The first event of each kind on a processor owns the ring. Returns FALSE with errno. */
static gboolean
map_rings (CapsymPerfEvents *self, const GArray *opened, guint n_sample_pages,
           guint n_tracking_pages)
{
  drop_rings (self->sample_rings);
  drop_rings (self->tracking_rings);
  for (guint i = 0; i < opened->len; i++)
    {
      const OpenedEvent *event = &g_array_index (opened, OpenedEvent, i);
      gpointer *ring
          = &(event->is_tracking ? self->tracking_rings : self->sample_rings)->pdata[event->cpu];
      if (*ring == NULL
          && (*ring
              = capsym_ring_new (event->fd, event->is_tracking ? n_tracking_pages : n_sample_pages))
                 == NULL)
        return FALSE;
    }
  return TRUE;
}

static gboolean
connect_rings (CapsymPerfEvents *self, const GArray *opened, const CapsymPerfEventsRequest *request,
               GError **error)
{
  const gsize asked_size = (gsize)request->n_pages * sysconf (_SC_PAGESIZE);
  gboolean is_mapped = FALSE;

  for (guint scale = self->sample_attr.sample_stack_user > 0 || !self->sample_attr.freq
                         ? LARGE_RING_SCALE
                         : RING_SCALE;
       !is_mapped && scale > 0; scale /= 2)
    {
      const gsize sample_size = asked_size > 0
                                    ? MAX (asked_size, 2 * self->sample_attr.sample_stack_user)
                                    : CAPSYM_MIN_SAMPLE_RING_SIZE * scale;
      const gsize tracking_size = MAX (CAPSYM_MIN_TRACKING_RING_SIZE * MIN (scale, RING_SCALE),
                                       scale >= RING_SCALE ? asked_size / 2 : 0);

      is_mapped = map_rings (self, opened, count_pages (sample_size), count_pages (tracking_size));
    }
  if (!is_mapped)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                   _ ("Cannot map the sample buffers: %s; raise “ulimit -l” or "
                      "kernel.perf_event_mlock_kb, or ask for smaller buffers"),
                   g_strerror (errno));
      return FALSE;
    }

  for (guint i = 0; i < opened->len; i++)
    {
      const OpenedEvent *event = &g_array_index (opened, OpenedEvent, i);
      const int owner_fd = capsym_ring_get_fd (
          (event->is_tracking ? self->tracking_rings : self->sample_rings)->pdata[event->cpu]);
      if (event->fd != owner_fd && ioctl (event->fd, PERF_EVENT_IOC_SET_OUTPUT, owner_fd) != 0
          && errno != ENODEV)
        return capsym_event_explain_refusal (errno, 0, error);
    }
  return TRUE;
}

CapsymPerfEvents *
capsym_perf_events_open (const CapsymPerfEventsRequest *request, GError **error)
{
  g_autoptr (CapsymPerfEvents) self = g_new0 (CapsymPerfEvents, 1);
  g_autoptr (GArray) opened = g_array_new (FALSE, FALSE, sizeof (OpenedEvent));
  struct rlimit fd_limit = { 0 };

  getrlimit (RLIMIT_NOFILE, &fd_limit);
  self->initial_fd_limit = fd_limit.rlim_cur;
  uname (&self->system);
  self->sample_rings = g_ptr_array_new ();
  self->tracking_rings = g_ptr_array_new ();
  g_ptr_array_set_size (self->sample_rings, (gint)sysconf (_SC_NPROCESSORS_CONF));
  g_ptr_array_set_size (self->tracking_rings, (gint)self->sample_rings->len);
  self->fds = g_array_new (FALSE, FALSE, sizeof (int));
  g_array_set_clear_func (self->fds, (GDestroyNotify)capsym_close);
  self->fds_to_enable = g_array_new (FALSE, FALSE, sizeof (int));
  self->warnings = g_ptr_array_new_with_free_func (g_free);
  if (!capsym_perf_events_choose_attrs (self, request, error)
      || !attach (self, opened, request, error) || !connect_rings (self, opened, request, error))
    return NULL;

  if (self->is_short_of_fds)
    raise_fd_limit (self);
  self->sample_layout = get_layout (&self->sample_attr);
  self->tracking_layout = get_layout (&self->tracking_attr);
  return g_steal_pointer (&self);
}

void
capsym_perf_events_free (CapsymPerfEvents *self)
{
  drop_rings (self->sample_rings);
  drop_rings (self->tracking_rings);
  g_ptr_array_unref (self->sample_rings);
  g_ptr_array_unref (self->tracking_rings);
  g_array_unref (self->fds);
  g_array_unref (self->fds_to_enable);
  g_ptr_array_unref (self->warnings);
  g_free (self);
}

void
capsym_perf_events_enable (CapsymPerfEvents *self)
{
  for (guint i = 0; i < self->fds_to_enable->len; i++)
    ioctl (g_array_index (self->fds_to_enable, int, i), PERF_EVENT_IOC_ENABLE, 0);
}

void
capsym_perf_events_disable (CapsymPerfEvents *self)
{
  for (guint i = self->fds->len; i-- > 0;)
    ioctl (g_array_index (self->fds, int, i), PERF_EVENT_IOC_DISABLE, 0);
}

guint64
capsym_perf_events_count_lost (const CapsymPerfEvents *self)
{
  guint64 total = 0;

  for (guint i = 0; self->tracking_attr.read_format == CAPSYM_FORMAT_LOST && i < self->fds->len;
       i++)
    {
      guint64 count_and_lost[2];
      if (read (g_array_index (self->fds, int, i), count_and_lost, sizeof count_and_lost)
          == sizeof count_and_lost)
        total += count_and_lost[1];
    }
  return total;
}
