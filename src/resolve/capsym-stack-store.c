/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-stack-store-private.h"

#include "base/capsym-huge-pages-private.h"
#include "capture/capsym-frame-reader-private.h"

/* Shorter chunks repeat more often, but each costs a few mispredicted branches. */
#define CHUNK_LENGTH 16

/* A store's chunks and leaves take at most 1 << this many bytes. */
#define MIN_ARENA_BITS 20
#define MAX_ARENA_BITS 26

#define LEAVES_IN_BLOCK 64
#define BLOCK_WORDS (LEAVES_IN_BLOCK * sizeof (CapsymTimedAddress) / sizeof (guint64))

/* A batch lies in one window of the capture, and a chunk is at most twice what it is made from.
 * Each sample may also begin a block for each of its leaves. */
#define MAX_BATCH_WORDS                                                                            \
  (2 * (CAPSYM_FRAME_WINDOW_SIZE / sizeof (guint64) + CAPSYM_SAMPLE_BATCH_SIZE * BLOCK_WORDS))

/* The index has a slot for this many bytes of the arena. A chunk that finds none of its first slots
 * free is kept without one, so that no input can make searching slow. */
#define INDEX_RATIO_BITS 7
#define MAX_PROBES 8

/* Enough for the cache misses of each step to overlap. */
#define MAX_QUEUED 64
#define CHUNKS_AHEAD 4
#define WORDS_IN_LINE 8

/* The state of a walk between two addresses is its context and these. */
#define STATE_IS_RETURN 0x40
#define STATE_HAS_NO_MARKER 0x20
#define STATE_CONTEXT_MASK 0x1f

typedef struct
{
  gint32 pid;
  guint16 length;
  guint16 state; /* before its first address */
} ChunkKey;

typedef struct
{
  ChunkKey key;
  gint64 first_time;
  gint64 last_time;
  guint64 count;
  guint64 addresses[];
} Chunk;

typedef struct
{
  guint32 hash;
  guint32 position; /* where the chunk starts in the arena, plus one; 0 in an empty slot */
} Slot;

/* Where things start in the arena. A GArray is too slow to append to for every new chunk. */
typedef struct
{
  guint32 *words;
  guint length;
} Starts;

typedef struct
{
  CapsymTimedAddress *next;
  guint room; /* in the last block */
  Starts blocks;
} Leaves;

typedef struct
{
  gint32 pid;
  Leaves leaves[CAPSYM_CONTEXT_KERNEL + 1]; /* by context */
  Starts chunks[2];                         /* those of the kernel apart */
} Process;

/* A chunk of a sample, whose slot is being loaded. */
typedef struct
{
  ChunkKey key;
  guint32 hash;
  gint64 time;
  const guint64 *addresses;
} Lookup;

struct _CapsymStackStore
{
  CapsymTimedAddress kernel_leaf; /* any one, or zeros */
  guint bits;
  guint64 *arena;
  guint32 n_words;
  Slot *index;
  guint32 index_mask;
  GHashTable *processes;
  Process *recent[CAPSYM_N_RECENT_PIDS];
  guint n_lookups;
  Lookup lookups[MAX_QUEUED];
};

static void
clear_process (Process *process)
{
  for (gsize i = 0; i < G_N_ELEMENTS (process->leaves); i++)
    {
      g_free (process->leaves[i].blocks.words);
      g_free (process->chunks[i].words);
    }
  *process = (Process){ process->pid };
}

static void
free_process (gpointer process)
{
  clear_process (process);
  g_free (process);
}

static guint
get_index_bits (const CapsymStackStore *self)
{
  return self->bits - INDEX_RATIO_BITS + g_bit_storage (sizeof (Slot) - 1);
}

CapsymStackStore *
capsym_stack_store_new (guint64 n_bytes)
{
  CapsymStackStore *self = g_new0 (CapsymStackStore, 1);

  self->bits = CLAMP (g_bit_storage (MIN (n_bytes, G_MAXUINT32)), MIN_ARENA_BITS, MAX_ARENA_BITS);
  self->arena = capsym_huge_pages_alloc_unset (self->bits);
  self->index = capsym_huge_pages_alloc (get_index_bits (self));
  self->index_mask = (1U << (self->bits - INDEX_RATIO_BITS)) - 1;
  self->processes = g_hash_table_new_full (NULL, NULL, NULL, free_process);
  return self;
}

