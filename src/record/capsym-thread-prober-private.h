/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Asks /proc about single threads without stopping them, and queues the answers as records. For one
 * thread at a time. */
#pragma once

#include "perf/capsym-perf-queue-private.h"
#include "perf/live/capsym-event-attrs-private.h"
#include "record/capsym-session-private.h"

typedef struct _CapsymThreadProber CapsymThreadProber;

typedef enum
{
  CAPSYM_SNAPSHOT_TAKEN,
  CAPSYM_SNAPSHOT_FULL,    /* taken, and the stack may go on beyond the copy */
  CAPSYM_SNAPSHOT_REFUSED, /* taken without the user stack, which may not be read */
  CAPSYM_SNAPSHOT_RUNNING,
  CAPSYM_SNAPSHOT_GONE,
} CapsymSnapshotResult;

/* Borrows @session and @queue. The queued records borrow from the prober. */
CapsymThreadProber *capsym_thread_prober_new (CapsymSession *session, const CapsymEventAttrs *attrs,
                                              CapsymPerfQueue *queue);
void capsym_thread_prober_free (CapsymThreadProber *self);

/* Queues CAPSYM_RECORD_RUN_DELAY, where the kernel keeps that figure. */
void capsym_thread_prober_read_run_delay (CapsymThreadProber *self, gint32 pid, gint32 tid);

/* Queues a sample of a blocked thread, with up to @copy_size bytes of its stack. The thread may
 * wake meanwhile, which only its switch records can tell. */
CapsymSnapshotResult capsym_thread_prober_take_snapshot (CapsymThreadProber *self, gint32 pid,
                                                         gint32 tid, gsize copy_size);
