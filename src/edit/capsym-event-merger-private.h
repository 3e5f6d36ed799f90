/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The events of a merged capture. Equal events of several inputs become one, at whatever rates they
 * were sampled. Different events stay apart. */
#pragma once

#include "capture/capsym-capture-private.h"

typedef struct
{
  const CapsymEvent *first; /* the first of the input events that became this one */
  guint64 frequency;        /* these two are 0 where the inputs differ */
  guint64 period;
  guint64 weight;
  guint64 unsampled_weight;
  gboolean is_user_only;
  const CapsymCapture *last_input;
} CapsymMergedEvent;

typedef struct
{
  GArray *events;     /* CapsymMergedEvent, by id in the result */
  GHashTable *by_key; /* both tables map to an id in the result, plus one */
  GHashTable *by_input_event;
  gboolean splits_first_events; /* the inputs' first events are not all the same */
} CapsymEventMerger;

void capsym_event_merger_init (CapsymEventMerger *self);
void capsym_event_merger_clear (CapsymEventMerger *self);

/* Borrows @input. Fails past CAPSYM_MAX_EVENTS. */
gboolean capsym_event_merger_add_input (CapsymEventMerger *self, const CapsymCapture *input,
                                        GError **error);

/* Adds the events to @writer, which has none yet. */
void capsym_event_merger_write (const CapsymEventMerger *self, CapsymWriter *writer);

/* The id in the result of an input's event. FALSE for stock traces and allocations, which have no
 * id, and whose frames are copied as they are. */
gboolean capsym_event_merger_find_id (const CapsymEventMerger *self, const CapsymEvent *event,
                                      guint *id);
