/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-ring-reader-private.h"

#include "capture/capsym-writer-private.h"
#include "process/capsym-gaps-private.h"
#include "process/capsym-map-kind-private.h"

#include "record/capsym-duplicate-filter-private.h"
#include "record/capsym-map-loop-private.h"
#include "record/capsym-process-filter-private.h"
#include "record/capsym-ring-poller-private.h"
#include "record/capsym-script-sampler-private.h"
#include "record/capsym-time-slice-private.h"
#include "record/capsym-wait-watcher-private.h"

#include <sys/prctl.h>

#define WAKE_INTERVAL_NS (50 * CAPSYM_NS_PER_MS)
#define STARTING_INTERVAL_NS CAPSYM_NS_PER_MS
#define UNPOLLED_INTERVAL_NS (8 * CAPSYM_NS_PER_MS)
#define DECODE_INTERVAL_NS (20 * CAPSYM_NS_PER_MS)

#define MAP_LOOP_PAUSE_US 2000
#define CPU_CHECK_INTERVAL_NS (40 * CAPSYM_NS_PER_MS)

/* The copies that accompany occurrences are given up early, to leave room for their samples. */
#define MAX_BACKLOG_FOR_COPIES (CAPSYM_MAX_BACKLOG_BYTES / 2)

/* A record gets its time a little before it appears in its ring. */
#define ORDERING_SLACK_NS (20 * CAPSYM_NS_PER_MS)

/* More than the largest record of a tracking ring, which is a map with a whole path. */
#define TRACKING_RECORD_ROOM (PATH_MAX + 512)

/* More than a switch record, and the record of a loss that may come before it. */
#define SWITCH_RECORD_ROOM 128

struct _CapsymRingReader
{
  CapsymPerfEvents *events;
  CapsymSession *session;
  CapsymRingPoller poller;
  GThread *reader;
  CapsymLiveDecoder *decoder;
  char *own_mount_namespace;

  CapsymPerfLayout tracking_layout;
  CapsymPerfLayout copy_layout;
  gint is_sampling; /* atomic */
  gint is_decoding; /* atomic: all sources have started */

  /* Only the reading thread uses these. */
  CapsymPerfQueue *batch; /* read, and not yet pushed to the decoder */
  const CapsymRing *ring; /* that is being read */
  gint64 complete_until;  /* the time of that ring's last record before any loss */
  gboolean has_lost;
  gint64 last_drain;
  CapsymLiveGap gap;
  CapsymDuplicateFilter duplicates;
  CapsymProcessFilter *filter; /* or NULL */
  CapsymScriptSampler *script_sampler;
  CapsymWaitWatcher *wait_watcher; /* NULL unless waits are recorded */
  gint64 next_drain;               /* at the latest */
  GHashTable *forked_pids;
  CapsymMapLoop map_loop;

  gboolean is_in_map_loop; /* the last map that was read continues one */
  gint64 last_cpu_check;
  gint64 last_push;
  gint64 end_time;
  guint64 backlog; /* the bytes that the decoder had yet to decode at the last push */
  guint64 n_dropped;
  CapsymRingTotals totals;
};

/* Called for the vdso, which an exec maps last: by then the process is in its mount namespace. */
static void
embed_container_mounts (CapsymRingReader *self, const CapsymMap *map)
{
  g_autofree char *link = g_strdup_printf ("/proc/%d/ns/mnt", map->pid);
  g_autofree char *mounts = g_file_read_link (link, NULL);

  if (mounts != NULL && g_strcmp0 (mounts, self->own_mount_namespace) != 0)
    capsym_session_embed_mountinfo (self->session, map->pid, map->time);
}

