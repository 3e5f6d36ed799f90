/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "process/capsym-process-table-private.h"

#include "capture/capsym-note-private.h"
#include "process/capsym-gaps-private.h"
#include "process/capsym-name-history-private.h"

/* The longest time from a new program's process frame to its first map. */
#define MAX_MAPPING_DELAY_NS (50 * CAPSYM_NS_PER_MS)

/* What is known of one pid. Stock fork frames give thread ids as pids, so those get one too. */
typedef struct
{
  gint32 id;
  GPtrArray *processes; /* by time; empty for a thread */

  gint64 first_sample; /* above `last_sample` if there is none */
  gint64 last_sample;

  /* Only while building. */
  gint32 sampled_in; /* the process in which it was sampled as a thread, or 0 */
  gint32 thread_of;  /* by its latest fork frame, or 0 */
  gint64 next_fork;
  gboolean acts_before_next_fork;
  gboolean has_exited;
  const CapsymFrame *named_after_exit;
} PidInfo;

typedef enum
{
  STEP_FORK,
  STEP_EXEC,
  STEP_IN_EXEC,
  STEP_PROCESS,
  STEP_THREAD,
  STEP_MAP,
  STEP_EXIT,
  STEP_NONE
} StepKind;

/* A side-band frame to apply. Those with the same time are applied in the order of StepKind. */
typedef struct
{
  const CapsymFrame *frame;
  StepKind kind;
  gboolean forks_thread;
} Step;

struct _CapsymProcessTable
{
  CapsymCapture *capture;
  GHashTable *pids;
  GPtrArray *processes;
  CapsymTimedRangeMap *gaps;
};

static void
free_pid (gpointer data)
{
  PidInfo *pid = data;
  g_ptr_array_unref (pid->processes);

  g_free (pid);
}

static PidInfo *
find_pid (const CapsymProcessTable *self, gint32 id)
{
  return g_hash_table_lookup (self->pids, GINT_TO_POINTER (id));
}

static PidInfo *
ensure_pid (CapsymProcessTable *self, gint32 id)
{
  PidInfo *pid = find_pid (self, id);

  if (pid == NULL)
    {
      pid = g_new0 (PidInfo, 1);
      *pid = (PidInfo){ .id = id,
                        .processes = g_ptr_array_new (),
                        .first_sample = G_MAXINT64,
                        .last_sample = G_MININT64,
                        .next_fork = G_MAXINT64 };
      g_hash_table_insert (self->pids, GINT_TO_POINTER (id), pid);
    }
  return pid;
}

static CapsymProcess *
add_process (CapsymProcessTable *self, PidInfo *pid, gint64 from, CapsymProcess *parent)
{
  CapsymProcess *process = capsym_process_new (pid->id, from, parent);

  process->index = self->processes->len;
  process->gaps = self->gaps;
  g_ptr_array_add (pid->processes, process);
  g_ptr_array_add (self->processes, process);
  return process;
}

static CapsymProcess *
get_current (CapsymProcessTable *self, PidInfo *pid)
{
  return pid->processes->len > 0 ? pid->processes->pdata[pid->processes->len - 1]
                                 : add_process (self, pid, G_MININT64, NULL);
}

static CapsymProcess *
start_process (CapsymProcessTable *self, PidInfo *pid, gint64 time, CapsymProcess *parent)
{
  const CapsymProcess *before = get_current (self, pid);

  pid->has_exited = FALSE;
  pid->named_after_exit = NULL;
  return add_process (
      self, pid, MAX (time, capsym_time_add (before->from, before->from == G_MININT64)), parent);
}

static StepKind
get_step_kind (const CapsymFrame *frame)
{
  switch (frame->type)
    {
    case CAPSYM_FRAME_FORK:
      return frame->child_pid != frame->pid ? STEP_FORK : STEP_NONE;
    case CAPSYM_FRAME_PROCESS:
      return STEP_PROCESS;
    case CAPSYM_FRAME_MAP:
      return STEP_MAP;
    case CAPSYM_FRAME_EXIT:
      return STEP_EXIT;
    default:
      break;
    }
  if (capsym_note_is (frame, CAPSYM_NOTE_EXEC))
    return STEP_EXEC;
  if (capsym_note_is (frame, CAPSYM_NOTE_IN_EXEC))
    return STEP_IN_EXEC;
  return capsym_note_is (frame, CAPSYM_NOTE_THREAD) ? STEP_THREAD : STEP_NONE;
}

static int
compare_steps (gconstpointer a, gconstpointer b)
{
  const Step *left = a, *right = b;
  const int by_time = CAPSYM_COMPARE (left->frame->time, right->frame->time);
  return by_time != 0 ? by_time : CAPSYM_COMPARE (left->kind, right->kind);
}

