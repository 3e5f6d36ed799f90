/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A capture's events, and which of them each frame with a stack is a sample of. It is filled during
 * the first pass over the file, in which a sample may come before the note of its event. */
#pragma once

#include "capture/capsym-event-private.h"
#include "capture/capsym-origin-private.h"

typedef struct _CapsymEventSlot CapsymEventSlot;

typedef struct
{
  GPtrArray *slots; /* CapsymEventSlot, or NULL, by capsym_event_table_get_key() */

  /* Once finished. */
  GPtrArray *by_key; /* CapsymEvent, or NULL */
  GPtrArray *events; /* those that have samples or a note; that of stock sample frames is first */
  GPtrArray *warnings;
  CapsymEvent *wall; /* the last of `events` if threads' states were recorded, or else NULL */
} CapsymEventTable;

/* Stock traces and allocations have no event id, so they get the two keys before those of the ids.
 */
enum
{
  CAPSYM_EVENT_KEY_ALLOCATIONS,
  CAPSYM_EVENT_KEY_TRACES,
  CAPSYM_EVENT_KEY_FIRST_ID,
};

static inline guint
capsym_event_table_get_key (const CapsymFrame *frame)
{
  return frame->type == CAPSYM_FRAME_SAMPLE       ? CAPSYM_EVENT_KEY_FIRST_ID
         : frame->type == CAPSYM_FRAME_ALLOCATION ? CAPSYM_EVENT_KEY_ALLOCATIONS
         : frame->type == CAPSYM_FRAME_TRACE      ? CAPSYM_EVENT_KEY_TRACES
                                             : CAPSYM_EVENT_KEY_FIRST_ID + frame->stack.event_id;
}

/* NULL if the capture has no such event. Those of stock frames exist even without samples. */
static inline CapsymEvent *
capsym_event_table_get (const CapsymEventTable *self, guint key)
{
  return key < self->by_key->len ? self->by_key->pdata[key] : NULL;
}

void capsym_event_table_init (CapsymEventTable *self);
void capsym_event_table_clear (CapsymEventTable *self);

void capsym_event_table_add_note (CapsymEventTable *self, const CapsymFrame *note);
void capsym_event_table_add_count (CapsymEventTable *self, const CapsymFrame *note);
void capsym_event_table_add_trimmed (CapsymEventTable *self, const CapsymFrame *note);
void capsym_event_table_add_sample (CapsymEventTable *self, const CapsymFrame *frame);

/* @origin describes the first event of a capture that has no note for it. */
void capsym_event_table_finish (CapsymEventTable *self, const CapsymOrigin *origin);

/* The event that a person means by @name. The error lists those that there are. */
CapsymEvent *capsym_event_table_find (const CapsymEventTable *self, const char *name,
                                      GError **error);
