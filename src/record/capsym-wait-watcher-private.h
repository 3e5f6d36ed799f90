/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gets the stacks of waits while recording, at a bounded cost. Where the kernel may sample context
 * switches, it does so as long as they are few. Each wait that it has not sampled is caught by a
 * snapshot from /proc, if it lasts until the next look. It lives on the ring reader's thread. */
#pragma once

#include "perf/capsym-perf-queue-private.h"
#include "perf/live/capsym-perf-events-private.h"
#include "record/capsym-session-private.h"

typedef struct _CapsymWaitWatcher CapsymWaitWatcher;

/* Borrows all three. What it finds goes into @queue, as records that borrow from the watcher. */
CapsymWaitWatcher *capsym_wait_watcher_new (CapsymPerfEvents *events, CapsymSession *session,
                                            CapsymPerfQueue *queue);
void capsym_wait_watcher_free (CapsymWaitWatcher *self);

/* Takes the rings' records other than samples, in any order. */
void capsym_wait_watcher_notice (CapsymWaitWatcher *self, const CapsymPerfRecord *record);

/* Whether this sample of a context switch is to give its wait a stack. */
gboolean capsym_wait_watcher_takes_sample (CapsymWaitWatcher *self, const CapsymPerfRecord *record);

/* Switches, forks or exits may have been lost between the two times. */
void capsym_wait_watcher_note_gap (CapsymWaitWatcher *self, gint64 start, gint64 end);

/* Call this once sampling has started, after each reading of the rings that began at @now. Returns
 * when to call it again at the latest. With @is_last it looks at every thread that is left. */
gint64 capsym_wait_watcher_poll (CapsymWaitWatcher *self, gint64 now, gboolean is_last);

/* The waits whose stacks this user was not allowed to read. */
guint64 capsym_wait_watcher_get_n_refused (const CapsymWaitWatcher *self);
