/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The job that records into a draft. */
#pragma once

#include "app/capsym-job-private.h"
#include "app/capsym-settings-private.h"

/* In the order of the form's list. */
typedef enum
{
  CAPSYM_TARGET_COMMAND,
  CAPSYM_TARGET_PROCESS,
  CAPSYM_TARGET_SYSTEM,
} CapsymTarget;

CapsymJob *capsym_record_job_new (GKeyFile *settings, CapsymTarget target, gint32 pid,
                                  GError **error);
