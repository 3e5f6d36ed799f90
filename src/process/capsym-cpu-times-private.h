/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How long the processors have been busy and idle, from /proc/stat. */
#pragma once

#include "base/capsym-private.h"

#define CAPSYM_ALL_CPUS (-1)

/* The times are in clock ticks since the boot. */
typedef struct
{
  gint32 cpu; /* or CAPSYM_ALL_CPUS for their sum */
  gint64 busy;
  gint64 idle;
} CapsymCpuTime;

/* Returns an array of CapsymCpuTime, with the sum and each processor that is online. */
GArray *capsym_cpu_times_read (void);
