/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/capsym-interpreters-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-interpreter-problem-private.h"
#include "capture/capsym-note-private.h"
#include "process/capsym-proc-text-private.h"

#include <signal.h>

#define MAX_LINES 1000000

#define MIN_SAMPLES_TO_JUDGE 100
#define MAX_MISSED_PERCENT 10

/* How it went for all the processes of one interpreter's file. */
typedef struct
{
  gboolean has_problem[CAPSYM_N_INTERPRETER_PROBLEMS];
  gboolean is_noted[CAPSYM_N_INTERPRETER_PROBLEMS];
  guint64 n_samples;
  guint64 n_missed;
} Outcome;

typedef struct
{
  gint64 since;
  Outcome *outcome;
  GMutex mutex; /* guards the interpreter */
  CapsymInterpreter *interpreter;
  gboolean has_user_note;
} Process;

struct _CapsymInterpreters
{
  GMutex mutex;          /* guards all that follows, and the outcomes */
  GHashTable *processes; /* by pid */
  GHashTable *outcomes;  /* by path */
  GHashTable *lines;     /* from all that a CapsymScriptLine says to its jitmap address */
};

static void
clear_process (gpointer data)
{
  Process *process = data;

  process->interpreter->free (process->interpreter);
  g_mutex_clear (&process->mutex);
}

static void
release_process (gpointer process)
{
  g_atomic_rc_box_release_full (process, clear_process);
}

CapsymInterpreters *
capsym_interpreters_new (void)
{
  CapsymInterpreters *self = g_new0 (CapsymInterpreters, 1);

  g_mutex_init (&self->mutex);
  self->processes = g_hash_table_new_full (NULL, NULL, NULL, release_process);
  self->outcomes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->lines = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return self;
}

void
capsym_interpreters_free (CapsymInterpreters *self)
{
  g_hash_table_unref (self->processes);
  g_hash_table_unref (self->outcomes);
  g_hash_table_unref (self->lines);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

static Process *
find_process (const CapsymInterpreters *self, gint32 pid)
{
  return g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));
}

static void
add_process (CapsymInterpreters *self, gint64 time, gint32 pid, Outcome *outcome,
             CapsymInterpreter *interpreter)
{
  Process *process = g_atomic_rc_box_new0 (Process);

  *process = (Process){ time, outcome, .interpreter = interpreter };
  g_mutex_init (&process->mutex);
  g_hash_table_insert (self->processes, GINT_TO_POINTER (pid), process);
}

void
capsym_interpreters_add (CapsymInterpreters *self, const CapsymMap *map,
                         CapsymInterpreter *interpreter)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  Outcome *outcome = g_hash_table_lookup (self->outcomes, map->path);

  if (outcome == NULL)
    g_hash_table_insert (self->outcomes, g_strdup (map->path), outcome = g_new0 (Outcome, 1));
  if (interpreter != NULL)
    add_process (self, map->time, map->pid, outcome, interpreter);
  else
    outcome->has_problem[CAPSYM_INTERPRETER_UNKNOWN_VERSION] = TRUE;
}

/* Records of different processors come in any order, so these two go by their times. */
void
capsym_interpreters_note_fork (CapsymInterpreters *self, gint64 time, gint32 parent_pid, gint32 pid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const Process *parent = find_process (self, parent_pid), *child = find_process (self, pid);

  if (parent != NULL && parent->since <= time && (child == NULL || child->since < time))
    add_process (self, time, pid, parent->outcome,
                 parent->interpreter->fork (parent->interpreter, pid));
}

void
capsym_interpreters_note_end (CapsymInterpreters *self, gint64 time, gint32 pid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const Process *process = find_process (self, pid);

  if (process != NULL && process->since <= time)
    g_hash_table_remove (self->processes, GINT_TO_POINTER (pid));
}

static gboolean
has_gone (gpointer pid, gpointer process, gpointer data)
{
  return kill (GPOINTER_TO_INT (pid), 0) != 0 && errno == ESRCH;
}

void
capsym_interpreters_prune (CapsymInterpreters *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_hash_table_foreach_remove (self->processes, has_gone, NULL);
}

gboolean
capsym_interpreters_contains (CapsymInterpreters *self, gint32 pid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  return pid != 0 ? find_process (self, pid) != NULL : g_hash_table_size (self->processes) > 0;
}

typedef struct
{
  CapsymInterpreters *interpreters;
  CapsymWriter *writer;
} LineSink;

