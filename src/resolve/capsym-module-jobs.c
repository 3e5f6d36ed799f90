#include "resolve/capsym-module-jobs-private.h"

#include "base/capsym-jobs-private.h"
#include "files/capsym-vdso-private.h"
#include "process/capsym-map-kind-private.h"
#include "resolve/elf/capsym-elf-resolver-private.h"

/* Regions with equal keys belong to one module. */
typedef struct
{
  gconstpointer source;
  const CapsymModule *previous;
  guint64 variant;
  guint64 type;
} UnitKey;

static void
free_unit (gpointer data)
{
  g_free (((CapsymModuleJob *)data)->addresses);
  g_free (data);
}

void
capsym_module_jobs_free (CapsymModuleJobs *self)
{
  g_ptr_array_unref (self->jobs);
  g_free (self);
}

static UnitKey
get_key (CapsymModuleJobs *self, const CapsymRegion *region, gboolean keeps_pids_apart)
{
  UnitKey key = { .previous = region->previous != NULL ? region->previous->module : NULL,
                  .type = region->type };

  switch (region->type)
    {
    case CAPSYM_REGION_FILE:
      key.source = capsym_file_locator_identify (self->file_locator, region->map);
      break;
    case CAPSYM_REGION_VDSO:
      key.variant = capsym_vdso_is_compat (region->map);
      break;
    case CAPSYM_REGION_SPECIAL:
      key.source = g_intern_string (region->map->path);
      break;
    case CAPSYM_REGION_JIT:
      key.source = region->jit;
      break;
    case CAPSYM_REGION_KERNEL:
      key.source = region->area;
      break;
    case CAPSYM_REGION_SKIPPED_KERNEL:
      key.previous = NULL;
      key.variant = region->context;
      break;
    case CAPSYM_REGION_ANONYMOUS:
      key.source = region->jit;
      G_GNUC_FALLTHROUGH;
    case CAPSYM_REGION_UNMAPPED:
    case CAPSYM_REGION_MAPS_LOST:
      key.variant = keeps_pids_apart ? (guint32)region->pid : 0;
      break;
    default:
      break;
    }
  return key;
}

static CapsymModule *
add_module (CapsymSymbolIndex *symbol_index, const CapsymModuleJob *job)
{
  const CapsymRegion *region = job->region;

  switch (region->type)
    {
    case CAPSYM_REGION_FILE:
      return capsym_symbol_index_add_module (symbol_index, CAPSYM_MODULE_USER, job->identity->path);
    case CAPSYM_REGION_VDSO:
    case CAPSYM_REGION_SPECIAL:
      return capsym_symbol_index_add_module (symbol_index, CAPSYM_MODULE_USER, region->map->path);
    case CAPSYM_REGION_ANONYMOUS:
      return capsym_symbol_index_add_module (symbol_index, CAPSYM_MODULE_JIT, CAPSYM_JIT_PATH);
    case CAPSYM_REGION_JIT:
      return capsym_symbol_index_add_module (symbol_index, CAPSYM_MODULE_JIT, region->jit->path);
    case CAPSYM_REGION_JITMAP:
      return capsym_symbol_index_add_module (symbol_index, CAPSYM_MODULE_JIT, CAPSYM_JITMAP_PATH);
    case CAPSYM_REGION_KERNEL:
      return capsym_symbol_index_add_module (symbol_index, region->area->kind, region->area->path);
    case CAPSYM_REGION_SKIPPED_KERNEL:
      return region->context == CAPSYM_CONTEXT_KERNEL
                 ? capsym_symbol_index_add_module (symbol_index, CAPSYM_MODULE_KERNEL,
                                                   CAPSYM_KERNEL_PATH)
                 : capsym_symbol_index_add_module (symbol_index, CAPSYM_MODULE_GUEST,
                                                   CAPSYM_GUEST_PATH);
    case CAPSYM_REGION_GUEST_USER:
      return capsym_symbol_index_add_module (symbol_index, CAPSYM_MODULE_GUEST,
                                             CAPSYM_GUEST_USER_PATH);
    case CAPSYM_REGION_PREVIOUS:
      return capsym_symbol_index_add_module (symbol_index, region->previous->module->kind,
                                             region->previous->module->path);
    default:
      return capsym_symbol_index_add_module (symbol_index, CAPSYM_MODULE_UNKNOWN,
                                             CAPSYM_UNKNOWN_PATH);
    }
}

