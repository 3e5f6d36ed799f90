/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-sampling-notes-private.h"

#include "capture/capsym-capture-warnings-private.h"
#include "capture/capsym-interpreter-problem-private.h"
#include "capture/capsym-note-private.h"
#include "capture/capsym-writer-private.h"

static CapsymUnit
get_unit (const struct perf_event_attr *attr)
{
  return capsym_event_attr_is_clock (attr) ? CAPSYM_UNIT_NANOSECONDS : CAPSYM_UNIT_COUNT;
}

/* The kernel turns a clock's frequency into a fixed period. For other events it keeps adjusting. */
static guint64
get_fixed_period (const struct perf_event_attr *attr)
{
  return !attr->freq                         ? attr->sample_period
         : capsym_event_attr_is_clock (attr) ? CAPSYM_NS_PER_SECOND / attr->sample_freq
                                             : 0;
}

void
capsym_sampling_notes_begin (CapsymPerfEvents *events, const char *unwind, CapsymSession *session)
{
  CapsymWriter *writer = capsym_session_get_writer (session);
  const CapsymSampledEvent *first = capsym_event_attrs_get (&events->attrs, 0);

  for (guint i = 0; i < events->attrs.sampled->len; i++)
    {
      CapsymSampledEvent *event = capsym_event_attrs_get (&events->attrs, i);
      const struct perf_event_attr *attr = &event->attr;

      event->layout.period = MAX (get_fixed_period (attr), 1);
      event->layout.event_id
          = capsym_writer_add_event (writer, event->kind->name, get_unit (attr),
                                     attr->freq ? attr->sample_freq : 0, get_fixed_period (attr));
    }

  g_auto (CapsymOrigin) origin
      = { .command = g_strdup (session->command_line),
          .event = g_strdup (first->kind->name),
          .frequency = first->attr.freq ? first->attr.sample_freq : 0,
          .period = first->attr.freq ? 0 : first->attr.sample_period,
          .stack_size = capsym_event_attrs_get_copy_size (&events->attrs),
          .unwind = g_strdup (first->attr.sample_regs_user != 0 ? unwind : "fp") };
  capsym_origin_write (&origin, writer, capsym_writer_get_begin_time (writer));
}

/* A clock counts all the time: also while a processor is idle, and in the parts that the user
 * left out on purpose. */
static gboolean
can_compare_count (const CapsymPerfEvents *events, const CapsymSampledEvent *event)
{
  return !events->may_repeat_samples && events->scope != CAPSYM_SCOPE_FILTERED
         && (!capsym_event_attr_is_clock (&event->attr)
             || (events->scope == CAPSYM_SCOPE_THREADS && !event->kind->excludes_kernel
                 && !event->kind->excludes_user));
}

void
capsym_sampling_notes_end (const CapsymPerfEvents *events, const CapsymRingTotals *totals,
                           CapsymWriter *writer, GPtrArray *warnings)
{
  capsym_note_write_count (writer, CAPSYM_NOTE_THROTTLED, capsym_now (), totals->n_throttles);
  if (totals->is_skewed)
    {
      capsym_interpreter_skew_write (writer);
      g_ptr_array_add (warnings, capsym_interpreter_skew_dup_warning ());
    }
  for (guint i = 0; i < events->attrs.sampled->len; i++)
    {
      const CapsymSampledEvent *sampled = capsym_event_attrs_get (&events->attrs, i);
      const struct perf_event_attr *attr = &sampled->attr;
      if (!can_compare_count (events, sampled))
        continue;

      const guint64 count = capsym_perf_events_count (events, sampled);
      const guint64 weight = totals->decoded.by_event[i].weight;
      const CapsymEvent event
          = { .name = sampled->kind->name,
              .unit = get_unit (attr),
              .frequency = attr->freq ? attr->sample_freq : 0,
              .period = get_fixed_period (attr),
              .n_samples = totals->decoded.by_event[i].n_samples,
              .weight = weight,
              .unsampled_weight = count - MIN (count, weight),
              .is_user_only = capsym_event_attr_is_clock (attr) && attr->exclude_kernel };
      char *warning = capsym_event_dup_unsampled_warning (&event);

      capsym_writer_add_event_count (writer, sampled->layout.event_id, count, event.is_user_only);
      if (warning != NULL)
        g_ptr_array_add (warnings, warning);
    }
}
