/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The files that one process wrote only because it was recorded. One thread at a time may use it.
 */
#pragma once

#include "base/capsym-private.h"

typedef struct _CapsymLitter CapsymLitter;

typedef enum
{
  CAPSYM_SWEEP_ANY_TIME,
  CAPSYM_SWEEP_AFTER_EXIT, /* the process uses the file's name */
} CapsymSweepTime;

/* Only files of @owner that were written since @since_wall_ns count. */
CapsymLitter *capsym_litter_new (uid_t owner, gint64 since_wall_ns);
void capsym_litter_free (CapsymLitter *self);

/* The files in @folder_fd, which may be -1, whose names match @pattern, which may have a `*`. */
void capsym_litter_add (CapsymLitter *self, int folder_fd, const char *pattern,
                        CapsymSweepTime time);

void capsym_litter_forget (CapsymLitter *self);

/* Removes those that exist now. */
void capsym_litter_sweep (CapsymLitter *self, gboolean has_exited);
