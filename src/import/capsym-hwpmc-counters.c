/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-hwpmc-counters-private.h"

#include "base/capsym-text-private.h"

typedef struct
{
  guint32 id;
  char *name;     /* NULL if its record is missing */
  guint64 period; /* or 0 */
  guint64 n_samples;
  guint event_id;
} Counter;

typedef struct
{
  const char *name;
  guint64 n_samples;
  gboolean lacks_period;
  gboolean is_wanted_first;
  guint id;
} Event;

struct _CapsymHwpmcCounters
{
  GPtrArray *counters;
  GHashTable *by_id;
};

static void
free_counter (gpointer counter)
{
  g_free (((Counter *)counter)->name);
  g_free (counter);
}

CapsymHwpmcCounters *
capsym_hwpmc_counters_new (void)
{
  const CapsymHwpmcCounters self
      = { g_ptr_array_new_with_free_func (free_counter), g_hash_table_new (NULL, NULL) };
  return g_memdup2 (&self, sizeof self);
}

void
capsym_hwpmc_counters_free (CapsymHwpmcCounters *self)
{
  g_hash_table_unref (self->by_id);
  g_ptr_array_unref (self->counters);
  g_free (self);
}

static Counter *
get_counter (CapsymHwpmcCounters *self, guint32 id)
{
  Counter *counter = g_hash_table_lookup (self->by_id, GUINT_TO_POINTER (id));

  if (counter == NULL)
    {
      g_ptr_array_add (self->counters, counter = g_memdup2 (&(Counter){ id }, sizeof *counter));
      g_hash_table_insert (self->by_id, GUINT_TO_POINTER (id), counter);
    }
  return counter;
}

/* The kernel writes a period before a software event's name, though its header does not show one. A
 * hardware event is only a number in a table of the recorded machine's libpmc. */
static void
add_counter (CapsymHwpmcCounters *self, CapsymHwpmcRecord record)
{
  Counter *counter = get_counter (self, capsym_cursor_u32 (&record.body));
  const guint32 number = capsym_cursor_u32 (&record.body);

  capsym_cursor_take (&record.body, 8); /* flags and padding */
  counter->period = capsym_cursor_u64 (&record.body);

  const char *name
      = record.type == CAPSYM_HWPMC_NAMED_COUNTER ? capsym_cursor_string (&record.body) : "";

  g_free (counter->name);
  counter->name
      = *name != '\0' ? capsym_text_dup_printable (name) : g_strdup_printf ("event-%u", number);
}

void
capsym_hwpmc_counters_notice (CapsymHwpmcCounters *self, CapsymHwpmcRecord record)
{
  if (record.type == CAPSYM_HWPMC_COUNTER || record.type == CAPSYM_HWPMC_NAMED_COUNTER)
    add_counter (self, record);
  else if (record.type == CAPSYM_HWPMC_CALL_CHAIN && record.body.left >= 16)
    {
      capsym_cursor_take (&record.body, 8); /* pid and tid */
      get_counter (self, capsym_cursor_u32 (&record.body))->n_samples++;
    }
}

static int
compare_events (gconstpointer a, gconstpointer b)
{
  const Event *left = *(const Event *const *)a, *right = *(const Event *const *)b;

  return left->is_wanted_first != right->is_wanted_first
             ? right->is_wanted_first - left->is_wanted_first
             : CAPSYM_COMPARE (right->n_samples, left->n_samples);
}

static GPtrArray *
list_events (CapsymHwpmcCounters *self, const char *first, GHashTable *by_name)
{
  GPtrArray *events = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < self->counters->len; i++)
    {
      Counter *counter = self->counters->pdata[i];

      if (counter->n_samples == 0)
        continue;
      if (counter->name == NULL)
        counter->name = g_strdup_printf ("counter-%x", counter->id);

      Event *event = g_hash_table_lookup (by_name, counter->name);

      if (event == NULL)
        {
          event = g_memdup2 (
              &(Event){ counter->name, .is_wanted_first = g_strcmp0 (first, counter->name) == 0 },
              sizeof *event);
          g_ptr_array_add (events, event);
          g_hash_table_insert (by_name, counter->name, event);
        }
      event->n_samples += counter->n_samples;
      event->lacks_period |= counter->period == 0;
    }
  g_ptr_array_sort (events, compare_events);
  return events;
}

gboolean
capsym_hwpmc_counters_write (CapsymHwpmcCounters *self, const char *first, CapsymWriter *writer,
                             GError **error)
{
  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) events = list_events (self, first, by_name);
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < events->len; i++)
    {
      Event *event = events->pdata[i];

      event->id = event->lacks_period
                      ? capsym_writer_add_unweighted_event (writer, event->name, 0)
                      : capsym_writer_add_event (writer, event->name, CAPSYM_UNIT_COUNT, 0, 0);
      g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", event->name);
    }
  for (guint i = 0; i < self->counters->len; i++)
    {
      Counter *counter = self->counters->pdata[i];
      const Event *event
          = counter->n_samples > 0 ? g_hash_table_lookup (by_name, counter->name) : NULL;

      counter->event_id = event != NULL ? event->id : CAPSYM_MAX_EVENTS;
      if (event != NULL && event->lacks_period)
        counter->period = 1;
    }
  if (first == NULL || g_hash_table_contains (by_name, first))
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               _ ("it has no samples of “%s”; choose from %s"), first, names->str);
  return FALSE;
}

void
capsym_hwpmc_counters_weigh (const CapsymHwpmcCounters *self, guint32 id, CapsymNewSample *sample)
{
  const Counter *counter = g_hash_table_lookup (self->by_id, GUINT_TO_POINTER (id));

  sample->event_id = counter != NULL ? counter->event_id : CAPSYM_MAX_EVENTS;
  sample->weight = counter != NULL ? counter->period : 0;
  sample->has_weight = TRUE;
}