/* The work that cannot wait for the decoder, such as opening a file before it is deleted. */
static void
handle_urgent_record (CapsymRingReader *self, const CapsymPerfRecord *record)
{
  CapsymJitFiles *jit_files = capsym_file_store_get_jit_files (self->session->store);

  if (self->wait_watcher != NULL)
    capsym_wait_watcher_notice (self->wait_watcher, record);
  if ((record->type == PERF_RECORD_EXIT && record->pid == record->tid)
      || (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC)))
    capsym_interpreters_note_end (self->session->interpreters, record->time, record->pid);

  if (record->type == PERF_RECORD_EXIT)
    {
      capsym_duplicate_filter_forget_thread (&self->duplicates, record->tid);
      g_hash_table_remove (self->forked_pids, GINT_TO_POINTER (record->tid));
    }

  if (record->type == PERF_RECORD_LOST)
    self->totals.n_lost += record->n_lost;
  else if (record->type == PERF_RECORD_THROTTLE)
    self->totals.n_throttles++;
  else if (record->pid <= 0)
    return;
  else if (record->type == PERF_RECORD_MMAP2 && record->mmap.is_executable)
    {
      const gboolean is_behind
          = capsym_ring_get_room (self->ring) < capsym_ring_get_size (self->ring) / 8 * 7;

      self->is_in_map_loop = capsym_map_loop_add (&self->map_loop, &record->mmap.map);
      capsym_session_announce_map (self->session, &record->mmap.map, record->mmap.device,
                                   is_behind || self->is_in_map_loop);
      if (capsym_map_get_kind (&record->mmap.map) == CAPSYM_MAP_VDSO)
        embed_container_mounts (self, &record->mmap.map);
    }
  else if (record->type == PERF_RECORD_FORK)
    {
      if (record->pid != record->parent.pid)
        {
          capsym_file_store_note_fork (self->session->store, record->parent.pid, record->pid);
          capsym_interpreters_note_fork (self->session->interpreters, record->time,
                                         record->parent.pid, record->pid);
          g_hash_table_add (self->forked_pids, GINT_TO_POINTER (record->pid));
        }
      capsym_duplicate_filter_forget_thread (&self->duplicates, record->tid);
    }
  else if (jit_files != NULL && record->type == PERF_RECORD_COMM
           && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
    capsym_jit_files_note_exec (jit_files, record->pid, record->time);
  else if (jit_files != NULL && record->type == PERF_RECORD_EXIT && record->pid == record->tid)
    capsym_jit_files_note_exit (jit_files, record->pid);
}

static guint64
get_backlog (const CapsymRingReader *self)
{
  return self->backlog + capsym_perf_queue_get_size (self->batch);
}

/* When the decoder falls behind, a sample gives up its stack copy before it is lost itself. */
static void
queue_sample (CapsymRingReader *self, const CapsymPerfRecord *record, const guint8 *bytes,
              gsize size, const CapsymPerfLayout *layout)
{
  const gboolean is_behind = get_backlog (self) > CAPSYM_MAX_BACKLOG_BYTES;

  if (get_backlog (self) > 2 * CAPSYM_MAX_BACKLOG_BYTES)
    {
      self->n_dropped++;
      return;
    }
  self->totals.n_not_unwound += is_behind && record->sample.stack.left > CAPSYM_SHORT_COPY_SIZE;
  capsym_perf_queue_push_sample (self->batch, record, bytes, size, layout,
                                 is_behind ? CAPSYM_SHORT_COPY_SIZE : G_MAXSIZE);
}

static void
read_copy_record (const guint8 *bytes, gsize size, gpointer data)
{
  CapsymRingReader *self = data;
  CapsymPerfRecord record;

  if (!capsym_perf_record_parse (&record, bytes, size, &self->copy_layout)
      || record.type != PERF_RECORD_SAMPLE || get_backlog (self) >= MAX_BACKLOG_FOR_COPIES)
    return;

  const CapsymSampledEvent *switches = &self->events->attrs.switches;
  const gboolean is_switch
      = g_hash_table_lookup (self->events->sampled_by_id, &record.id) == switches;

  /* Another process's switch counts against the watcher's limit too. */
  if ((!is_switch || capsym_wait_watcher_takes_sample (self->wait_watcher, &record))
      && !capsym_process_filter_drops (self->filter, &record))
    capsym_perf_queue_push_sample (self->batch, &record, bytes, size,
                                   is_switch ? &switches->layout : &self->copy_layout, G_MAXSIZE);
}