static GArray *
list_steps (const CapsymCapture *capture)
{
  GArray *steps = g_array_new (FALSE, FALSE, sizeof (Step));

  for (guint i = 0; i < capture->side_band->len; i++)
    {
      const CapsymFrame *frame = &g_array_index (capture->side_band, CapsymFrame, i);
      const Step step = { frame, get_step_kind (frame) };
      if (step.kind != STEP_NONE)
        g_array_append_val (steps, step);
    }
  g_array_sort (steps, compare_steps);
  return steps;
}

static void
note_sampled_threads (CapsymProcessTable *self)
{
  GHashTableIter iter;
  const CapsymSampledThread *thread;

  g_hash_table_iter_init (&iter, self->capture->threads);
  while (g_hash_table_iter_next (&iter, (gpointer *)&thread, NULL))
    {
      PidInfo *pid = ensure_pid (self, thread->pid);
      pid->first_sample = MIN (pid->first_sample, thread->first_time);
      pid->last_sample = MAX (pid->last_sample, thread->last_time);
      get_current (self, pid);
      if (thread->tid != thread->pid)
        ensure_pid (self, thread->tid)->sampled_in = thread->pid;
    }
}

/* A stock fork frame made a thread unless its child then has frames under its own number. */
static void
tell_threads_from_processes (CapsymProcessTable *self, GArray *steps)
{
  const gboolean is_stock = self->capture->origin.recorder == NULL;

  for (guint i = steps->len; i-- > 0;)
    {
      Step *step = &g_array_index (steps, Step, i);
      if (step->kind != STEP_FORK)
        {
          ensure_pid (self, step->frame->pid)->acts_before_next_fork = TRUE;
          continue;
        }

      PidInfo *child = ensure_pid (self, step->frame->child_pid);
      const gboolean is_sampled
          = child->last_sample >= step->frame->time && child->first_sample < child->next_fork;
      step->forks_thread
          = !is_sampled && !child->acts_before_next_fork && (is_stock || child->sampled_in != 0);
      child->next_fork = step->frame->time;
      child->acts_before_next_fork = FALSE;
    }
}

static void
apply_fork (CapsymProcessTable *self, PidInfo *forker, const Step *step)
{
  PidInfo *child = ensure_pid (self, step->frame->child_pid);
  const gint32 owner = forker->thread_of != 0        ? forker->thread_of
                       : forker->processes->len == 0 ? forker->sampled_in
                                                     : 0;
  PidInfo *parent_pid = owner != 0 ? ensure_pid (self, owner) : forker;

  child->thread_of = !step->forks_thread      ? 0
                     : child->sampled_in != 0 ? child->sampled_in
                                              : parent_pid->id;
  if (step->forks_thread)
    return;

  CapsymProcess *parent = get_current (self, parent_pid);
  CapsymProcess *process = start_process (self, child, step->frame->time, parent);

  capsym_process_add_name (process, process->from, capsym_process_get_name (parent, process->from));
}

static void
apply_command_line (CapsymProcess *process, const CapsymFrame *frame)
{
  g_autofree char *name = capsym_command_line_dup_name (frame->command_line);

  capsym_process_add_name (process, frame->time, name);
  if (process->command_line == NULL)
    process->command_line = frame->command_line;
}

static void
apply_thread_note (CapsymProcess *process, const CapsymFrame *frame)
{
  const gint32 tid = (gint32)capsym_note_get_number (frame, "tid");
  const gint32 creator_tid = (gint32)capsym_note_get_number (frame, "creator");
  g_autofree char *name = capsym_note_dup_string (frame, "name");

  /* The creator of a main thread is a thread of the parent. */
  const CapsymProcess *creator = tid == process->pid ? process->parent : process;

  if (name != NULL && tid == process->pid)
    capsym_process_add_name (process, frame->time, name);
  else if (name == NULL && creator_tid != 0 && creator != NULL)
    name = g_strdup (capsym_process_get_thread_name (creator, creator_tid, frame->time));
  if (name != NULL)
    capsym_process_add_thread_name (process, tid, frame->time, name);
}

static void
apply_map (CapsymProcessTable *self, PidInfo *pid, const CapsymFrame *frame)
{
  /* An exit frame alone may be just the main thread's, and a process frame alone just a rename.
   * One after the other, followed at once by a map, mean that the pid was reused and that its fork
   * was not recorded. */
  const CapsymFrame *named = g_steal_pointer (&pid->named_after_exit);

  if (named != NULL && capsym_time_between (named->time, frame->time) <= MAX_MAPPING_DELAY_NS)
    apply_command_line (start_process (self, pid, named->time, NULL), named);
  capsym_process_add_map (get_current (self, pid), &frame->map);
}