static void
assign_unit (CapsymModuleJobs *self, GHashTable *jobs_by_key, CapsymRegion *region,
             gboolean keeps_pids_apart)
{
  const UnitKey key = get_key (self, region, keeps_pids_apart);
  g_autoptr (GBytes) key_bytes = g_bytes_new (&key, sizeof key);
  CapsymModuleJob *job = g_hash_table_lookup (jobs_by_key, key_bytes);

  if (job == NULL)
    {
      job = g_new (CapsymModuleJob, 1);
      *job = (CapsymModuleJob){ .region = region,
                                .identity = region->type == CAPSYM_REGION_FILE ? key.source : NULL,
                                .previous = key.previous };
      job->module = add_module (self->symbol_index, job);
      g_ptr_array_add (self->jobs, job);
      g_hash_table_insert (jobs_by_key, g_steal_pointer (&key_bytes), job);
    }
  region->job = job;

  const CapsymMapping mapping
      = { region->span, region->offset, region->pid, region->context, job->module };
  g_array_append_val (self->symbol_index->mappings, mapping);
}

static void
distribute_sites (CapsymModuleJobs *self)
{
  for (guint i = 0; i < self->jobs->len; i++)
    {
      CapsymModuleJob *job = self->jobs->pdata[i];
      job->addresses = g_new (CapsymSortItem, job->n_addresses);
      job->n_addresses = 0;
    }
  for (guint i = 0; i < self->pids->len; i++)
    {
      const CapsymPidAddresses *pid = &g_array_index (self->pids, CapsymPidAddresses, i);
      for (guint n = 0; n < pid->n_addresses; n++)
        {
          const CapsymRegion *region = pid->addresses[n].region;
          const guint64 offset
              = capsym_address_get_target (capsym_sampled_address_get_address (&pid->addresses[n]))
                - region->span.start + region->offset;
          region->job->addresses[region->job->n_addresses++] = (CapsymSortItem){ offset, i, n };
        }
    }
}

CapsymModuleJobs *
capsym_module_jobs_new (GArray *pids, CapsymSymbolIndex *symbol_index,
                        CapsymRegionLocator *region_locator, CapsymFileLocator *file_locator,
                        CapsymProgress *progress, gboolean keeps_pids_apart)
{
  CapsymModuleJobs *self = g_new (CapsymModuleJobs, 1);
  g_autoptr (GHashTable) jobs_by_key
      = g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);

  *self = (CapsymModuleJobs){ g_ptr_array_new_with_free_func (free_unit),
                              pids,
                              symbol_index,
                              region_locator,
                              file_locator,
                              progress };
  for (guint i = 0; i < pids->len; i++)
    {
      const CapsymPidAddresses *pid = &g_array_index (pids, CapsymPidAddresses, i);
      for (guint n = 0; n < pid->n_addresses; n++)
        {
          CapsymRegion *region = pid->addresses[n].region;
          if (region->job == NULL)
            assign_unit (self, jobs_by_key, region, keeps_pids_apart);
          region->job->n_addresses++;
        }
    }
  distribute_sites (self);
  return self;
}

static void
resolve_jitmap (const CapsymModuleJobs *self, CapsymModule *module)
{
  module->names_from = "jitmap";
  for (guint i = 0; i < module->ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (module->ranges, CapsymOffsetRange, i);
      range->function = capsym_module_add_function (
          module, capsym_region_locator_get_jitmap_name (self->region_locator, range->start),
          range->start, 1, range->start);
    }
}

