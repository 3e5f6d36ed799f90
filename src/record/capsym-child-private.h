/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A command's process. It waits between fork and exec, so that events can be attached to it before
 * its first instruction; GSubprocess cannot wait there. */
#pragma once

#include "record/capsym-spawn-private.h"

#define CAPSYM_UNKNOWN_WAIT_STATUS (-1)

typedef struct _CapsymChild CapsymChild;

CapsymChild *capsym_child_fork (CapsymSpawn *spawn, GError **error);

/* Ends the process and its descendants if it is still there. */
void capsym_child_free (CapsymChild *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymChild, capsym_child_free)

gint32 capsym_child_get_pid (const CapsymChild *self);

/* A descriptor that is readable once the process has ended, or -1 before Linux 5.3. */
int capsym_child_get_pid_fd (const CapsymChild *self);

/* Lets it execute the command, and fails if it could not. */
gboolean capsym_child_release (CapsymChild *self, GError **error);

/* Returns whether it has ended, and then its status as waitpid() gives it, or
 * CAPSYM_UNKNOWN_WAIT_STATUS. Does not wait for the end. */
gboolean capsym_child_poll (CapsymChild *self, int *wait_status);

/* Sends SIGTERM to it and its descendants, and SIGKILL to those that outlast a short wait. */
void capsym_child_terminate (CapsymChild *self);
