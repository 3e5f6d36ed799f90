/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-live-decoder-private.h"

#include "perf/live/capsym-event-open-private.h"
#include "process/capsym-proc-private.h"
#include "record/capsym-live-unwind-files-private.h"
#include "record/capsym-running-process-private.h"

/* How often the unwinder lets go of the files that a flight recording has released. */
#define CLOSING_INTERVAL_NS CAPSYM_NS_PER_SECOND

/* What one push hands to the decoding thread. */
typedef struct
{
  CapsymPerfQueue *records;
  gint64 complete_until; /* G_MAXINT64 in the last batch */
  CapsymLiveGap gap;
} Batch;

struct _CapsymLiveDecoder
{
  CapsymSession *session;
  const CapsymEventAttrs *attrs;
  gboolean joins;
  GThread *thread;
  GAsyncQueue *batches;
  gssize backlog;            /* atomic: the bytes pushed and not yet decoded */
  guint64 n_unreported_lost; /* these two are set before the last batch is pushed */
  gint64 end_time;
  CapsymThreadStates *thread_states; /* or NULL */

  /* Only the decoding thread uses these. */
  CapsymPerfDecoder *decoder;
  gint64 last_cut_time;
  gint64 known_gap_end;
  GHashTable *described_pids; /* whose maps are known since that gap, from /proc or an exec */
  CapsymCopyMatcher *copy_matcher;
  CapsymLiveTotals totals;
};

CapsymLiveDecoder *
capsym_live_decoder_new (CapsymSession *session, const CapsymEventAttrs *attrs, gboolean joins)
{
  CapsymLiveDecoder *self = g_new0 (CapsymLiveDecoder, 1);

  self->session = session;
  self->attrs = attrs;
  self->joins = joins;
  self->copy_matcher = capsym_copy_matcher_new ();
  self->described_pids = g_hash_table_new (NULL, NULL);
  self->batches = g_async_queue_new ();
  capsym_session_set_decoded_time (session, 0);
  if (attrs->records_waits)
    self->thread_states = capsym_thread_states_new (capsym_session_get_writer (session),
                                                    attrs->running_period_ns, TRUE);
  return self;
}

/* Whether the sampled process's maps may be missing: after a gap, or because its parent forked
 * it and exited while the process source was listing /proc. */
