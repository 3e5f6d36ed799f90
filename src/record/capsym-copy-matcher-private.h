/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An occurrence, such as a page fault, is sampled twice: with a long copy of the stack, which may
 * be lost, and then with a short one. This gives the second sample the copy of the first. */
#pragma once

#include "perf/capsym-perf-record-private.h"

/* The event id of the samples that only carry a copy. */
#define CAPSYM_STACK_COPY_EVENT_ID G_MAXUINT

typedef struct _CapsymCopyMatcher CapsymCopyMatcher;

CapsymCopyMatcher *capsym_copy_matcher_new (void);
void capsym_copy_matcher_free (CapsymCopyMatcher *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymCopyMatcher, capsym_copy_matcher_free)

/* Both are called in time order. */
void capsym_copy_matcher_add_copy (CapsymCopyMatcher *self, const CapsymPerfRecord *record);

/* Points @record at its long copy, which lasts until the next call. FALSE if that was lost. */
gboolean capsym_copy_matcher_complete (CapsymCopyMatcher *self, CapsymPerfRecord *record);
