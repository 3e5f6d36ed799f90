/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capsym-version.h"
#include <gio/gio.h>

G_BEGIN_DECLS

/**
 * CapsymWeight:
 * @CAPSYM_WEIGHT_AUTO: bytes for allocations; otherwise samples if they all weigh the same, and
 *   events if they do not
 * @CAPSYM_WEIGHT_SAMPLES: each sample counts as one
 * @CAPSYM_WEIGHT_BYTES: each allocation counts as its size, freed or not
 * @CAPSYM_WEIGHT_EVENTS: each sample counts as its weight, in the unit of its event. Since: 0.2
 *
 * What the numbers of a profile are.
 *
 * Since: 0.1
 */
typedef enum
{
  CAPSYM_WEIGHT_AUTO,
  CAPSYM_WEIGHT_SAMPLES,
  CAPSYM_WEIGHT_BYTES,
  CAPSYM_WEIGHT_EVENTS,
} CapsymWeight;

#define CAPSYM_TYPE_FILTER (capsym_filter_get_type ())

/**
 * CapsymFilter:
 *
 * Which stacks of a capture go into a #CapsymProfile, and which of their frames. A stack must meet
 * every kind of condition that is given, and any one value of each.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_FINAL_TYPE (CapsymFilter, capsym_filter, CAPSYM, FILTER, GObject)

/**
 * capsym_filter_new:
 *
 * Returns: (transfer full): a filter that takes every stack, without inlined frames
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymFilter *capsym_filter_new (void);

/**
 * capsym_filter_add_pid:
 * @self: a filter
 * @pid: a process whose stacks to take
 *
 * Keeps the stacks of a process, as `--pid` does.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_filter_add_pid (CapsymFilter *self, gint32 pid);

/**
 * capsym_filter_add_tid:
 * @self: a filter
 * @tid: a thread whose stacks to take
 *
 * Keeps the stacks of a thread, as `--tid` does.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_filter_add_tid (CapsymFilter *self, gint32 tid);

/**
 * capsym_filter_add_comm:
 * @self: a filter
 * @name: the whole name of processes or threads whose stacks to take, as it was at the sample's
 * time
 *
 * Keeps the stacks of processes and threads that have this name, as `--comm` does.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_filter_add_comm (CapsymFilter *self, const char *name);

/**
 * capsym_filter_set_time_range:
 * @self: a filter
 * @from_ns: the first time to take, in nanoseconds since the recording began, or %G_MININT64
 * @to_ns: the first time not to take, or %G_MAXINT64
 *
 * Of a sample that has a duration, it takes the share of the weight that lies in the range.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_filter_set_time_range (CapsymFilter *self, gint64 from_ns, gint64 to_ns);

/**
 * capsym_filter_set_mark:
 * @self: a filter
 * @name: (nullable): the name of marks, alone or as `GROUP/NAME`; %NULL for no such condition
 * @n_slowest: how many of them count, the longest first; or 0 for all
 *
 * Takes the stacks of each mark's process during that mark. Only marks in the filter's processes
 * and range of time count.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_filter_set_mark (CapsymFilter *self, const char *name, guint n_slowest);

/**
 * capsym_filter_set_focus:
 * @self: a filter
 * @name: (nullable): a function, or a module's file name or path; %NULL for no such condition
 *
 * Takes the stacks that have such a frame. A name without parentheses may leave C++ parameters out,
 * and may have `*` and `?`.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_filter_set_focus (CapsymFilter *self, const char *name);

/**
 * capsym_filter_add_hidden:
 * @self: a filter
 * @name: as for capsym_filter_set_focus()
 *
 * Leaves such frames out, so that their own cost counts for their callers. Stacks that have no
 * other frames are left out.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_filter_add_hidden (CapsymFilter *self, const char *name);

/**
 * capsym_filter_set_inlines:
 * @self: a filter
 * @inlines: whether inlined calls become frames of their own
 *
 * Shows or hides inlined calls.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_filter_set_inlines (CapsymFilter *self, gboolean inlines);

/**
 * capsym_filter_set_kernel:
 * @self: a filter
 * @kernel: whether to keep kernel frames
 *
 * Without them, time in the kernel counts for the function that entered it, and stacks that have
 * no other frames are left out.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_filter_set_kernel (CapsymFilter *self, gboolean kernel);

/**
 * capsym_filter_set_native:
 * @self: a filter
 * @native: whether to keep the frames of programs, libraries and the kernel
 *
 * Without them, only interpreted and JIT-compiled functions are shown. Time in native code counts
 * for the function that called it, and stacks that have no such function are left out.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_filter_set_native (CapsymFilter *self, gboolean native);

/**
 * capsym_filter_set_weight:
 * @self: a filter
 * @weight: what to count
 *
 * Chooses what the figures of a profile count, as `--weight` does.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_filter_set_weight (CapsymFilter *self, CapsymWeight weight);

/**
 * capsym_filter_set_event:
 * @self: a filter
 * @name: (nullable): the event whose samples to take; `cycles` also matches `cycles:pp`
 *
 * By default it is the capture's first event, or its allocations if it has any and the weight is
 * not set to samples.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_filter_set_event (CapsymFilter *self, const char *name);

/**
 * capsym_filter_copy:
 * @self: a filter
 *
 * Returns: (transfer full): a filter with the same conditions
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymFilter *capsym_filter_copy (const CapsymFilter *self);

/**
 * capsym_filter_dup_text:
 * @self: a filter
 *
 * Spells the conditions on stacks and frames as the options of `capsym report`, such as `--pid 7
 * --no-kernel`. The event and the weight are not among them.
 *
 * Returns: (transfer full): the options, or "" if it takes everything
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char *capsym_filter_dup_text (const CapsymFilter *self);

G_END_DECLS
