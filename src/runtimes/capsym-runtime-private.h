/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A runtime runs a language's code, and needs help to show it in a profile. CapsymRuntimesSource
 * takes each runtime through these steps. All but `recognise` are optional. */
#pragma once

#include "runtimes/capsym-interpreter-private.h"
#include "runtimes/capsym-launch-private.h"
#include "runtimes/capsym-runtime-process-private.h"

/* Every runtime. NAME stands for a `const CapsymRuntime capsym_NAME_runtime`. */
#define CAPSYM_RUNTIMES(X) X (node) X (jvm) X (dotnet) X (python)

typedef struct
{
  /* Changes the command before it starts. The command may be any program. */
  void (*prepare_launch) (CapsymLaunch *launch);

  /* Whether @map shows that its process is this runtime. The ring reader waits for the answer. */
  gboolean (*recognise) (const CapsymMap *map);

  /* A runtime that interprets has this in place of the steps below. Returns whether @file, the
   * map's, is the interpreter. If so it sets @interpreter, to NULL for a version that it cannot
   * read. */
  gboolean (*open_interpreter) (const CapsymMap *map, CapsymFile *file,
                                CapsymInterpreter **interpreter);

  /* What cannot wait, for any process that is recognised. It only looks, and returns quickly. */
  void (*notice) (CapsymRuntimeProcess *process);

  /* These two run in turn on a thread of their own, only for a process that was launched or named.
   * Sampling starts once each named process is attached. `follow` returns, at the latest, when
   * capsym_runtime_process_wait() gives FALSE, and frees the process's `data`. */
  void (*attach) (CapsymRuntimeProcess *process);
  void (*follow) (CapsymRuntimeProcess *process);
} CapsymRuntime;

#define CAPSYM_DECLARE_RUNTIME(name) extern const CapsymRuntime capsym_##name##_runtime;
CAPSYM_RUNTIMES (CAPSYM_DECLARE_RUNTIME)
