/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The state of each process as records go by in time order: its mappings, and whether it is still
 * inside execve(). For one thread at a time. */
#pragma once

#include "process/capsym-live-processes-private.h"

typedef struct _CapsymPerfTasks CapsymPerfTasks;

/* Borrows @maps, which may already hold a snapshot. */
CapsymPerfTasks *capsym_perf_tasks_new (CapsymLiveProcesses *maps);
void capsym_perf_tasks_free (CapsymPerfTasks *self);

void capsym_perf_tasks_add_map (CapsymPerfTasks *self, const CapsymMap *map);
void capsym_perf_tasks_fork (CapsymPerfTasks *self, gint64 time, gint32 parent_pid, gint32 pid);
void capsym_perf_tasks_exec (CapsymPerfTasks *self, gint32 pid);
void capsym_perf_tasks_exit (CapsymPerfTasks *self, gint64 time, gint32 pid, gint32 tid);

/* Whether @map is of the program that its process executed, which is never unmapped. */
gboolean capsym_perf_tasks_is_main_program (const CapsymPerfTasks *self, gint32 pid,
                                            const CapsymMap *map);

typedef enum
{
  CAPSYM_PROGRAM_CURRENT,
  CAPSYM_PROGRAM_BEFORE_EXEC,
  CAPSYM_PROGRAM_BEFORE_RECORDING, /* before the exec, and nothing is known of it */
} CapsymSampledProgram;

/* Which program the user frames of a sample belong to. @address is the first of @n_user_frames. */
CapsymSampledProgram capsym_perf_tasks_judge_sample (CapsymPerfTasks *self, gint32 pid,
                                                     gboolean is_in_kernel, guint64 address,
                                                     guint n_user_frames);