void
capsym_stack_store_free (CapsymStackStore *self)
{
  capsym_huge_pages_free (self->arena, self->bits);
  capsym_huge_pages_free (self->index, get_index_bits (self));
  g_hash_table_unref (self->processes);
  g_free (self);
}

gboolean
capsym_stack_store_has_room (const CapsymStackStore *self)
{
  return self->n_words + MAX_BATCH_WORDS <= ((gsize)1 << self->bits) / sizeof (guint64);
}

static inline Process *
get_process (CapsymStackStore *self, gint32 pid)
{
  Process **recent = &self->recent[(guint)pid % CAPSYM_N_RECENT_PIDS];

  if (G_UNLIKELY (*recent == NULL || (*recent)->pid != pid))
    *recent = g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));
  if (G_UNLIKELY (*recent == NULL))
    {
      *recent = g_memdup2 (&(Process){ pid }, sizeof (Process));
      g_hash_table_insert (self->processes, GINT_TO_POINTER (pid), *recent);
    }
  return *recent;
}

static inline Chunk *
get_chunk (const CapsymStackStore *self, guint32 start)
{
  return (Chunk *)(self->arena + start);
}

static inline void
prefetch_words (const CapsymStackStore *self, guint32 start)
{
  for (guint line = 0; line < 3; line++)
    __builtin_prefetch (self->arena + start + (gsize)line * WORDS_IN_LINE);
}

static inline void
append_start (Starts *starts, guint32 start)
{
  /* It is full whenever its length is a power of two. */
  if (G_UNLIKELY ((starts->length & (starts->length - 1)) == 0))
    starts->words = g_renew (guint32, starts->words, MAX (2 * starts->length, 1));
  starts->words[starts->length++] = start;
}

/* Returns where it starts. */
static guint32
add_chunk (CapsymStackStore *self, const Lookup *lookup)
{
  const guint32 start = self->n_words;
  Chunk *chunk = get_chunk (self, start);

  *chunk = (Chunk){ lookup->key, lookup->time, lookup->time, 1 };
  memcpy (chunk->addresses, lookup->addresses, lookup->key.length * sizeof (guint64));
  self->n_words += sizeof *chunk / sizeof (guint64) + lookup->key.length;
  append_start (&get_process (self, lookup->key.pid)
                     ->chunks[(lookup->key.state & STATE_CONTEXT_MASK) == CAPSYM_CONTEXT_KERNEL],
                start);
  return start;
}

static inline void
look_up (CapsymStackStore *self, const Lookup *lookup)
{
  for (guint n_probes = 0; n_probes < MAX_PROBES; n_probes++)
    {
      Slot *slot = &self->index[(lookup->hash + n_probes) & self->index_mask];

      if (slot->position == 0)
        {
          *slot = (Slot){ lookup->hash, add_chunk (self, lookup) + 1 };
          return;
        }

      Chunk *chunk = get_chunk (self, slot->position - 1);

      if (slot->hash == lookup->hash && memcmp (&chunk->key, &lookup->key, sizeof (ChunkKey)) == 0
          && memcmp (chunk->addresses, lookup->addresses, lookup->key.length * sizeof (guint64))
                 == 0)
        {
          chunk->count++;
          chunk->first_time = MIN (chunk->first_time, lookup->time);
          chunk->last_time = MAX (chunk->last_time, lookup->time);
          return;
        }
    }
  add_chunk (self, lookup);
}

static void
empty_queue (CapsymStackStore *self)
{
  for (guint i = 0; i < self->n_lookups; i++)
    {
      const Slot *slot = &self->index[self->lookups[i].hash & self->index_mask];

      prefetch_words (self, slot->hash == self->lookups[i].hash ? slot->position : 0);
    }
  for (guint i = 0; i < self->n_lookups; i++)
    look_up (self, &self->lookups[i]);
  self->n_lookups = 0;
}

