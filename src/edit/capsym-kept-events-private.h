/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The events that a trimmed capture has, and their ids there. */
#pragma once

#include "capture/capsym-writer-private.h"
#include "edit/capsym-trim-private.h"

/* Of allocations and traces, which stay stock frames. */
#define CAPSYM_NO_EVENT_ID G_MAXUINT

typedef struct _CapsymKeptEvents CapsymKeptEvents;

/* Borrows @request. Fails if that names an event that the capture lacks. */
CapsymKeptEvents *capsym_kept_events_new (const CapsymTrimRequest *request, GError **error);
void capsym_kept_events_free (CapsymKeptEvents *self);

/* For a writer that has no events yet. */
void capsym_kept_events_write (const CapsymKeptEvents *self, CapsymWriter *writer);

/* FALSE if @event is not kept. */
gboolean capsym_kept_events_find_id (const CapsymKeptEvents *self, const CapsymEvent *event,
                                     guint *id);

/* Corrects what @origin says of the first event, with a borrowed string. */
void capsym_kept_events_describe_first (const CapsymKeptEvents *self, CapsymOrigin *origin);
