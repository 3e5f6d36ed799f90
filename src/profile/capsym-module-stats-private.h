/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How many of a capture's frames each module has, and how many of them are named. */
#pragma once

#include "profile/capsym-stack-namer-private.h"

/* Modules with the same kind, path and build id count as one. */
typedef struct
{
  const CapsymModule *module; /* one of them; one that lacks names, if any does */
  guint64 n_frames;
  guint64 n_named_frames;
  guint64 n_frames_with_lines;
} CapsymModuleCount;

typedef struct
{
  guint64 n_frames;
  guint64 n_named_frames;
  guint64 n_frames_by_kind[CAPSYM_N_MODULE_KINDS];
  GArray *modules; /* CapsymModuleCount, most frames first; it borrows from the symbolizer */
} CapsymModuleStats;

gboolean capsym_module_stats_count (CapsymModuleStats *self, CapsymSymbolizer *symbolizer,
                                    GCancellable *cancellable, GError **error);
void capsym_module_stats_clear (CapsymModuleStats *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymModuleStats, capsym_module_stats_clear)

/* Both are NULL where all frames are named. */
char *capsym_module_count_dup_reason (const CapsymModuleCount *count);
const char *capsym_module_count_get_remedy (const CapsymModuleCount *count);

/* The words for a module's kind or for how it was verified. A later version's keyword is returned
 * as it is. */
const char *capsym_keyword_describe (const char *keyword);