static inline CapsymStackWalk
resume_walk (const guint64 *addresses, ChunkKey key, CapsymRange kernel_range)
{
  return (CapsymStackWalk){ addresses, addresses + key.length,
                            key.state & STATE_HAS_NO_MARKER ? kernel_range : (CapsymRange){ 0 },
                            key.state & STATE_CONTEXT_MASK, (key.state & STATE_IS_RETURN) != 0 };
}

/* Returns whether the chunk may have a marker. */
static inline gboolean
queue_chunk (CapsymStackStore *self, gint64 time, const guint64 *addresses, ChunkKey key)
{
  guint64 hash = (guint32)key.pid, all_bits = 0;

  /* Two at a time, which halves the chain of steps that wait for each other. */
  hash += all_bits = *addresses;
  for (const guint64 *at = addresses + key.length % 2; at < addresses + key.length; at += 2)
    {
      hash = (hash << 22 | hash >> 42) + ((at[0] << 11 | at[0] >> 53) ^ at[1]);
      all_bits |= at[0] | at[1];
    }
  hash = (hash ^ hash >> 32) * G_GUINT64_CONSTANT (0x9E3779B97F4A7C15) >> 32;
  if (self->n_lookups == MAX_QUEUED)
    empty_queue (self);
  __builtin_prefetch (&self->index[hash & self->index_mask]);
  self->lookups[self->n_lookups++] = (Lookup){ key, hash, time, addresses };
  return all_bits >= CAPSYM_MARKER_GUEST_USER;
}

/* For callers, whose first is a return address in @context. */
static inline void
add_chunks (CapsymStackStore *self, const CapsymSample *sample, const guint64 *at,
            const guint64 *end, CapsymContext context)
{
  ChunkKey key = { sample->pid, (end - at + CHUNK_LENGTH - 1) % CHUNK_LENGTH + 1,
                   context | STATE_IS_RETURN };

  for (; at < end; at += key.length, key.length = CHUNK_LENGTH)
    if ((queue_chunk (self, sample->time, at, key) || !(key.state & STATE_IS_RETURN))
        && at + key.length < end)
      {
        CapsymStackWalk walk = resume_walk (at, key, (CapsymRange){ 0 });

        while (capsym_stack_walk_next (&walk, &(CapsymAddress){ 0 }))
          continue;
        key.state = walk.context | (walk.is_return ? STATE_IS_RETURN : 0);
      }
}

static void
add_block (CapsymStackStore *self, Leaves *leaves)
{
  append_start (&leaves->blocks, self->n_words);
  leaves->next = (CapsymTimedAddress *)(self->arena + self->n_words);
  leaves->room = LEAVES_IN_BLOCK;
  self->n_words += BLOCK_WORDS;
}

/* A sampled address differs far more often than its callers do, so it stays out of their chunks. */
static inline void
add_leaf_and_callers (CapsymStackStore *self, const CapsymSample *sample, CapsymContext context,
                      const guint64 *leaf, const guint64 *end)
{
  Leaves *leaves = &get_process (self, sample->pid)->leaves[context];

  if (G_UNLIKELY (leaves->room == 0))
    add_block (self, leaves);
  *leaves->next++ = (CapsymTimedAddress){ *leaf, sample->time };
  leaves->room--;
  add_chunks (self, sample, leaf + 1, end, context);
}

static inline gboolean
starts_with_leaf (const guint64 *at, const guint64 *end, guint64 marker)
{
  return end - at >= 2 && at[0] == marker && at[1] < CAPSYM_MARKER_GUEST_USER;
}

/* Nearly every stack is the kernel's part, or the user's, or one and then the other. Anything else
 * is kept in one piece. */
