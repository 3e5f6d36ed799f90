/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A worker is a confined process that does tasks for us, one at a time. If it crashes or runs out
 * of time or memory, that call fails, and the next one starts a new process. One thread at a time
 * may use it. */
#pragma once

#include "base/worker/capsym-task-private.h"

#define CAPSYM_MIN_WORKER_NS (CAPSYM_MIN_WORKER_SECONDS * CAPSYM_NS_PER_SECOND)

typedef struct _CapsymWorker CapsymWorker;
typedef struct _CapsymCall CapsymCall;

struct _CapsymCall
{
  const CapsymTask *task;
  CapsymMessage request;
  gint64 limit_ns;           /* of the worker's processor time */
  GCancellable *cancellable; /* or NULL */

  /* For a task that asks. @question may be of any type. Returns whether it has set @answer. */
  gboolean (*answer) (CapsymCall *self, GVariant *question, CapsymMessage *answer);
  gpointer user_data;
};

static inline void
capsym_call_clear (CapsymCall *self)
{
  capsym_message_clear (&self->request);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymCall, capsym_call_clear)

/* The process starts with the first call. */
CapsymWorker *capsym_worker_new (void);
void capsym_worker_free (CapsymWorker *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymWorker, capsym_worker_free)

/* Returns a reply of the task's type, whose contents the caller must still check. Error messages
 * are clauses of a sentence. A crash is G_IO_ERROR_BROKEN_PIPE. */
GVariant *capsym_worker_call (CapsymWorker *self, CapsymCall *call, GError **error);

/* Where the worker program is missing or cannot run, tasks run in this process. This is then the
 * warning to give, and else NULL. */
char *capsym_worker_dup_warning (void);

/* Makes them run in this process with no warning, so that a fuzzer sees what they do. */
void capsym_worker_do_without (void);
