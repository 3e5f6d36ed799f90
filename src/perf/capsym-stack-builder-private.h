/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Builds the stack of each sample: the kernel's frames, then user space's, unwound where that is
 * possible. For one thread at a time. */
#pragma once

#include "perf/capsym-perf-decoder-private.h"
#include "perf/capsym-perf-tasks-private.h"

typedef struct _CapsymStackBuilder CapsymStackBuilder;

/* Borrows @tasks and what @options points to. */
CapsymStackBuilder *capsym_stack_builder_new (const CapsymPerfDecoderOptions *options,
                                              CapsymPerfTasks *tasks);
void capsym_stack_builder_free (CapsymStackBuilder *self);

/* @record is a sample. The addresses are valid until the next one. */
CapsymPerfStack capsym_stack_builder_build (CapsymStackBuilder *self,
                                            const CapsymPerfRecord *record);

/* Call this for every record, so that it knows when threads begin and end. */
void capsym_stack_builder_notice (CapsymStackBuilder *self, const CapsymPerfRecord *record);

/* The context marker of the processor mode that @record was made in. */
guint64 capsym_perf_record_get_marker (const CapsymPerfRecord *record);
