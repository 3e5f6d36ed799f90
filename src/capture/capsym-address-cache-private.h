/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The one loop over the addresses of stacks, which bundling, profiles and merging share. A capture
 * has few distinct addresses, so the loop asks its user about each only once for as long as the
 * answer holds, and otherwise finds the answer in a hash table. For one thread at a time. */
#pragma once

#include "base/capsym-interner-private.h"
#include "capture/capsym-sample-reader-private.h"
#include "capture/capsym-stack-private.h"

#define CAPSYM_SLOT_KIND_BITS 4
#define CAPSYM_N_RECENT_PIDS 256

/* The times at which an answer holds, and anything that many addresses have in common. */
typedef struct
{
  gint64 from;
  gint64 until;
  gpointer data;
} CapsymCachedSpan;

/* One address of one pid. */
typedef struct
{
  guint64 address;
  guint32 kind : CAPSYM_SLOT_KIND_BITS; /* its context and `is_return`; 0 in an empty slot */
  guint32 span_index : 32 - CAPSYM_SLOT_KIND_BITS;
  guint32 value;
} CapsymAddressSlot;

/* The hash table of one pid, with open addressing. */
typedef struct
{
  gint32 pid;
  CapsymAddressSlot *slots;
  guint n_slots; /* 0 or a power of two */
  guint n_used;
  guint shift;
  GArray *expired; /* when counting, the slots that were replaced after their times, or NULL */
} CapsymAddressTable;

typedef struct _CapsymAddressCache CapsymAddressCache;

/* Answers for @address, which is at @depth in @sample, not counting markers. It may set @value, and
 * returns what capsym_address_cache_add_span() gave. */
typedef guint (*CapsymAddressFunc) (CapsymAddressCache *cache, const CapsymSample *sample,
                                    CapsymAddress address, guint depth, guint32 *value);

struct _CapsymAddressCache
{
  CapsymAddressFunc look_up;
  gpointer user_data;
  CapsymRange kernel_range; /* for stacks without markers */
  CapsymInterner spans;
  GHashTable *tables; /* CapsymAddressTable by pid */
  CapsymAddressTable *recent_tables[CAPSYM_N_RECENT_PIDS];
};

void capsym_address_cache_init (CapsymAddressCache *self, CapsymRange kernel_range,
                                CapsymAddressFunc look_up, gpointer user_data);
void capsym_address_cache_clear (CapsymAddressCache *self);

/* Makes room at once, which is quicker than growing. */
void capsym_address_cache_reserve (CapsymAddressCache *self, gint32 pid, guint n_addresses);

/* Counts in each slot's `value` how often its address occurs, data addresses too. */
void capsym_address_cache_count (CapsymAddressCache *self, const CapsymSample *samples,
                                 guint n_samples);

typedef struct
{
  guint64 address;
  gint64 time;
} CapsymTimedAddress;

/* The same in pieces, for a caller that takes stacks apart. Each address counts as if at depth 0 of
 * a sample that has only a pid and a time. The first counts @count times what @part has left, and
 * returns the last time at which all those answers hold. */
gint64 capsym_address_cache_count_part (CapsymAddressCache *self, const CapsymSample *sample,
                                        const CapsymStackWalk *part, guint32 count);
void capsym_address_cache_count_leaves (CapsymAddressCache *self, gint32 pid, CapsymContext context,
                                        const CapsymTimedAddress *leaves, guint n_leaves);
void capsym_address_cache_count_data (CapsymAddressCache *self, const CapsymSample *sample);

/* Writes the value of each address to @values, stack after stack and leaf first, and the number of
 * each sample's values to @depths. */
void capsym_address_cache_translate (CapsymAddressCache *self, const CapsymSample *samples,
                                     guint n_samples, guint32 *values, guint *depths);

/* The value of the data address that @sample has. */
guint32 capsym_address_cache_translate_data (CapsymAddressCache *self, const CapsymSample *sample);

static inline guint
capsym_address_cache_add_span (CapsymAddressCache *self, gint64 from, gint64 until, gpointer data)
{
  CapsymCachedSpan span;

  /* The interner compares bytes, padding included. */
  memset (&span, 0, sizeof span);
  span.from = from;
  span.until = until;
  span.data = data;
  return capsym_interner_add (&self->spans, &span, sizeof span);
}

static inline const CapsymCachedSpan *
capsym_address_cache_get_span (const CapsymAddressCache *self, guint index)
{
  return (const CapsymCachedSpan *)self->spans.words + index;
}

static inline gboolean
capsym_address_slot_is_return (const CapsymAddressSlot *slot)
{
  return (slot->kind - 1) % 2;
}

/* Frees its memory early. Threads may do this for different tables at once. */
void capsym_address_table_clear (CapsymAddressTable *self);
