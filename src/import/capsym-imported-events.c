/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-imported-events-private.h"

#include "capture/capsym-event-private.h"
#include "capture/capsym-writer-private.h"
#include "import/capsym-perf-off-cpu-private.h"

static const char *
get_name (const CapsymPerfFileEvent *event)
{
  return event->new_name != NULL ? event->new_name : event->name;
}

static gboolean
has_samples (const CapsymPerfFileEvent *event)
{
  return event->n_samples > 0 || event->is_read;
}

/* An event that never fired is kept, since a count of 0 is a result. That is not so for the dummy
 * events that perf opens to get side-band records, nor for a trace whose AUX data is not read. */
static gboolean
is_worth_keeping (const CapsymPerfHeader *header, const CapsymPerfFileEvent *event)
{
  const gboolean is_dummy
      = event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY;
  const gboolean may_be_trace = header->has_aux_data && event->type >= PERF_TYPE_MAX;

  return has_samples (event) || !(is_dummy || may_be_trace);
}

/* The weight that samples need not store, or 0. A clock has a fixed period, yet a sample whose
 * timer fired late weighs several of them. */
static guint64
get_usual_period (const CapsymPerfFileEvent *event)
{
  if (event->is_read)
    return 0;
  if (event->n_odd_periods <= event->n_samples / 10)
    return event->layout.period;
  return event->min_period == event->max_period ? event->max_period : 0;
}

static CapsymImportedEvent
describe (const CapsymPerfFileEvent *event)
{
  const gboolean is_off_cpu = capsym_perf_file_event_is_off_cpu (event);

  return (CapsymImportedEvent){
    .name = get_name (event),
    .unit = capsym_perf_file_event_is_clock (event) || is_off_cpu
                ? CAPSYM_UNIT_NANOSECONDS
                : capsym_unit_of_perf_event (get_name (event)),
    .has_weights = event->is_read || event->n_samples == 0 || event->max_period > 0,
    .frequency = event->is_frequency && !is_off_cpu ? event->rate : 0,
    .period = is_off_cpu ? 0 : get_usual_period (event),
    .is_off_cpu = is_off_cpu,
  };
}

/* Describes @events as one, which is called @common_name if their names differ. */
static CapsymImportedEvent
describe_together (const GPtrArray *events, const char *common_name)
{
  CapsymImportedEvent all = describe (events->pdata[0]);

  for (guint i = 1; i < events->len; i++)
    {
      const CapsymImportedEvent one = describe (events->pdata[i]);

      all.name = g_str_equal (all.name, one.name) ? all.name : common_name;
      all.has_weights &= one.has_weights && one.unit == all.unit;
      all.frequency = all.frequency == one.frequency ? all.frequency : 0;
      all.is_off_cpu &= one.is_off_cpu;
      all.period = all.period == one.period ? all.period : 0;
    }
  return all;
}

/* An exact name wins over one that only matches. */
static void
find_named (const GPtrArray *events, const char *wanted, GPtrArray *found)
{
  for (guint is_loose = 0; is_loose <= 1 && found->len == 0; is_loose++)
    for (guint i = 0; i < events->len; i++)
      {
        CapsymPerfFileEvent *event = events->pdata[i];
        if (is_loose ? capsym_event_name_matches (event->name, wanted)
                     : g_str_equal (get_name (event), wanted))
          g_ptr_array_add (found, event);
      }
}

static CapsymPerfFileEvent *
find_most_sampled (const GPtrArray *events)
{
  CapsymPerfFileEvent *most = events->pdata[0];

  for (guint i = 1; i < events->len; i++)
    if (((CapsymPerfFileEvent *)events->pdata[i])->n_samples > most->n_samples)
      most = events->pdata[i];
  return most;
}

/* Appends the events that have samples to @list, and returns how many they are. */
static guint
list_sampled (const GPtrArray *events, GString *list)
{
  guint count = 0;

  for (guint i = 0; i < events->len; i++)
    {
      const CapsymPerfFileEvent *event = events->pdata[i];

      if (has_samples (event))
        g_string_append_printf (list, "%s%s", count++ > 0 ? ", " : "", get_name (event));
      if (event->n_samples > 0)
        g_string_append_printf (list, " (%lu)", (gulong)event->n_samples);
    }
  return count;
}

/* Returns the file's events that make up the capture's first. */
static GPtrArray *
choose_first (const GPtrArray *events, const char *wanted, CapsymProgress *progress, GError **error)
{
  g_autoptr (GPtrArray) chosen = g_ptr_array_new ();
  g_autoptr (GString) sampled = g_string_new (NULL);
  const guint n_sampled = list_sampled (events, sampled);

  if (wanted != NULL)
    find_named (events, wanted, chosen);
  else
    g_ptr_array_add (chosen, find_most_sampled (events));
  if (chosen->len == 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   _ ("it has no event “%s”; events with samples: %s"), wanted,
                   n_sampled > 0 ? sampled->str : _ ("none"));
      return NULL;
    }
  if (wanted == NULL && n_sampled > 1)
    capsym_progress_warn (
        progress, _ ("Importing the events %s; reports show %s unless --event names another"),
        sampled->str, get_name (chosen->pdata[0]));
  return g_steal_pointer (&chosen);
}

GArray *
capsym_imported_events_choose (CapsymPerfHeader *header, const char *wanted, gboolean has_switches,
                               CapsymOrigin *origin, CapsymProgress *progress, GError **error)
{
  for (guint i = 0; i < header->events->len && !has_switches; i++)
    if (capsym_perf_file_event_is_off_cpu (header->events->pdata[i]))
      ((CapsymPerfFileEvent *)header->events->pdata[i])->new_name = CAPSYM_EVENT_WAIT;

  g_autoptr (GPtrArray) chosen = choose_first (header->events, wanted, progress, error);
  if (chosen == NULL)
    return NULL;

  GArray *imported = g_array_new (FALSE, FALSE, sizeof (CapsymImportedEvent));
  const CapsymImportedEvent first = describe_together (chosen, wanted);
  const CapsymPerfFileEvent *first_in_file = chosen->pdata[0];

  g_array_append_val (imported, first);
  origin->event = g_strdup (first.name);
  origin->frequency = first.frequency;
  origin->period = first_in_file->is_frequency || first.is_off_cpu ? 0 : first_in_file->rate;
  origin->clock = first_in_file->uses_monotonic_clock ? NULL : g_strdup ("perf");

  /* The chosen events are in the header's order. */
  for (guint i = 0, n_passed = 0; i < header->events->len; i++)
    {
      CapsymPerfFileEvent *event = header->events->pdata[i];

      if (n_passed < chosen->len && chosen->pdata[n_passed] == event)
        n_passed++;
      else if (is_worth_keeping (header, event))
        {
          const CapsymImportedEvent other = describe (event);
          event->layout.event_id = imported->len;
          g_array_append_val (imported, other);
        }
    }
  return imported;
}

void
capsym_imported_events_write (const GArray *events, CapsymWriter *writer)
{
  for (guint i = 0; i < events->len; i++)
    {
      const CapsymImportedEvent *event = &g_array_index (events, CapsymImportedEvent, i);

      if (event->has_weights)
        capsym_writer_add_event (writer, event->name, event->unit, event->frequency, event->period);
      else
        capsym_writer_add_unweighted_event (writer, event->name, event->frequency);
    }
}
