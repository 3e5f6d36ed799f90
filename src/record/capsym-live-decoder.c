#include "record/capsym-live-decoder-private.h"

#include "record/capsym-live-unwind-files-private.h"
#include "record/capsym-running-process-private.h"

struct _CapsymLiveDecoder
{
  CapsymSession *session;
  const char *architecture;
  GThread *thread;

  /* The thread's. */
  CapsymPerfDecoder *decoder;
  gint64 known_gap_end;
  GHashTable *described_pids; /* since that gap, by /proc or by an exec */
  CapsymPerfTotals totals;

  GMutex mutex; /* guards all that follows */
  GCond has_work;
  CapsymPerfQueue *pushed;
  guint64 decoding_size;
  gint64 complete_until;
  gint64 gap_end;
  guint64 n_unreported_lost;
};

CapsymLiveDecoder *
capsym_live_decoder_new (CapsymSession *session, const char *architecture)
{
  CapsymLiveDecoder *self = g_new0 (CapsymLiveDecoder, 1);

  self->session = session;
  self->architecture = architecture;
  self->described_pids = g_hash_table_new (NULL, NULL);
  self->pushed = capsym_perf_queue_new ();
  g_mutex_init (&self->mutex);
  g_cond_init (&self->has_work);
  return self;
}

/* Without a gap, the process source can still have missed a child whose parent went at once. */
static gboolean
lacks_maps (const CapsymLiveDecoder *self, const CapsymPerfRecord *sample)
{
  if (capsym_live_processes_get (self->session->maps, sample->pid) != NULL)
    return self->known_gap_end != 0;

  /* Kernel threads have none. */
  return (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER
         && (self->known_gap_end != 0 || self->session->has_process_source);
}

/* What /proc says holds from now on, and tells nothing of the samples that are still waiting. */
static void
keep_maps_known (CapsymLiveDecoder *self, const CapsymPerfRecord *record)
{
  gpointer pid = GINT_TO_POINTER (record->pid);

  if (record->type == PERF_RECORD_FORK && record->pid != record->parent.pid)
    g_hash_table_remove (self->described_pids, pid);
  else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
    g_hash_table_add (self->described_pids, pid);
  else if (record->type == PERF_RECORD_SAMPLE && lacks_maps (self, record)
           && g_hash_table_add (self->described_pids, pid))
    capsym_describe_running_process (self->session, record->pid, capsym_now ());
}

static void
decode_record (const CapsymPerfRecord *record, gpointer data)
{
  CapsymLiveDecoder *self = data;

  if (record->pid > 0 && record->time > self->known_gap_end)
    keep_maps_known (self, record);
  capsym_perf_decoder_add (self->decoder, record);
}

static gint64
wait_for_records (CapsymLiveDecoder *self, CapsymPerfQueue *queue, gint64 done_until)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  self->decoding_size = capsym_perf_queue_get_size (queue);
  while (self->complete_until == done_until)
    g_cond_wait (&self->has_work, &self->mutex);
  capsym_perf_queue_take_all (queue, self->pushed);
  self->decoding_size = capsym_perf_queue_get_size (queue);
  if (self->known_gap_end != self->gap_end)
    g_hash_table_remove_all (self->described_pids);
  self->known_gap_end = self->gap_end;
  return self->complete_until;
}

static gpointer
run (gpointer data)
{
  CapsymLiveDecoder *self = data;
  const CapsymSession *session = self->session;
  const CapsymUnwindFiles files = capsym_live_unwind_get_files (session->store);
  g_autoptr (CapsymUnwinder) unwinder = capsym_unwinder_new (self->architecture, &files);
  const CapsymPerfDecoderOptions decoding
      = { session->writer,      session->maps,         session->store, session->kernel_watch,
          session->command_pid, session->command_line, unwinder };
  g_autoptr (CapsymPerfDecoder) decoder = self->decoder = capsym_perf_decoder_new (&decoding);
  g_autoptr (CapsymPerfQueue) queue = capsym_perf_queue_new ();

  for (gint64 until = 0; until != G_MAXINT64;)
    {
      until = wait_for_records (self, queue, until);
      capsym_perf_queue_flush (queue, until, decode_record, self);
    }
  if (self->n_unreported_lost > 0)
    capsym_perf_decoder_add (decoder, &(CapsymPerfRecord){ .type = PERF_RECORD_LOST,
                                                           .time = capsym_now (),
                                                           .n_lost = self->n_unreported_lost });
  self->totals = capsym_perf_decoder_get_totals (decoder);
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
                          gint64 gap_end)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  capsym_perf_queue_take_all (self->pushed, records);
  self->complete_until = complete_until;
  self->gap_end = gap_end;
  g_cond_signal (&self->has_work);
  return capsym_perf_queue_get_size (self->pushed) + self->decoding_size;
}

CapsymPerfTotals
capsym_live_decoder_finish (CapsymLiveDecoder *self, guint64 n_unreported_lost)
{
  capsym_live_decoder_start (self);
  g_mutex_lock (&self->mutex);
  self->n_unreported_lost = n_unreported_lost;
  self->complete_until = G_MAXINT64;
  g_cond_signal (&self->has_work);
  g_mutex_unlock (&self->mutex);
  g_thread_join (self->thread);

  const CapsymPerfTotals totals = self->totals;
  g_hash_table_unref (self->described_pids);
  capsym_perf_queue_free (self->pushed);
  g_mutex_clear (&self->mutex);
  g_cond_clear (&self->has_work);
  g_free (self);
  return totals;
}
