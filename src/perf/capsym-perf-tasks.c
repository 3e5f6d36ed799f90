/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/capsym-perf-tasks-private.h"

#include "process/capsym-map-kind-private.h"

/* A process is sampled for a while after its exit record, as it takes its memory down. */
#define LINGER_NS (2 * CAPSYM_NS_PER_SECOND)

/* execve() maps the program, its interpreter and the vdso; some kernels have no vdso. */
#define MAX_FILES_MAPPED_BY_EXEC 2

/* With randomised addresses each program calls execve() from another one. */
#define MAX_EXEC_ADDRESSES 16384

/* The kernel reports an exec when it drops the old program, but keeps that program's registers
 * until it has mapped the new one and built its stack. */
typedef enum
{
  RUNNING,
  MAPPING,
  BUILDING_STACK
} Phase;

typedef struct
{
  gint32 pid;
  Phase phase;
  CapsymProcess *before_exec;
  guint n_files_mapped;
  char *last_path;
  char *program_path;
  gint n_threads; /* meaningful only if its fork was seen */
  gboolean was_forked;
  gint64 end_time; /* or 0 */
} Task;

struct _CapsymPerfTasks
{
  CapsymLiveProcesses *maps;
  GHashTable *tasks;
  GQueue ended;               /* pids, oldest first */
  GHashTable *exec_addresses; /* where programs were seen to call execve() */
};

static void
leave_exec (Task *task)
{
  task->phase = RUNNING;
  g_clear_pointer (&task->before_exec, capsym_process_unref);
  g_clear_pointer (&task->last_path, g_free);
}

static void
free_task (gpointer data)
{
  Task *task = data;
  leave_exec (task);
  g_free (task->program_path);
  g_free (task);
}

CapsymPerfTasks *
capsym_perf_tasks_new (CapsymLiveProcesses *maps)
{
  CapsymPerfTasks *self = g_new0 (CapsymPerfTasks, 1);
  self->maps = maps;
  self->tasks = g_hash_table_new_full (NULL, NULL, NULL, free_task);
  self->exec_addresses = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  return self;
}

void
capsym_perf_tasks_free (CapsymPerfTasks *self)
{
  g_hash_table_unref (self->tasks);
  g_hash_table_unref (self->exec_addresses);
  g_queue_clear (&self->ended);
  g_free (self);
}

static Task *
find_task (const CapsymPerfTasks *self, gint32 pid)
{
  return g_hash_table_lookup (self->tasks, GINT_TO_POINTER (pid));
}

static Task *
add_task (CapsymPerfTasks *self, gint32 pid)
{
  Task *task = g_new0 (Task, 1);
  task->pid = pid;
  g_hash_table_insert (self->tasks, GINT_TO_POINTER (pid), task);
  return task;
}

void
capsym_perf_tasks_add_map (CapsymPerfTasks *self, const CapsymMap *map)
{
  Task *task = find_task (self, map->pid);
  const CapsymMapKind kind = capsym_map_get_kind (map);

  capsym_live_processes_add (self->maps, map);
  if (task == NULL || task->phase == RUNNING)
    return;

  if (kind == CAPSYM_MAP_VDSO)
    task->phase = BUILDING_STACK;
  else if (capsym_map_kind_has_file (kind) && g_strcmp0 (map->path, task->last_path) != 0)
    {
      g_free (task->last_path);
      task->last_path = g_strdup (map->path);
      if (++task->n_files_mapped == 1)
        task->program_path = g_strdup (map->path);
      else if (task->n_files_mapped > MAX_FILES_MAPPED_BY_EXEC)
        leave_exec (task);
    }
}

void
capsym_perf_tasks_fork (CapsymPerfTasks *self, gint64 time, gint32 parent_pid, gint32 pid)
{
  Task *parent = find_task (self, parent_pid);

  if (parent != NULL)
    leave_exec (parent);
  if (pid == parent_pid)
    {
      if (parent != NULL)
        parent->n_threads++;
      return;
    }

  Task *task = add_task (self, pid);
  task->was_forked = TRUE;
  task->n_threads = 1;
  task->program_path = parent != NULL ? g_strdup (parent->program_path) : NULL;
  capsym_live_processes_fork (self->maps, time, parent_pid, pid);
}

void
capsym_perf_tasks_exec (CapsymPerfTasks *self, gint32 pid)
{
  Task *task = add_task (self, pid);

  task->was_forked = TRUE;
  task->n_threads = 1;
  task->phase = MAPPING;
  task->before_exec = capsym_live_processes_steal (self->maps, pid);
}

static void
forget_ended (CapsymPerfTasks *self, gint64 time)
{
  while (self->ended.length > 0)
    {
      gpointer pid = g_queue_peek_head (&self->ended);
      const Task *task = g_hash_table_lookup (self->tasks, pid);
      const gboolean has_ended = task != NULL && task->end_time != 0;

      if (has_ended && capsym_time_between (task->end_time, time) < LINGER_NS)
        break;
      g_queue_pop_head (&self->ended);
      if (has_ended)
        {
          capsym_process_unref (capsym_live_processes_steal (self->maps, task->pid));
          g_hash_table_remove (self->tasks, pid);
        }
    }
}

void
capsym_perf_tasks_exit (CapsymPerfTasks *self, gint64 time, gint32 pid, gint32 tid)
{
  Task *task = find_task (self, pid);

  /* Records may be lost, so the count alone must not end a process that is still running. */
  if (task != NULL && task->was_forked && --task->n_threads <= 0 && tid == pid)
    {
      task->end_time = time;
      g_queue_push_tail (&self->ended, GINT_TO_POINTER (pid));
    }
  forget_ended (self, time);
}

gboolean
capsym_perf_tasks_is_main_program (const CapsymPerfTasks *self, gint32 pid, const CapsymMap *map)
{
  const Task *task = find_task (self, pid);
  return task != NULL && g_strcmp0 (task->program_path, map->path) == 0;
}

/* No record marks the end of this phase. The old address is either not mapped any more or, between
 * programs at fixed addresses, one that called execve() before, now without a stack under it. */
static gboolean
is_still_old (const CapsymPerfTasks *self, const Task *task, guint64 address, guint n_user_frames)
{
  return capsym_process_find_current_map (capsym_live_processes_get (self->maps, task->pid),
                                          address)
             == NULL
         || (n_user_frames == 1 && g_hash_table_contains (self->exec_addresses, &address));
}

CapsymSampledProgram
capsym_perf_tasks_judge_sample (CapsymPerfTasks *self, gint32 pid, gboolean is_in_kernel,
                                guint64 address, guint n_user_frames)
{
  Task *task = find_task (self, pid);
  if (task == NULL || task->phase == RUNNING)
    return CAPSYM_PROGRAM_CURRENT;

  const gboolean is_surely_old
      = task->phase == MAPPING
        && (task->n_files_mapped == 0 || task->before_exec == NULL
            || capsym_process_find_current_map (task->before_exec, address) != NULL);
  if (!is_in_kernel || !(is_surely_old || is_still_old (self, task, address, n_user_frames)))
    {
      leave_exec (task);
      return CAPSYM_PROGRAM_CURRENT;
    }

  if (g_hash_table_size (self->exec_addresses) >= MAX_EXEC_ADDRESSES)
    g_hash_table_remove_all (self->exec_addresses);
  if (is_surely_old)
    g_hash_table_add (self->exec_addresses, g_memdup2 (&address, sizeof address));
  return task->before_exec != NULL ? CAPSYM_PROGRAM_BEFORE_EXEC : CAPSYM_PROGRAM_BEFORE_RECORDING;
}
