/* What is recorded: a command, running processes, the whole system, or several of these. */
#pragma once

#include "record/capsym-child-private.h"
#include "record/capsym-session-private.h"

typedef struct
{
  CapsymSpawn *spawn; /* or NULL */
  GArray *pids;
  gboolean whole_system;

  CapsymChild *child;         /* the command, from its fork until the sources have stopped */
  gboolean command_has_ended; /* by itself, before any stop */
  int wait_status;
} CapsymTargets;

/* Fails if a pid is not running, or if @output_path would replace a file that the command names.
 * Replaces each thread id by its process's id, and drops duplicates. */
gboolean capsym_targets_check (CapsymTargets *self, const char *output_path, GError **error);

/* Forks the command, which then waits, and tells @sources and @session what is recorded. */
gboolean capsym_targets_prepare (CapsymTargets *self, const GPtrArray *sources,
                                 CapsymSession *session, GError **error);

/* Whether the command has ended or, without one, all the processes have. */
gboolean capsym_targets_have_ended (CapsymTargets *self);
