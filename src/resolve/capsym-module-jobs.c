/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-module-jobs-private.h"

#include "base/capsym-interner-private.h"
#include "base/capsym-jobs-private.h"
#include "base/capsym-sort-private.h"
#include "base/capsym-text-private.h"
#include "resolve/capsym-static-functions-private.h"

/* Regions with equal keys belong to one module. It is hashed as bytes, so it has no padding. */
typedef struct
{
  const CapsymResolver *resolver;
  gconstpointer source;
  const CapsymModule *previous;
  gsize pid;
} JobKey;

static void
free_job (gpointer data)
{
  CapsymModuleJob *job = data;

  g_array_unref (job->runs);
  g_free (job->range_indexes);
  g_free (job);
}

void
capsym_module_jobs_free (CapsymModuleJobs *self)
{
  g_ptr_array_unref (self->jobs);
  g_free (self);
}

static void
assign_job (CapsymModuleJobs *self, GHashTable *jobs_by_key, CapsymRegion *region,
            gboolean keeps_pids_apart)
{
  const CapsymModuleIdentity identity = region->resolver->identify (self->inputs, region);
  const JobKey key = { region->resolver, identity.source,
                       region->previous != NULL ? region->previous->module : NULL,
                       keeps_pids_apart && identity.differs_by_pid ? (guint32)region->pid : 0 };
  g_autoptr (GBytes) key_bytes = g_bytes_new (&key, sizeof key);
  CapsymModuleJob *job = g_hash_table_lookup (jobs_by_key, key_bytes);

  if (job == NULL)
    {
      job = g_new (CapsymModuleJob, 1);
      *job = (CapsymModuleJob){ capsym_symbol_index_add_module (self->symbol_index, identity.kind,
                                                                identity.path),
                                key.resolver, key.source, key.previous,
                                g_array_new (FALSE, FALSE, sizeof (CapsymAddressRun)) };
      g_ptr_array_add (self->jobs, job);
      g_hash_table_insert (jobs_by_key, g_steal_pointer (&key_bytes), job);
    }
  region->job = job;

  const CapsymMapping mapping
      = { region->span, region->offset, region->pid, region->context, job->module };
  g_array_append_val (self->symbol_index->mappings, mapping);
}

CapsymModuleJobs *
capsym_module_jobs_new (GArray *pids, CapsymSymbolIndex *symbol_index,
                        const CapsymResolverInputs *inputs, CapsymProgress *progress,
                        gboolean keeps_pids_apart)
{
  CapsymModuleJobs *self = g_new (CapsymModuleJobs, 1);
  g_autoptr (GHashTable) jobs_by_key
      = g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);

  *self = (CapsymModuleJobs){ g_ptr_array_new_with_free_func (free_job), pids, symbol_index, inputs,
                              progress };
  for (guint i = 0; i < pids->len; i++)
    {
      const CapsymPidAddresses *pid = &g_array_index (pids, CapsymPidAddresses, i);
      for (guint first = 0, next = 0; first < pid->n_addresses; first = next)
        {
          CapsymRegion *region = pid->addresses[first].region;

          while (next < pid->n_addresses && pid->addresses[next].region == region)
            next++;
          if (region->job == NULL)
            assign_job (self, jobs_by_key, region, keeps_pids_apart);
          g_array_append_vals (region->job->runs,
                               &(CapsymAddressRun){ pid, pid->addresses + first, next - first }, 1);
          region->job->n_addresses += next - first;
        }
    }
  return self;
}

typedef struct
{
  const CapsymModuleJobs *jobs;
  CapsymModuleJob **largest_first;
} JobQueue;

