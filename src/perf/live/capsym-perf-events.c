/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/live/capsym-perf-events-private.h"

#include "base/capsym-io-private.h"
#include "perf/live/capsym-cpu-list-private.h"
#include "perf/live/capsym-event-open-private.h"
#include "perf/live/capsym-fd-limit-private.h"
#include "process/capsym-proc-private.h"

#include <sched.h>
#include <sys/ioctl.h>

/* Threads that start while we attach are caught by the next round. */
#define MAX_ATTACH_ROUNDS 16

/* Likewise for children. Few, since a server that keeps forking has new ones in every round. */
#define MAX_CHILDREN_ROUNDS 3

/* From this many threads on, whole processors are sampled if that is permitted. */
#define MIN_THREADS_TO_FILTER 500

/* With fewer descriptors than this left after the events, the rest of the recording would fail. */
#define MIN_SPARE_FDS 32

/* Where events are opened: for one thread, or -1 for all, on some processors. */
typedef struct
{
  gint32 tid;
  const GArray *cpus;
  gboolean waits_for_exec;
  const CapsymCgroup *cgroup; /* or NULL */
} Target;

/* Raises the limit on open files so that the events, and one more, do not count against it. */
static gboolean
raise_fd_limit (const CapsymPerfEvents *self)
{
  return capsym_fd_limit_raise (self->initial_fd_limit + capsym_cpu_rings_count (self->rings)
                                + self->opened->len + 1);
}

static int
open_for_target (const struct perf_event_attr *attr, const Target *target, guint cpu, int leader_fd)
{
  return target->cgroup != NULL
             ? capsym_event_open_for_cgroup (attr, target->cgroup->fd, (int)cpu, leader_fd)
             : capsym_event_open (attr, target->tid, (int)cpu, leader_fd);
}

/* Opens @event, whose descriptor is that of its group's leader until then, and connects it to its
 * ring. Returns FALSE with errno. */
static gboolean
open_event (CapsymPerfEvents *self, struct perf_event_attr attr, const Target *target,
            CapsymOpenedEvent *event)
{
  const CapsymRing *ring
      = g_array_index (self->rings, CapsymCpuRings, event->cpu).by_kind[event->ring_kind];
  const int leader_fd = event->fd;
  guint64 id;

  if (ring == NULL)
    {
      errno = ENODEV;
      return FALSE;
    }

  attr.enable_on_exec = event->waits_for_exec = target->waits_for_exec && attr.disabled;
  attr.inherit = event->is_of_thread = target->tid >= 0;
  event->fd = open_for_target (&attr, target, event->cpu, leader_fd);
  if (event->fd < 0 && errno == EMFILE && raise_fd_limit (self))
    event->fd = open_for_target (&attr, target, event->cpu, leader_fd);
  if (event->fd < 0)
    return FALSE;

  self->is_short_of_fds |= (guint64)event->fd + MIN_SPARE_FDS > self->initial_fd_limit;
  g_array_append_vals (self->opened, event, 1);
  if (ioctl (event->fd, PERF_EVENT_IOC_SET_OUTPUT, capsym_ring_get_fd (ring)) != 0
      || ioctl (event->fd, PERF_EVENT_IOC_ID, &id) != 0)
    return FALSE;
  if (event->sampled != NULL)
    g_hash_table_insert (self->sampled_by_id, g_memdup2 (&id, sizeof id), (gpointer)event->sampled);
  return TRUE;
}

/* Returns FALSE with errno. */
static gboolean
open_sampled (CapsymPerfEvents *self, const CapsymSampledEvent *sampled, const Target *target,
              guint cpu)
{
  const CapsymEventCode *code = capsym_event_kind_get_code (sampled->kind, cpu);
  CapsymOpenedEvent event = { -1, cpu, CAPSYM_RING_SAMPLES, sampled };
  struct perf_event_attr attr = sampled->attr;

  if (code == NULL)
    return TRUE;
  capsym_event_attr_set_code (&attr, code);
  if (!open_event (self, attr, target, &event))
    return FALSE;

  /* The kernel serves a group's members before its leader, so a copy comes just before its sample.
   */
  attr.sample_stack_user = sampled->copy_size;
  attr.disabled = 0;
  event.ring_kind = CAPSYM_RING_COPIES;
  return sampled->copy_size == 0 || open_event (self, attr, target, &event);
}

