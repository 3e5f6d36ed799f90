#include "record/capsym-ring-reader-private.h"

#include "capture/capsym-writer-private.h"
#include "process/capsym-gaps-private.h"
#include "process/capsym-map-kind-private.h"
#include "record/capsym-live-decoder-private.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#define WAKE_INTERVAL_MS 50
#define DECODE_INTERVAL_NS (20 * CAPSYM_NS_PER_MS)

/* A record gets its time a little before it appears in its ring. */
#define ORDERING_SLACK_NS (20 * CAPSYM_NS_PER_MS)

/* More than the largest record of a tracking ring, which is a map with a whole path. */
#define TRACKING_RECORD_ROOM (PATH_MAX + 512)

struct _CapsymRingReader
{
  CapsymPerfEvents *events;
  CapsymSession *session;
  int epoll_fd;
  int stop_fd;
  GThread *reader;
  CapsymLiveDecoder *decoder;
  char *own_mount_namespace;

  /* Only the reading thread uses these. */
  CapsymPerfQueue *batch;         /* read, and not yet pushed to the decoder */
  const CapsymPerfLayout *layout; /* of the ring that is being read */
  const CapsymRing *ring;
  gint64 complete_until; /* the time of that ring's last record before any loss */
  gboolean has_lost;
  gint64 last_drain;
  gint64 gap_end;
  GHashTable *first_events; /* (processor, thread) to the id of the first event that sampled it */
  CapsymPerfLayout chain_layout; /* of a sample whose stack copy was dropped */
  gint64 last_push;
  guint64 backlog; /* the bytes that the decoder had yet to decode at the last push */
  guint64 n_dropped;
  CapsymRingTotals totals;
};

/* A thread that starts while we attach can inherit an event and also get its own. Only the samples
 * of one of them are kept. */
static gboolean
is_duplicate_sample (CapsymRingReader *self, const CapsymPerfRecord *record)
{
  const guint64 key = (guint64)record->cpu << 32 | (guint32)record->tid;
  const guint64 *first = g_hash_table_lookup (self->first_events, &key);

  if (first == NULL)
    g_hash_table_insert (self->first_events, g_memdup2 (&key, sizeof key),
                         g_memdup2 (&record->id, sizeof record->id));
  return first != NULL && *first != record->id;
}

static void
forget_thread (CapsymRingReader *self, gint32 tid)
{
  for (guint64 cpu = 0; cpu < self->events->sample_rings->len; cpu++)
    g_hash_table_remove (self->first_events, &(guint64){ cpu << 32 | (guint32)tid });
}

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

      capsym_session_announce_map (self->session, &record->mmap.map, record->mmap.device,
                                   is_behind);
      if (capsym_map_get_kind (&record->mmap.map) == CAPSYM_MAP_VDSO)
        embed_container_mounts (self, &record->mmap.map);
    }
  else if (record->type == PERF_RECORD_FORK)
    {
      if (record->pid != record->parent.pid)
        capsym_file_store_note_fork (self->session->store, record->parent.pid, record->pid);
      if (self->events->may_repeat_samples)
        forget_thread (self, record->tid);
    }
  else if (jit_files != NULL && record->type == PERF_RECORD_COMM
           && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
    capsym_jit_files_note_exec (jit_files, record->pid, record->time);
  else if (jit_files != NULL && record->type == PERF_RECORD_EXIT && record->pid == record->tid)
    capsym_jit_files_note_exit (jit_files, record->pid);
}

static void
queue_sample (CapsymRingReader *self, const CapsymPerfRecord *record, const guint8 *bytes,
              gsize size)
{
  const guint64 waiting = self->backlog + capsym_perf_queue_get_size (self->batch);
  const CapsymCursor *chain = &record->sample.addresses;

  if (waiting > 2 * CAPSYM_MAX_BACKLOG_BYTES)
    self->n_dropped++;
  else if (waiting > CAPSYM_MAX_BACKLOG_BYTES && record->sample.stack.left > 0)
    {
      self->totals.n_not_unwound++;
      capsym_perf_queue_push (self->batch, record->time, bytes, chain->at + chain->left - bytes,
                              &self->chain_layout);
    }
  else
    capsym_perf_queue_push (self->batch, record->time, bytes, size, self->layout);
}

static void
read_record (const guint8 *bytes, gsize size, gpointer data)
{
  CapsymRingReader *self = data;
  CapsymPerfRecord record;

  if (!capsym_perf_record_parse (&record, bytes, size, self->layout))
    return;
  self->has_lost |= record.type == PERF_RECORD_LOST;
  if (!self->has_lost)
    self->complete_until = record.time;

  if (record.type != PERF_RECORD_SAMPLE)
    {
      handle_urgent_record (self, &record);
      capsym_perf_queue_push (self->batch, record.time, bytes, size, self->layout);
    }
  else if (!self->events->may_repeat_samples || !is_duplicate_sample (self, &record))
    queue_sample (self, &record, bytes, size);
}

/* The kernel reports a loss only with the next record that fits, which may never come. So a ring
 * that has been full is taken to have lost something. */
