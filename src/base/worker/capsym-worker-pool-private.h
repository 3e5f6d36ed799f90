/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Workers that are shared. There come to be as many as calls are made at once. */
#pragma once

#include "base/worker/capsym-worker-private.h"

typedef struct _CapsymWorkerPool CapsymWorkerPool;

CapsymWorkerPool *capsym_worker_pool_new (void);
void capsym_worker_pool_free (CapsymWorkerPool *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymWorkerPool, capsym_worker_pool_free)

/* As capsym_worker_call(), from any thread. */
GVariant *capsym_worker_pool_call (CapsymWorkerPool *self, CapsymCall *call, GError **error);