static gboolean
open_switches (CapsymPerfEvents *self, const Target *target, guint cpu)
{
  struct perf_event_attr attr = self->attrs.switches.attr;

  attr.disabled = !self->samples_switches;
  return open_event (self, attr, target,
                     &(CapsymOpenedEvent){ -1, cpu, CAPSYM_RING_COPIES, &self->attrs.switches });
}

/* Returns FALSE with errno. A processor that has gone offline and a thread that has ended are
 * skipped. */
static gboolean
open_on_each_cpu (CapsymPerfEvents *self, struct perf_event_attr tracking, guint n_sampled,
                  const Target *target)
{
  tracking.disabled = target->waits_for_exec;
  for (guint cpu = 0; cpu < self->rings->len; cpu++)
    {
      if (!capsym_cpu_list_contains (target->cpus, cpu))
        continue;

      gboolean is_open = open_event (self, tracking, target,
                                     &(CapsymOpenedEvent){ -1, cpu, CAPSYM_RING_TRACKING });

      for (guint i = 0; is_open && i < n_sampled; i++)
        is_open = open_sampled (self, capsym_event_attrs_get (&self->attrs, i), target, cpu);
      if (is_open && n_sampled > 0 && self->attrs.may_sample_switches)
        is_open = open_switches (self, target, cpu);
      if (!is_open && errno != ENODEV && errno != ESRCH)
        return FALSE;
    }
  return TRUE;
}

static gboolean
attach_thread (CapsymPerfEvents *self, const Target *target)
{
  struct perf_event_attr tracking = self->attrs.tracking;

  tracking.ksymbol &= !self->tracks_all_symbols;
  return open_on_each_cpu (self, tracking, self->attrs.sampled->len, target);
}

static gboolean
attach_process (CapsymPerfEvents *self, gint32 pid, const GArray *cpus, GError **error)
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
          if (!attach_thread (self, &(Target){ tid, cpus }))
            return capsym_event_explain_refusal (errno, pid, error);
          has_new_threads = TRUE;
          self->may_repeat_samples |= round > 0;
        }
    }
  return TRUE;
}

/* BPF programs are unloaded by a kernel thread, and may be loaded by any process. So they are
 * tracked on the whole system if that is permitted. */
static gboolean
track_all_symbols (CapsymPerfEvents *self, const GArray *cpus)
{
  struct perf_event_attr attr = self->attrs.tracking;

  attr.mmap = attr.mmap2 = attr.build_id = attr.comm = attr.comm_exec = attr.task = 0;
  return attr.ksymbol && capsym_event_attrs_sample_kernel (&self->attrs)
         && open_on_each_cpu (self, attr, 0, &(Target){ -1, cpus });
}

static gboolean
attach (CapsymPerfEvents *self, const GArray *pids, gint32 waiting_pid, const GArray *cpus,
        GError **error)
{
  if (self->scope == CAPSYM_SCOPE_SYSTEM || self->scope == CAPSYM_SCOPE_FILTERED)
    return attach_thread (self, &(Target){ -1, cpus })
           || capsym_event_explain_refusal (errno, -1, error);

  self->tracks_all_symbols = track_all_symbols (self, cpus);
  if (self->scope == CAPSYM_SCOPE_CGROUP)
    return attach_thread (self, &(Target){ -1, cpus, .cgroup = self->cgroup })
           || capsym_event_explain_cgroup_refusal (errno, self->cgroup->path, error);
  for (guint i = 0; i < pids->len; i++)
    {
      const gint32 pid = g_array_index (pids, gint32, i);
      if (pid == waiting_pid ? !attach_thread (self, &(Target){ pid, cpus, TRUE })
                                   && !capsym_event_explain_refusal (errno, 0, error)
                             : !attach_process (self, pid, cpus, error))
        return FALSE;
    }
  if (self->is_short_of_fds)
    raise_fd_limit (self);
  return TRUE;
}

