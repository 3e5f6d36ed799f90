/* What a recording is of: a command, running processes, the whole system, or several of these. */
#pragma once

#include "record/capsym-child-private.h"
#include "record/capsym-session-private.h"

typedef struct
{
  CapsymSpawn *spawn; /* or NULL */
  GArray *pids;
  gboolean whole_system;

  CapsymChild *child;         /* the command, from its introduction until it is ended */
  gboolean command_has_ended; /* by itself */
  int wait_status;
} CapsymTargets;

/* Fails unless each pid is running. A thread's id stands for its process, which counts once. */
gboolean capsym_targets_check (CapsymTargets *self, GError **error);

/* Forks the command, which then waits, and tells @sources and @session what is recorded. */
gboolean capsym_targets_introduce (CapsymTargets *self, const GPtrArray *sources,
                                   CapsymSession *session, GError **error);

/* A descriptor that is readable once the command has ended; -1 without one, or before Linux 5.3. */
int capsym_targets_open_ending (const CapsymTargets *self);

/* Whether the command has ended or, without one, all the processes have. */
gboolean capsym_targets_have_ended (CapsymTargets *self);
