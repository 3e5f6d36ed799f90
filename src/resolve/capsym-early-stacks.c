/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-sampled-addresses-private.h"

/* A full store is emptied, and a data address counted, by its regions. Those are not known yet. */
static gboolean
take (const CapsymSample *samples, guint n_samples, guint64 end_offset, gpointer data)
{
  CapsymEarlyStacks *self = data;
  gboolean can_take = capsym_stack_store_has_room (self->store);

  for (guint i = 0; i < n_samples; i++)
    can_take &= samples[i].data_address == 0;
  if (can_take)
    {
      capsym_stack_store_add (self->store, samples, n_samples);
      self->end_offset = end_offset;
    }
  return can_take;
}

void
capsym_early_stacks_init (CapsymEarlyStacks *self, const CapsymCapture *capture)
{
  *self = (CapsymEarlyStacks){ { take, self }, capsym_stack_store_new (capture->size) };
}

void
capsym_early_stacks_clear (CapsymEarlyStacks *self)
{
  g_clear_pointer (&self->store, capsym_stack_store_free);
  self->end_offset = 0;
}
