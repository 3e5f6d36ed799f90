/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-time-slice-private.h"

#include "base/capsym-private.h"

#include <sched.h>
#include <sys/syscall.h>

/* The shortest that the kernel takes. */
#define SLICE_NS 100000

/* The first version of `struct sched_attr`, which older C libraries do not declare. */
typedef struct
{
  guint32 size;
  guint32 policy;
  guint64 flags;
  gint32 nice;
  guint32 priority;
  guint64 runtime;
  guint64 deadline;
  guint64 period;
} SchedAttr;

void
capsym_ask_for_short_time_slice (void)
{
  SchedAttr attr = { 0 };

  if (syscall (SYS_sched_getattr, 0, &attr, sizeof attr, 0) != 0 || attr.policy != SCHED_OTHER)
    return;
  attr.runtime = SLICE_NS;
  syscall (SYS_sched_setattr, 0, &attr, 0);
}