static void
read_sample_record (const guint8 *bytes, gsize size, gpointer data)
{
  CapsymRingReader *self = data;
  const CapsymPerfEvents *events = self->events;
  const CapsymSampledEvent *event = capsym_event_attrs_get (&events->attrs, 0);
  CapsymPerfRecord record;

  /* The samples of all events have the same fields. */
  if (!capsym_perf_record_parse (&record, bytes, size, &event->layout)
      || (capsym_perf_record_is_switch (&record)
          && capsym_duplicate_filter_drops (&self->duplicates, event, &record)))
    return;
  self->complete_until = record.time;
  if (capsym_process_filter_drops (self->filter, &record))
    return;
  if (record.type != PERF_RECORD_SAMPLE)
    {
      handle_urgent_record (self, &record);
      capsym_perf_queue_push (self->batch, record.time, bytes, size, &event->layout);
      return;
    }

  if (events->attrs.sampled->len > 1)
    event = g_hash_table_lookup (events->sampled_by_id, &record.id);
  if (event == NULL || capsym_duplicate_filter_drops (&self->duplicates, event, &record))
    return;
  capsym_script_sampler_notice (self->script_sampler, event, &record);
  queue_sample (self, &record, bytes, size, &event->layout);
}

static void
read_tracking_record (const guint8 *bytes, gsize size, gpointer data)
{
  CapsymRingReader *self = data;
  CapsymPerfRecord record;

  if (!capsym_perf_record_parse (&record, bytes, size, &self->tracking_layout))
    return;
  self->has_lost |= record.type == PERF_RECORD_LOST;
  if (!self->has_lost)
    self->complete_until = record.time;
  if (capsym_process_filter_drops (self->filter, &record))
    return;
  handle_urgent_record (self, &record);
  capsym_perf_queue_push (self->batch, record.time, bytes, size, &self->tracking_layout);
}

static void
note_gap (CapsymRingReader *self, gint64 from, gboolean is_isolated)
{
  self->gap = (CapsymLiveGap){ capsym_now (), is_isolated };
  capsym_gap_write (capsym_session_get_writer (self->session), from, self->gap.end);
  if (self->session->kernel_watch != NULL)
    capsym_kernel_watch_note_gap (self->session->kernel_watch, from);
  if (self->wait_watcher != NULL)
    capsym_wait_watcher_note_gap (self->wait_watcher, from, self->gap.end);
}

/* The kernel reports a loss only with the next record that fits, which may never come. So a ring
 * that has been full is taken to have lost something. */
static void
drain_tracking_ring (CapsymRingReader *self, CapsymRing *ring)
{
  self->ring = ring;
  self->has_lost = FALSE;
  self->complete_until = self->last_drain;
  if (capsym_ring_drain (ring, read_tracking_record, self) >= TRACKING_RECORD_ROOM)
    return;

  self->totals.n_gaps++;
  note_gap (self, self->complete_until, FALSE);
}

static void
drain_sample_ring (CapsymRingReader *self, CapsymRing *ring)
{
  self->complete_until = self->last_drain;
  if (capsym_ring_drain (ring, read_sample_record, self) < SWITCH_RECORD_ROOM
      && self->wait_watcher != NULL)
    capsym_wait_watcher_note_gap (self->wait_watcher, self->complete_until, capsym_now ());
}

/* Samples are read first, so that the maps that they need are in the same batch or an earlier one.
 */
