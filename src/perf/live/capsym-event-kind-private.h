/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The events that can be sampled, by the names that perf gives them. */
#pragma once

#include "perf/live/capsym-pmu-private.h"

typedef struct
{
  char *name;
  GArray *codes;          /* CapsymEventCode: one for each kind of core, or one for all */
  gboolean is_occurrence; /* rare enough that by default each one is a sample */
  gboolean is_kernel_only;

  /* From the modifiers `u`, `k` and `p`. */
  gboolean excludes_kernel;
  gboolean excludes_user;
  guint precision;
} CapsymEventKind;

/* @name is a common name such as `cycles`, a tracepoint, a raw code such as `r01c2`, an event that
 * a PMU in @pmu_folder names, or `pmu/terms/`. Modifiers may follow. The error is
 * G_IO_ERROR_INVALID_ARGUMENT if there is no such event. */
CapsymEventKind *capsym_event_kind_parse (const char *name, const char *pmu_folder, GError **error);
void capsym_event_kind_free (CapsymEventKind *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymEventKind, capsym_event_kind_free)

/* The same for the names in @list, which commas separate. One that is repeated is taken once. */
GPtrArray *capsym_event_kind_parse_list (const char *list, const char *pmu_folder, GError **error);

/* NULL if that processor cannot count the event. */
const CapsymEventCode *capsym_event_kind_get_code (const CapsymEventKind *self, guint cpu);
