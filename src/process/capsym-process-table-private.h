/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Every process of a capture over time, from its frames in any order. It borrows from the capture,
 * and any thread may read it. */
#pragma once

#include "capture/capsym-capture-private.h"
#include "process/capsym-process-private.h"

typedef struct _CapsymProcessTable CapsymProcessTable;

CapsymProcessTable *capsym_process_table_new (CapsymCapture *capture);
void capsym_process_table_free (CapsymProcessTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymProcessTable, capsym_process_table_free)

/* Processes are ordered by unsigned pid, and then by time. */
guint capsym_process_table_get_count (const CapsymProcessTable *self);
const CapsymProcess *capsym_process_table_get (const CapsymProcessTable *self, guint index);

/* NULL only for a pid that no frame of the capture has. */
const CapsymProcess *capsym_process_table_find (const CapsymProcessTable *self, gint32 pid,
                                                gint64 time);

/* Whether the process's life overlaps the time from its pid's first sample to the last. */
gboolean capsym_process_table_is_sampled (const CapsymProcessTable *self,
                                          const CapsymProcess *process);
