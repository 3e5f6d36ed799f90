#include "resolve/capsym-sampled-addresses-private.h"

#include "base/capsym-jobs-private.h"
#include "base/capsym-sort-private.h"
#include "capture/capsym-address-cache-private.h"

#define N_RECENT_LANES 256
#define N_RECENT_REGIONS 8192

/* The times are the region's, copied here to be near at hand. */
typedef struct
{
  gint64 from;
  gint64 until;
  CapsymRegion *region;
} Meaning;

/* What one worker has seen of one pid. */
typedef struct
{
  gint32 pid;
  CapsymAddressCache table;
  GArray *meanings;
  GHashTable *meaning_indices; /* by region, plus one */
  GArray *retired;             /* slots whose address came to mean something else */
} Lane;

typedef struct
{
  const Lane *lane;
  guint meaning;
} RecentRegion;

typedef struct
{
  GHashTable *lanes;
  Lane *recent_lanes[N_RECENT_LANES];
  RecentRegion recent_regions[N_RECENT_REGIONS];
  GError *error;
} Worker;

typedef struct
{
  CapsymCapture *capture;
  CapsymRegionLocator *region_locator;
  CapsymRange kernel_range;
  CapsymProgress *progress;
  Worker *workers;
  guint n_workers;
  GArray *pids;
} Scan;

static void
free_lane (gpointer data)
{
  Lane *lane = data;
  capsym_address_cache_clear (&lane->table);
  g_array_unref (lane->meanings);
  g_hash_table_unref (lane->meaning_indices);
  g_array_unref (lane->retired);
  g_free (lane);
}

static Lane *
get_lane (Worker *worker, gint32 pid)
{
  Lane **recent = &worker->recent_lanes[(guint)pid % N_RECENT_LANES];

  if (G_UNLIKELY (*recent == NULL || (*recent)->pid != pid))
    *recent = g_hash_table_lookup (worker->lanes, GINT_TO_POINTER (pid));
  if (G_UNLIKELY (*recent == NULL))
    {
      *recent = g_new (Lane, 1);
      **recent = (Lane){ .pid = pid,
                         .meanings = g_array_new (FALSE, FALSE, sizeof (Meaning)),
                         .meaning_indices = g_hash_table_new (NULL, NULL),
                         .retired = g_array_new (FALSE, FALSE, sizeof (CapsymAddressSlot)) };
      g_hash_table_insert (worker->lanes, GINT_TO_POINTER (pid), *recent);
    }
  return *recent;
}

static guint
find_meaning (const Scan *scan, Worker *worker, Lane *lane, CapsymAddress address, gint64 time)
{
  const guint64 target = capsym_address_get_target (address);
  RecentRegion *recent = &worker->recent_regions[(((target >> 22) + (guint)lane->pid)
                                                      * G_GUINT64_CONSTANT (0x9E3779B97F4A7C15)
                                                  >> 40)
                                                 % N_RECENT_REGIONS];
  CapsymRegion *region = recent->lane == lane
                             ? g_array_index (lane->meanings, Meaning, recent->meaning).region
                             : NULL;

  if (region != NULL && region->context == address.context
      && capsym_span_contains (&region->span, target, time))
    return recent->meaning;

  region = capsym_region_locator_locate (scan->region_locator, lane->pid, address.context, target,
                                         time);
  guint index = GPOINTER_TO_UINT (g_hash_table_lookup (lane->meaning_indices, region));
  if (index == 0)
    {
      const Meaning meaning = { region->span.from, region->span.until, region };
      index = g_array_append_val (lane->meanings, meaning)->len;
      g_hash_table_insert (lane->meaning_indices, region, GUINT_TO_POINTER (index));
    }
  *recent = (RecentRegion){ lane, index - 1 };
  return index - 1;
}

G_GNUC_NO_INLINE static void
refill_slot (const Scan *scan, Worker *worker, Lane *lane, CapsymAddressSlot *slot,
             CapsymAddress address, gint64 time)
{
  if (slot->kind != 0)
    g_array_append_vals (lane->retired, slot, 1);
  capsym_address_cache_fill (&lane->table, slot, address,
                             find_meaning (scan, worker, lane, address, time));
}

/* Returns the lane of a frame that has a stack, else NULL. */
static Lane *
expect_frame (Worker *worker, const CapsymFrame *frame)
{
  Lane *lane = capsym_frame_has_stack (frame) ? get_lane (worker, frame->pid) : NULL;
  if (lane != NULL)
    capsym_address_cache_expect (&lane->table, frame->stack.addresses, frame->stack.n_addresses);
  return lane;
}

