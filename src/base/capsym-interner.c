/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-interner-private.h"

#include "base/capsym-huge-pages-private.h"

#define CACHE_LINE_SIZE 64

/* A key that is one small number, such as a file offset, gets a hash that no other key has. Its
 * slot alone then finds it, with one cache miss where other keys take three. */
#define IS_UNIQUE (1U << 31)

/* Each step can be undone. */
static inline guint32
hash_small_number (guint32 number)
{
  const guint32 product = number * 0x9E3779B1U & ~IS_UNIQUE;

  return (product ^ product >> 15) | IS_UNIQUE;
}

static inline guint32
hash_key (const guint8 *key, gsize size)
{
  const guint64 odd = G_GUINT64_CONSTANT (0x9E3779B97F4A7C15);
  guint64 hash = size, pair;
  guint32 last = 0;

  if (size == sizeof pair)
    {
      memcpy (&pair, key, sizeof pair);
      if (pair < IS_UNIQUE)
        return hash_small_number (pair);
    }
  for (; size >= sizeof pair; key += sizeof pair, size -= sizeof pair)
    {
      memcpy (&pair, key, sizeof pair);
      hash = (hash ^ pair) * odd;
      hash ^= hash >> 32;
    }
  if (size > 0)
    memcpy (&last, key, sizeof last);
  return (hash ^ last) * odd >> 33;
}

static guint
get_bits (gsize n_slots)
{
  return g_bit_storage (n_slots * sizeof (CapsymInternerSlot) - 1);
}

static void
free_slots (CapsymInternerSlot *slots, gsize n_slots)
{
  if (slots != NULL)
    capsym_huge_pages_free (slots, get_bits (n_slots));
}

static void
grow (CapsymInterner *self)
{
  CapsymInternerSlot *old_slots = self->slots;
  const gsize n_old_slots = self->n_slots;

  self->n_slots = MAX (2 * n_old_slots, 64);
  self->slots = capsym_huge_pages_alloc (get_bits (self->n_slots));
  self->offsets = g_renew (gsize, self->offsets, self->n_slots / 2 + 1);
  self->offsets[0] = 0;
  for (gsize i = 0; i < n_old_slots; i++)
    if (old_slots[i].id != 0)
      {
        gsize at = old_slots[i].hash;
        while (self->slots[at & (self->n_slots - 1)].id != 0)
          at++;
        self->slots[at & (self->n_slots - 1)] = old_slots[i];
      }
  free_slots (old_slots, n_old_slots);
}

static void
append_key (CapsymInterner *self, gconstpointer key, gsize size)
{
  const gsize start = self->offsets[self->n_keys], end = start + size / sizeof (guint32);

  if (end >= self->max_words)
    {
      self->max_words = 2 * end + 64;
      self->words = g_renew (guint32, self->words, self->max_words);
    }
  memcpy (self->words + start, key, size);
  self->offsets[++self->n_keys] = end;
}

static inline gboolean
has_key (const CapsymInterner *self, guint id, gconstpointer key, gsize size)
{
  return capsym_interner_get_n_words (self, id) * sizeof (guint32) == size
         && memcmp (capsym_interner_get (self, id), key, size) == 0;
}

G_ALWAYS_INLINE static inline guint
add_hashed (CapsymInterner *self, gconstpointer key, gsize size, guint32 hash)
{
  if (self->n_keys >= self->n_slots / 2)
    grow (self);
  for (gsize at = hash;; at++)
    {
      CapsymInternerSlot *slot = &self->slots[at & (self->n_slots - 1)];

      if (slot->id == 0)
        {
          append_key (self, key, size);
          *slot = (CapsymInternerSlot){ hash, self->n_keys };
          return slot->id - 1;
        }
      if (slot->hash == hash && ((hash & IS_UNIQUE) || has_key (self, slot->id - 1, key, size)))
        return slot->id - 1;
    }
}

guint
capsym_interner_add (CapsymInterner *self, gconstpointer key, gsize size)
{
  /* With a constant size, the commonest key needs no loop and no call to compare it. */
  if (size == sizeof (guint64))
    return add_hashed (self, key, sizeof (guint64), hash_key (key, sizeof (guint64)));
  return add_hashed (self, key, size, hash_key (key, size));
}

/* The id, plus one, of the key that most likely has @hash. */
static guint
guess (const CapsymInterner *self, guint32 hash)
{
  gsize at = hash & (self->n_slots - 1);

  while (self->slots[at].id != 0 && self->slots[at].hash != hash)
    at = (at + 1) & (self->n_slots - 1);
  return self->slots[at].id;
}

void
capsym_interner_add_batch (CapsymInterner *self, CapsymInternerKey *keys, guint n_keys)
{
  guint32 hashes[CAPSYM_INTERNER_BATCH_SIZE];

  if (self->n_slots == 0)
    grow (self);
  for (guint i = 0; i < n_keys; i++)
    {
      hashes[i] = hash_key (keys[i].key, keys[i].size);
      __builtin_prefetch (&self->slots[hashes[i] & (self->n_slots - 1)]);
    }
  for (guint i = 0; i < n_keys; i++)
    if ((keys[i].id = guess (self, hashes[i])) != 0)
      __builtin_prefetch (&self->offsets[keys[i].id - 1]);
  for (guint i = 0; i < n_keys; i++)
    for (gsize at = 0; keys[i].id != 0 && at < keys[i].size + CACHE_LINE_SIZE / 2;
         at += CACHE_LINE_SIZE)
      __builtin_prefetch ((const char *)capsym_interner_get (self, keys[i].id - 1) + at);
  for (guint i = 0; i < n_keys; i++)
    keys[i].id = add_hashed (self, keys[i].key, keys[i].size, hashes[i]);
}

void
capsym_interner_clear (CapsymInterner *self)
{
  free_slots (self->slots, self->n_slots);
  g_free (self->words);
  g_free (self->offsets);
  *self = (CapsymInterner){ 0 };
}
