/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Where a container's files lay on the host, from a capture's overlay frames and mountinfo. */
#pragma once

#include "process/capsym-process-table-private.h"

typedef struct _CapsymMounts CapsymMounts;

/* The path `inner` inside the host's folder `root`, which its links cannot leave. */
typedef struct
{
  char *root;
  char *inner;
} CapsymHostPath;

/* Borrows both. For one thread at a time. */
CapsymMounts *capsym_mounts_new (CapsymCapture *capture, const CapsymProcessTable *processes);
void capsym_mounts_free (CapsymMounts *self);

/* Returns an array of CapsymHostPath, likeliest first. It ends with @path itself; @is_contained
 * tells whether the capture says that the process saw something else there. */
GArray *capsym_mounts_translate (CapsymMounts *self, gint32 pid, gint64 time, const char *path,
                                 gboolean *is_contained);
