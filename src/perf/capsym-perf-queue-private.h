/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Puts the records of several buffers in time order. For one thread at a time. */
#pragma once

#include "perf/capsym-perf-record-private.h"

typedef struct _CapsymPerfQueue CapsymPerfQueue;

typedef void (*CapsymPerfRecordFunc) (const CapsymPerfRecord *record, gpointer user_data);

CapsymPerfQueue *capsym_perf_queue_new (void);
void capsym_perf_queue_free (CapsymPerfQueue *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymPerfQueue, capsym_perf_queue_free)

/* Copies the record, and borrows @layout. */
void capsym_perf_queue_push (CapsymPerfQueue *self, gint64 time, const guint8 *bytes, gsize size,
                             const CapsymPerfLayout *layout);

/* The same for a sample that ends in a copy of the stack. It keeps only the part of the copy that
 * the kernel filled, and of that at most @max_stack_size bytes. */
void capsym_perf_queue_push_sample (CapsymPerfQueue *self, const CapsymPerfRecord *record,
                                    const guint8 *bytes, gsize size, const CapsymPerfLayout *layout,
                                    gsize max_stack_size);

/* Makes a record of one of the CAPSYM_RECORD_ types that a live recording has for itself. */
void capsym_perf_queue_push_own (CapsymPerfQueue *self, guint32 type, gint64 time, gint32 pid,
                                 gint32 tid, gconstpointer data, gsize size);

/* Moves the records of @other to the end of this queue. */
void capsym_perf_queue_take_all (CapsymPerfQueue *self, CapsymPerfQueue *other);

/* Calls @func for the records up to @time, in time order, and drops them. Those of equal time keep
 * their order. */
void capsym_perf_queue_flush (CapsymPerfQueue *self, gint64 time, CapsymPerfRecordFunc func,
                              gpointer user_data);

/* The bytes that are waiting. */
guint64 capsym_perf_queue_get_size (const CapsymPerfQueue *self);
