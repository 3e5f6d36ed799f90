/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capsym-enums.h"
#include "record/capsym-source.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_SAMPLER_SOURCE (capsym_sampler_source_get_type ())

/**
 * CapsymUnwind:
 * @CAPSYM_UNWIND_FP: the kernel follows frame pointers, which is cheap but stops in code without
 * @CAPSYM_UNWIND_DWARF: the top of the stack is copied, and unwound with call frame information
 *   while recording; only addresses reach the capture
 * @CAPSYM_UNWIND_AUTO: the same, but less is copied where the machine or the user's limits would
 *   otherwise lose samples (since 0.2)
 *
 * How a program's callers are found.
 *
 * Since: 0.1
 */
typedef enum
{
  CAPSYM_UNWIND_FP,
  CAPSYM_UNWIND_DWARF,
  CAPSYM_UNWIND_AUTO,
} CapsymUnwind;

/**
 * CapsymSamplerSource:
 *
 * Samples call stacks with perf_event, and follows the threads, children and mappings of what it
 * samples. For processes that are already running, add a #CapsymProcessSource before it.
 *
 * It opens a descriptor for each event, and one or two more, for each running thread on each
 * processor. Only if those would nearly
 * use up this process's soft `RLIMIT_NOFILE`, it raises that limit by their number, up to the hard
 * limit. The limit stays raised afterwards, so descriptors may then be too high for `select()`. A
 * recorded command always gets the original limit.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_FINAL_TYPE (CapsymSamplerSource, capsym_sampler_source, CAPSYM, SAMPLER_SOURCE, GObject)

/**
 * capsym_sampler_source_new:
 *
 * Returns: (transfer full): a new sampler
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymSamplerSource *capsym_sampler_source_new (void);

/**
 * capsym_sampler_source_lacked_frame_pointers:
 * @self: a sampler that has finished
 *
 * Returns: whether most stacks were cut short, so that %CAPSYM_UNWIND_AUTO would do better
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gboolean capsym_sampler_source_lacked_frame_pointers (CapsymSamplerSource *self);

/**
 * capsym_sampler_source_dup_cut_summary:
 * @self: a sampler that has finished
 *
 * Returns: (transfer full) (nullable): a sentence with the share of the stacks that are cut and a
 *   remedy, or %NULL if too few are cut to matter
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char *capsym_sampler_source_dup_cut_summary (CapsymSamplerSource *self);

/**
 * capsym_sampler_source_get_running_time:
 * @self: a sampler that has finished
 *
 * If this is far less than the recording's duration, #CapsymSamplerSource:waits shows the rest.
 *
 * Returns: the nanoseconds that the recorded processes spent on a processor, sampled or not; 0 if
 *   the whole system was recorded
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_sampler_source_get_running_time (CapsymSamplerSource *self);

G_END_DECLS