/* Processes share most of their offsets, so only the distinct ones are sorted. */
static void
add_ranges (CapsymModuleJob *job)
{
  g_auto (CapsymInterner) offsets = { 0 };
  guint32 *number = job->range_indexes = g_new (guint32, job->n_addresses);

  for (guint i = 0; i < job->runs->len; i++)
    {
      const CapsymAddressRun *run = &g_array_index (job->runs, CapsymAddressRun, i);
      const CapsymRegion *region = run->addresses->region;

      for (guint n = 0; n < run->n_addresses; n++)
        {
          const guint64 offset
              = capsym_address_get_target (capsym_sampled_address_get_address (&run->addresses[n]))
                - region->span.start + region->offset;

          *number++ = capsym_interner_add (&offsets, &offset, sizeof offset);
        }
    }

  g_autofree CapsymSortItem *order = g_new (CapsymSortItem, offsets.n_keys);
  g_autofree guint32 *ranks = g_new (guint32, offsets.n_keys);
  GArray *ranges = g_array_set_size (job->module->ranges, offsets.n_keys);

  for (guint i = 0; i < offsets.n_keys; i++)
    order[i] = (CapsymSortItem){ *(const guint64 *)capsym_interner_get (&offsets, i), i };
  capsym_sort_items (order, offsets.n_keys);
  for (guint i = 0; i < offsets.n_keys; i++)
    {
      g_array_index (ranges, CapsymOffsetRange, i)
          = (CapsymOffsetRange){ order[i].key, order[i].key };
      ranks[order[i].value] = i;
    }
  for (guint32 *each = job->range_indexes; each < number; each++)
    *each = ranks[*each];
}

static void
resolve_module (guint index, guint worker, gpointer data)
{
  const JobQueue *queue = data;
  const CapsymModuleJobs *self = queue->jobs;
  CapsymModuleJob *job = queue->largest_first[index];
  GArray *ranges = job->module->ranges;

  capsym_progress_report (self->progress, _ ("Reading symbols"), (double)index / self->jobs->len);
  add_ranges (job);
  job->resolver->resolve (&(CapsymResolveRequest){ job->module, self->inputs->options,
                                                   self->progress, self->inputs, job->source,
                                                   job->previous });
  for (guint i = 0; i < ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (ranges, CapsymOffsetRange, i);
      if (range->function == NULL)
        range->function
            = capsym_module_add_placeholder (job->module, range->start, 0, range->start);
    }
}

/* The C library is in nearly every profile with few addresses, but its debug file takes long to
 * unpack. Started last, it would leave the other processors idle. */
static guint
estimate_cost (const CapsymModuleJob *job)
{
  return capsym_path_is_c_library (job->module->path) ? G_MAXUINT : job->n_addresses;
}

static int
compare_costs (const void *a, const void *b)
{
  return CAPSYM_COMPARE (estimate_cost (*(CapsymModuleJob *const *)b),
                         estimate_cost (*(CapsymModuleJob *const *)a));
}

void
capsym_module_jobs_resolve (CapsymModuleJobs *self, guint n_workers)
{
  g_autoptr (GPtrArray) largest_first = g_ptr_array_new ();

  g_ptr_array_extend (largest_first, self->jobs, NULL, NULL);
  g_ptr_array_sort (largest_first, compare_costs);
  capsym_jobs_run (n_workers, self->jobs->len, resolve_module,
                   &(JobQueue){ self, (CapsymModuleJob **)largest_first->pdata },
                   self->progress->cancellable);
}

static void
finish_module (guint index, guint worker, gpointer data)
{
  const CapsymModuleJobs *self = data;
  CapsymModuleJob *job = self->jobs->pdata[index];
  const CapsymOffsetRange *ranges = (const CapsymOffsetRange *)job->module->ranges->data;
  const guint32 *range_index = job->range_indexes;

  for (guint i = 0; i < job->runs->len; i++)
    {
      const CapsymAddressRun *run = &g_array_index (job->runs, CapsymAddressRun, i);

      for (CapsymSampledAddress *sampled = run->addresses;
           sampled < run->addresses + run->n_addresses; sampled++)
        {
          sampled->function = ranges[*range_index++].function;
          job->n_frames += sampled->count;
          job->n_named_frames += sampled->function->is_named ? sampled->count : 0;
        }
    }
  g_clear_pointer (&job->range_indexes, g_free);
  capsym_module_tell_statics_apart (job->module);
  capsym_module_join_ranges (job->module);
  if (job->n_named_frames == job->n_frames)
    capsym_module_set_problem (job->module, CAPSYM_PROBLEM_NONE, NULL);
}

void
capsym_module_jobs_finish (CapsymModuleJobs *self, guint n_workers)
{
  capsym_jobs_run (n_workers, self->jobs->len, finish_module, self, NULL);
}