static void
apply_step (CapsymProcessTable *self, const Step *step)
{
  const CapsymFrame *frame = step->frame;
  PidInfo *pid = ensure_pid (self, frame->pid);

  if (step->kind == STEP_FORK)
    {
      apply_fork (self, pid, step);
      return;
    }

  CapsymProcess *current = get_current (self, pid);
  switch (step->kind)
    {
    case STEP_EXEC:
      start_process (self, pid, frame->time, NULL)->before_exec = current;
      break;
    case STEP_IN_EXEC:
      if (current->before_exec != NULL)
        current->from = MAX (current->from, capsym_time_add (frame->time, 1));
      break;
    case STEP_PROCESS:
      apply_command_line (current, frame);
      if (pid->has_exited && self->capture->origin.recorder == NULL)
        pid->named_after_exit = frame;
      break;
    case STEP_THREAD:
      apply_thread_note (current, frame);
      break;
    case STEP_MAP:
      apply_map (self, pid, frame);
      break;
    case STEP_EXIT:
      pid->has_exited = current->has_exited = TRUE;
      break;
    default:
      break;
    }
  current->has_frames |= frame->type != CAPSYM_FRAME_METADATA;
}

static int
compare_processes (gconstpointer a, gconstpointer b)
{
  const CapsymProcess *left = *(CapsymProcess *const *)a, *right = *(CapsymProcess *const *)b;
  const int by_pid = CAPSYM_COMPARE ((guint32)left->pid, (guint32)right->pid);
  return by_pid != 0 ? by_pid : CAPSYM_COMPARE (left->index, right->index);
}

static void
index_and_sort_processes (CapsymProcessTable *self)
{
  /* Until they are sorted, parents come before their children. */
  for (guint i = 0; i < self->processes->len; i++)
    {
      capsym_process_index_maps (self->processes->pdata[i]);
      capsym_process_backdate_first_maps (self->processes->pdata[i]);
    }

  g_ptr_array_sort (self->processes, compare_processes);
  for (guint i = 0; i < self->processes->len; i++)
    {
      CapsymProcess *process = self->processes->pdata[i];
      CapsymProcess *before = i > 0 ? self->processes->pdata[i - 1] : NULL;

      process->index = i;
      if (before != NULL && before->pid == process->pid)
        before->until = process->from - 1;
    }
}

CapsymProcessTable *
capsym_process_table_new (CapsymCapture *capture)
{
  CapsymProcessTable *self = g_new0 (CapsymProcessTable, 1);
  g_autoptr (GArray) steps = list_steps (capture);

  self->capture = g_object_ref (capture);
  self->gaps = capsym_gaps_read (capture);
  self->pids = g_hash_table_new_full (NULL, NULL, NULL, free_pid);
  self->processes = g_ptr_array_new_with_free_func ((GDestroyNotify)capsym_process_unref);
  note_sampled_threads (self);
  tell_threads_from_processes (self, steps);
  for (guint i = 0; i < steps->len; i++)
    apply_step (self, &g_array_index (steps, Step, i));
  index_and_sort_processes (self);
  return self;
}

void
capsym_process_table_free (CapsymProcessTable *self)
{
  g_hash_table_unref (self->pids);
  g_ptr_array_unref (self->processes);
  g_clear_pointer (&self->gaps, capsym_timed_range_map_free);
  g_object_unref (self->capture);
  g_free (self);
}

guint
capsym_process_table_get_count (const CapsymProcessTable *self)
{
  return self->processes->len;
}

const CapsymProcess *
capsym_process_table_get (const CapsymProcessTable *self, guint index)
{
  return self->processes->pdata[index];
}

const CapsymProcess *
capsym_process_table_find (const CapsymProcessTable *self, gint32 pid, gint64 time)
{
  const PidInfo *found = find_pid (self, pid);
  if (found == NULL || found->processes->len == 0)
    return NULL;

  const CapsymProcess **processes = (const CapsymProcess **)found->processes->pdata;
  guint low = 0, high = found->processes->len;
  while (high - low > 1)
    {
      const guint middle = low + (high - low) / 2;
      if (processes[middle]->from <= time)
        low = middle;
      else
        high = middle;
    }
  return processes[low];
}

gboolean
capsym_process_table_is_sampled (const CapsymProcessTable *self, const CapsymProcess *process)
{
  const PidInfo *pid = find_pid (self, process->pid);
  return pid->first_sample <= pid->last_sample && pid->first_sample <= process->until
         && pid->last_sample >= process->from;
}