/* For the children that a process started after the pids were listed and before it had events. */
static gboolean
attach_late_children (CapsymPerfEvents *self, GError **error)
{
  for (guint round = 0, n_attached = 0; round < MAX_CHILDREN_ROUNDS && n_attached < self->pids->len;
       round++)
    {
      n_attached = self->pids->len;
      capsym_proc_add_descendants (self->pids);
      for (guint i = n_attached; i < self->pids->len && self->scope == CAPSYM_SCOPE_THREADS; i++)
        {
          const gint32 pid = g_array_index (self->pids, gint32, i);

          self->may_repeat_samples = TRUE;
          if (!attach_process (self, pid, self->online_cpus, error))
            return FALSE;
        }
    }
  return TRUE;
}

static gboolean
may_sample_processors (void)
{
  const struct perf_event_attr attr
      = capsym_event_attr_new (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  capsym_autofd int fd = capsym_event_open (&attr, -1, sched_getcpu (), -1);
  return fd >= 0;
}

static CapsymEventScope
choose_scope (const CapsymPerfEventsRequest *request)
{
  guint n_threads = 0;

  if (request->cgroup != NULL)
    return CAPSYM_SCOPE_CGROUP;
  if (request->pids->len == 0)
    return CAPSYM_SCOPE_SYSTEM;
  for (guint i = 0; i < request->pids->len && request->command_pid == 0; i++)
    {
      g_autoptr (GArray) threads
          = capsym_proc_list_threads (g_array_index (request->pids, gint32, i));
      n_threads += threads->len;
    }
  return n_threads >= MIN_THREADS_TO_FILTER && may_sample_processors () ? CAPSYM_SCOPE_FILTERED
                                                                        : CAPSYM_SCOPE_THREADS;
}

static GArray *
read_online_cpus (void)
{
  g_autofree char *text = capsym_read_text ("/sys/devices/system/cpu/online");
  return text != NULL ? capsym_cpu_list_parse (text) : NULL;
}

static void
close_event (gpointer event)
{
  capsym_close (&((CapsymOpenedEvent *)event)->fd);
}

CapsymPerfEvents *
capsym_perf_events_open (const CapsymPerfEventsRequest *request, GError **error)
{
  g_autoptr (CapsymPerfEvents) self = g_new0 (CapsymPerfEvents, 1);
  struct rlimit fd_limit = { 0 };

  getrlimit (RLIMIT_NOFILE, &fd_limit);
  self->initial_fd_limit = fd_limit.rlim_cur;
  self->rings = capsym_cpu_rings_new ();
  self->online_cpus = read_online_cpus ();
  self->scope = choose_scope (request);
  self->command_pid = request->command_pid;
  self->cgroup = request->cgroup;
  self->pids = g_array_copy ((GArray *)request->pids);
  self->opened = g_array_new (FALSE, FALSE, sizeof (CapsymOpenedEvent));
  g_array_set_clear_func (self->opened, close_event);
  self->sampled_by_id = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);

  /* A page fault has an address on any machine. */
  const char *events
      = request->events == NULL && request->records_data ? "page-faults" : request->events;

  if (!capsym_event_attrs_init (&self->attrs, events, request->frequency,
                                self->scope != CAPSYM_SCOPE_THREADS, error))
    return NULL;

  if (request->records_data)
    capsym_event_attrs_add_data (&self->attrs);
  if (request->records_waits)
    capsym_event_attrs_add_waits (&self->attrs);
  self->samples_switches = self->attrs.may_sample_switches;

  CapsymCopyRequest copies = request->copies;
  copies.is_whole_system = self->scope != CAPSYM_SCOPE_THREADS;
  self->ring_request = capsym_stack_copies_plan_rings (&self->attrs, &copies);
  if (!capsym_cpu_rings_map (self->rings, self->online_cpus, &self->ring_request, error))
    return NULL;
  capsym_stack_copies_choose (&self->attrs, &copies, self->rings);
  return attach (self, self->pids, request->command_pid, self->online_cpus, error)
                 && (!request->with_children || attach_late_children (self, error))
             ? g_steal_pointer (&self)
             : NULL;
}