static void
drain_rings (CapsymRingReader *self)
{
  const GArray *rings = self->events->rings;

  for (CapsymRingKind kind = 0; kind < CAPSYM_N_RING_KINDS; kind++)
    for (guint cpu = 0; cpu < rings->len; cpu++)
      {
        CapsymRing *ring = g_array_index (rings, CapsymCpuRings, cpu).by_kind[kind];

        if (ring != NULL && kind == CAPSYM_RING_TRACKING)
          drain_tracking_ring (self, ring);
        else if (ring != NULL && kind == CAPSYM_RING_SAMPLES)
          drain_sample_ring (self, ring);
        else if (ring != NULL)
          capsym_ring_drain (ring, read_copy_record, self);
      }
}

/* What ran on a new processor before we noticed it went untracked, so that time is a gap. */
static void
follow_cpus (CapsymRingReader *self, gint64 now)
{
  g_autoptr (GError) error = NULL;

  if (!g_atomic_int_get (&self->is_sampling) || now - self->last_cpu_check < CPU_CHECK_INTERVAL_NS)
    return;
  if (capsym_perf_events_follow_cpus (self->events, self->forked_pids, &error))
    {
      capsym_ring_poller_update (&self->poller, self->events->rings, self->poller.ignores_samples);
      note_gap (self, self->last_cpu_check, TRUE);
      self->totals.n_cpu_changes++;
    }
  self->totals.n_missed_cpus += error != NULL;
  self->last_cpu_check = now;
}

static void
drain_by (CapsymRingReader *self, gint64 time)
{
  self->next_drain = MIN (self->next_drain, time);
}

/* While it is on, the rings of samples would wake this thread for each one. */
static void
poll_script_sampler (CapsymRingReader *self, gint64 now)
{
  const gboolean is_on = capsym_script_sampler_poll (self->script_sampler, now, self->batch);

  if (is_on != self->poller.ignores_samples)
    capsym_ring_poller_update (&self->poller, self->events->rings, is_on);
  if (is_on)
    drain_by (self, now + UNPOLLED_INTERVAL_NS);
}

static void
drain (CapsymRingReader *self, gboolean is_last)
{
  CapsymJitFiles *jit_files = capsym_file_store_get_jit_files (self->session->store);
  const gboolean is_sampling = g_atomic_int_get (&self->is_sampling),
                 is_decoding = g_atomic_int_get (&self->is_decoding);
  const gint64 now = capsym_now ();

  if (!is_last)
    follow_cpus (self, now);
  drain_rings (self);
  self->last_drain = now;
  self->next_drain = now + (is_decoding ? WAKE_INTERVAL_NS : STARTING_INTERVAL_NS);
  if (self->wait_watcher != NULL && is_sampling)
    drain_by (self, capsym_wait_watcher_poll (self->wait_watcher, now, is_last));

  /* Only now, since a snapshot is believed unless a switch record contradicts it. */
  if (is_last)
    {
      self->end_time = capsym_now ();
      capsym_perf_events_disable (self->events);
      drain_rings (self);
    }
  poll_script_sampler (self, now);
  if (jit_files != NULL && capsym_jit_files_poll (jit_files))
    drain_by (self, now + CAPSYM_JIT_POLL_MS * CAPSYM_NS_PER_MS);
  if (!is_last && now - self->last_push < DECODE_INTERVAL_NS)
    return;

  self->last_push = now;
  self->backlog
      = capsym_live_decoder_push (self->decoder, self->batch, now - ORDERING_SLACK_NS, self->gap);
}

static gpointer
run_reader (gpointer data)
{
  CapsymRingReader *self = data;

  /* With slack, a look would tend to come with the timer that ends a wait. */
  prctl (PR_SET_TIMERSLACK, 1);
  capsym_ask_for_short_time_slice ();
  for (gboolean is_last = FALSE; !is_last;)
    {
      is_last = !capsym_ring_poller_wait (&self->poller, self->next_drain);
      self->is_in_map_loop = FALSE;
      drain (self, is_last);
      if (self->is_in_map_loop)
        g_usleep (MAP_LOOP_PAUSE_US);
    }
  return NULL;
}

