/* Gathers the names of several captures, stack by stack, for the one capture that they become. It
 * reads nothing but those captures. */
#pragma once

#include "bundle/capsym-names-private.h"
#include "capture/capsym-copier-private.h"

typedef struct _CapsymJoin CapsymJoin;

/* All of it is borrowed. */
typedef struct
{
  const char *name; /* for messages */
  CapsymNames *names;
  gint64 first_time; /* of all its stacks */
  gint64 last_time;
  gint64 time_shift_ns;
  CapsymCopier *copier;
} CapsymJoinInput;

CapsymJoin *capsym_join_new (CapsymRange kernel_range, gboolean user_only, gboolean is_one_kernel);
void capsym_join_free (CapsymJoin *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymJoin, capsym_join_free)

/* The stacks that follow are of @input, whose name must outlast the join. */
void capsym_join_begin_input (CapsymJoin *self, const CapsymJoinInput *input);

/* @frame is as the input has it, and @new_pid is its process in the result. */
void capsym_join_add_stack (CapsymJoin *self, const CapsymFrame *frame, gint32 new_pid);

/* Returns an indexed detail with a place for every address. Fails if kernel names clash. */
CapsymDetail *capsym_join_finish (CapsymJoin *self, GError **error);
