/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A task is work on bytes that others control, which is why a worker process does it. It can open
 * nothing: all that it reads comes in its request, or in the answers to its questions. */
#pragma once

#include "base/worker/capsym-message-private.h"

/* A worker's exit codes. */
#define CAPSYM_WORKER_EXIT_OUT_OF_MEMORY 100
#define CAPSYM_WORKER_EXIT_UNUSABLE 101

typedef struct _CapsymTaskContext CapsymTaskContext;

struct _CapsymTaskContext
{
  /* Sets @answer. Takes @question if it is floating. */
  void (*ask) (CapsymTaskContext *self, GVariant *question, CapsymMessage *answer);
  gpointer ask_data;
};

typedef struct
{
  const char *name;
  const char *reply_type; /* which the caller checks, since a worker may have been taken over */

  /* Returns a floating reply. It may take the descriptors of @request. */
  GVariant *(*run) (CapsymTaskContext *context, CapsymMessage *request);
} CapsymTask;

/* Whether this process was started as a worker. */
gboolean capsym_worker_is_asked_for (int argc, char **argv);

/* The life of a worker process: confines itself, and does @tasks, which end in NULL, until its
 * socket closes. */
G_NORETURN void capsym_worker_serve (int argc, char **argv, const CapsymTask *const *tasks);
