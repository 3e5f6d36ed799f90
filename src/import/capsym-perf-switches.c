/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-switches-private.h"

#include "capture/capsym-event-private.h"

static gboolean
is_sched_switch (const CapsymPerfFileEvent *event)
{
  return event->type == PERF_TYPE_TRACEPOINT
         && capsym_event_name_matches (event->name, "sched_switch");
}

static gboolean
is_taken_at_switches (const CapsymPerfFileEvent *event)
{
  return is_sched_switch (event)
         || (event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_CONTEXT_SWITCHES);
}

/* The running time between two of its samples, or 0 if they do not come at even steps of it. */
static gint64
get_running_period (const CapsymPerfFileEvent *event)
{
  if (capsym_perf_file_event_is_clock (event))
    return (gint64)MIN (event->layout.period, G_MAXINT64);
  if (event->is_frequency && event->rate != 0
      && (capsym_event_name_matches (event->name, "cycles")
          || capsym_event_name_matches (event->name, "cpu-cycles")))
    return (gint64)(CAPSYM_NS_PER_SECOND / event->rate);
  return 0;
}

/* Returns the period of the first such event. Others of its kind share the role, since a processor
 * with two kinds of cores has `cycles` for each. */
static gint64
choose_processor_events (const GPtrArray *events)
{
  const CapsymPerfFileEvent *first = NULL;

  for (guint i = 0; i < events->len; i++)
    {
      CapsymPerfFileEvent *event = events->pdata[i];

      if (event->n_samples == 0 || get_running_period (event) == 0)
        continue;
      if (first == NULL)
        first = event;
      if (event == first
          || (!capsym_perf_file_event_is_clock (first) && !capsym_perf_file_event_is_clock (event)
              && event->rate == first->rate))
        event->layout.role = CAPSYM_ROLE_PROCESSOR;
    }
  return first != NULL ? get_running_period (first) : 0;
}

CapsymThreadStates *
capsym_perf_switches_start (const CapsymPerfScan *scan, CapsymWriter *writer,
                            CapsymProgress *progress)
{
  const GPtrArray *events = scan->header->events;
  gboolean has_sched_switch = FALSE, has_switch_samples = FALSE;

  for (guint i = 0; i < events->len; i++)
    {
      CapsymPerfFileEvent *event = events->pdata[i];

      if (event->n_samples == 0 || !is_taken_at_switches (event))
        continue;
      event->layout.role = CAPSYM_ROLE_SWITCH;
      has_switch_samples = TRUE;
      has_sched_switch |= is_sched_switch (event);
    }

  if (!scan->has_switches && has_sched_switch)
    capsym_progress_warn (progress,
                          _ ("The file says where threads were switched out, but not for how long; "
                             "add --switch-events to “perf record” to get their waits"));
  if (!scan->has_switches)
    return NULL;
  if (!has_switch_samples)
    capsym_progress_warn (progress, _ ("The file says how long threads waited, but not where; add "
                                       "“-g -e sched:sched_switch” to “perf record”, as root"));
  return capsym_thread_states_new (writer, choose_processor_events (events), FALSE);
}
