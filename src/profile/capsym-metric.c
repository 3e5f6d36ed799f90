/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-metric-private.h"

static CapsymEvent *
choose_default_event (const CapsymFilter *filter, const CapsymCapture *capture)
{
  const CapsymEventTable *table = &capture->event_table;
  CapsymEvent *allocations = capsym_event_table_get (table, CAPSYM_EVENT_KEY_ALLOCATIONS);

  /* Whoever recorded allocations with Sysprof wants to see those. */
  if (capture->n_frames[CAPSYM_FRAME_ALLOCATION] > 0
      && (filter->weight == CAPSYM_WEIGHT_AUTO || filter->weight == CAPSYM_WEIGHT_BYTES))
    return allocations;
  if (filter->weight != CAPSYM_WEIGHT_BYTES)
    return capsym_event_table_get (table, CAPSYM_EVENT_KEY_FIRST_ID);

  for (guint i = 0; i < table->events->len; i++)
    if (((CapsymEvent *)table->events->pdata[i])->unit == CAPSYM_UNIT_BYTES)
      return table->events->pdata[i];
  return allocations;
}

gboolean
capsym_metric_init (CapsymMetric *self, const CapsymFilter *filter, const CapsymCapture *capture,
                    GError **error)
{
  CapsymEvent *event = filter->event != NULL
                           ? capsym_event_table_find (&capture->event_table, filter->event, error)
                           : choose_default_event (filter, capture);

  if (event == NULL)
    return FALSE;
  if ((filter->weight == CAPSYM_WEIGHT_BYTES && event->unit != CAPSYM_UNIT_BYTES)
      || (filter->weight == CAPSYM_WEIGHT_EVENTS && !event->has_weights))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   filter->weight == CAPSYM_WEIGHT_BYTES
                       ? _ ("The event %s is not measured in bytes")
                       : _ ("The capture has no weights for the samples of %s"),
                   event->name);
      return FALSE;
    }

  *self = (CapsymMetric){ event, CAPSYM_WEIGHT_SAMPLES };
  if (filter->weight == CAPSYM_WEIGHT_SAMPLES)
    return TRUE;
  if (event->unit == CAPSYM_UNIT_BYTES)
    self->weight = CAPSYM_WEIGHT_BYTES;
  else if (filter->weight == CAPSYM_WEIGHT_EVENTS || event->spent != CAPSYM_SPENT_UNKNOWN
           || (event->period == 0 && event->n_samples > 0))
    self->weight = CAPSYM_WEIGHT_EVENTS;
  return TRUE;
}

char *
capsym_metric_dup_amount (const CapsymMetric *self, guint64 amount)
{
  const unsigned long long count = amount;

  if (self->weight == CAPSYM_WEIGHT_SAMPLES)
    return g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "%llu sample", "%llu samples", amount),
                            count);
  if (self->event->unit == CAPSYM_UNIT_BYTES)
    return g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "%llu byte", "%llu bytes", amount),
                            count);
  if (self->event->unit == CAPSYM_UNIT_COUNT)
    return g_strdup_printf ("%llu %s", count, self->event->name);

  return amount >= CAPSYM_NS_PER_SECOND
             ? g_strdup_printf (_ ("%.3f s"), (double)amount / CAPSYM_NS_PER_SECOND)
             : g_strdup_printf (_ ("%.3f ms"), (double)amount / CAPSYM_NS_PER_MS);
}

const char *
capsym_metric_get_unit_keyword (const CapsymMetric *self)
{
  return self->weight == CAPSYM_WEIGHT_SAMPLES ? "samples"
                                               : capsym_unit_get_keyword (self->event->unit);
}
