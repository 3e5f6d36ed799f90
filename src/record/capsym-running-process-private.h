/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What /proc tells of a process whose start the kernel did not report. */
#pragma once

#include "record/capsym-session-private.h"

/* Writes its command line, threads, mounts and executable maps as of @time, and holds its files.
 * Only the thread that may use the session's maps may call it. */
void capsym_describe_running_process (CapsymSession *session, gint32 pid, gint64 time);
