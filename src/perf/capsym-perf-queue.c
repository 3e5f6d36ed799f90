/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/capsym-perf-queue-private.h"

#include "base/capsym-sort-private.h"

typedef struct
{
  gint64 time;
  const CapsymPerfLayout *layout;
  gsize size;
  guint8 bytes[];
} Entry;

struct _CapsymPerfQueue
{
  GPtrArray *entries;
  guint64 size;
};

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
  g_ptr_array_set_free_func (self->entries, g_free);
  g_ptr_array_unref (self->entries);
  g_free (self);
}

/* Returns the room for the record. */
static guint8 *
add_entry (CapsymPerfQueue *self, gint64 time, gsize size, const CapsymPerfLayout *layout)
{
  Entry *entry = g_malloc (sizeof *entry + size);

  *entry = (Entry){ time, layout, size };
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
      g_autofree Entry *entry = g_steal_pointer (&entries[due[i].value]);
      CapsymPerfRecord record;

      self->size -= entry->size;
      if (!capsym_perf_record_parse (&record, entry->bytes, entry->size, entry->layout))
        continue;

      /* The pushed time counts, since some records have none of their own. */
      record.time = entry->time;
      if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
        record.mmap.map.time = entry->time;
      func (&record, user_data);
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
