/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-counters-private.h"

typedef struct
{
  guint64 id; /* first, as the key */
  guint64 value;
} Counter;

struct _CapsymPerfCounters
{
  const CapsymPerfHeader *header;
  CapsymPerfRecordFunc func;
  gpointer user_data;

  /* Sets of Counter. An inherited event counts separately in each thread, under one id. */
  GHashTable *shared;
  GHashTable *by_tid;
};

void
capsym_perf_counters_mark_events (CapsymPerfHeader *header, CapsymPerfSample sample)
{
  guint64 id, value;

  while (capsym_perf_sample_take_counter (&sample, &id, &value))
    {
      CapsymPerfFileEvent *event = g_hash_table_lookup (header->events_by_id, &id);
      if (event != NULL && value != 0)
        event->is_read = TRUE;
    }
}

static GHashTable *
new_counter_set (void)
{
  return g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
}

CapsymPerfCounters *
capsym_perf_counters_new (const CapsymPerfHeader *header, CapsymPerfRecordFunc func,
                          gpointer user_data)
{
  CapsymPerfCounters *self = g_new (CapsymPerfCounters, 1);

  *self = (CapsymPerfCounters){ header, func, user_data, new_counter_set (),
                                g_hash_table_new_full (NULL, NULL, NULL,
                                                       (GDestroyNotify)g_hash_table_unref) };
  return self;
}

void
capsym_perf_counters_free (CapsymPerfCounters *self)
{
  g_hash_table_unref (self->shared);
  g_hash_table_unref (self->by_tid);
  g_free (self);
}

static GHashTable *
ensure_thread (CapsymPerfCounters *self, gint32 tid)
{
  GHashTable *counters = g_hash_table_lookup (self->by_tid, GINT_TO_POINTER (tid));

  if (counters == NULL)
    {
      counters = new_counter_set ();
      g_hash_table_insert (self->by_tid, GINT_TO_POINTER (tid), counters);
    }
  return counters;
}

/* Stores @value, and returns how much the counter has grown. One that fell was started afresh. */
static guint64
update_counter (GHashTable *counters, guint64 id, guint64 value)
{
  Counter *counter = g_hash_table_lookup (counters, &id);

  if (counter == NULL)
    {
      counter = g_memdup2 (&(Counter){ id, 0 }, sizeof *counter);
      g_hash_table_add (counters, counter);
    }

  const guint64 growth = value >= counter->value ? value - counter->value : value;
  counter->value = value;
  return growth;
}

/* FALSE if none of the sample's counters belongs to a known event. */
static gboolean
split_sample (CapsymPerfCounters *self, CapsymPerfRecord record)
{
  gboolean has_known_counter = FALSE;
  guint64 id, value;

  while (capsym_perf_sample_take_counter (&record.sample, &id, &value))
    {
      const CapsymPerfFileEvent *event = g_hash_table_lookup (self->header->events_by_id, &id);
      if (event == NULL)
        continue;

      has_known_counter = TRUE;
      record.sample.event_id = event->layout.event_id;
      record.sample.period = update_counter (
          event->is_inherited ? ensure_thread (self, record.tid) : self->shared, id, value);
      if (record.sample.period > 0)
        self->func (&record, self->user_data);
    }
  return has_known_counter;
}

void
capsym_perf_counters_add (CapsymPerfCounters *self, const CapsymPerfRecord *record)
{
  if (record->type == PERF_RECORD_EXIT)
    g_hash_table_remove (self->by_tid, GINT_TO_POINTER (record->tid));
  if (record->type != PERF_RECORD_SAMPLE || record->sample.counters.left == 0
      || !split_sample (self, *record))
    self->func (record, self->user_data);
}
