/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives each distinct key a number, counting from 0. Keys are whole 32-bit words, and are copied.
 * It runs several times for each sample, which a GHashTable is too slow for. */
#pragma once

#include "base/capsym-private.h"

typedef struct
{
  guint32 hash;
  guint32 id; /* the key's id plus one; 0 in an empty slot */
} CapsymInternerSlot;

/* A zeroed interner is empty and ready for use. */
typedef struct
{
  CapsymInternerSlot *slots;
  gsize n_slots;
  guint32 *words;
  gsize max_words;
  gsize *offsets; /* where each key starts in `words`, and where the last ends */
  guint n_keys;
} CapsymInterner;

/* A struct as a key must have no padding. */
guint capsym_interner_add (CapsymInterner *self, gconstpointer key, gsize size);

/* Keys that are added together, so that their cache misses overlap. */
#define CAPSYM_INTERNER_BATCH_SIZE 32

typedef struct
{
  gconstpointer key;
  gsize size;
  guint id; /* the result */
} CapsymInternerKey;

void capsym_interner_add_batch (CapsymInterner *self, CapsymInternerKey *keys, guint n_keys);

void capsym_interner_clear (CapsymInterner *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymInterner, capsym_interner_clear)

/* The key of @id, valid until the next addition. Keys of equal size lie as in an array. */
static inline gconstpointer
capsym_interner_get (const CapsymInterner *self, guint id)
{
  return self->words + self->offsets[id];
}

static inline guint
capsym_interner_get_n_words (const CapsymInterner *self, guint id)
{
  return self->offsets[id + 1] - self->offsets[id];
}
