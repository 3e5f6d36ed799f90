/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What is recorded: a command, running processes, a cgroup, the whole system, or several of these.
 */
#pragma once

#include "record/capsym-child-private.h"
#include "record/capsym-session-private.h"

typedef struct
{
  CapsymSpawn *spawn; /* or NULL */
  GArray *pids;
  gboolean with_children;
  char *cgroup_name; /* or NULL */
  gboolean whole_system;

  CapsymCgroup *cgroup;       /* from the check on */
  CapsymChild *child;         /* the command, from its fork until the sources have stopped */
  gboolean command_has_ended; /* by itself, before any stop */
  int wait_status;
} CapsymTargets;

/* Fails if a pid is not running, or if @output_path would replace a file that the command names.
 * Replaces each thread id by its process's id, drops duplicates, and adds the children if they
 * are wanted. */
gboolean capsym_targets_check (CapsymTargets *self, const char *output_path, GError **error);

/* Forks the command, which then waits, and tells @sources and @session what is recorded. */
gboolean capsym_targets_prepare (CapsymTargets *self, const GPtrArray *sources,
                                 CapsymSession *session, GError **error);

/* Whether the command has ended or, without one, the cgroup was removed or all the processes have
 * ended. */
gboolean capsym_targets_have_ended (CapsymTargets *self);
