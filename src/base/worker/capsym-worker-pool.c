/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/worker/capsym-worker-pool-private.h"

struct _CapsymWorkerPool
{
  GMutex mutex;
  GQueue idle;
};

CapsymWorkerPool *
capsym_worker_pool_new (void)
{
  CapsymWorkerPool *self = g_new0 (CapsymWorkerPool, 1);

  g_mutex_init (&self->mutex);
  return self;
}

void
capsym_worker_pool_free (CapsymWorkerPool *self)
{
  g_queue_clear_full (&self->idle, (GDestroyNotify)capsym_worker_free);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

static CapsymWorker *
take_idle (CapsymWorkerPool *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  return g_queue_pop_head (&self->idle);
}

GVariant *
capsym_worker_pool_call (CapsymWorkerPool *self, CapsymCall *call, GError **error)
{
  CapsymWorker *used = take_idle (self);
  g_autoptr (CapsymWorker) worker = used != NULL ? used : capsym_worker_new ();
  g_autoptr (GError) failure = NULL;
  GVariant *reply = capsym_worker_call (worker, call, &failure);

  /* An earlier file may have damaged its memory, which must not cost this one its names. */
  if (used != NULL && g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_BROKEN_PIPE))
    reply = capsym_worker_call (worker, call, error);
  else if (failure != NULL)
    g_propagate_error (error, g_steal_pointer (&failure));

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  if (reply != NULL)
    g_queue_push_head (&self->idle, g_steal_pointer (&worker));
  return reply;
}
