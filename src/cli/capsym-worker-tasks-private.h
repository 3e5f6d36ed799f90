/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Everything that a worker process can be asked to do. */
#pragma once

#include "base/worker/capsym-task-private.h"

/* It ends in NULL. */
extern const CapsymTask *const capsym_worker_tasks[];