void
capsym_perf_events_free (CapsymPerfEvents *self)
{
  g_array_unref (self->opened);
  g_array_unref (self->rings);
  g_clear_pointer (&self->online_cpus, g_array_unref);
  g_array_unref (self->pids);
  g_hash_table_unref (self->sampled_by_id);
  capsym_event_attrs_clear (&self->attrs);
  g_free (self);
}

static void
enable_from (CapsymPerfEvents *self, guint first)
{
  for (guint i = first; i < self->opened->len; i++)
    {
      const CapsymOpenedEvent *event = &g_array_index (self->opened, CapsymOpenedEvent, i);
      if (event->ring_kind == CAPSYM_RING_SAMPLES && !event->waits_for_exec)
        ioctl (event->fd, PERF_EVENT_IOC_ENABLE, 0);
    }
}

void
capsym_perf_events_enable (CapsymPerfEvents *self)
{
  enable_from (self, 0);
}

void
capsym_perf_events_disable (CapsymPerfEvents *self)
{
  for (guint i = self->opened->len; i-- > 0;)
    ioctl (g_array_index (self->opened, CapsymOpenedEvent, i).fd, PERF_EVENT_IOC_DISABLE, 0);
}

void
capsym_perf_events_sample_switches (CapsymPerfEvents *self, gboolean is_on)
{
  if (!self->attrs.may_sample_switches || is_on == self->samples_switches)
    return;

  self->samples_switches = is_on;
  for (guint i = 0; i < self->opened->len; i++)
    {
      const CapsymOpenedEvent *event = &g_array_index (self->opened, CapsymOpenedEvent, i);
      if (event->sampled == &self->attrs.switches)
        ioctl (event->fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
}

/* A thread's event survives its processor's going offline, and a processor's own does not. */
static GArray *
list_new_cpus (const CapsymPerfEvents *self, const GArray *online)
{
  GArray *cpus = g_array_new (FALSE, FALSE, sizeof (CapsymRange));

  for (guint cpu = 0; cpu < self->rings->len; cpu++)
    if (capsym_cpu_list_contains (online, cpu) && !capsym_cpu_list_contains (self->online_cpus, cpu)
        && (self->scope != CAPSYM_SCOPE_THREADS
            || g_array_index (self->rings, CapsymCpuRings, cpu).by_kind[CAPSYM_RING_SAMPLES]
                   == NULL))
      g_array_append_vals (cpus, &(CapsymRange){ cpu, cpu + 1 }, 1);
  return cpus;
}

/* The processes that are being recorded now. Children that a process had before we attached to it
 * are not among them. */
static GArray *
list_followed (const CapsymPerfEvents *self, GHashTable *forked_pids)
{
  GArray *followed = g_array_new (FALSE, FALSE, sizeof (gint32));
  g_autoptr (GHashTable) listed = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < self->pids->len; i++)
    {
      const gint32 root = g_array_index (self->pids, gint32, i);
      g_autoptr (GArray) family = capsym_proc_list_family (root);

      for (guint n = 0; n < family->len; n++)
        {
          const gint32 pid = g_array_index (family, gint32, n);
          if ((pid == root || root == self->command_pid
               || g_hash_table_contains (forked_pids, GINT_TO_POINTER (pid)))
              && g_hash_table_add (listed, GINT_TO_POINTER (pid)))
            g_array_append_val (followed, pid);
        }
    }
  return followed;
}

gboolean
capsym_perf_events_follow_cpus (CapsymPerfEvents *self, GHashTable *forked_pids, GError **error)
{
  GArray *online = self->online_cpus != NULL ? read_online_cpus () : NULL;
  if (online == NULL)
    return FALSE;

  g_autoptr (GArray) cpus = list_new_cpus (self, online);
  g_array_unref (self->online_cpus);
  self->online_cpus = online;
  if (cpus->len == 0)
    return FALSE;

  g_autoptr (GArray) pids = list_followed (self, forked_pids);
  const guint first = self->opened->len;

  if (capsym_cpu_rings_map (self->rings, cpus, &self->ring_request, error))
    attach (self, pids, 0, cpus, error);
  enable_from (self, first);
  return TRUE;
}
