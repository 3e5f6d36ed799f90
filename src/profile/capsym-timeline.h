/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "profile/capsym-profile.h"

G_BEGIN_DECLS

/**
 * CapsymThreadState:
 * @CAPSYM_THREAD_RUNNING: on a processor, or causing the event
 * @CAPSYM_THREAD_READY: waiting for a processor
 * @CAPSYM_THREAD_BLOCKED: waiting for anything else
 *
 * What a thread of a #CapsymTimeline does.
 *
 * Since: 0.2
 */
typedef enum
{
  CAPSYM_THREAD_RUNNING,
  CAPSYM_THREAD_READY,
  CAPSYM_THREAD_BLOCKED,
} CapsymThreadState;

#define CAPSYM_TYPE_TIMELINE (capsym_timeline_get_type ())

/**
 * CapsymTimeline:
 *
 * What each thread did when, for drawing. It never changes, so any thread may use it.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymTimeline, capsym_timeline, CAPSYM, TIMELINE, GObject)

/**
 * capsym_profile_read_timeline:
 * @self: a profile, of whose filter only the event plays a part
 * @cancellable: (nullable): stops the work
 * @error: set if the capture can no longer be read
 *
 * Reads the times of all samples. If the event is one of time and the capture has waits, it reads
 * the threads' states instead.
 *
 * Returns: (transfer full): the timeline, or %NULL on error
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymTimeline *capsym_profile_read_timeline (CapsymProfile *self, GCancellable *cancellable,
                                              GError **error);

/**
 * capsym_timeline_get_n_threads:
 * @self: a timeline
 *
 * Returns: how many threads it has
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint capsym_timeline_get_n_threads (CapsymTimeline *self);

/**
 * capsym_timeline_has_waits:
 * @self: a timeline
 *
 * Returns: whether it knows when threads were ready or blocked
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_timeline_has_waits (CapsymTimeline *self);

/**
 * capsym_timeline_is_time:
 * @self: a timeline
 *
 * Returns: whether its weights are nanoseconds, so that a rate of 1 is all of the time
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_timeline_is_time (CapsymTimeline *self);

/**
 * capsym_timeline_get_thread:
 * @self: a timeline
 * @thread: below the number of threads, of which the one that ran most is first
 *
 * Returns: (transfer none): its last name and its ids, with its running weight as self weight and
 *   that of all states as total
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymEntry *capsym_timeline_get_thread (CapsymTimeline *self, guint thread);

/**
 * capsym_timeline_list_rates:
 * @self: a timeline
 * @thread: below the number of threads
 * @state: which of its weights to take
 * @from_ns: the start of the first slice, in nanoseconds since the recording began
 * @to_ns: the end of the last, which is later
 * @n_slices: how many equal slices lie between those
 *
 * Returns: (transfer full) (element-type gdouble): each slice's weight for each nanosecond
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GArray *capsym_timeline_list_rates (CapsymTimeline *self, guint thread, CapsymThreadState state,
                                    gint64 from_ns, gint64 to_ns, guint n_slices);

G_END_DECLS
