/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-duplicate-filter-private.h"

void
capsym_duplicate_filter_init (CapsymDuplicateFilter *self, const CapsymPerfEvents *events)
{
  *self = (CapsymDuplicateFilter){ events, g_hash_table_new_full (g_int64_hash, g_int64_equal,
                                                                  g_free, g_free) };
}

void
capsym_duplicate_filter_clear (CapsymDuplicateFilter *self)
{
  g_clear_pointer (&self->first_ids, g_hash_table_unref);
}

static guint64
get_key (guint event_index, guint cpu, gint32 tid)
{
  return ((guint64)cpu * CAPSYM_MAX_SAMPLED_EVENTS + event_index) << 32 | (guint32)tid;
}

gboolean
capsym_duplicate_filter_drops (CapsymDuplicateFilter *self, const CapsymSampledEvent *event,
                               const CapsymPerfRecord *record)
{
  if (!self->events->may_repeat_samples)
    return FALSE;

  const guint64 key = get_key (event - capsym_event_attrs_get (&self->events->attrs, 0),
                               record->cpu, record->tid);
  const guint64 *first = g_hash_table_lookup (self->first_ids, &key);

  if (first == NULL)
    g_hash_table_insert (self->first_ids, g_memdup2 (&key, sizeof key),
                         g_memdup2 (&record->id, sizeof record->id));
  return first != NULL && *first != record->id;
}

void
capsym_duplicate_filter_forget_thread (CapsymDuplicateFilter *self, gint32 tid)
{
  for (guint cpu = 0; self->events->may_repeat_samples && cpu < self->events->rings->len; cpu++)
    for (guint i = 0; i < self->events->attrs.sampled->len; i++)
      g_hash_table_remove (self->first_ids, &(guint64){ get_key (i, cpu, tid) });
}