static void
call_resolver (const CapsymModuleJobs *self, const CapsymModuleJob *job)
{
  const CapsymResolveRequest request = { job->module, self->file_locator->options, self->progress };
  const CapsymRegion *region = job->region;
  const char *refusal = region->jit != NULL ? region->jit->refusal : NULL;
  CapsymModule *module = job->module;

  switch (region->type)
    {
    case CAPSYM_REGION_FILE:
      module->build_id = capsym_module_intern (module, job->identity->build_id);
      capsym_elf_resolve_mapped (&request, self->file_locator, job->identity, job->previous);
      break;
    case CAPSYM_REGION_VDSO:
      capsym_elf_resolve_vdso (&request, self->file_locator, region->map);
      break;
    case CAPSYM_REGION_JIT:
      capsym_jit_resolve (&request, region->jit);
      break;
    case CAPSYM_REGION_JITMAP:
      resolve_jitmap (self, module);
      break;
    case CAPSYM_REGION_KERNEL:
      capsym_kernel_resolve (&request, region->kernel, region->area);
      break;
    case CAPSYM_REGION_ANONYMOUS:
      capsym_module_set_problem (
          module, refusal != NULL ? CAPSYM_PROBLEM_JIT_REFUSED : CAPSYM_PROBLEM_NO_JIT_NAMES,
          refusal);
      break;
    case CAPSYM_REGION_SPECIAL:
      module->problem = CAPSYM_PROBLEM_NO_FILE;
      break;
    case CAPSYM_REGION_SKIPPED_KERNEL:
      module->problem = CAPSYM_PROBLEM_KERNEL_SKIPPED;
      break;
    case CAPSYM_REGION_MAPS_LOST:
      module->problem = CAPSYM_PROBLEM_MAPS_LOST;
      break;
    default:
      module->problem = CAPSYM_PROBLEM_UNMAPPED;
      break;
    }
}

typedef struct
{
  const CapsymModuleJobs *jobs;
  CapsymModuleJob **largest_first;
} Resolving;

static void
resolve_unit (guint index, guint worker, gpointer data)
{
  const Resolving *resolving = data;
  const CapsymModuleJobs *self = resolving->jobs;
  CapsymModuleJob *job = resolving->largest_first[index];
  GArray *ranges = job->module->ranges;

  capsym_progress_report (self->progress, _ ("Reading symbols"), (double)index / self->jobs->len);
  capsym_sort_items (job->addresses, job->n_addresses);
  for (guint i = 0; i < job->n_addresses; i++)
    if (i == 0 || job->addresses[i].key != job->addresses[i - 1].key)
      {
        const CapsymOffsetRange range = { job->addresses[i].key, job->addresses[i].key };
        g_array_append_val (ranges, range);
      }

  call_resolver (self, job);
  for (guint i = 0; i < ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (ranges, CapsymOffsetRange, i);
      if (range->function == NULL)
        range->function
            = capsym_module_add_placeholder (job->module, range->start, 0, range->start);
    }
}

static int
compare_sizes (const void *a, const void *b)
{
  return CAPSYM_COMPARE ((*(CapsymModuleJob *const *)b)->n_addresses,
                         (*(CapsymModuleJob *const *)a)->n_addresses);
}

void
capsym_module_jobs_resolve (CapsymModuleJobs *self, guint n_workers)
{
  g_autoptr (GPtrArray) largest_first = g_ptr_array_new ();

  g_ptr_array_extend (largest_first, self->jobs, NULL, NULL);
  g_ptr_array_sort (largest_first, compare_sizes);
  capsym_jobs_run (n_workers, self->jobs->len, resolve_unit,
                   &(Resolving){ self, (CapsymModuleJob **)largest_first->pdata },
                   self->progress->cancellable);
}

static void
finish_unit (guint index, guint worker, gpointer data)
{
  const CapsymModuleJobs *self = data;
  CapsymModuleJob *job = self->jobs->pdata[index];
  const CapsymOffsetRange *range = (const CapsymOffsetRange *)job->module->ranges->data;

  for (guint i = 0; i < job->n_addresses; i++)
    {
      CapsymSampledAddress *sampled = capsym_module_jobs_get_address (self, &job->addresses[i]);
      range += range->start != job->addresses[i].key;
      sampled->function = range->function;
      job->n_frames += sampled->count;
      job->n_named_frames += range->function->is_named ? sampled->count : 0;
    }
  g_clear_pointer (&job->addresses, g_free);
  capsym_module_join_ranges (job->module);
  if (job->n_named_frames == job->n_frames)
    capsym_module_set_problem (job->module, CAPSYM_PROBLEM_NONE, NULL);
}

void
capsym_module_jobs_finish (CapsymModuleJobs *self, guint n_workers)
{
  capsym_jobs_run (n_workers, self->jobs->len, finish_unit, self, NULL);
}
