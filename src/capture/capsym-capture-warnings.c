/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-capture-warnings-private.h"

#include "capture/capsym-interpreter-problem-private.h"

/* Each thread leaves part of a period unsampled on each processor, which alone is no news. */
#define MIN_UNSAMPLED_PERCENT 10
#define MIN_UNSAMPLED_PERIODS 20

char *
capsym_dup_lost_warning (guint64 n_lost)
{
  if (n_lost == 0)
    return NULL;
  return g_strdup_printf (g_dngettext (GETTEXT_PACKAGE,
                                       "%lu sample or event was lost because a buffer was full; "
                                       "record with a lower --frequency or a larger --buffer-size",
                                       "%lu samples or events were lost because a buffer was full; "
                                       "record with a lower --frequency or a larger --buffer-size",
                                       n_lost),
                          (gulong)n_lost);
}

char *
capsym_dup_throttled_warning (guint64 n_throttles)
{
  if (n_throttles == 0)
    return NULL;
  return g_strdup_printf (g_dngettext (GETTEXT_PACKAGE,
                                       "The kernel throttled sampling %lu time because it took too "
                                       "much CPU time; sample less often",
                                       "The kernel throttled sampling %lu times because it took "
                                       "too much CPU time; sample less often",
                                       n_throttles),
                          (gulong)n_throttles);
}

char *
capsym_event_dup_unsampled_warning (const CapsymEvent *self)
{
  const double unsampled = (double)self->unsampled_weight;
  const double percent = 100 * unsampled / MAX (unsampled + (double)self->weight, 1);
  const guint64 period = self->period != 0 ? self->period : self->weight / MAX (self->n_samples, 1);

  if (percent < MIN_UNSAMPLED_PERCENT
      || self->unsampled_weight / MAX (period, 1) < MIN_UNSAMPLED_PERIODS)
    return NULL;
  if (self->unit != CAPSYM_UNIT_NANOSECONDS)
    return g_strdup_printf (
        self->frequency == 0 ? _ ("%.0f%% of %s was not sampled, so the percentages leave it out")
                             : _ ("%.0f%% of %s was not sampled, so the percentages leave it out; "
                                  "raise --frequency for short-lived processes, or record fewer "
                                  "hardware events so that they are not multiplexed"),
        percent, self->name);
  return g_strdup_printf (
      self->is_user_only
          ? _ (
              "%.0f%% of the CPU time (%.2f s) was not sampled, so the percentages leave it out; "
              "record as root to sample the kernel, or raise --frequency for short-lived processes")
          : _ ("%.0f%% of the CPU time (%.2f s) was not sampled, so the percentages leave it out; "
               "to catch short-lived processes, raise --frequency or record with --all"),
      percent, unsampled / CAPSYM_NS_PER_SECOND);
}

/* Takes @warning, which may be NULL. */
static void
add (GPtrArray *warnings, char *warning)
{
  if (warning != NULL)
    g_ptr_array_add (warnings, warning);
}

GPtrArray *
capsym_capture_list_warnings (CapsymCapture *self, const CapsymEvent *shown)
{
  GPtrArray *warnings = g_ptr_array_new_with_free_func (g_free);
  const CapsymEventTable *table = &self->event_table;

  add (warnings, capsym_capture_dup_damage_warning (self));
  for (guint i = 0; i < table->warnings->len; i++)
    add (warnings, g_strdup (table->warnings->pdata[i]));
  add (warnings, capsym_dup_lost_warning (self->n_lost));
  add (warnings, capsym_dup_throttled_warning (self->n_throttles));
  for (guint i = 0; i < self->side_band->len; i++)
    add (warnings,
         capsym_interpreter_note_dup_warning (&g_array_index (self->side_band, CapsymFrame, i)));

  /* Threads' states are timed, so nothing is missing from their shares. */
  for (guint i = 0; shown->spent == CAPSYM_SPENT_UNKNOWN && i < table->events->len; i++)
    add (warnings, capsym_event_dup_unsampled_warning (table->events->pdata[i]));
  return warnings;
}

/* NULL unless the cut stacks of @event were taken in another way than the processor's. */
static const char *
find_remedy_for_waits (const CapsymCapture *self, const CapsymEvent *event)
{
  const CapsymEvent *first = capsym_event_table_get (&self->event_table, CAPSYM_EVENT_KEY_FIRST_ID);
  g_autofree char *first_warning
      = capsym_stack_ends_dup_warning (&first->stack_ends, &self->origin);

  if (event->spent == CAPSYM_SPENT_UNKNOWN || event->spent == CAPSYM_SPENT_RUNNING)
    return NULL;
  if (self->event_table.wall == NULL && g_strcmp0 (self->origin.recorder, "perf") == 0)
    return _ ("“perf record --off-cpu” needs frame pointers, so build the program and its "
              "libraries with -fno-omit-frame-pointer");
  if (first->is_user_only && first_warning == NULL)
    return _ ("record as root, because the kernel shows an ordinary user only two registers of a "
              "blocked thread");
  return NULL;
}

char *
capsym_capture_dup_cut_warning (const CapsymCapture *self, const CapsymEvent *event,
                                const CapsymStackEnds *ends)
{
  const char *remedy = find_remedy_for_waits (self, event);
  g_autofree char *warning = remedy != NULL
                                 ? capsym_stack_ends_dup_warning_with_remedy (ends, remedy)
                                 : capsym_stack_ends_dup_warning (ends, &self->origin);

  return warning != NULL && self->event_table.events->len > 1
             ? g_strdup_printf ("%s: %s", event->name, warning)
             : g_steal_pointer (&warning);
}
