/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-stitcher-private.h"

/* Enough for about 200,000 samples. Beyond it, the thread that has waited longest is given up. */
#define MAX_HELD_SIZE (64 * CAPSYM_MIB)

typedef struct
{
  CapsymPerfRecord record;
  guint8 chain[]; /* the part before the cookie, in the file's byte order */
} HeldSample;

/* A thread's latest entry into the kernel. All samples until it leaves share one cookie. */
typedef struct
{
  gint32 tid;
  guint64 cookie;
  GPtrArray *samples; /* of HeldSample */

  /* NULL until it arrives. It is kept, since the thread may be sampled again on its way out. */
  GBytes *user_chain;
  gsize size; /* roughly, of all this */
  GList link;
} KernelEntry;

struct _CapsymPerfStitcher
{
  CapsymPerfRecordFunc func;
  gpointer user_data;
  GHashTable *entries; /* by tid */
  GQueue oldest_first;
  gsize size;
  GByteArray *stitched;
  guint64 n_unstitched;
};

static void
free_entry (gpointer data)
{
  KernelEntry *entry = data;

  g_ptr_array_unref (entry->samples);
  g_bytes_unref (entry->user_chain);
  g_free (entry);
}

CapsymPerfStitcher *
capsym_perf_stitcher_new (CapsymPerfRecordFunc func, gpointer user_data)
{
  CapsymPerfStitcher *self = g_new (CapsymPerfStitcher, 1);

  *self
      = (CapsymPerfStitcher){ func, user_data, g_hash_table_new_full (NULL, NULL, NULL, free_entry),
                              .stitched = g_byte_array_new () };
  return self;
}

void
capsym_perf_stitcher_free (CapsymPerfStitcher *self)
{
  g_hash_table_unref (self->entries);
  g_byte_array_unref (self->stitched);
  g_free (self);
}

/* Passes on @record, whose chain has been cut before the cookie, with @user_chain if not NULL. */
static void
pass_sample (CapsymPerfStitcher *self, CapsymPerfRecord record, GBytes *user_chain)
{
  CapsymCursor *chain = &record.sample.addresses;

  if (user_chain != NULL)
    {
      const guint64 marker
          = chain->swap ? GUINT64_SWAP_LE_BE (PERF_CONTEXT_USER) : PERF_CONTEXT_USER;

      g_byte_array_set_size (self->stitched, 0);
      g_byte_array_append (self->stitched, chain->at, chain->left);
      g_byte_array_append (self->stitched, (const guint8 *)&marker, sizeof marker);
      g_byte_array_append (self->stitched, g_bytes_get_data (user_chain, NULL),
                           g_bytes_get_size (user_chain));
      *chain = capsym_cursor (self->stitched->data, self->stitched->len, chain->swap);
    }
  else
    {
      self->n_unstitched++;
      record.sample.omits_user_frames = TRUE;
    }
  record.sample.n_addresses = chain->left / 8;
  self->func (&record, self->user_data);
}

static void
set_size (CapsymPerfStitcher *self, KernelEntry *entry, gsize size)
{
  self->size = self->size - entry->size + size;
  entry->size = size;
}

static void
pass_held_samples (CapsymPerfStitcher *self, KernelEntry *entry)
{
  for (guint i = 0; i < entry->samples->len; i++)
    pass_sample (self, ((HeldSample *)entry->samples->pdata[i])->record, entry->user_chain);
  g_ptr_array_unref (entry->samples);
  entry->samples = g_ptr_array_new_with_free_func (g_free);
}

static void
close_entry (CapsymPerfStitcher *self, KernelEntry *entry)
{
  pass_held_samples (self, entry);
  set_size (self, entry, 0);
  g_queue_unlink (&self->oldest_first, &entry->link);
  g_hash_table_remove (self->entries, GINT_TO_POINTER (entry->tid));
}

