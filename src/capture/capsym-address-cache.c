/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-address-cache-private.h"

#include "base/capsym-huge-pages-private.h"

#define SLOT_SIZE_BITS 4
#define LEAVES_AHEAD 8

G_STATIC_ASSERT (2 * CAPSYM_N_CONTEXTS < 1 << CAPSYM_SLOT_KIND_BITS);
G_STATIC_ASSERT (sizeof (CapsymAddressSlot) == 1 << SLOT_SIZE_BITS);

static inline guint
get_kind (CapsymAddress address)
{
  return 1 + 2 * address.context + address.is_return;
}

static inline CapsymAddressSlot *
get_home_slot (const CapsymAddressTable *table, guint64 address)
{
  return &table->slots[address * G_GUINT64_CONSTANT (0x9E3779B97F4A7C15) >> table->shift];
}

/* Returns the slot of @address, or the empty one where it belongs. There must be room. */
static inline CapsymAddressSlot *
find_slot (const CapsymAddressTable *table, guint64 address, guint kind)
{
  CapsymAddressSlot *slot = get_home_slot (table, address);

  while ((slot->address != address || slot->kind != kind) && slot->kind != 0)
    if (++slot == table->slots + table->n_slots)
      slot = table->slots;
  return slot;
}

static void
free_slots (const CapsymAddressTable *table)
{
  if (table->slots != NULL)
    capsym_huge_pages_free (table->slots, 64 - table->shift + SLOT_SIZE_BITS);
}

static void
grow (CapsymAddressTable *table, guint n_more)
{
  const CapsymAddressTable old = *table;
  const guint bits = MAX (g_bit_storage (((gulong)table->n_used + n_more + 1) * 8 / 5 + 8),
                          g_bit_storage (old.n_slots));

  table->n_slots = 1U << bits;
  table->shift = 64 - bits;
  table->slots = capsym_huge_pages_alloc (bits + SLOT_SIZE_BITS);
  for (guint i = 0; i < old.n_slots; i++)
    if (old.slots[i].kind != 0)
      *find_slot (table, old.slots[i].address, old.slots[i].kind) = old.slots[i];
  free_slots (&old);
}

static inline void
reserve (CapsymAddressTable *table, guint n_more)
{
  if (G_UNLIKELY (table->n_used + n_more >= table->n_slots / 8 * 5))
    grow (table, n_more);
}

void
capsym_address_table_clear (CapsymAddressTable *self)
{
  free_slots (self);
  g_clear_pointer (&self->expired, g_array_unref);
  *self = (CapsymAddressTable){ .pid = self->pid };
}

static void
free_table (gpointer table)
{
  capsym_address_table_clear (table);
  g_free (table);
}

void
capsym_address_cache_init (CapsymAddressCache *self, CapsymRange kernel_range,
                           CapsymAddressFunc look_up, gpointer user_data)
{
  *self = (CapsymAddressCache){ look_up, user_data, kernel_range,
                                .tables = g_hash_table_new_full (NULL, NULL, NULL, free_table) };
}

void
capsym_address_cache_clear (CapsymAddressCache *self)
{
  capsym_interner_clear (&self->spans);
  g_clear_pointer (&self->tables, g_hash_table_unref);
}

static inline CapsymAddressTable *
get_table (CapsymAddressCache *self, gint32 pid)
{
  CapsymAddressTable **recent = &self->recent_tables[(guint)pid % CAPSYM_N_RECENT_PIDS];

  if (G_UNLIKELY (*recent == NULL || (*recent)->pid != pid))
    *recent = g_hash_table_lookup (self->tables, GINT_TO_POINTER (pid));
  if (G_UNLIKELY (*recent == NULL))
    {
      *recent = g_new0 (CapsymAddressTable, 1);
      (*recent)->pid = pid;
      g_hash_table_insert (self->tables, GINT_TO_POINTER (pid), *recent);
    }
  return *recent;
}

void
capsym_address_cache_reserve (CapsymAddressCache *self, gint32 pid, guint n_addresses)
{
  reserve (get_table (self, pid), n_addresses);
}

/* Makes room for the addresses, and starts loading their slots into the processor's cache. */
static inline CapsymAddressTable *
prefetch_slots (CapsymAddressCache *self, gint32 pid, const guint64 *addresses, guint n_addresses)
{
  CapsymAddressTable *table = get_table (self, pid);

  reserve (table, n_addresses);
  for (guint i = 0; i < n_addresses; i++)
    __builtin_prefetch (get_home_slot (table, addresses[i]));
  return table;
}

G_GNUC_NO_INLINE static void
fill_slot (CapsymAddressCache *self, CapsymAddressTable *table, CapsymAddressSlot *slot,
           const CapsymSample *sample, CapsymAddress address, guint depth, gboolean is_counting)
{
  guint32 value = 0;
  const guint span_index = self->look_up (self, sample, address, depth, &value);

  if (slot->kind == 0)
    table->n_used++;
  else if (is_counting)
    {
      if (table->expired == NULL)
        table->expired = g_array_new (FALSE, FALSE, sizeof *slot);
      g_array_append_vals (table->expired, slot, 1);
    }
  *slot = (CapsymAddressSlot){ address.address, get_kind (address), span_index, value };
}

