#include "resolve/capsym-units-private.h"

#include "capsym-jobs-private.h"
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
  g_free (((CapsymUnit *)data)->sites);
  g_free (data);
}

void
capsym_units_free (CapsymUnits *self)
{
  g_ptr_array_unref (self->units);
  g_free (self);
}

static UnitKey
get_key (CapsymUnits *self, const CapsymRegion *region, gboolean keeps_pids_apart)
{
  UnitKey key = { .previous = region->previous != NULL ? region->previous->module : NULL,
                  .type = region->type };

  switch (region->type)
    {
    case CAPSYM_REGION_FILE:
      key.source = capsym_finder_identify (self->finder, region->map);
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
add_module (CapsymDetail *detail, const CapsymUnit *unit)
{
  const CapsymRegion *region = unit->region;

  switch (region->type)
    {
    case CAPSYM_REGION_FILE:
      return capsym_detail_add_module (detail, CAPSYM_MODULE_USER, unit->identity->path);
    case CAPSYM_REGION_VDSO:
    case CAPSYM_REGION_SPECIAL:
      return capsym_detail_add_module (detail, CAPSYM_MODULE_USER, region->map->path);
    case CAPSYM_REGION_ANONYMOUS:
      return capsym_detail_add_module (detail, CAPSYM_MODULE_JIT, CAPSYM_JIT_PATH);
    case CAPSYM_REGION_JIT:
      return capsym_detail_add_module (detail, CAPSYM_MODULE_JIT, region->jit->path);
    case CAPSYM_REGION_JITMAP:
      return capsym_detail_add_module (detail, CAPSYM_MODULE_JIT, CAPSYM_JITMAP_PATH);
    case CAPSYM_REGION_KERNEL:
      return capsym_detail_add_module (detail, region->area->kind, region->area->path);
    case CAPSYM_REGION_SKIPPED_KERNEL:
      return region->context == CAPSYM_CONTEXT_KERNEL
                 ? capsym_detail_add_module (detail, CAPSYM_MODULE_KERNEL, CAPSYM_KERNEL_PATH)
                 : capsym_detail_add_module (detail, CAPSYM_MODULE_GUEST, CAPSYM_GUEST_PATH);
    case CAPSYM_REGION_GUEST_USER:
      return capsym_detail_add_module (detail, CAPSYM_MODULE_GUEST, CAPSYM_GUEST_USER_PATH);
    case CAPSYM_REGION_PREVIOUS:
      return capsym_detail_add_module (detail, region->previous->module->kind,
                                       region->previous->module->path);
    default:
      return capsym_detail_add_module (detail, CAPSYM_MODULE_UNKNOWN, CAPSYM_UNKNOWN_PATH);
    }
}

static void
assign_unit (CapsymUnits *self, GHashTable *units_by_key, CapsymRegion *region,
             gboolean keeps_pids_apart)
{
  const UnitKey key = get_key (self, region, keeps_pids_apart);
  g_autoptr (GBytes) key_bytes = g_bytes_new (&key, sizeof key);
  CapsymUnit *unit = g_hash_table_lookup (units_by_key, key_bytes);

  if (unit == NULL)
    {
      unit = g_new (CapsymUnit, 1);
      *unit = (CapsymUnit){ .region = region,
                            .identity = region->type == CAPSYM_REGION_FILE ? key.source : NULL,
                            .previous = key.previous };
      unit->module = add_module (self->detail, unit);
      g_ptr_array_add (self->units, unit);
      g_hash_table_insert (units_by_key, g_steal_pointer (&key_bytes), unit);
    }
  region->unit = unit;

  const CapsymMapping mapping
      = { region->span, region->offset, region->pid, region->context, unit->module };
  g_array_append_val (self->detail->mappings, mapping);
}

static void
distribute_sites (CapsymUnits *self)
{
  for (guint i = 0; i < self->units->len; i++)
    {
      CapsymUnit *unit = self->units->pdata[i];
      unit->sites = g_new (CapsymKeyed, unit->n_sites);
      unit->n_sites = 0;
    }
  for (guint i = 0; i < self->pids->len; i++)
    {
      const CapsymPidSites *pid = &g_array_index (self->pids, CapsymPidSites, i);
      for (guint n = 0; n < pid->n_sites; n++)
        {
          const CapsymRegion *region = pid->sites[n].region;
          const guint64 offset
              = capsym_address_get_target (capsym_site_get_address (&pid->sites[n]))
                - region->span.start + region->offset;
          region->unit->sites[region->unit->n_sites++] = (CapsymKeyed){ offset, i, n };
        }
    }
}

CapsymUnits *
capsym_units_new (GArray *pids, CapsymDetail *detail, CapsymAtlas *atlas, CapsymFinder *finder,
                  CapsymProgress *progress, gboolean keeps_pids_apart)
{
  CapsymUnits *self = g_new (CapsymUnits, 1);
  g_autoptr (GHashTable) units_by_key
      = g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);

  *self = (CapsymUnits){
    g_ptr_array_new_with_free_func (free_unit), pids, detail, atlas, finder, progress
  };
  for (guint i = 0; i < pids->len; i++)
    {
      const CapsymPidSites *pid = &g_array_index (pids, CapsymPidSites, i);
      for (guint n = 0; n < pid->n_sites; n++)
        {
          CapsymRegion *region = pid->sites[n].region;
          if (region->unit == NULL)
            assign_unit (self, units_by_key, region, keeps_pids_apart);
          region->unit->n_sites++;
        }
    }
  distribute_sites (self);
  return self;
}

static void
resolve_jitmap (const CapsymUnits *self, CapsymModule *module)
{
  module->names_from = "jitmap";
  for (guint i = 0; i < module->places->len; i++)
    {
      CapsymPlace *place = &g_array_index (module->places, CapsymPlace, i);
      place->function = capsym_module_add_function (
          module, capsym_atlas_get_jitmap_name (self->atlas, place->start), place->start, 1,
          place->start);
    }
}

static void
call_resolver (const CapsymUnits *self, const CapsymUnit *unit)
{
  const CapsymRequest request = { unit->module, self->finder->options, self->progress };
  const CapsymRegion *region = unit->region;
  const char *refusal = region->jit != NULL ? region->jit->refusal : NULL;
  CapsymModule *module = unit->module;

  switch (region->type)
    {
    case CAPSYM_REGION_FILE:
      module->build_id = capsym_module_intern (module, unit->identity->build_id);
      capsym_elf_resolve_mapped (&request, self->finder, unit->identity, unit->previous);
      break;
    case CAPSYM_REGION_VDSO:
      capsym_elf_resolve_vdso (&request, self->finder, region->map);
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
  const CapsymUnits *units;
  CapsymUnit **largest_first;
} Resolving;

static void
resolve_unit (guint index, guint worker, gpointer data)
{
  const Resolving *resolving = data;
  const CapsymUnits *self = resolving->units;
  CapsymUnit *unit = resolving->largest_first[index];
  GArray *places = unit->module->places;

  capsym_progress_report (self->progress, _ ("Reading symbols"), (double)index / self->units->len);
  capsym_sort_keyed (unit->sites, unit->n_sites);
  for (guint i = 0; i < unit->n_sites; i++)
    if (i == 0 || unit->sites[i].key != unit->sites[i - 1].key)
      {
        const CapsymPlace place = { unit->sites[i].key, unit->sites[i].key };
        g_array_append_val (places, place);
      }

  call_resolver (self, unit);
  for (guint i = 0; i < places->len; i++)
    {
      CapsymPlace *place = &g_array_index (places, CapsymPlace, i);
      if (place->function == NULL)
        place->function
            = capsym_module_add_placeholder (unit->module, place->start, 0, place->start);
    }
}

static int
compare_sizes (const void *a, const void *b)
{
  return CAPSYM_COMPARE ((*(CapsymUnit *const *)b)->n_sites, (*(CapsymUnit *const *)a)->n_sites);
}

void
capsym_units_resolve (CapsymUnits *self, guint n_workers)
{
  g_autoptr (GPtrArray) largest_first = g_ptr_array_new ();

  g_ptr_array_extend (largest_first, self->units, NULL, NULL);
  g_ptr_array_sort (largest_first, compare_sizes);
  capsym_jobs_run (n_workers, self->units->len, resolve_unit,
                   &(Resolving){ self, (CapsymUnit **)largest_first->pdata },
                   self->progress->cancellable);
}

static void
finish_unit (guint index, guint worker, gpointer data)
{
  const CapsymUnits *self = data;
  CapsymUnit *unit = self->units->pdata[index];
  const CapsymPlace *place = (const CapsymPlace *)unit->module->places->data;

  for (guint i = 0; i < unit->n_sites; i++)
    {
      CapsymSite *site = capsym_units_get_site (self, &unit->sites[i]);
      place += place->start != unit->sites[i].key;
      site->function = place->function;
      unit->n_frames += site->count;
      unit->n_named_frames += place->function->is_named ? site->count : 0;
    }
  g_clear_pointer (&unit->sites, g_free);
  capsym_module_join_places (unit->module);
  if (unit->n_named_frames == unit->n_frames)
    capsym_module_set_problem (unit->module, CAPSYM_PROBLEM_NONE, NULL);
}

void
capsym_units_finish (CapsymUnits *self, guint n_workers)
{
  capsym_jobs_run (n_workers, self->units->len, finish_unit, self, NULL);
}
