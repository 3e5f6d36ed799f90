#include "profile/capsym-stack-namer-private.h"

static guint
find_location (CapsymAddressCache *cache, const CapsymSample *sample, CapsymAddress address,
               guint depth, guint32 *id)
{
  CapsymStackNamer *self = cache->user_data;
  CapsymSymbolized found;

  capsym_symbolizer_lookup (self->symbolizer, sample->pid, sample->time, address, &found);

  const CapsymLocation location
      = { found.function, self->detail & CAPSYM_DETAIL_LINE ? found.line : NULL,
          self->detail & CAPSYM_DETAIL_OFFSET ? found.offset : 0,
          self->detail & CAPSYM_DETAIL_BIAS ? capsym_address_get_target (address) - found.offset
                                            : 0 };

  *id = capsym_interner_add (&self->locations, &location, sizeof location);
  return capsym_address_cache_add_span (cache, found.span.from, found.span.until, NULL);
}

void
capsym_stack_namer_init (CapsymStackNamer *self, CapsymSymbolizer *symbolizer,
                         CapsymStackDetail detail)
{
  /* All addresses of a batch lie in one window of the file. */
  *self = (CapsymStackNamer){ symbolizer, detail,
                              .ids = g_new (guint32, CAPSYM_FRAME_WINDOW_SIZE / sizeof (guint64)) };
  capsym_address_cache_init (&self->cache, capsym_symbolizer_get_kernel_range (symbolizer),
                             find_location, self);
}

void
capsym_stack_namer_clear (CapsymStackNamer *self)
{
  capsym_address_cache_clear (&self->cache);
  capsym_interner_clear (&self->locations);
  g_clear_pointer (&self->ids, g_free);
}

void
capsym_stack_namer_read (CapsymStackNamer *self, const CapsymSample *samples, guint n_samples,
                         CapsymInternerKey *stacks)
{
  guint depths[CAPSYM_SAMPLE_BATCH_SIZE];
  const guint32 *ids = self->ids;

  capsym_address_cache_translate (&self->cache, samples, n_samples, self->ids, depths);
  for (guint i = 0; i < n_samples; ids += depths[i++])
    stacks[i] = (CapsymInternerKey){ ids, depths[i] * sizeof *ids };
}