/* @shape is a copy of @table, which has room. */
G_ALWAYS_INLINE static inline CapsymAddressSlot *
get_slot (CapsymAddressCache *self, CapsymAddressTable *table, const CapsymAddressTable *shape,
          const CapsymSample *sample, gint64 time, CapsymAddress address, guint depth,
          gboolean is_counting)
{
  CapsymAddressSlot *slot = find_slot (shape, address.address, get_kind (address));
  const CapsymCachedSpan *span
      = slot->kind != 0 ? capsym_address_cache_get_span (self, slot->span_index) : NULL;

  if (G_UNLIKELY (span == NULL || time < span->from || time > span->until))
    fill_slot (self, table, slot, sample, address, depth, is_counting);
  return slot;
}

G_GNUC_NO_INLINE static CapsymAddressSlot *
get_data_slot (CapsymAddressCache *self, const CapsymSample *sample, gboolean is_counting)
{
  CapsymAddressTable *table = get_table (self, sample->pid);

  reserve (table, 1);
  return get_slot (self, table, table, sample, sample->time,
                   capsym_address_for_data (sample->data_address), 0, is_counting);
}

guint32
capsym_address_cache_translate_data (CapsymAddressCache *self, const CapsymSample *sample)
{
  return get_data_slot (self, sample, FALSE)->value;
}

void
capsym_address_cache_count_data (CapsymAddressCache *self, const CapsymSample *sample)
{
  get_data_slot (self, sample, TRUE)->value++;
}

gint64
capsym_address_cache_count_part (CapsymAddressCache *self, const CapsymSample *sample,
                                 const CapsymStackWalk *part, guint32 count)
{
  CapsymAddressTable *table
      = prefetch_slots (self, sample->pid, part->next, part->end - part->next);
  const CapsymAddressTable shape = *table;
  CapsymStackWalk walk = *part;
  const gint64 time = sample->time;
  gint64 until = G_MAXINT64;
  CapsymAddress address;

  while (capsym_stack_walk_next (&walk, &address))
    {
      CapsymAddressSlot *slot = get_slot (self, table, &shape, sample, time, address, 0, TRUE);

      slot->value += count;
      until = MIN (until, capsym_address_cache_get_span (self, slot->span_index)->until);
    }
  return until;
}

void
capsym_address_cache_count_leaves (CapsymAddressCache *self, gint32 pid, CapsymContext context,
                                   const CapsymTimedAddress *leaves, guint n_leaves)
{
  CapsymAddressTable *table = get_table (self, pid);
  CapsymSample sample = { .pid = pid };

  for (guint i = 0; i < n_leaves; i++)
    {
      reserve (table, 1);
      __builtin_prefetch (
          get_home_slot (table, leaves[MIN (i + LEAVES_AHEAD, n_leaves - 1)].address));
      sample.time = leaves[i].time;
      get_slot (self, table, table, &sample, sample.time,
                (CapsymAddress){ leaves[i].address, context }, 0, TRUE)
          ->value++;
    }
}

/* Counts if @values is NULL. Returns the depth of the stack. */
G_ALWAYS_INLINE static inline guint
visit_stack (CapsymAddressCache *self, CapsymAddressTable *table, const CapsymSample *sample,
             guint32 *values)
{
  CapsymStackWalk walk
      = capsym_stack_walk (sample->addresses, sample->n_addresses, self->kernel_range);
  const gint64 time = sample->time;
  CapsymAddress address;
  guint depth = 0;

  reserve (table, sample->n_addresses);

  /* A local copy can stay in registers. */
  const CapsymAddressTable shape = *table;

  for (; capsym_stack_walk_next (&walk, &address); depth++)
    {
      CapsymAddressSlot *slot
          = get_slot (self, table, &shape, sample, time, address, depth, values == NULL);

      if (values == NULL)
        slot->value++;
      else
        values[depth] = slot->value;
    }
  return depth;
}

/* The slots of each sample are being loaded while the sample before it is visited. */
G_ALWAYS_INLINE static inline void
visit_batch (CapsymAddressCache *self, const CapsymSample *samples, guint n_samples,
             guint32 *values, guint *depths)
{
  CapsymAddressTable *next_table
      = n_samples > 0
            ? prefetch_slots (self, samples->pid, samples->addresses, samples->n_addresses)
            : NULL;

  for (guint i = 0; i < n_samples; i++)
    {
      CapsymAddressTable *table = next_table;

      if (i + 1 < n_samples)
        next_table = prefetch_slots (self, samples[i + 1].pid, samples[i + 1].addresses,
                                     samples[i + 1].n_addresses);

      const guint depth = visit_stack (self, table, &samples[i], values);

      if (values != NULL)
        values += depths[i] = depth;
      else if (G_UNLIKELY (samples[i].data_address != 0))
        capsym_address_cache_count_data (self, &samples[i]);
    }
}

void
capsym_address_cache_count (CapsymAddressCache *self, const CapsymSample *samples, guint n_samples)
{
  visit_batch (self, samples, n_samples, NULL, NULL);
}

void
capsym_address_cache_translate (CapsymAddressCache *self, const CapsymSample *samples,
                                guint n_samples, guint32 *values, guint *depths)
{
  g_assert (values != NULL);
  visit_batch (self, samples, n_samples, values, depths);
}
