/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes a note for each kernel module that is loaded or unloaded, by polling /proc/modules. */
#pragma once

#include "capture/capsym-writer.h"
#include "resolve/kernel/capsym-kernel-state-private.h"

/* Starts zeroed. */
typedef struct
{
  GArray *modules; /* CapsymKernelModule at the last look, or NULL */
  gint64 time;     /* of the last look, or 0 */
  guint64 n_events;
} CapsymModuleWatch;

/* Returns whether any module came or went. @root holds `proc` and `sys`. */
gboolean capsym_module_watch_look (CapsymModuleWatch *self, const char *root, CapsymWriter *writer);
void capsym_module_watch_clear (CapsymModuleWatch *self);