/* A new cookie means that the thread has left the kernel, so the old one's chain will not come. */
static KernelEntry *
ensure_entry (CapsymPerfStitcher *self, const CapsymPerfRecord *record, guint64 cookie)
{
  KernelEntry *entry = g_hash_table_lookup (self->entries, GINT_TO_POINTER (record->tid));

  if (entry != NULL && entry->cookie == cookie)
    return entry;
  if (entry != NULL)
    close_entry (self, entry);

  entry = g_new (KernelEntry, 1);
  *entry = (KernelEntry){ record->tid, cookie, g_ptr_array_new_with_free_func (g_free),
                          .link.data = entry };
  set_size (self, entry, sizeof *entry);
  g_hash_table_insert (self->entries, GINT_TO_POINTER (entry->tid), entry);
  g_queue_push_tail_link (&self->oldest_first, &entry->link);
  return entry;
}

/* FALSE unless the chain ends in a cookie. A sample with a stack to unwind has no need to wait. */
static gboolean
find_cookie (const CapsymPerfSample *sample, guint64 *cookie)
{
  CapsymCursor end = sample->addresses;

  if (end.left < 16 || sample->stack.left > 0)
    return FALSE;

  capsym_cursor_take (&end, end.left - 16);
  const guint64 marker = capsym_cursor_u64 (&end);
  *cookie = capsym_cursor_u64 (&end);
  return marker == CAPSYM_CONTEXT_USER_DEFERRED;
}

static void
add_sample (CapsymPerfStitcher *self, CapsymPerfRecord record, guint64 cookie)
{
  KernelEntry *entry = ensure_entry (self, &record, cookie);
  CapsymPerfSample *sample = &record.sample;

  sample->addresses.left -= 16;
  if (entry->user_chain != NULL)
    {
      pass_sample (self, record, entry->user_chain);
      return;
    }

  const gsize size = sizeof (HeldSample) + sample->addresses.left;
  HeldSample *held = g_malloc (size);

  /* The record's bytes do not last, so nothing may point into them. */
  memcpy (held->chain, sample->addresses.at, sample->addresses.left);
  sample->addresses.at = held->chain;
  sample->counters = sample->regs = sample->stack = (CapsymCursor){ 0 };
  sample->regs_abi = PERF_SAMPLE_REGS_ABI_NONE;
  held->record = record;
  g_ptr_array_add (entry->samples, held);
  set_size (self, entry, entry->size + size);
}

static void
add_user_chain (CapsymPerfStitcher *self, const CapsymPerfRecord *record)
{
  KernelEntry *entry = ensure_entry (self, record, record->deferred.cookie);
  const CapsymCursor chain = record->deferred.addresses;

  g_bytes_unref (entry->user_chain);
  entry->user_chain = g_bytes_new (chain.at, chain.left);
  pass_held_samples (self, entry);
  set_size (self, entry, sizeof *entry + chain.left);
}

/* The chain that follows execve() is the new program's entry point. In a sample from before the
 * exec, that address would be looked up in the old program. */
static void
add_exec (CapsymPerfStitcher *self, const CapsymPerfRecord *record)
{
  KernelEntry *entry = g_hash_table_lookup (self->entries, GINT_TO_POINTER (record->tid));

  if (entry != NULL)
    close_entry (self, entry);
}

void
capsym_perf_stitcher_add (CapsymPerfStitcher *self, const CapsymPerfRecord *record)
{
  guint64 cookie;

  if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
    add_exec (self, record);

  if (record->type == CAPSYM_RECORD_CALLCHAIN_DEFERRED)
    add_user_chain (self, record);
  else if (record->type == PERF_RECORD_SAMPLE && find_cookie (&record->sample, &cookie))
    add_sample (self, *record, cookie);
  else
    self->func (record, self->user_data);

  while (self->size > MAX_HELD_SIZE)
    close_entry (self, g_queue_peek_head (&self->oldest_first));
}

guint64
capsym_perf_stitcher_finish (CapsymPerfStitcher *self)
{
  while (!g_queue_is_empty (&self->oldest_first))
    close_entry (self, g_queue_peek_head (&self->oldest_first));
  return self->n_unstitched;
}
