#include "profile/capsym-stack-reader-private.h"

#include "base/capsym-jobs-private.h"
#include "capture/capsym-address-cache-private.h"

typedef struct
{
  gint64 from;
  gint64 until;
} Times;

/* A slot's `count` holds its location here, and its `meaning` the times for which that holds. */
typedef struct
{
  CapsymAddressCache table;
  GArray *times;
} Cache;

static void
free_cache (gpointer data)
{
  Cache *cache = data;
  capsym_address_cache_clear (&cache->table);
  g_array_unref (cache->times);
  g_free (cache);
}

CapsymStackReader *
capsym_stack_reader_new (CapsymCapture *capture)
{
  CapsymStackReader *self = g_new0 (CapsymStackReader, 1);

  self->capture = g_object_ref (capture);
  self->processes = capsym_process_table_new (capture);
  self->names = capsym_symbolizer_new (capture, self->processes);
  self->unknown = capsym_module_add_placeholder (
      capsym_module_new (CAPSYM_MODULE_UNKNOWN, CAPSYM_UNKNOWN_PATH), 0, 0, 0);
  return self;
}

void
capsym_stack_reader_free (CapsymStackReader *self)
{
  capsym_module_free (self->unknown->module);
  capsym_symbolizer_free (self->names);
  capsym_process_table_free (self->processes);
  g_object_unref (self->capture);
  g_free (self);
}

void
capsym_stack_namer_init (CapsymStackNamer *self, const CapsymStackReader *reader,
                         CapsymStackDetail keep)
{
  *self
      = (CapsymStackNamer){ .names = reader->names,
                            .keep = keep,
                            .caches = g_hash_table_new_full (NULL, NULL, NULL, free_cache),
                            .words = g_new (guint32, CAPSYM_FRAME_WINDOW_SIZE / sizeof (guint64)) };
}

void
capsym_stack_namer_clear (CapsymStackNamer *self)
{
  capsym_interner_clear (&self->locations);
  g_clear_pointer (&self->caches, g_hash_table_unref);
  g_clear_pointer (&self->words, g_free);
}

static Cache *
get_cache (CapsymStackNamer *self, gint32 pid)
{
  Cache *cache = g_hash_table_lookup (self->caches, GINT_TO_POINTER (pid));

  if (cache == NULL)
    {
      cache = g_new0 (Cache, 1);
      cache->times = g_array_new (FALSE, FALSE, sizeof (Times));
      g_hash_table_insert (self->caches, GINT_TO_POINTER (pid), cache);
    }
  return cache;
}

/* Most addresses share the times of a recent one. */
static guint
intern_times (Cache *cache, Times times)
{
  for (guint i = cache->times->len; i-- > 0 && cache->times->len - i <= 16;)
    if (memcmp (&g_array_index (cache->times, Times, i), &times, sizeof times) == 0)
      return i;
  return g_array_append_val (cache->times, times)->len - 1;
}

G_GNUC_NO_INLINE static void
refill_slot (CapsymStackNamer *self, Cache *cache, CapsymAddressSlot *slot,
             const CapsymFrame *frame, CapsymAddress address)
{
  CapsymSymbolized hit;

  capsym_symbolizer_lookup (self->names, frame->pid, frame->time, address, &hit);
  capsym_address_cache_fill (&cache->table, slot, address,
                             intern_times (cache, (Times){ hit.span.from, hit.span.until }));

  const CapsymLocation location
      = { hit.function, self->keep & CAPSYM_KEEP_LINE ? hit.line : NULL,
          self->keep & CAPSYM_KEEP_OFFSET ? hit.offset : 0,
          self->keep & CAPSYM_KEEP_BIAS ? capsym_address_get_target (address) - hit.offset : 0 };
  slot->count = capsym_interner_add (&self->locations, &location, sizeof location);
}

static guint
read_stack (CapsymStackNamer *self, Cache *cache, const CapsymFrame *frame, guint32 *stack)
{
  CapsymStackWalk walk = capsym_stack_walk (frame->stack.addresses, frame->stack.n_addresses,
                                            capsym_symbolizer_get_kernel_range (self->names));
  CapsymAddress address;
  guint depth = 0;

  capsym_address_cache_reserve (&cache->table, frame->stack.n_addresses);
  while (capsym_stack_walk_next (&walk, &address))
    {
      CapsymAddressSlot *slot = capsym_address_cache_find (&cache->table, address.address,
                                                           capsym_address_get_kind (address));
      const Times *times
          = slot->kind != 0 ? &g_array_index (cache->times, Times, slot->meaning) : NULL;

      if (G_UNLIKELY (times == NULL || frame->time < times->from || frame->time > times->until))
        refill_slot (self, cache, slot, frame, address);
      stack[depth++] = slot->count;
    }
  return depth;
}

void
capsym_stack_namer_read (CapsymStackNamer *self, const CapsymFrame *frames, guint n_frames,
                         CapsymInternerKey *stacks)
{
  Cache *caches[CAPSYM_BATCH_SIZE];
  guint32 *words = self->words;

  /* Each frame's slots are loading while the frame before it is read. */
  for (guint i = 0; i <= n_frames; i++)
    {
      if (i < n_frames)
        {
          caches[i] = get_cache (self, frames[i].pid);
          capsym_address_cache_expect (&caches[i]->table, frames[i].stack.addresses,
                                       frames[i].stack.n_addresses);
        }
      if (i > 0)
        {
          const guint depth = read_stack (self, caches[i - 1], &frames[i - 1], words);
          stacks[i - 1] = (CapsymInternerKey){ words, depth * sizeof *words };
          words += depth;
        }
    }
}

typedef struct
{
  const CapsymCapture *capture;
  CapsymStackFunc func;
  gpointer user_data;
  GError *error; /* the first; atomic */
} Pass;

static void
read_block (guint block, guint worker, gpointer data)
{
  Pass *pass = data;
  g_auto (CapsymFrameReader) reader = { 0 };
  GError *error = NULL;
  CapsymFrame frames[CAPSYM_BATCH_SIZE];

  capsym_capture_read_block (pass->capture, block, &reader);
  while (capsym_frame_reader_next (&reader, &frames[0]))
    {
      guint n_frames = capsym_frame_has_stack (&frames[0]);

      while (n_frames < CAPSYM_BATCH_SIZE
             && capsym_frame_reader_next_in_window (&reader, &frames[n_frames]))
        n_frames += capsym_frame_has_stack (&frames[n_frames]);
      pass->func (frames, n_frames, worker, pass->user_data);
    }
  if (!capsym_capture_check_reader (pass->capture, &reader, &error)
      && !g_atomic_pointer_compare_and_exchange (&pass->error, NULL, error))
    g_error_free (error);
}

gboolean
capsym_stack_reader_foreach (const CapsymStackReader *self, guint n_workers, CapsymStackFunc func,
                             gpointer user_data, GCancellable *cancellable, GError **error)
{
  Pass pass = { self->capture, func, user_data };

  capsym_jobs_run (n_workers, capsym_capture_get_n_blocks (self->capture), read_block, &pass,
                   cancellable);
  if (pass.error == NULL)
    return !g_cancellable_set_error_if_cancelled (cancellable, error);
  g_propagate_error (error, pass.error);
  return FALSE;
}
