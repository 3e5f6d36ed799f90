/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-sampled-addresses-private.h"

#include "base/capsym-huge-pages-private.h"
#include "base/capsym-jobs-private.h"
#include "base/capsym-sort-private.h"

#define N_RECENT_REGIONS 8192

/* The readers share this, so that more threads do not take more memory. */
#define MAX_STORED_BYTES (127 * CAPSYM_MIB)

/* A region that was found for a pid. `span_index` is the index of its time span in the counter's
 * address cache. */
typedef struct
{
  const CapsymRegion *region;
  gint32 pid;
  guint span_index;
} RecentRegion;

/* Counts addresses by their regions, for one thread. */
typedef struct
{
  CapsymAddressCache cache;
  CapsymRegionLocator *region_locator;
  RecentRegion recent_regions[N_RECENT_REGIONS];
  guint n_last_gathered; /* addresses of the pid before */
} Counter;

/* What one thread has taken from the capture: into its store, and into its counter what found no
 * room there. */
typedef struct
{
  CapsymStackStore *store; /* or NULL */
  Counter counter;
  GHashTable *mixed_pids; /* those for which a store's counts are of no use */
  guint first_region;     /* in the scan's `regions` */
} Reader;

typedef struct
{
  guint n_threads;
  Reader *readers;
  Counter *gatherers; /* which count the stores at the end, each pid into one table */
  GArray *pids;
  GPtrArray *regions;     /* one for each time span in the readers' counters, reader by reader */
  GHashTable *mixed_pids; /* of all readers */
  guint64 n_bytes;        /* for the stores of all readers */
  gboolean is_rereading;  /* the mixed pids */
  CapsymSortItem *order;  /* of `pids`: the most work first */
} Scan;

/* Locating is slow and takes a lock, so the last region of each 4 MiB of a pid is tried first. */
static guint
find_region (CapsymAddressCache *cache, const CapsymSample *sample, CapsymAddress address,
             guint depth, guint32 *value)
{
  Counter *counter = cache->user_data;
  const guint64 target = capsym_address_get_target (address);
  const guint64 hash
      = ((target >> 22) + (guint)sample->pid) * G_GUINT64_CONSTANT (0x9E3779B97F4A7C15) >> 40;
  RecentRegion *recent = &counter->recent_regions[hash % N_RECENT_REGIONS];

  if (recent->region == NULL || recent->pid != sample->pid
      || recent->region->context != address.context
      || !capsym_span_contains (&recent->region->span, target, sample->time))
    {
      CapsymRegion *region = capsym_region_locator_locate (counter->region_locator, sample->pid,
                                                           address.context, target, sample->time);

      *recent = (RecentRegion){ region, sample->pid,
                                capsym_address_cache_add_span (cache, region->span.from,
                                                               region->span.until, region) };
    }
  return recent->span_index;
}

static void
init_counter (Counter *counter, CapsymRegionLocator *region_locator, CapsymRange kernel_range)
{
  capsym_address_cache_init (&counter->cache, kernel_range, find_region, counter);
  counter->region_locator = region_locator;
}

static void
store_samples (const CapsymSample *samples, guint n_samples, guint thread, gpointer data)
{
  const Scan *scan = data;
  Reader *reader = &scan->readers[thread];

  if (reader->store == NULL)
    reader->store = capsym_stack_store_new (scan->n_bytes / scan->n_threads);
  if (!capsym_stack_store_has_room (reader->store))
    capsym_stack_store_flush (reader->store, &reader->counter.cache, reader->mixed_pids);
  capsym_stack_store_add (reader->store, samples, n_samples);
  for (guint i = 0; i < n_samples; i++)
    if (G_UNLIKELY (samples[i].data_address != 0))
      capsym_address_cache_count_data (&reader->counter.cache, &samples[i]);
}

static gboolean
is_mixed (const Scan *scan, gint32 pid)
{
  return g_hash_table_contains (scan->mixed_pids, GINT_TO_POINTER (pid));
}

