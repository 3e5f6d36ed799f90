/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Recording the whole system as root, through polkit, while the window stays unprivileged. */
#pragma once

#include "app/capsym-job-private.h"

gboolean capsym_system_recording_is_possible (void);

/* On @job's thread: asks for authorization, and records into the job's draft until it is stopped.
 * If the user dismisses the question, the job is cancelled. */
gboolean capsym_system_recording_run (CapsymJob *job, GError **error);
