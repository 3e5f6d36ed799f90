/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-region-locator-private.h"

#define LIST_RESOLVER(name) &capsym_##name##_resolver,
static const CapsymResolver *const resolvers[] = { CAPSYM_RESOLVERS (LIST_RESOLVER) };

struct _CapsymRegionLocator
{
  const CapsymResolverInputs *inputs;
  gpointer states[G_N_ELEMENTS (resolvers)];
  GMutex mutex; /* guards `regions` */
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
capsym_region_locator_new (const CapsymResolverInputs *inputs)
{
  CapsymRegionLocator *self = g_new0 (CapsymRegionLocator, 1);

  self->inputs = inputs;
  for (gsize i = 0; i < G_N_ELEMENTS (resolvers); i++)
    if (resolvers[i]->new_state != NULL)
      self->states[i] = resolvers[i]->new_state (inputs);
  self->regions = g_hash_table_new_full (hash_region, equal_regions, g_free, NULL);
  g_mutex_init (&self->mutex);
  return self;
}

void
capsym_region_locator_free (CapsymRegionLocator *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (resolvers); i++)
    if (self->states[i] != NULL)
      resolvers[i]->free_state (self->states[i]);
  g_hash_table_unref (self->regions);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

void
capsym_region_locator_warn (const CapsymRegionLocator *self, CapsymProgress *progress)
{
  for (gsize i = 0; i < G_N_ELEMENTS (resolvers); i++)
    {
      const char *warning
          = resolvers[i]->get_warning != NULL ? resolvers[i]->get_warning (self->states[i]) : NULL;
      if (warning != NULL)
        capsym_progress_warn (progress, "%s", warning);
    }
}

static CapsymRegion *
intern_region (CapsymRegionLocator *self, const CapsymRegion *wanted)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  CapsymRegion *region = g_hash_table_lookup (self->regions, wanted);

  if (region == NULL)
    {
      region = g_memdup2 (wanted, sizeof *wanted);
      g_hash_table_add (self->regions, region);
    }
  return region;
}

CapsymRegion *
capsym_region_locator_locate (CapsymRegionLocator *self, gint32 pid, CapsymContext context,
                              guint64 address, gint64 time)
{
  const CapsymResolverInputs *inputs = self->inputs;
  const gboolean is_user = context == CAPSYM_CONTEXT_USER || context == CAPSYM_CONTEXT_DATA;
  CapsymAddressQuery query = {
    .address = address,
    .time = time,
    .process = is_user ? capsym_process_table_find (inputs->processes, pid, time) : NULL,
    .region = { CAPSYM_SPAN_ALL, capsym_context_is_by_pid (context) ? pid : 0, context },
    .offset = address,
  };
  CapsymRegion *region = &query.region;

  if (inputs->previous != NULL)
    region->previous = capsym_symbol_index_find_mapping (inputs->previous, context, pid, address,
                                                         time, &region->span);
  for (gsize i = 0; region->resolver == NULL && i < G_N_ELEMENTS (resolvers); i++)
    if (resolvers[i]->claim (self->states[i], inputs, &query))
      region->resolver = resolvers[i];
  region->offset = query.offset - (address - region->span.start);
  return intern_region (self, region);
}