static guint64
add_line (const CapsymScriptLine *line, gpointer data)
{
  const LineSink *sink = data;
  GHashTable *lines = sink->interpreters->lines;
  g_autofree char *key = g_strdup_printf ("%u %u %zu %s%s", line->line, line->start_line,
                                          strlen (line->name), line->name, line->file);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&sink->interpreters->mutex);
  guint64 *address = g_hash_table_lookup (lines, key);

  if (address == NULL && g_hash_table_size (lines) < MAX_LINES)
    {
      address = g_new (guint64, 1);
      *address = capsym_writer_add_script_line (sink->writer, line);
      g_hash_table_insert (lines, g_steal_pointer (&key), address);
    }
  return address != NULL ? *address : 0;
}

/* A script names its own source file, so that may be embedded only if its user can read it. */
static void
write_user_note (CapsymWriter *writer, gint64 time, gint32 pid)
{
  g_autofree char *status = capsym_read_text ("/proc/%d/status", pid);

  if (status == NULL || strstr (status, "\nUid:\t") == NULL)
    return;

  GString *note = capsym_note_new ();

  capsym_note_add_number (note, "uid", capsym_proc_find_number (status, "\nUid:\t", 1));
  capsym_note_write (note, writer, CAPSYM_NOTE_USER, time, pid);
}

gboolean
capsym_interpreters_read_stack (CapsymInterpreters *self, gint32 pid, gint32 tid,
                                CapsymRemoteMemory *memory, CapsymWriter *writer, GArray *frames)
{
  g_array_set_size (frames, 0);
  g_mutex_lock (&self->mutex);
  Process *process = find_process (self, pid);
  if (process != NULL)
    g_atomic_rc_box_acquire (process);
  g_mutex_unlock (&self->mutex);
  if (process == NULL)
    return FALSE;

  g_mutex_lock (&process->mutex);
  capsym_remote_memory_begin (memory, pid);
  const gboolean is_read = process->interpreter->read_stack (
      process->interpreter, tid,
      &(CapsymScriptReader){ memory, add_line, &(LineSink){ self, writer } }, frames);
  if (is_read && frames->len > 0 && !process->has_user_note)
    {
      write_user_note (writer, process->since, pid);
      process->has_user_note = TRUE;
    }
  g_mutex_unlock (&process->mutex);

  if (capsym_remote_memory_was_refused (memory))
    {
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

      process->outcome->has_problem[CAPSYM_INTERPRETER_REFUSED] = TRUE;
      if (find_process (self, pid) == process)
        g_hash_table_remove (self->processes, GINT_TO_POINTER (pid));
    }
  release_process (process);
  if (!is_read)
    g_array_set_size (frames, 0);
  return is_read;
}

void
capsym_interpreters_count_sample (CapsymInterpreters *self, gint32 pid, gboolean is_read)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const Process *process = find_process (self, pid);

  if (process == NULL)
    return;
  process->outcome->n_samples++;
  process->outcome->n_missed += !is_read;
}

static gboolean
note_problems (Outcome *outcome, const char *path, CapsymWriter *writer)
{
  gboolean has_new = FALSE;

  for (CapsymInterpreterProblem problem = 0; problem < CAPSYM_N_INTERPRETER_PROBLEMS; problem++)
    if (outcome->has_problem[problem] && !outcome->is_noted[problem])
      {
        capsym_interpreter_problem_write (problem, path, writer);
        has_new = outcome->is_noted[problem] = TRUE;
      }
  return has_new;
}

gboolean
capsym_interpreters_note_problems (CapsymInterpreters *self, CapsymWriter *writer)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  gboolean has_new = FALSE;
  GHashTableIter iter;
  const char *path;
  Outcome *outcome;

  g_hash_table_iter_init (&iter, self->outcomes);
  while (g_hash_table_iter_next (&iter, (gpointer *)&path, (gpointer *)&outcome))
    has_new |= note_problems (outcome, path, writer);
  return has_new;
}

GPtrArray *
capsym_interpreters_report_problems (CapsymInterpreters *self, CapsymWriter *writer)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  GPtrArray *warnings = g_ptr_array_new_with_free_func (g_free);
  GHashTableIter iter;
  const char *path;
  Outcome *outcome;

  g_hash_table_iter_init (&iter, self->outcomes);
  while (g_hash_table_iter_next (&iter, (gpointer *)&path, (gpointer *)&outcome))
    {
      outcome->has_problem[CAPSYM_INTERPRETER_MISSED]
          = outcome->n_samples >= MIN_SAMPLES_TO_JUDGE
            && 100 * outcome->n_missed > MAX_MISSED_PERCENT * outcome->n_samples;
      note_problems (outcome, path, writer);
      for (CapsymInterpreterProblem problem = 0; problem < CAPSYM_N_INTERPRETER_PROBLEMS; problem++)
        if (outcome->has_problem[problem])
          g_ptr_array_add (warnings, capsym_interpreter_problem_dup_warning (problem, path));
    }
  return warnings;
}
