/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "export/capsym-export-events-private.h"

#include "base/capsym-text-private.h"
#include "capture/capsym-capture-warnings-private.h"
#include "profile/capsym-wait-stack-private.h"

/* `running` would repeat the processor's event, and `wall` shows `ready` under its own frame. */
static gboolean
is_left_to_wall (const CapsymEventTable *table, const CapsymEvent *event)
{
  return table->wall != NULL
         && (event->spent == CAPSYM_SPENT_RUNNING || event->spent == CAPSYM_SPENT_READY);
}

static void
add_other_events (GArray *metrics, const CapsymProfile *profile)
{
  const CapsymEventTable *table = &profile->symbolizer->capture->event_table;
  const GPtrArray *events = table->events;

  for (guint i = 0; i < events->len; i++)
    {
      const CapsymMetric metric = { events->pdata[i], CAPSYM_WEIGHT_SAMPLES };

      if (metric.event != profile->metric.event && !is_left_to_wall (table, metric.event))
        g_array_append_val (metrics, metric);
    }
}

static void
add_waits (GArray *metrics, const CapsymProfile *profile)
{
  const GPtrArray *events = profile->symbolizer->capture->event_table.events;

  for (guint i = 0; i < events->len; i++)
    {
      const CapsymMetric metric = { events->pdata[i], CAPSYM_WEIGHT_EVENTS };

      if (metric.event->spent == CAPSYM_SPENT_BLOCKED && metric.event != profile->metric.event)
        g_array_append_val (metrics, metric);
    }
}

static void
add_chosen_events (GArray *metrics, const GPtrArray *profiles)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  g_hash_table_add (seen, g_array_index (metrics, CapsymMetric, 0).event);
  for (guint i = 0; i < profiles->len; i++)
    {
      const CapsymProfile *profile = profiles->pdata[i];

      if (g_hash_table_add (seen, profile->metric.event))
        g_array_append_val (metrics, profile->metric);
    }
}

GArray *
capsym_export_list_metrics (const CapsymExport *self, const CapsymFormatInfo *format)
{
  const CapsymFilter *filter = self->profile->filter;
  GArray *metrics = g_array_new (FALSE, FALSE, sizeof (CapsymMetric));

  g_array_append_val (metrics, self->profile->metric);
  if (format->has_waits && filter->event == NULL)
    add_waits (metrics, self->profile);
  if (format->events == CAPSYM_EVENTS_ONE)
    return metrics;
  if (filter->event == NULL)
    add_other_events (metrics, self->profile);
  else if (self->chosen != NULL)
    add_chosen_events (metrics, self->chosen);

  /* Events that stand side by side are each in their own unit, even at a constant period. */
  if (filter->weight != CAPSYM_WEIGHT_SAMPLES
      && (metrics->len > 1 || format->events == CAPSYM_EVENTS_FILES))
    for (guint i = 0; i < metrics->len; i++)
      {
        CapsymMetric *metric = &g_array_index (metrics, CapsymMetric, i);

        if (metric->event->has_weights)
          metric->weight = metric->event->unit == CAPSYM_UNIT_BYTES ? CAPSYM_WEIGHT_BYTES
                                                                    : CAPSYM_WEIGHT_EVENTS;
      }
  return metrics;
}

GArray *
capsym_export_list_columns (const CapsymStacks *stacks)
{
  GArray *columns = g_array_new (FALSE, FALSE, sizeof (CapsymExportColumn));

  g_array_append_vals (columns, &(CapsymExportColumn){ stacks->metric.event, 0, TRUE }, 1);
  for (guint i = 0; i < stacks->metrics->len; i++)
    {
      const CapsymMetric *metric = capsym_stacks_get_metric (stacks, i);
      const CapsymExportColumn column
          = { metric->event, i, metric->weight == CAPSYM_WEIGHT_SAMPLES };

      if (i > 0 || !column.is_count)
        g_array_append_val (columns, column);
    }
  return columns;
}

void
capsym_export_columns_add (const GArray *columns, guint64 *values, guint metric, guint64 count,
                           guint64 weight)
{
  /* A metric's columns are at its own index, the next one, or both. */
  for (guint i = metric; i < MIN (metric + 2, columns->len); i++)
    {
      const CapsymExportColumn *column = &g_array_index (columns, CapsymExportColumn, i);

      if (column->metric == metric)
        capsym_weight_add (&values[i], column->is_count ? count : weight);
    }
}

/* Such as "page-faults (count)" or "cpu-clock (samples, each 1000000 nanoseconds)". */
static char *
dup_event_text (const CapsymMetric *metric)
{
  const CapsymEvent *event = metric->event;

  if (metric->weight != CAPSYM_WEIGHT_SAMPLES || !event->has_weights)
    return g_strdup_printf ("%s (%s)", event->name, capsym_metric_get_unit_keyword (metric));
  if (event->period == 0)
    return g_strdup_printf ("%s (samples, of unequal weight)", event->name);
  return g_strdup_printf ("%s (samples, each %" G_GUINT64_FORMAT " %s)", event->name, event->period,
                          event->unit == CAPSYM_UNIT_COUNT ? event->name
                                                           : capsym_unit_get_keyword (event->unit));
}

static void
add_line (GPtrArray *lines, const char *key, const char *text)
{
  g_autofree char *printable = capsym_text_dup_printable (text);

  g_ptr_array_add (lines, g_strconcat (key, ": ", printable, NULL));
}

GPtrArray *
capsym_export_list_description (const CapsymExport *self)
{
  GPtrArray *lines = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *command = capsym_profile_dup_command_line (self->profile);
  g_autofree char *filters = capsym_filter_dup_text (self->profile->filter);
  g_auto (GStrv) warnings = capsym_profile_dup_warnings (self->profile);
  g_autofree char *cut = capsym_capture_dup_cut_warning (
      self->symbolizer->capture, self->stacks->metric.event, &self->stacks->ends);
  g_autofree char *waits = capsym_wait_totals_dup_warning (&self->stacks->waits);

  for (guint i = 0; i < self->stacks->metrics->len; i++)
    {
      g_autofree char *event = dup_event_text (capsym_stacks_get_metric (self->stacks, i));

      add_line (lines, "Event", event);
    }
  if (command != NULL)
    add_line (lines, "Command", command);
  add_line (lines, "Filters", *filters != '\0' ? filters : "none");
  if (cut != NULL)
    add_line (lines, CAPSYM_WARNING_KEY, cut);
  if (waits != NULL)
    add_line (lines, CAPSYM_WARNING_KEY, waits);
  for (guint i = 0; warnings[i] != NULL; i++)
    add_line (lines, CAPSYM_WARNING_KEY, warnings[i]);
  return lines;
}
