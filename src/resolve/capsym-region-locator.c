#include "resolve/capsym-region-locator-private.h"

#include "process/capsym-map-kind-private.h"
#include "symbols/capsym-jitmap-private.h"

typedef struct
{
  gsize is_loaded;
  CapsymJitTable *table;
} LazyJit;

struct _CapsymRegionLocator
{
  CapsymRegionSources sources;
  GHashTable *jitmap;
  CapsymKernel *host;
  CapsymKernel *guest;
  LazyJit *jits; /* one for each process */
  GMutex mutex;
  GHashTable *regions;
};

static guint
hash_region (gconstpointer data)
{
  const CapsymRegion *region = data;
  return (g_int64_hash (&region->span.start) * 31 + g_int64_hash (&region->span.from)) * 31
         + region->pid;
}

static gboolean
equal_regions (gconstpointer a, gconstpointer b)
{
  const CapsymRegion *left = a, *right = b;
  return left->pid == right->pid && left->context == right->context
         && memcmp (&left->span, &right->span, sizeof left->span) == 0;
}

CapsymRegionLocator *
capsym_region_locator_new (const CapsymRegionSources *sources)
{
  CapsymRegionLocator *self = g_new0 (CapsymRegionLocator, 1);

  self->sources = *sources;
  self->jitmap = capsym_jitmap_read (sources->file_locator->capture);
  self->jits = g_new0 (LazyJit, capsym_process_table_get_count (sources->processes));
  self->regions = g_hash_table_new_full (hash_region, equal_regions, g_free, NULL);
  g_mutex_init (&self->mutex);
  return self;
}