static void
count_mixed_pids (const CapsymSample *samples, guint n_samples, guint thread, gpointer data)
{
  const Scan *scan = data;

  for (guint first = 0, next = 0; first < n_samples; first = next)
    {
      while (next < n_samples && samples[next].pid == samples[first].pid)
        next++;
      if (is_mixed (scan, samples[first].pid))
        capsym_address_cache_count (&scan->readers[thread].counter.cache, samples + first,
                                    next - first);
    }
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

/* An item's `extra` is its count. Its `value` is a region's number, doubled, plus one for a return
 * address. The scan's `regions` have the first numbers, and the gatherer's the rest. To save a
 * branch, it writes one item past the last. */
static CapsymSortItem *
list_slots (CapsymSortItem *item, const CapsymAddressSlot *slots, guint n_slots, guint first_region)
{
  for (guint i = 0; i < n_slots; i++)
    {
      *item = (CapsymSortItem){ slots[i].address,
                                2 * (first_region + slots[i].span_index)
                                    + capsym_address_slot_is_return (&slots[i]),
                                slots[i].value };
      item += slots[i].kind != 0;
    }
  return item;
}

/* Empties the tables for @pid, the gatherer's and every reader's, into one array. */
static CapsymSortItem *
take_slots (const Scan *scan, const Counter *gatherer, gint32 pid, gsize *n_items)
{
  CapsymAddressTable *tables[CAPSYM_MAX_JOBS + 1];

  *n_items = 0;
  for (guint i = 0; i <= scan->n_threads; i++)
    {
      const Counter *counter = i < scan->n_threads ? &scan->readers[i].counter : gatherer;

      tables[i] = g_hash_table_lookup (counter->cache.tables, GINT_TO_POINTER (pid));
      if (tables[i] != NULL)
        *n_items += tables[i]->n_used + (tables[i]->expired != NULL ? tables[i]->expired->len : 0);
    }

  CapsymSortItem *items = g_new (CapsymSortItem, *n_items + 1), *next = items;

  for (guint i = 0; i <= scan->n_threads; i++)
    {
      CapsymAddressTable *table = tables[i];
      const guint first_region
          = i < scan->n_threads ? scan->readers[i].first_region : scan->regions->len;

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
set_addresses (const Scan *scan, const Counter *gatherer, CapsymPidAddresses *pid,
               CapsymSortItem *items, gsize n_items)
{
  capsym_sort_items (items, n_items);
  pid->addresses = capsym_huge_pages_prefault (g_new (CapsymSampledAddress, n_items),
                                               n_items * sizeof (CapsymSampledAddress));
  for (gsize next = 0; next < n_items;)
    {
      CapsymSampledAddress *entries = &pid->addresses[pid->n_addresses];
      const guint64 address = items[next].key;
      guint count = 0;

      for (; next < n_items && items[next].key == address; next++)
        {
          const guint number = items[next].value / 2, n_shared = scan->regions->len;
          CapsymRegion *region
              = number < n_shared
                    ? scan->regions->pdata[number]
                    : capsym_address_cache_get_span (&gatherer->cache, number - n_shared)->data;

          entries[count++] = (CapsymSampledAddress){ address, region, NULL, items[next].extra,
                                                     items[next].value % 2 == 1 };
        }
      pid->n_addresses += join_equal_entries (entries, count);
    }
  pid->addresses = g_renew (CapsymSampledAddress, pid->addresses, pid->n_addresses);
}

static void
gather_pid (const Scan *scan, CapsymPidAddresses *pid, guint thread)
{
  Counter *gatherer = &scan->gatherers[thread];
  gboolean is_usable = is_mixed (scan, pid->pid) == scan->is_rereading;
  gsize n_items;

  /* Pids come by falling size, so the one before is a fair guess. */
  if (is_usable)
    capsym_address_cache_reserve (&gatherer->cache, pid->pid, gatherer->n_last_gathered);
  for (guint i = 0; is_usable && i < scan->n_threads; i++)
    if (scan->readers[i].store != NULL)
      is_usable = capsym_stack_store_count (scan->readers[i].store, pid->pid, &gatherer->cache);

  g_autofree CapsymSortItem *items = take_slots (scan, gatherer, pid->pid, &n_items);

  gatherer->n_last_gathered = n_items;
  if (is_usable)
    set_addresses (scan, gatherer, pid, items, n_items);
  else if (!scan->is_rereading)
    g_hash_table_add (scan->readers[thread].mixed_pids, GINT_TO_POINTER (pid->pid));
}

/* The first kernel address makes its resolver read kallsyms, and each thread that comes to another
 * then waits. So one thread does that while the others count user space. */
static void
meet_kernel (const Scan *scan, guint thread)
{
  for (const Reader *reader = scan->readers; reader < scan->readers + scan->n_threads; reader++)
    {
      const CapsymTimedAddress leaf = reader->store != NULL
                                          ? capsym_stack_store_get_kernel_leaf (reader->store)
                                          : (CapsymTimedAddress){ 0 };

      if (leaf.address != 0)
        capsym_region_locator_locate (scan->gatherers[thread].region_locator, 0,
                                      CAPSYM_CONTEXT_KERNEL, leaf.address, leaf.time);
    }
}

static void
gather (guint index, guint thread, gpointer data)
{
  const Scan *scan = data;

  if (index == 0)
    meet_kernel (scan, thread);
  else
    gather_pid (scan, &g_array_index (scan->pids, CapsymPidAddresses, scan->order[index - 1].value),
                thread);
}

static CapsymSortItem *
order_pids (const Scan *scan)
{
  CapsymSortItem *order = g_new (CapsymSortItem, scan->pids->len);

  for (guint i = 0; i < scan->pids->len; i++)
    {
      order[i] = (CapsymSortItem){ G_MAXUINT32, i };
      for (guint n = 0; n < scan->n_threads; n++)
        if (scan->readers[n].store != NULL)
          order[i].key -= capsym_stack_store_measure (
              scan->readers[n].store, g_array_index (scan->pids, CapsymPidAddresses, i).pid);
    }
  capsym_sort_items (order, scan->pids->len);
  return order;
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

static void
add_to_set (gpointer key, gpointer value, gpointer set)
{
  g_hash_table_add (set, key);
}

static void
collect_mixed_pids (const Scan *scan)
{
  for (guint i = 0; i < scan->n_threads; i++)
    g_hash_table_foreach (scan->readers[i].mixed_pids, add_to_set, scan->mixed_pids);
}

static gboolean
read_and_gather (Scan *scan, CapsymCapture *capture, guint64 first_offset, CapsymProgress *progress,
                 GError **error)
{
  if (!capsym_capture_foreach_samples_from (capture, first_offset, scan->n_threads,
                                            scan->is_rereading ? count_mixed_pids : store_samples,
                                            scan, progress, error))
    return FALSE;

  g_ptr_array_set_size (scan->regions, 0);
  for (Reader *reader = scan->readers; reader < scan->readers + scan->n_threads; reader++)
    {
      reader->first_region = scan->regions->len;
      for (guint n = 0; n < reader->counter.cache.spans.n_keys; n++)
        g_ptr_array_add (scan->regions,
                         capsym_address_cache_get_span (&reader->counter.cache, n)->data);
    }
  collect_mixed_pids (scan);
  scan->order = order_pids (scan);
  capsym_jobs_run (scan->n_threads, 1 + scan->pids->len, gather, scan, progress->cancellable);
  g_clear_pointer (&scan->order, g_free);
  collect_mixed_pids (scan);
  return !g_cancellable_set_error_if_cancelled (progress->cancellable, error);
}

GArray *
capsym_sampled_addresses_scan (CapsymCapture *capture, CapsymEarlyStacks *early,
                               CapsymRegionLocator *region_locator, CapsymRange kernel_range,
                               guint n_threads, CapsymProgress *progress, GError **error)
{
  g_autoptr (GArray) pids = list_pids (capture);
  g_autofree Reader *readers = g_new0 (Reader, n_threads);
  g_autofree Counter *gatherers = g_new0 (Counter, n_threads);
  g_autoptr (GPtrArray) regions = g_ptr_array_new ();
  g_autoptr (GHashTable) mixed_pids = g_hash_table_new (NULL, NULL);
  Scan scan = { n_threads,
                readers,
                gatherers,
                pids,
                regions,
                mixed_pids,
                MIN (capture->frames_end, MAX_STORED_BYTES) };

  for (guint i = 0; i < n_threads; i++)
    {
      readers[i].mixed_pids = g_hash_table_new (NULL, NULL);
      init_counter (&readers[i].counter, region_locator, kernel_range);
      init_counter (&gatherers[i], region_locator, kernel_range);
    }

  const guint64 first_offset = early != NULL && early->store != NULL ? early->end_offset : 0;

  if (early != NULL)
    readers->store = g_steal_pointer (&early->store);

  gboolean is_read = read_and_gather (&scan, capture, first_offset, progress, error);

  for (guint i = 0; i < n_threads; i++)
    g_clear_pointer (&readers[i].store, capsym_stack_store_free);

  /* Where code was replaced at one address, each sample has to be counted at its own time. */
  scan.is_rereading = TRUE;
  if (is_read && g_hash_table_size (mixed_pids) > 0)
    is_read = read_and_gather (&scan, capture, 0, progress, error);
  for (guint i = 0; i < n_threads; i++)
    {
      g_hash_table_unref (readers[i].mixed_pids);
      capsym_address_cache_clear (&readers[i].counter.cache);
      capsym_address_cache_clear (&gatherers[i].cache);
    }
  return is_read ? g_steal_pointer (&pids) : NULL;
}
