/* SPDX-License-Identifier: LGPL-2.1-or-later */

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
                                            : 0,
          found.line != NULL ? found.line->callee : NULL };

  self->has_callees |= location.callee != NULL;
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
  self->ids_with_data = g_array_new (FALSE, FALSE, sizeof (guint32));
  capsym_address_cache_init (&self->cache, capsym_symbolizer_get_kernel_range (symbolizer),
                             find_location, self);
}

void
capsym_stack_namer_clear (CapsymStackNamer *self)
{
  capsym_address_cache_clear (&self->cache);
  capsym_interner_clear (&self->locations);
  g_clear_pointer (&self->ids, g_free);
  g_clear_pointer (&self->ids_with_data, g_array_unref);
}

/* Gives folded code the name by which its caller called it. */
static void
follow_calls (CapsymStackNamer *self, guint32 *ids, guint depth)
{
  for (guint i = depth; i-- > 1;)
    {
      const CapsymLocation *caller = capsym_interner_get (&self->locations, ids[i]);
      CapsymLocation called
          = *(const CapsymLocation *)capsym_interner_get (&self->locations, ids[i - 1]);

      if (!capsym_call_tells (caller->function, caller->callee, called.function))
        continue;
      if (!capsym_callee_has_lines_of (caller->callee, called.function))
        called = (CapsymLocation){ .offset = called.offset, .bias = called.bias };
      called.function = caller->callee;
      ids[i - 1] = capsym_interner_add (&self->locations, &called, sizeof called);
    }
}

static void
add_data_leaves (CapsymStackNamer *self, const CapsymSample *samples, guint n_samples,
                 CapsymInternerKey *stacks)
{
  guint n_ids = n_samples;

  for (guint i = 0; i < n_samples; i++)
    n_ids += stacks[i].size / sizeof (guint32);

  guint32 *next = &g_array_index (g_array_set_size (self->ids_with_data, n_ids), guint32, 0);

  for (guint i = 0; i < n_samples; i++)
    if (samples[i].data_address != 0)
      {
        guint32 *ids = next;

        *ids = capsym_address_cache_translate_data (&self->cache, &samples[i]);
        next = mempcpy (ids + 1, stacks[i].key, stacks[i].size);
        stacks[i] = (CapsymInternerKey){ ids, stacks[i].size + sizeof *ids };
      }
}

void
capsym_stack_namer_read (CapsymStackNamer *self, const CapsymSample *samples, guint n_samples,
                         CapsymInternerKey *stacks)
{
  guint depths[CAPSYM_SAMPLE_BATCH_SIZE];
  guint32 *ids = self->ids;

  capsym_address_cache_translate (&self->cache, samples, n_samples, self->ids, depths);
  for (guint i = 0; i < n_samples; ids += depths[i++])
    {
      if (self->has_callees)
        follow_calls (self, ids, depths[i]);
      stacks[i] = (CapsymInternerKey){ ids, depths[i] * sizeof *ids };
    }
  if (self->detail & CAPSYM_DETAIL_DATA)
    add_data_leaves (self, samples, n_samples, stacks);
}