void
capsym_region_locator_free (CapsymRegionLocator *self)
{
  for (guint i = 0; i < capsym_process_table_get_count (self->sources.processes); i++)
    g_clear_pointer (&self->jits[i].table, capsym_jit_table_free);
  g_free (self->jits);
  g_clear_pointer (&self->host, capsym_kernel_free);
  g_clear_pointer (&self->guest, capsym_kernel_free);
  g_hash_table_unref (self->jitmap);
  g_hash_table_unref (self->regions);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

const CapsymKernel *
capsym_region_locator_peek_host_kernel (const CapsymRegionLocator *self)
{
  return self->host;
}

const char *
capsym_region_locator_get_jitmap_name (const CapsymRegionLocator *self, guint64 address)
{
  return g_hash_table_lookup (self->jitmap, &address);
}

static const CapsymKernel *
get_kernel (CapsymRegionLocator *self, gboolean is_guest)
{
  const CapsymRegionSources *sources = &self->sources;
  CapsymKernel **kernel = is_guest ? &self->guest : &self->host;

  if (g_once_init_enter (kernel))
    g_once_init_leave (
        kernel,
        is_guest
            ? capsym_kernel_new_for_guest (sources->file_locator->capture, sources->kernel_inputs)
            : capsym_kernel_new_for_host (sources->file_locator->capture, sources->kernel_inputs,
                                          sources->live_kernel_states,
                                          sources->file_locator->is_this_boot));
  return *kernel;
}

static const CapsymJitTable *
get_jit (CapsymRegionLocator *self, const CapsymProcess *process)
{
  LazyJit *jit = &self->jits[process->index];

  if (g_once_init_enter (&jit->is_loaded))
    {
      jit->table = capsym_jit_load (self->sources.file_locator, process);
      g_once_init_leave (&jit->is_loaded, TRUE);
    }
  return jit->table;
}

static gboolean
had_names (const CapsymRegion *region)
{
  return region->previous != NULL && region->previous->module->names_from != NULL;
}

/* The locate functions leave in `offset` what is to be added to an address to get its offset. */

static void
locate_in_kernel (CapsymRegionLocator *self, CapsymRegion *region, guint64 address, gint64 time)
{
  const CapsymKernelInputs *inputs = self->sources.kernel_inputs;
  const gboolean is_guest = region->context == CAPSYM_CONTEXT_GUEST_KERNEL;
  const gboolean is_given = is_guest
                                ? inputs->guest.kallsyms != NULL || inputs->guest.modules != NULL
                                : capsym_kernel_inputs_name_host (inputs);

  if (self->sources.file_locator->options->user_only)
    region->type = CAPSYM_REGION_SKIPPED_KERNEL;
  else if (had_names (region) && !is_given)
    region->type = CAPSYM_REGION_PREVIOUS;
  else
    {
      region->kernel = get_kernel (self, is_guest);
      region->area = capsym_kernel_locate (region->kernel, address, time, &region->span);
      region->offset = -region->area->base;

      /* A module that only the earlier bundling knew of stays a module. */
      const gboolean is_nowhere
          = region->area->module == NULL && region->previous != NULL
            && !g_str_equal (region->previous->module->path, region->area->path);
      region->type = is_nowhere
                             || (had_names (region)
                                 && !capsym_kernel_has_names (region->kernel, region->area))
                         ? CAPSYM_REGION_PREVIOUS
                         : CAPSYM_REGION_KERNEL;
    }
}

/* A forked child runs code that only its ancestors' files describe. */
static gboolean
locate_in_jit (CapsymRegionLocator *self, CapsymRegion *region, const CapsymProcess *process,
               guint64 address, gint64 time)
{
  const CapsymJitTable *jit = region->jit = get_jit (self, process);
  const CapsymJitSymbol *symbol
      = jit != NULL ? capsym_timed_range_map_lookup (jit->history, address, time, &region->span)
                    : NULL;

  for (guint n = 0; symbol == NULL && region->map != NULL && region->map->pid != process->pid
                    && process->parent != NULL && n < CAPSYM_MAX_GENERATIONS;
       n++, process = process->parent)
    {
      CapsymSpan inherited = CAPSYM_SPAN_ALL;
      jit = get_jit (self, process->parent);
      symbol = jit != NULL ? capsym_timed_range_map_lookup (jit->history, address, process->from,
                                                            &inherited)
                           : NULL;
      capsym_span_narrow_addresses (&region->span, inherited.start, inherited.last);
    }
  if (symbol == NULL)
    return FALSE;

  region->type = CAPSYM_REGION_JIT;
  region->jit = jit;
  region->offset = symbol->offset - symbol->address;
  return TRUE;
}

static gboolean
locate_in_jitmap (CapsymRegionLocator *self, CapsymRegion *region, guint64 address)
{
  if (g_hash_table_size (self->jitmap) == 0)
    return FALSE;

  if (address < CAPSYM_FIRST_JITMAP_ADDRESS)
    capsym_span_narrow_addresses (&region->span, 0, CAPSYM_FIRST_JITMAP_ADDRESS - 1);
  else if (address > CAPSYM_LAST_JITMAP_ADDRESS)
    capsym_span_narrow_addresses (&region->span, CAPSYM_LAST_JITMAP_ADDRESS + 1, G_MAXUINT64);
  else
    {
      capsym_span_narrow_addresses (&region->span, address, address);
      if (capsym_region_locator_get_jitmap_name (self, address) != NULL)
        region->type = CAPSYM_REGION_JITMAP;
      return TRUE;
    }
  return FALSE;
}

static void
locate_in_process (CapsymRegionLocator *self, CapsymRegion *region, guint64 address, gint64 time)
{
  const CapsymProcess *process
      = capsym_process_table_find (self->sources.processes, region->pid, time);
  if (locate_in_jitmap (self, region, address) || process == NULL)
    return;

  const CapsymMap *map = region->map
      = capsym_process_find_map (process, address, time, &region->span);
  const CapsymMapKind kind = map != NULL ? capsym_map_get_kind (map) : CAPSYM_MAP_ANONYMOUS;

  /* A JIT's files are worth less with time: they may be of a later process of the same pid. */
  if (had_names (region) && region->previous->module->kind == CAPSYM_MODULE_JIT)
    region->type = CAPSYM_REGION_PREVIOUS;
  else if (capsym_map_kind_may_hold_jit_code (kind)
           && locate_in_jit (self, region, process, address, time))
    return;
  else if (map == NULL && had_names (region))
    region->type = CAPSYM_REGION_PREVIOUS;
  else if (map == NULL)
    region->type = process->gaps != NULL ? CAPSYM_REGION_MAPS_LOST : CAPSYM_REGION_UNMAPPED;
  else if (kind == CAPSYM_MAP_ANONYMOUS)
    region->type = CAPSYM_REGION_ANONYMOUS;
  else
    {
      region->type = capsym_map_kind_has_file (kind) ? CAPSYM_REGION_FILE
                     : kind == CAPSYM_MAP_VDSO       ? CAPSYM_REGION_VDSO
                                                     : CAPSYM_REGION_SPECIAL;
      region->offset = (capsym_map_kind_has_file (kind) ? map->file_offset : 0) - map->start;
    }
}

CapsymRegion *
capsym_region_locator_locate (CapsymRegionLocator *self, gint32 pid, CapsymContext context,
                              guint64 address, gint64 time)
{
  CapsymRegion wanted = { CAPSYM_SPAN_ALL, context == CAPSYM_CONTEXT_USER ? pid : 0, context };

  if (self->sources.previous != NULL)
    wanted.previous = capsym_symbol_index_find_mapping (self->sources.previous, context, pid,
                                                        address, time, &wanted.span);
  if (self->sources.knows_only_previous)
    wanted.type = capsym_region_locator_get_jitmap_name (self, address) != NULL
                      ? CAPSYM_REGION_JITMAP
                      : CAPSYM_REGION_PREVIOUS;
  else if (context == CAPSYM_CONTEXT_USER)
    locate_in_process (self, &wanted, address, time);
  else if (capsym_context_is_kernel (context))
    locate_in_kernel (self, &wanted, address, time);
  else if (context == CAPSYM_CONTEXT_GUEST_USER)
    wanted.type = CAPSYM_REGION_GUEST_USER;

  if (wanted.type == CAPSYM_REGION_PREVIOUS && wanted.previous != NULL)
    wanted.offset = capsym_mapping_get_offset (wanted.previous, wanted.span.start);
  else
    wanted.offset += wanted.span.start;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  CapsymRegion *region = g_hash_table_lookup (self->regions, &wanted);
  if (region == NULL)
    {
      region = g_memdup2 (&wanted, sizeof wanted);
      g_hash_table_add (self->regions, region);
    }
  return region;
}
