/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capture/capsym-event-table-private.h"
#include "capture/capsym-sample.h"

/* Inside the library a sample borrows its event and its addresses. A copy owns them. */
struct _CapsymSample
{
  gint64 time;
  gint32 pid;
  gint32 tid;
  gint32 cpu;
  guint n_addresses;
  const guint64 *addresses;
  CapsymEvent *event;
  guint64 weight;
  CapsymStackEnd stack_end;
  guint64 duration_ns;  /* below 2^56 */
  guint64 data_address; /* that it touched, or 0 */
};

/* The last time of its span. */
static inline gint64
capsym_sample_get_last_time (const CapsymSample *self)
{
  return capsym_time_add (self->time, (gint64)MAX (self->duration_ns, 1) - 1);
}

/* The one place where frames become samples. Returns FALSE for a frame that is no sample. */
static inline gboolean
capsym_sample_init (CapsymSample *self, const CapsymEventTable *events, const CapsymFrame *frame)
{
  CapsymEvent *event = capsym_frame_has_stack (frame)
                           ? capsym_event_table_get (events, capsym_event_table_get_key (frame))
                           : NULL;

  if (event == NULL)
    return FALSE;

  *self
      = (CapsymSample){ frame->time,
                        frame->pid,
                        frame->stack.tid,
                        frame->cpu,
                        frame->stack.n_addresses,
                        frame->stack.addresses,
                        event,
                        frame->stack.has_weight && (event->has_weights || frame->stack.weight == 0)
                            ? frame->stack.weight
                            : event->default_weight,
                        capsym_frame_get_stack_end (frame),
                        frame->stack.duration_ns,
                        frame->stack.data_address };
  return TRUE;
}
