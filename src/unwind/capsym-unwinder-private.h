/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From what a sample holds of user space to its callers, and whether they are all of them. It stays
 * on one thread. */
#pragma once

#include "capture/capsym-sample.h"
#include "unwind/capsym-walk-private.h"

typedef struct _CapsymUnwinder CapsymUnwinder;

typedef struct
{
  const CapsymProcess *process; /* NULL if none of its maps is known */
  gint32 tid;
  gint64 live_time; /* of a sample whose thread may still be running here, else 0 */
  gboolean joins;   /* whether a cut stack may be joined to an earlier one */
  CapsymUserState state;
  gint64 time; /* of the sample */
} CapsymUnwindRequest;

/* @architecture is that of the kernel that takes the samples, as `uname -m`. */
CapsymUnwinder *capsym_unwinder_new (const char *architecture, const CapsymUnwindFiles *files);
void capsym_unwinder_free (CapsymUnwinder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymUnwinder, capsym_unwinder_free)

/* Where the thread was, by its registers. FALSE if they cannot be unwound from. */
gboolean capsym_unwinder_get_pc (const CapsymUnwinder *self, const CapsymUserState *state,
                                 guint64 *pc);

/* Writes the callers, all inside the process's executable mappings, with a context marker before
 * each that is no return address. Returns how many entries it wrote. */
guint capsym_unwinder_unwind (CapsymUnwinder *self, const CapsymUnwindRequest *request,
                              guint64 *callers, guint max_callers, CapsymStackEnd *end);

/* The stack frames that the last call found, from the sampled address on. */
const CapsymWalk *capsym_unwinder_get_walk (const CapsymUnwinder *self);

/* Thread @tid of process @pid has been made by @parent_tid. */
void capsym_unwinder_add_thread (CapsymUnwinder *self, gint32 pid, gint32 tid, gint32 parent_tid);

/* As capsym_rule_cache_close_files(), between two samples. */
void capsym_unwinder_close_files (CapsymUnwinder *self, CapsymIsReleasedFunc is_released);

/* The thread has exited, or has executed another program. */
void capsym_unwinder_forget_thread (CapsymUnwinder *self, gint32 pid, gint32 tid);
