/* A flat hash table from one process's addresses to what they meant when last seen. It is the only
 * thing that runs for every address of every stack, so it is all inline. */
#pragma once

#include "base/capsym-private.h"
#include "capture/capsym-stack-private.h"

#define CAPSYM_SLOT_KIND_BITS 4

typedef struct
{
  guint64 address;
  guint32 kind : CAPSYM_SLOT_KIND_BITS;         /* 0 in an empty slot */
  guint32 meaning : 32 - CAPSYM_SLOT_KIND_BITS; /* the user's index */
  guint32 count;
} CapsymAddressSlot;

/* All zeros is an empty table. */
typedef struct
{
  CapsymAddressSlot *slots;
  guint n_slots; /* 0 or a power of two */
  guint n_used;
  guint shift;
} CapsymAddressCache;

static inline guint
capsym_address_get_kind (CapsymAddress address)
{
  return 1 + 2 * address.context + address.is_return;
}

static inline CapsymAddress
capsym_address_slot_get_address (const CapsymAddressSlot *slot)
{
  return (CapsymAddress){ slot->address, (slot->kind - 1) / 2, (slot->kind - 1) % 2 };
}

static inline CapsymAddressSlot *
capsym_address_cache_get_home (const CapsymAddressCache *self, guint64 address)
{
  return &self->slots[address * G_GUINT64_CONSTANT (0x9E3779B97F4A7C15) >> self->shift];
}

/* Returns the slot of @address, or the empty one where it belongs. There must be room. */
static inline CapsymAddressSlot *
capsym_address_cache_find (const CapsymAddressCache *self, guint64 address, guint kind)
{
  CapsymAddressSlot *slot = capsym_address_cache_get_home (self, address);

  while ((slot->address != address || slot->kind != kind) && slot->kind != 0)
    if (++slot == self->slots + self->n_slots)
      slot = self->slots;
  return slot;
}

static inline void
capsym_address_cache_fill (CapsymAddressCache *self, CapsymAddressSlot *slot, CapsymAddress address,
                           guint meaning)
{
  self->n_used += slot->kind == 0;
  *slot = (CapsymAddressSlot){ address.address, capsym_address_get_kind (address), meaning, 0 };
}

void capsym_address_cache_grow (CapsymAddressCache *self, guint n_more);

static inline void
capsym_address_cache_reserve (CapsymAddressCache *self, guint n_more)
{
  if (G_UNLIKELY (self->n_used + n_more >= self->n_slots / 8 * 5))
    capsym_address_cache_grow (self, n_more);
}

/* Makes room for a stack, and starts loading its slots so that their cache misses overlap. */
static inline void
capsym_address_cache_expect (CapsymAddressCache *self, const guint64 *addresses, guint n_addresses)
{
  capsym_address_cache_reserve (self, n_addresses);
  for (guint i = 0; i < n_addresses; i++)
    __builtin_prefetch (capsym_address_cache_get_home (self, addresses[i]));
}

void capsym_address_cache_clear (CapsymAddressCache *self);
