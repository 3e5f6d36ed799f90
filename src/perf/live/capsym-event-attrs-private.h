/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Chooses the attributes of a recording's events from what this kernel allows, and says why where
 * it allows none. */
#pragma once

#include "perf/capsym-perf-record-private.h"
#include "perf/live/capsym-event-kind-private.h"

#include <sys/utsname.h>

typedef struct
{
  CapsymEventKind *kind;
  struct perf_event_attr attr; /* with the kind's first code */
  guint copy_size;             /* of the stack copies that accompany its samples, or 0 */

  CapsymPerfLayout layout; /* the caller adds the event's id in the capture, and its period */
} CapsymSampledEvent;

typedef struct
{
  struct utsname system;
  struct perf_event_attr tracking;
  GArray *sampled; /* CapsymSampledEvent */
  GPtrArray *warnings;

  gboolean records_waits;
  gint64 running_period_ns; /* between the samples that give running time its stacks, or 0 */
  gboolean may_sample_switches;
  CapsymSampledEvent
      switches; /* gives waits their stacks; it has no kind, and no event in the capture */
} CapsymEventAttrs;

/* @names is a list of events, or NULL to choose. @frequency is in samples a second, or 0 to choose.
 * Each sample has registers if the kernel can give them, but no copy of the stack yet. */
gboolean capsym_event_attrs_init (CapsymEventAttrs *self, const char *names, guint frequency,
                                  gboolean is_whole_system, GError **error);
void capsym_event_attrs_clear (CapsymEventAttrs *self);

/* Asks for the address that each sample touches, and for all maps. It comes before the waits. */
void capsym_event_attrs_add_data (CapsymEventAttrs *self);

/* Asks for switch records and, where the kernel's side may be sampled, for samples of switches. */
void capsym_event_attrs_add_waits (CapsymEventAttrs *self);

static inline CapsymSampledEvent *
capsym_event_attrs_get (const CapsymEventAttrs *self, guint index)
{
  return &g_array_index (self->sampled, CapsymSampledEvent, index);
}

/* The bytes of stack that the first event's samples carry at most. */
static inline guint
capsym_event_attrs_get_copy_size (const CapsymEventAttrs *self)
{
  const CapsymSampledEvent *first = capsym_event_attrs_get (self, 0);
  return MAX (first->attr.sample_stack_user, first->copy_size);
}

gboolean capsym_event_attrs_sample_kernel (const CapsymEventAttrs *self);

gboolean capsym_event_attr_is_clock (const struct perf_event_attr *attr);
void capsym_event_attr_set_code (struct perf_event_attr *attr, const CapsymEventCode *code);
CapsymPerfLayout capsym_event_attr_get_layout (const struct perf_event_attr *attr);