static void
scan_stack (const Scan *scan, Worker *worker, Lane *lane, const CapsymFrame *frame)
{
  CapsymStackWalk walk
      = capsym_stack_walk (frame->stack.addresses, frame->stack.n_addresses, scan->kernel_range);
  const gint64 time = frame->time;
  CapsymAddress address;

  capsym_address_cache_reserve (&lane->table, frame->stack.n_addresses);
  const CapsymAddressCache table = lane->table;
  while (capsym_stack_walk_next (&walk, &address))
    {
      CapsymAddressSlot *slot
          = capsym_address_cache_find (&table, address.address, capsym_address_get_kind (address));
      const Meaning *meaning
          = slot->kind != 0 ? &g_array_index (lane->meanings, Meaning, slot->meaning) : NULL;

      if (G_UNLIKELY (meaning == NULL || time < meaning->from || time > meaning->until))
        refill_slot (scan, worker, lane, slot, address, time);
      slot->count++;
    }
}

/* Each frame's slots are being loaded while the frame before it is scanned. */
static void
scan_window (const Scan *scan, Worker *worker, CapsymFrameReader *reader, CapsymFrame frames[2])
{
  Lane *lane = expect_frame (worker, &frames[0]);

  for (guint at = 0;; at ^= 1)
    {
      const gboolean has_next = capsym_frame_reader_next_in_window (reader, &frames[at ^ 1]);
      Lane *next_lane = has_next ? expect_frame (worker, &frames[at ^ 1]) : NULL;

      if (lane != NULL)
        scan_stack (scan, worker, lane, &frames[at]);
      if (!has_next)
        break;
      lane = next_lane;
    }
}

static void
scan_block (guint block, guint worker_index, gpointer data)
{
  const Scan *scan = data;
  Worker *worker = &scan->workers[worker_index];
  g_auto (CapsymFrameReader) reader = { 0 };
  CapsymFrame frames[2];

  capsym_progress_report (scan->progress, _ ("Reading stacks"),
                          (double)block / capsym_capture_get_n_blocks (scan->capture));
  capsym_capture_read_block (scan->capture, block, &reader);
  while (capsym_frame_reader_next (&reader, &frames[0]))
    scan_window (scan, worker, &reader, frames);
  if (worker->error == NULL)
    capsym_capture_check_reader (scan->capture, &reader, &worker->error);
}

static int
compare_meanings (const CapsymSampledAddress *left, const CapsymSampledAddress *right)
{
  if (left->is_return != right->is_return)
    return left->is_return - right->is_return;
  if (left->region->context != right->region->context)
    return CAPSYM_COMPARE (left->region->context, right->region->context);
  if (left->region->span.from != right->region->span.from)
    return CAPSYM_COMPARE (left->region->span.from, right->region->span.from);
  return memcmp (&left->region->span, &right->region->span, sizeof (CapsymSpan));
}

static int
compare_meanings_of (const void *a, const void *b)
{
  return compare_meanings (a, b);
}

/* Sorts the sites of one address and joins equal ones. Returns how many remain. */
static guint
join_equal_sites (CapsymSampledAddress *addresses, guint count)
{
  guint n_kept = 1;

  if (count > 2 || (count == 2 && compare_meanings (&addresses[0], &addresses[1]) > 0))
    qsort (addresses, count, sizeof *addresses, compare_meanings_of);
  for (guint i = 1; i < count; i++)
    {
      CapsymSampledAddress *last = &addresses[n_kept - 1];
      if (last->region == addresses[i].region && last->is_return == addresses[i].is_return)
        last->count = MIN ((guint64)last->count + addresses[i].count, G_MAXUINT32);
      else
        addresses[n_kept++] = addresses[i];
    }
  return n_kept;
}

/* An item's `extra` is its count, and its `value` an index in @regions, doubled, plus is_return. */
static CapsymSortItem *
list_slots (CapsymSortItem *item, const CapsymAddressSlot *slots, guint n_slots, guint first_region)
{
  for (guint i = 0; i < n_slots; i++)
    if (slots[i].kind != 0)
      *item++ = (CapsymSortItem){ slots[i].address,
                                  2 * (first_region + slots[i].meaning)
                                      + capsym_address_slot_get_address (&slots[i]).is_return,
                                  slots[i].count };
  return item;
}