static inline void
add_sample (CapsymStackStore *self, const CapsymSample *sample)
{
  const guint64 *at = sample->addresses, *end = at + sample->n_addresses;
  guint16 state = STATE_HAS_NO_MARKER;

  if (starts_with_leaf (at, end, CAPSYM_MARKER_KERNEL))
    {
      const guint64 *leaf = ++at;

      while (at < end && *at < CAPSYM_MARKER_GUEST_USER)
        at++;
      add_leaf_and_callers (self, sample, CAPSYM_CONTEXT_KERNEL, leaf, at);
      self->kernel_leaf = (CapsymTimedAddress){ *leaf, sample->time };
      state = CAPSYM_CONTEXT_KERNEL | STATE_IS_RETURN;
    }
  if (starts_with_leaf (at, end, CAPSYM_MARKER_USER))
    add_leaf_and_callers (self, sample, CAPSYM_CONTEXT_USER, at + 1, end);
  else if (at < end)
    queue_chunk (self, sample->time, at, (ChunkKey){ sample->pid, end - at, state });
}

void
capsym_stack_store_add (CapsymStackStore *self, const CapsymSample *samples, guint n_samples)
{
  for (guint i = 0; i < n_samples; i++)
    add_sample (self, &samples[i]);
  empty_queue (self);
}

static void
count_leaves (const CapsymStackStore *self, const Process *process, CapsymContext context,
              CapsymAddressCache *cache)
{
  const Leaves *leaves = &process->leaves[context];

  for (guint i = 0; i < leaves->blocks.length; i++)
    {
      const gboolean is_last = i + 1 == leaves->blocks.length;

      prefetch_words (self, leaves->blocks.words[i + !is_last]);
      capsym_address_cache_count_leaves (
          cache, process->pid, context,
          (const CapsymTimedAddress *)(self->arena + leaves->blocks.words[i]),
          LEAVES_IN_BLOCK - (is_last ? leaves->room : 0));
    }
}

static gboolean
count_chunks (const CapsymStackStore *self, const Starts *starts, CapsymAddressCache *cache)
{
  CapsymSample sample = { 0 };

  for (guint i = 0; i < starts->length; i++)
    {
      const Chunk *chunk = get_chunk (self, starts->words[i]);
      const CapsymStackWalk walk = resume_walk (chunk->addresses, chunk->key, cache->kernel_range);

      prefetch_words (self, starts->words[MIN (i + CHUNKS_AHEAD, starts->length - 1)]);
      sample.pid = chunk->key.pid;
      sample.time = chunk->first_time;
      if (capsym_address_cache_count_part (cache, &sample, &walk, chunk->count) < chunk->last_time)
        return FALSE;
    }
  return TRUE;
}

/* The kernel's addresses come last, since another thread may still be reading its symbols. */
gboolean
capsym_stack_store_count (const CapsymStackStore *self, gint32 pid, CapsymAddressCache *cache)
{
  Process *process = g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));
  gboolean is_usable = TRUE;

  if (process == NULL)
    return TRUE;
  for (guint context = 0; is_usable && context < G_N_ELEMENTS (process->leaves); context++)
    {
      count_leaves (self, process, context, cache);
      is_usable = count_chunks (self, &process->chunks[context], cache);
    }
  clear_process (process);
  return is_usable;
}

CapsymTimedAddress
capsym_stack_store_get_kernel_leaf (const CapsymStackStore *self)
{
  return self->kernel_leaf;
}

guint
capsym_stack_store_measure (const CapsymStackStore *self, gint32 pid)
{
  const Process *process = g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));

  return process != NULL ? process->leaves[CAPSYM_CONTEXT_USER].blocks.length : 0;
}

void
capsym_stack_store_flush (CapsymStackStore *self, CapsymAddressCache *cache, GHashTable *mixed_pids)
{
  GHashTableIter iter;
  gpointer pid;

  g_hash_table_iter_init (&iter, self->processes);
  while (g_hash_table_iter_next (&iter, &pid, NULL))
    if (!capsym_stack_store_count (self, GPOINTER_TO_INT (pid), cache))
      g_hash_table_add (mixed_pids, pid);
  g_hash_table_remove_all (self->processes);
  memset (self->recent, 0, sizeof self->recent);
  memset (self->index, 0, (gsize)1 << get_index_bits (self));
  self->n_words = 0;
}