static void
drain_tracking_ring (CapsymRingReader *self, CapsymRing *ring)
{
  self->ring = ring;
  self->has_lost = FALSE;
  self->complete_until = self->last_drain;
  if (capsym_ring_drain (ring, read_record, self) >= TRACKING_RECORD_ROOM)
    return;

  self->gap_end = capsym_now ();
  self->totals.n_gaps++;
  capsym_gap_write (capsym_session_get_writer (self->session), self->complete_until, self->gap_end);
}

/* Samples are read first, so that the maps that they need are in the same batch or an earlier one.
 */
static void
drain_rings (CapsymRingReader *self)
{
  const CapsymPerfEvents *events = self->events;

  self->layout = &events->sample_layout;
  for (guint cpu = 0; cpu < events->sample_rings->len; cpu++)
    if ((self->ring = events->sample_rings->pdata[cpu]) != NULL)
      capsym_ring_drain (events->sample_rings->pdata[cpu], read_record, self);

  self->layout = &events->tracking_layout;
  for (guint cpu = 0; cpu < events->tracking_rings->len; cpu++)
    if (events->tracking_rings->pdata[cpu] != NULL)
      drain_tracking_ring (self, events->tracking_rings->pdata[cpu]);
}

static void
drain (CapsymRingReader *self, gboolean is_last)
{
  CapsymJitFiles *jit_files = capsym_file_store_get_jit_files (self->session->store);
  const gint64 now = capsym_now ();

  drain_rings (self);
  self->last_drain = now;
  if (jit_files != NULL)
    capsym_jit_files_poll (jit_files);
  if (!is_last && now - self->last_push < DECODE_INTERVAL_NS)
    return;

  self->last_push = now;
  self->backlog = capsym_live_decoder_push (self->decoder, self->batch, now - ORDERING_SLACK_NS,
                                            self->gap_end);
}

static gpointer
run_reader (gpointer data)
{
  CapsymRingReader *self = data;

  for (gboolean is_last = FALSE; !is_last;)
    {
      struct epoll_event ready[64];
      const int count = epoll_wait (self->epoll_fd, ready, G_N_ELEMENTS (ready), WAKE_INTERVAL_MS);

      for (int i = 0; i < count; i++)
        {
          is_last |= ready[i].data.fd == self->stop_fd;

          /* Once its thread has ended, an event would wake epoll for ever. */
          if (ready[i].events & (EPOLLHUP | EPOLLERR))
            epoll_ctl (self->epoll_fd, EPOLL_CTL_DEL, ready[i].data.fd, NULL);
        }
      drain (self, is_last);
    }
  return NULL;
}

static gboolean
watch_fd (int epoll_fd, int fd)
{
  return epoll_ctl (epoll_fd, EPOLL_CTL_ADD, fd,
                    &(struct epoll_event){ .events = EPOLLIN, .data.fd = fd })
         == 0;
}

CapsymRingReader *
capsym_ring_reader_new (CapsymPerfEvents *events, CapsymSession *session, GError **error)
{
  capsym_autofd int epoll_fd = epoll_create1 (EPOLL_CLOEXEC), stop_fd = eventfd (0, EFD_CLOEXEC);
  gboolean is_watching = watch_fd (epoll_fd, stop_fd);

  for (guint i = 0; is_watching && i < events->fds->len; i++)
    is_watching = watch_fd (epoll_fd, g_array_index (events->fds, int, i));
  if (!is_watching)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("Cannot watch the sample buffers: %s"),
                   g_strerror (errno));
      return NULL;
    }

  CapsymRingReader *self = g_new0 (CapsymRingReader, 1);
  self->events = events;
  self->session = session;
  self->epoll_fd = g_steal_fd (&epoll_fd);
  self->stop_fd = g_steal_fd (&stop_fd);
  self->own_mount_namespace = g_file_read_link ("/proc/self/ns/mnt", NULL);
  self->chain_layout = events->sample_layout;
  self->chain_layout.sample_type &= ~(guint64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
  self->batch = capsym_perf_queue_new ();
  self->decoder = capsym_live_decoder_new (session, events->system.machine);
  self->last_drain = capsym_writer_get_begin_time (capsym_session_get_writer (session));
  self->first_events = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, g_free);

  self->reader = g_thread_new ("capsym-rings", run_reader, self);
  return self;
}

void
capsym_ring_reader_start_decoding (CapsymRingReader *self)
{
  capsym_live_decoder_start (self->decoder);
}

CapsymRingTotals
capsym_ring_reader_finish (CapsymRingReader *self)
{
  eventfd_write (self->stop_fd, 1);
  g_thread_join (self->reader);

  /* The kernel reports a loss with the next record, so a loss at the very end must be asked for. */
  CapsymRingTotals totals = self->totals;
  totals.n_lost
      = MAX (capsym_perf_events_count_lost (self->events), totals.n_lost) + self->n_dropped;
  totals.decoded = capsym_live_decoder_finish (self->decoder, totals.n_lost - self->totals.n_lost);

  capsym_close (&self->epoll_fd);
  capsym_close (&self->stop_fd);
  g_free (self->own_mount_namespace);
  capsym_perf_queue_free (self->batch);
  g_hash_table_unref (self->first_events);
  g_free (self);
  return totals;
}
