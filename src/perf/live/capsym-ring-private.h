/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The ring buffer of a perf_event, for one reading thread. */
#pragma once

#include "perf/capsym-perf-record-private.h"

typedef struct _CapsymRing CapsymRing;

typedef void (*CapsymRingFunc) (const guint8 *record, gsize size, gpointer user_data);

/* Takes @event_fd. @n_pages is a power of two. Returns NULL with errno; EPERM means the
 * locked-memory limit. */
CapsymRing *capsym_ring_new (int event_fd, guint n_pages);
void capsym_ring_free (CapsymRing *self);

int capsym_ring_get_fd (const CapsymRing *self);

/* The bytes that the kernel can still write, and all that the ring holds. */
gsize capsym_ring_get_room (const CapsymRing *self);
gsize capsym_ring_get_size (const CapsymRing *self);

/* Calls @func for each record in the ring. Returns the least free space since the last call. */
gsize capsym_ring_drain (CapsymRing *self, CapsymRingFunc func, gpointer user_data);

/* Where the next record will be. */
guint64 capsym_ring_get_head (const CapsymRing *self);

/* For a second thread: calls @func for the records from @position on, drained or not, unless they
 * have been overwritten. Returns the position after them. */
guint64 capsym_ring_peek (const CapsymRing *self, guint64 position, CapsymRingFunc func,
                          gpointer user_data);
