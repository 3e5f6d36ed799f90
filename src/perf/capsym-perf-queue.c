/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/capsym-perf-queue-private.h"

#include "base/capsym-sort-private.h"

#define BLOCK_SIZE ((gsize)32 * 1024)

/* Entries are cut from blocks, since malloc() and free() would cost more than parsing them. */
typedef struct
{
  guint64 n_users; /* its entries, and the queue that is filling it */
  guint8 bytes[];
} Block;

typedef struct
{
  Block *block;
  gint64 time;
  const CapsymPerfLayout *layout;
  gsize size;
  guint8 bytes[];
} Entry;

struct _CapsymPerfQueue
{
  GPtrArray *entries;
  guint64 size;
  Block *block;         /* or NULL */
  gsize n_unused_bytes; /* at the end of that */
};

static void
release_block (Block *block)
{
  if (--block->n_users == 0)
    g_free (block);
}

static void
free_entry (gpointer entry)
{
  release_block (((Entry *)entry)->block);
}

static void
close_block (CapsymPerfQueue *self)
{
  g_clear_pointer (&self->block, release_block);
  self->n_unused_bytes = 0;
}

CapsymPerfQueue *
capsym_perf_queue_new (void)
{
  CapsymPerfQueue *self = g_new0 (CapsymPerfQueue, 1);
  self->entries = g_ptr_array_new ();
  return self;
}

void
capsym_perf_queue_free (CapsymPerfQueue *self)
{
  g_ptr_array_set_free_func (self->entries, free_entry);
  g_ptr_array_unref (self->entries);
  close_block (self);
  g_free (self);
}

static Block *
new_block (gsize size)
{
  Block *block = g_malloc (sizeof *block + size);

  block->n_users = 1;
  return block;
}

/* A sample with a copy of its stack has a block to itself. */
static Entry *
allocate_entry (CapsymPerfQueue *self, gsize size, Block **block)
{
  if (size > BLOCK_SIZE / 8)
    return (Entry *)(*block = new_block (size))->bytes;
  if (size > self->n_unused_bytes)
    {
      close_block (self);
      self->block = new_block (BLOCK_SIZE);
      self->n_unused_bytes = BLOCK_SIZE;
    }

  Entry *entry = (Entry *)(self->block->bytes + BLOCK_SIZE - self->n_unused_bytes);

  self->n_unused_bytes -= size;
  (*block = self->block)->n_users++;
  return entry;
}

/* Returns the room for the record. */
static guint8 *
add_entry (CapsymPerfQueue *self, gint64 time, gsize size, const CapsymPerfLayout *layout)
{
  Block *block;
  Entry *entry = allocate_entry (self, (sizeof *entry + size + 7) / 8 * 8, &block);

  *entry = (Entry){ block, time, layout, size };
  g_ptr_array_add (self->entries, entry);
  self->size += size;
  return entry->bytes;
}

void
capsym_perf_queue_push (CapsymPerfQueue *self, gint64 time, const guint8 *bytes, gsize size,
                        const CapsymPerfLayout *layout)
{
  memcpy (add_entry (self, time, size, layout), bytes, size);
}

void
capsym_perf_queue_push_sample (CapsymPerfQueue *self, const CapsymPerfRecord *record,
                               const guint8 *bytes, gsize size, const CapsymPerfLayout *layout,
                               gsize max_stack_size)
{
  const CapsymCursor *stack = &record->sample.stack;

  if (stack->at == NULL || layout->swap)
    {
      capsym_perf_queue_push (self, record->time, bytes, size, layout);
      return;
    }

  /* The copy stands between two numbers: its size, and how much of it is filled. */
  const guint64 kept = MIN (stack->left, max_stack_size);
  const gsize head_size = stack->at - bytes - sizeof kept;
  guint8 *at = add_entry (self, record->time, head_size + kept + 2 * sizeof kept, layout);

  at = mempcpy (at, bytes, head_size);
  at = mempcpy (at, &kept, sizeof kept);
  at = mempcpy (at, stack->at, kept);
  memcpy (at, &kept, sizeof kept);
}

void
capsym_perf_queue_push_own (CapsymPerfQueue *self, guint32 type, gint64 time, gint32 pid,
                            gint32 tid, gconstpointer data, gsize size)
{
  static const CapsymPerfLayout layout;
  const guint32 head[] = { type, 0, pid, tid };

  memcpy (mempcpy (add_entry (self, time, sizeof head + size, &layout), head, sizeof head), data,
          size);
}

void
capsym_perf_queue_take_all (CapsymPerfQueue *self, CapsymPerfQueue *other)
{
  g_ptr_array_extend (self->entries, other->entries, NULL, NULL);
  g_ptr_array_set_size (other->entries, 0);
  self->size += other->size;
  other->size = 0;

  /* The two queues may belong to different threads. */
  close_block (other);
}

static void
deliver (const Entry *entry, CapsymPerfRecordFunc func, gpointer user_data)
{
  CapsymPerfRecord record;

  if (!capsym_perf_record_parse (&record, entry->bytes, entry->size, entry->layout))
    return;

  /* The pushed time counts, since some records have none of their own. */
  record.time = entry->time;
  if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
    record.mmap.map.time = entry->time;
  func (&record, user_data);
}

void
capsym_perf_queue_flush (CapsymPerfQueue *self, gint64 time, CapsymPerfRecordFunc func,
                         gpointer user_data)
{
  Entry **entries = (Entry **)self->entries->pdata;
  g_autofree CapsymSortItem *due = g_new (CapsymSortItem, self->entries->len);
  guint n_due = 0, n_kept = 0;

  for (guint i = 0; i < self->entries->len; i++)
    if (entries[i]->time <= time)
      due[n_due++] = (CapsymSortItem){ (guint64)entries[i]->time - (guint64)G_MININT64, i };
  capsym_sort_items (due, n_due);

  for (guint i = 0; i < n_due; i++)
    {
      Entry *entry = g_steal_pointer (&entries[due[i].value]);

      self->size -= entry->size;
      deliver (entry, func, user_data);
      free_entry (entry);
    }

  for (guint i = 0; i < self->entries->len; i++)
    if (entries[i] != NULL)
      entries[n_kept++] = entries[i];
  g_ptr_array_set_size (self->entries, (gint)n_kept);
}

guint64
capsym_perf_queue_get_size (const CapsymPerfQueue *self)
{
  return self->size;
}