static gboolean
lacks_maps (const CapsymLiveDecoder *self, const CapsymPerfRecord *sample)
{
  if (capsym_live_processes_get (self->session->maps, sample->pid) != NULL)
    return self->known_gap_end != 0;

  /* A kernel thread has no maps to read. */
  return (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER
         && (self->known_gap_end != 0 || self->session->has_process_source);
}

/* A process that is moved into the recorded cgroup comes with no record of its own. */
static gboolean
has_joined_cgroup (const CapsymLiveDecoder *self, const CapsymPerfRecord *record)
{
  return self->session->cgroup != NULL
         && (record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_MMAP2)
         && capsym_live_processes_get (self->session->maps, record->pid) == NULL;
}

static void
add_joined_process (CapsymLiveDecoder *self, gint32 pid, gint64 time)
{
  g_autoptr (GArray) tids = capsym_proc_list_threads (pid);

  capsym_describe_running_process (self->session, pid, capsym_now ());
  for (guint i = 0; i < tids->len && self->thread_states != NULL; i++)
    capsym_thread_states_ensure_thread (self->thread_states, time, pid,
                                        g_array_index (tids, gint32, i));
}

/* Reads a process's maps from /proc where they may be missing. They get the current time, since
 * they may differ from the maps at the time of the samples that are still queued. */
static void
recover_missing_maps (CapsymLiveDecoder *self, const CapsymPerfRecord *record)
{
  gpointer pid = GINT_TO_POINTER (record->pid);

  if ((record->type == PERF_RECORD_FORK && record->pid != record->parent.pid)
      || (record->type == PERF_RECORD_EXIT && record->pid == record->tid))
    g_hash_table_remove (self->described_pids, pid);
  else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
    g_hash_table_add (self->described_pids, pid);
  else if (has_joined_cgroup (self, record) && g_hash_table_add (self->described_pids, pid))
    add_joined_process (self, record->pid, record->time);
  else if (record->type == PERF_RECORD_SAMPLE && lacks_maps (self, record)
           && g_hash_table_add (self->described_pids, pid))
    capsym_describe_running_process (self->session, record->pid, capsym_now ());
}

static void
recover_all_maps (CapsymLiveDecoder *self)
{
  g_autoptr (GArray) pids = capsym_proc_list_processes ();

  for (guint i = 0; i < pids->len; i++)
    {
      const gint32 pid = g_array_index (pids, gint32, i);

      if (capsym_live_processes_get (self->session->maps, pid) != NULL
          && g_hash_table_add (self->described_pids, GINT_TO_POINTER (pid)))
        capsym_describe_running_process (self->session, pid, capsym_now ());
    }
}

static guint
find_event (const CapsymLiveDecoder *self, guint event_id)
{
  guint index = self->attrs->sampled->len - 1;

  while (index > 0 && capsym_event_attrs_get (self->attrs, index)->layout.event_id != event_id)
    index--;
  return index;
}

/* Counts the sample, and gives it its long copy of the stack if it has one. */
static void
complete_sample (CapsymLiveDecoder *self, CapsymPerfRecord *record)
{
  const guint index = find_event (self, record->sample.event_id);
  const CapsymSampledEvent *event = capsym_event_attrs_get (self->attrs, index);

  /* Newer kernels give a clock's late sample the weight of the periods that it missed. Those are
   * left to count as not sampled, so that all samples weigh the same. */
  if (event->layout.period > 1)
    record->sample.period = event->layout.period;
  self->totals.by_event[index].n_samples++;
  self->totals.by_event[index].weight += record->sample.period;
  if (event->copy_size > 0 && record->sample.stack.left == event->attr.sample_stack_user)
    self->totals.n_without_copy += !capsym_copy_matcher_complete (self->copy_matcher, record);
}

static void
decode_record (const CapsymPerfRecord *record, gpointer data)
{
  CapsymLiveDecoder *self = data;
  const gboolean is_sample = record->type == PERF_RECORD_SAMPLE;
  CapsymPerfRecord completed;

  if (is_sample && record->sample.event_id == CAPSYM_STACK_COPY_EVENT_ID)
    {
      capsym_copy_matcher_add_copy (self->copy_matcher, record);
      return;
    }
  if (is_sample && record->sample.event_id < CAPSYM_MAX_EVENTS)
    {
      completed = *record;
      complete_sample (self, &completed);
      record = &completed;
    }

  if (record->pid > 0 && record->time > self->known_gap_end)
    recover_missing_maps (self, record);
  capsym_perf_decoder_add (self->decoder, record);
}

/* Waits for a batch, and moves it and any others that are there to @queue. Returns the time up to
 * which @queue is complete. */
static gint64
receive_batches (CapsymLiveDecoder *self, CapsymPerfQueue *queue)
{
  gint64 complete_until = 0;

  for (Batch *batch = g_async_queue_pop (self->batches); batch != NULL;
       batch = g_async_queue_try_pop (self->batches))
    {
      capsym_perf_queue_take_all (queue, batch->records);
      complete_until = batch->complete_until;
      if (batch->gap.end > self->known_gap_end)
        {
          self->known_gap_end = batch->gap.end;
          g_hash_table_remove_all (self->described_pids);
          if (batch->gap.is_isolated)
            recover_all_maps (self);
        }
      capsym_perf_queue_free (batch->records);
      g_free (batch);
    }
  return complete_until;
}

/* Decodes the records up to @until, and serves a cut of the session's on the way. */
static void
decode_until (CapsymLiveDecoder *self, CapsymPerfQueue *queue, gint64 until)
{
  const gint64 cut_time = capsym_session_get_cut_time (self->session);

  if (self->thread_states != NULL && cut_time > self->last_cut_time && cut_time <= until
      && until != G_MAXINT64)
    {
      capsym_perf_queue_flush (queue, cut_time, decode_record, self);
      capsym_thread_states_cut (self->thread_states, cut_time);
      self->last_cut_time = cut_time;
    }
  capsym_perf_queue_flush (queue, until, decode_record, self);
  if (until != G_MAXINT64)
    capsym_session_set_decoded_time (self->session, until);
}

static gpointer
run (gpointer data)
{
  CapsymLiveDecoder *self = data;
  CapsymSession *session = self->session;
  const CapsymUnwindFiles files = capsym_live_unwind_get_files (session);
  g_autoptr (CapsymUnwinder) unwinder = capsym_unwinder_new (self->attrs->system.machine, &files);
  const CapsymPerfDecoderOptions decoding = { capsym_session_get_writer (session),
                                              session->maps,
                                              session->store,
                                              session->kernel_watch,
                                              session->command_pid,
                                              session->command_line,
                                              unwinder,
                                              self->joins,
                                              capsym_event_read_setting ("perf_event_max_stack"),
                                              self->thread_states,
                                              self->attrs->tracking.mmap_data };
  g_autoptr (CapsymPerfDecoder) decoder = self->decoder = capsym_perf_decoder_new (&decoding);
  g_autoptr (CapsymPerfQueue) queue = capsym_perf_queue_new ();

  for (gint64 until = 0, last_closing = 0; until != G_MAXINT64;)
    {
      until = receive_batches (self, queue);

      const guint64 size_before = capsym_perf_queue_get_size (queue);
      decode_until (self, queue, until);
      g_atomic_pointer_add (&self->backlog,
                            -(gssize)(size_before - capsym_perf_queue_get_size (queue)));
      if (until >= last_closing + CLOSING_INTERVAL_NS)
        {
          capsym_unwinder_close_files (unwinder, capsym_live_unwind_is_released);
          last_closing = until;
        }
    }
  if (self->n_unreported_lost > 0)
    capsym_perf_decoder_add (decoder, &(CapsymPerfRecord){ .type = PERF_RECORD_LOST,
                                                           .time = capsym_now (),
                                                           .n_lost = self->n_unreported_lost });
  if (self->thread_states != NULL)
    capsym_thread_states_finish (self->thread_states, self->end_time);
  capsym_session_set_decoded_time (session, G_MAXINT64);
  self->totals.stacks = capsym_perf_decoder_get_totals (decoder);
  return NULL;
}

void
capsym_live_decoder_start (CapsymLiveDecoder *self)
{
  if (self->thread == NULL)
    self->thread = g_thread_new ("capsym-decode", run, self);
}

guint64
capsym_live_decoder_push (CapsymLiveDecoder *self, CapsymPerfQueue *records, gint64 complete_until,
                          CapsymLiveGap gap)
{
  const gssize size = (gssize)capsym_perf_queue_get_size (records);
  const gssize backlog = g_atomic_pointer_add (&self->backlog, size) + size;
  Batch *batch = g_new (Batch, 1);

  *batch = (Batch){ capsym_perf_queue_new (), complete_until, gap };
  capsym_perf_queue_take_all (batch->records, records);
  g_async_queue_push (self->batches, batch);
  return backlog;
}

CapsymLiveTotals
capsym_live_decoder_finish (CapsymLiveDecoder *self, guint64 n_unreported_lost, gint64 end_time)
{
  g_autoptr (CapsymPerfQueue) no_records = capsym_perf_queue_new ();

  self->n_unreported_lost = n_unreported_lost;
  self->end_time = end_time;
  capsym_live_decoder_push (self, no_records, G_MAXINT64, (CapsymLiveGap){ 0 });
  capsym_live_decoder_start (self);
  g_thread_join (self->thread);

  const CapsymLiveTotals totals = self->totals;
  capsym_copy_matcher_free (self->copy_matcher);
  g_hash_table_unref (self->described_pids);
  g_async_queue_unref (self->batches);
  g_free (self);
  return totals;
}
