/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-sampled-addresses-private.h"

#include "base/capsym-jobs-private.h"
#include "base/capsym-sort-private.h"
#include "capture/capsym-address-cache-private.h"

#define N_RECENT_REGIONS 8192

/* A region that was found for a pid. `span_index` is the index of its time span in the worker's
 * address cache. */
typedef struct
{
  const CapsymRegion *region;
  gint32 pid;
  guint span_index;
} RecentRegion;

typedef struct
{
  CapsymAddressCache cache;
  CapsymRegionLocator *region_locator;
  RecentRegion recent_regions[N_RECENT_REGIONS];
  guint first_region; /* in the scan's `regions` */
} Worker;

typedef struct
{
  Worker *workers;
  guint n_workers;
  GArray *pids;
  GPtrArray *regions; /* one for each time span in the address caches, worker by worker */
} Scan;

/* Locating is slow and takes a lock, so the last region of each 4 MiB of a pid is tried first. */
static guint
find_region (CapsymAddressCache *cache, const CapsymSample *sample, CapsymAddress address,
             guint depth, guint32 *value)
{
  Worker *worker = cache->user_data;
  const guint64 target = capsym_address_get_target (address);
  const guint64 hash
      = ((target >> 22) + (guint)sample->pid) * G_GUINT64_CONSTANT (0x9E3779B97F4A7C15) >> 40;
  RecentRegion *recent = &worker->recent_regions[hash % N_RECENT_REGIONS];

  if (recent->region == NULL || recent->pid != sample->pid
      || recent->region->context != address.context
      || !capsym_span_contains (&recent->region->span, target, sample->time))
    {
      CapsymRegion *region = capsym_region_locator_locate (worker->region_locator, sample->pid,
                                                           address.context, target, sample->time);

      *recent = (RecentRegion){ region, sample->pid,
                                capsym_address_cache_add_span (cache, region->span.from,
                                                               region->span.until, region) };
    }
  return recent->span_index;
}

static void
count_addresses (const CapsymSample *samples, guint n_samples, guint worker, gpointer workers)
{
  capsym_address_cache_count (&((Worker *)workers)[worker].cache, samples, n_samples);
}

/* Orders the entries of one address. */
static int
compare_entries (const void *a, const void *b)
{
  const CapsymSampledAddress *left = a, *right = b;

  if (left->is_return != right->is_return)
    return left->is_return - right->is_return;
  if (left->region->context != right->region->context)
    return CAPSYM_COMPARE (left->region->context, right->region->context);
  if (left->region->span.from != right->region->span.from)
    return CAPSYM_COMPARE (left->region->span.from, right->region->span.from);
  return memcmp (&left->region->span, &right->region->span, sizeof (CapsymSpan));
}

/* Sorts the entries of one address and joins equal ones. Returns how many remain. */
static guint
join_equal_entries (CapsymSampledAddress *entries, guint count)
{
  guint n_kept = 1;

  if (count > 2 || (count == 2 && compare_entries (&entries[0], &entries[1]) > 0))
    qsort (entries, count, sizeof *entries, compare_entries);

  for (guint i = 1; i < count; i++)
    {
      CapsymSampledAddress *last = &entries[n_kept - 1];

      if (last->region == entries[i].region && last->is_return == entries[i].is_return)
        last->count = MIN ((guint64)last->count + entries[i].count, G_MAXUINT32);
      else
        entries[n_kept++] = entries[i];
    }
  return n_kept;
}

/* An item's `extra` is its count. Its `value` is an index in the scan's `regions`, doubled, plus
 * one for a return address. */
static CapsymSortItem *
list_slots (CapsymSortItem *item, const CapsymAddressSlot *slots, guint n_slots, guint first_region)
{
  for (guint i = 0; i < n_slots; i++)
    if (slots[i].kind != 0)
      *item++ = (CapsymSortItem){ slots[i].address,
                                  2 * (first_region + slots[i].span_index)
                                      + capsym_address_slot_is_return (&slots[i]),
                                  slots[i].value };
  return item;
}

/* Empties every worker's table for @pid into one array. */
static CapsymSortItem *
take_slots (const Scan *scan, gint32 pid, gsize *n_items)
{
  CapsymAddressTable *tables[CAPSYM_MAX_JOBS];

  *n_items = 0;
  for (guint i = 0; i < scan->n_workers; i++)
    if ((tables[i] = g_hash_table_lookup (scan->workers[i].cache.tables, GINT_TO_POINTER (pid)))
        != NULL)
      *n_items += tables[i]->n_used + (tables[i]->expired != NULL ? tables[i]->expired->len : 0);

  CapsymSortItem *items = g_new (CapsymSortItem, *n_items), *next = items;

  for (guint i = 0; i < scan->n_workers; i++)
    {
      CapsymAddressTable *table = tables[i];
      const guint first_region = scan->workers[i].first_region;

      if (table == NULL)
        continue;
      next = list_slots (next, table->slots, table->n_slots, first_region);
      if (table->expired != NULL)
        next = list_slots (next, (const CapsymAddressSlot *)table->expired->data,
                           table->expired->len, first_region);
      capsym_address_table_clear (table);
    }
  return items;
}

static void
gather_pid (guint index, guint worker, gpointer data)
{
  const Scan *scan = data;
  CapsymPidAddresses *pid = &g_array_index (scan->pids, CapsymPidAddresses, index);
  gsize n_items;
  g_autofree CapsymSortItem *items = take_slots (scan, pid->pid, &n_items);

  capsym_sort_items (items, n_items);
  pid->addresses = g_new (CapsymSampledAddress, n_items);
  for (gsize next = 0; next < n_items;)
    {
      CapsymSampledAddress *entries = &pid->addresses[pid->n_addresses];
      const guint64 address = items[next].key;
      guint count = 0;

      for (; next < n_items && items[next].key == address; next++)
        entries[count++]
            = (CapsymSampledAddress){ address, scan->regions->pdata[items[next].value / 2], NULL,
                                      items[next].extra, items[next].value % 2 == 1 };
      pid->n_addresses += join_equal_entries (entries, count);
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
  g_autoptr (GPtrArray) regions = g_ptr_array_new ();

  for (guint i = 0; i < n_workers; i++)
    {
      capsym_address_cache_init (&workers[i].cache, kernel_range, find_region, &workers[i]);
      workers[i].region_locator = region_locator;
    }

  const gboolean is_read = capsym_capture_foreach_samples (capture, n_workers, count_addresses,
                                                           workers, progress, error);

  for (guint i = 0; i < n_workers; i++)
    {
      workers[i].first_region = regions->len;
      for (guint n = 0; n < workers[i].cache.spans.n_keys; n++)
        g_ptr_array_add (regions, capsym_address_cache_get_span (&workers[i].cache, n)->data);
    }
  if (is_read)
    capsym_jobs_run (n_workers, pids->len, gather_pid, &(Scan){ workers, n_workers, pids, regions },
                     progress->cancellable);
  for (guint i = 0; i < n_workers; i++)
    capsym_address_cache_clear (&workers[i].cache);

  return is_read && !g_cancellable_set_error_if_cancelled (progress->cancellable, error)
             ? g_steal_pointer (&pids)
             : NULL;
}