static CapsymSortItem *
take_slots (const Scan *scan, gint32 pid, GPtrArray *regions, gsize *n_items)
{
  Lane *lanes[CAPSYM_MAX_JOBS];
  guint n_lanes = 0;

  *n_items = 0;
  for (guint i = 0; i < scan->n_workers; i++)
    if ((lanes[n_lanes] = g_hash_table_lookup (scan->workers[i].lanes, GINT_TO_POINTER (pid)))
        != NULL)
      {
        *n_items += lanes[n_lanes]->table.n_used + lanes[n_lanes]->retired->len;
        n_lanes++;
      }

  CapsymSortItem *items = g_new (CapsymSortItem, *n_items), *next = items;
  for (guint i = 0; i < n_lanes; i++)
    {
      Lane *lane = lanes[i];
      next = list_slots (next, lane->table.slots, lane->table.n_slots, regions->len);
      next = list_slots (next, (const CapsymAddressSlot *)lane->retired->data, lane->retired->len,
                         regions->len);
      for (guint n = 0; n < lane->meanings->len; n++)
        g_ptr_array_add (regions, g_array_index (lane->meanings, Meaning, n).region);
      capsym_address_cache_clear (&lane->table);
    }
  return items;
}

static void
gather_pid (guint index, guint worker_index, gpointer data)
{
  const Scan *scan = data;
  CapsymPidAddresses *pid = &g_array_index (scan->pids, CapsymPidAddresses, index);
  g_autoptr (GPtrArray) regions = g_ptr_array_new ();
  gsize n_items;
  g_autofree CapsymSortItem *items = take_slots (scan, pid->pid, regions, &n_items);

  capsym_sort_items (items, n_items);
  pid->addresses = g_new (CapsymSampledAddress, n_items);
  for (gsize next = 0; next < n_items;)
    {
      CapsymSampledAddress *addresses = &pid->addresses[pid->n_addresses];
      const guint64 address = items[next].key;
      guint count = 0;
      for (; next < n_items && items[next].key == address; next++)
        addresses[count++]
            = (CapsymSampledAddress){ address, regions->pdata[items[next].value / 2], NULL,
                                      items[next].extra, items[next].value % 2 == 1 };
      pid->n_addresses += join_equal_sites (addresses, count);
    }
  pid->addresses = g_renew (CapsymSampledAddress, pid->addresses, pid->n_addresses);
}

static void
clear_pid (gpointer data)
{
  g_free (((CapsymPidAddresses *)data)->addresses);
}

static int
compare_pids (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE ((guint32)((const CapsymPidAddresses *)a)->pid,
                         (guint32)((const CapsymPidAddresses *)b)->pid);
}

static GArray *
list_pids (const CapsymCapture *capture)
{
  GArray *pids = g_array_new (FALSE, FALSE, sizeof (CapsymPidAddresses));
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  const CapsymSampledThread *thread;
  GHashTableIter iter;

  g_array_set_clear_func (pids, clear_pid);
  g_hash_table_iter_init (&iter, capture->threads);
  while (g_hash_table_iter_next (&iter, (gpointer *)&thread, NULL))
    if (g_hash_table_add (seen, GINT_TO_POINTER (thread->pid)))
      g_array_append_vals (pids, &(CapsymPidAddresses){ .pid = thread->pid }, 1);
  g_array_sort (pids, compare_pids);
  return pids;
}

GArray *
capsym_sampled_addresses_scan (CapsymCapture *capture, CapsymRegionLocator *region_locator,
                               CapsymRange kernel_range, guint n_workers, CapsymProgress *progress,
                               GError **error)
{
  g_autoptr (GArray) pids = list_pids (capture);
  g_autofree Worker *workers = g_new0 (Worker, n_workers);
  Scan scan = { capture, region_locator, kernel_range, progress, workers, n_workers, pids };
  g_autoptr (GError) failure = NULL;

  for (guint i = 0; i < n_workers; i++)
    workers[i].lanes = g_hash_table_new_full (NULL, NULL, NULL, free_lane);
  capsym_jobs_run (n_workers, capsym_capture_get_n_blocks (capture), scan_block, &scan,
                   progress->cancellable);
  capsym_jobs_run (n_workers, pids->len, gather_pid, &scan, progress->cancellable);
  for (guint i = 0; i < n_workers; i++)
    {
      g_hash_table_unref (workers[i].lanes);
      if (failure == NULL)
        failure = g_steal_pointer (&workers[i].error);
      g_clear_error (&workers[i].error);
    }

  if (failure == NULL && !g_cancellable_set_error_if_cancelled (progress->cancellable, &failure))
    return g_steal_pointer (&pids);
  g_propagate_error (error, g_steal_pointer (&failure));
  return NULL;
}
