#include "capture/capsym-address-cache-private.h"

#include "base/capsym-huge-pages-private.h"

#define SLOT_SIZE_BITS 4

G_STATIC_ASSERT (sizeof (CapsymAddressSlot) == 1 << SLOT_SIZE_BITS);

void
capsym_address_cache_grow (CapsymAddressCache *self, guint n_more)
{
  CapsymAddressCache old = *self;
  const guint bits = MAX (g_bit_storage (((gulong)self->n_used + n_more + 1) * 8 / 5 + 8),
                          g_bit_storage (old.n_slots));

  self->n_slots = 1U << bits;
  self->shift = 64 - bits;
  self->slots = capsym_huge_pages_alloc (bits + SLOT_SIZE_BITS);
  for (guint i = 0; i < old.n_slots; i++)
    if (old.slots[i].kind != 0)
      *capsym_address_cache_find (self, old.slots[i].address, old.slots[i].kind) = old.slots[i];
  capsym_address_cache_clear (&old);
}

void
capsym_address_cache_clear (CapsymAddressCache *self)
{
  if (self->slots != NULL)
    capsym_huge_pages_free (self->slots, 64 - self->shift + SLOT_SIZE_BITS);
  *self = (CapsymAddressCache){ 0 };
}
