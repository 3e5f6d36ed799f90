/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The inputs of a merge: when and where each was recorded, and what that makes of the result. */
#pragma once

#include "edit/capsym-event-merger-private.h"
#include "symbols/capsym-symbolizer-private.h"

typedef struct
{
  char *name; /* for messages */
  CapsymCapture *capture;

  CapsymSymbolizer *symbolizer;
  gint64 first_time; /* the earliest time in the header or any sample */
  gint64 last_time;
  gint64 time_shift_ns;
  gulong n_left_out; /* frames that could not be copied */
} CapsymMergeInput;

typedef struct
{
  GArray *inputs;
  gboolean is_one_boot;
  gboolean is_one_kernel; /* shown by a boot id; equal clocks alone could be two machines */
  CapsymEventMerger events;
  CapsymRange kernel_range;
} CapsymMergePlan;

gboolean capsym_merge_plan_init (CapsymMergePlan *self, const char *const *paths,
                                 GCancellable *cancellable, GError **error);
void capsym_merge_plan_clear (CapsymMergePlan *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymMergePlan, capsym_merge_plan_clear)

/* Starts the result in @fd, with its times and its origin. */
CapsymWriter *capsym_merge_plan_start_writer (const CapsymMergePlan *self, int fd, const char *name,
                                              GError **error);