CapsymRingReader *
capsym_ring_reader_new (CapsymPerfEvents *events, CapsymSession *session, gboolean joins,
                        GError **error)
{
  CapsymRingPoller poller;

  if (!capsym_ring_poller_init (&poller, events->rings, error))
    return NULL;

  CapsymRingReader *self = g_new0 (CapsymRingReader, 1);
  self->events = events;
  self->session = session;
  self->poller = poller;
  self->script_sampler = capsym_script_sampler_new (events, session);
  self->own_mount_namespace = g_file_read_link ("/proc/self/ns/mnt", NULL);
  self->tracking_layout = capsym_event_attr_get_layout (&events->attrs.tracking);
  self->copy_layout = capsym_event_attrs_get (&events->attrs, 0)->layout;
  self->copy_layout.event_id = CAPSYM_STACK_COPY_EVENT_ID;
  self->forked_pids = g_hash_table_new (NULL, NULL);
  self->batch = capsym_perf_queue_new ();
  self->decoder = capsym_live_decoder_new (session, &events->attrs, joins);
  self->last_drain = self->last_cpu_check
      = capsym_writer_get_begin_time (capsym_session_get_writer (session));
  capsym_duplicate_filter_init (&self->duplicates, events);
  if (events->scope == CAPSYM_SCOPE_FILTERED)
    self->filter = capsym_process_filter_new (events->pids);
  if (events->attrs.records_waits)
    self->wait_watcher = capsym_wait_watcher_new (events, session, self->batch);

  self->reader = g_thread_new ("capsym-rings", run_reader, self);
  return self;
}

void
capsym_ring_reader_start_sampling (CapsymRingReader *self)
{
  capsym_perf_events_enable (self->events);
  g_atomic_int_set (&self->is_sampling, TRUE);
}

void
capsym_ring_reader_start_decoding (CapsymRingReader *self)
{
  capsym_live_decoder_start (self->decoder);
  g_atomic_int_set (&self->is_decoding, TRUE);
}

/* The kernel counts the running time only for events that were opened for threads. */
static guint64
estimate_running_time (const CapsymPerfEvents *events, const CapsymLiveTotals *decoded)
{
  const struct perf_event_attr *attr = &capsym_event_attrs_get (&events->attrs, 0)->attr;

  return events->scope != CAPSYM_SCOPE_SYSTEM && attr->freq
             ? decoded->by_event[0].n_samples * (CAPSYM_NS_PER_SECOND / attr->sample_freq)
             : 0;
}

CapsymRingTotals
capsym_ring_reader_finish (CapsymRingReader *self)
{
  capsym_ring_poller_stop (&self->poller);
  g_thread_join (self->reader);
  self->totals.is_skewed = capsym_script_sampler_has_skewed (self->script_sampler);
  capsym_script_sampler_free (self->script_sampler);

  /* The kernel reports a loss with the next record, so a loss at the very end must be asked for. */
  CapsymRingTotals totals = self->totals;
  totals.n_lost
      = MAX (capsym_perf_events_count_lost (self->events), totals.n_lost) + self->n_dropped;
  totals.decoded = capsym_live_decoder_finish (self->decoder, totals.n_lost - self->totals.n_lost,
                                               self->end_time);
  totals.running_ns = self->events->scope == CAPSYM_SCOPE_THREADS
                          ? capsym_perf_events_get_running_time (self->events)
                          : estimate_running_time (self->events, &totals.decoded);
  if (self->wait_watcher != NULL)
    totals.n_refused_waits = capsym_wait_watcher_get_n_refused (self->wait_watcher);

  capsym_ring_poller_clear (&self->poller);
  g_free (self->own_mount_namespace);
  capsym_perf_queue_free (self->batch);
  capsym_duplicate_filter_clear (&self->duplicates);
  g_clear_pointer (&self->filter, capsym_process_filter_free);
  g_clear_pointer (&self->wait_watcher, capsym_wait_watcher_free);
  g_hash_table_unref (self->forked_pids);
  g_free (self);
  return totals;
}
