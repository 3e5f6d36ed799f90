/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/python/capsym-python-stack-private.h"

#include "base/capsym-io-private.h"
#include "process/capsym-proc-text-private.h"
#include "runtimes/python/capsym-python-code-private.h"

#define MAX_THREADS 16384
#define MAX_WALKED_FRAMES 8192
#define MAX_STATES_OF_THREAD 8

/* A thread that is starting has no Python frames yet. After so many searches in vain, the searches
 * for such threads take at most a part of the time. */
#define N_FREE_SEARCHES 16
#define SEARCH_TIME_DIVISOR 50

/* From 3.12 on, each run of the interpreter's loop has a frame with such an owner on its native
 * stack. */
#define FIRST_NATIVE_OWNER 3

/* 3.14 keeps flags in the low bits of a frame's reference to its code. */
#define REFERENCE_TAGS 3

/* A _PyCFrame has the current frame, and then the _PyCFrame before it. */
#define CFRAME_FRAME_OFFSET(layout) ((layout)->minor == 11 ? 8 : 0)

typedef struct
{
  gint32 own_tid;   /* in its pid namespace */
  guint64 state;    /* the address of its PyThreadState, or 0 */
  guint64 state_id; /* the thread id in there, which after a fork may be the parent's */
  guint n_vain_searches;
} Thread;

typedef struct
{
  CapsymInterpreter parent;
  CapsymPythonLayout layout;
  gint32 pid;
  guint64 runtime_address;
  CapsymPythonCodes *codes;
  GHashTable *threads; /* by tid */
  gint64 next_search;
} Python;

static guint64
read_field (const Python *self, const CapsymScriptReader *reader, guint64 address,
            CapsymPythonField field)
{
  return capsym_remote_memory_read_u64 (reader->memory, address + self->layout.of[field]);
}

/* Gives @anchor to the last frames, which have none yet. */
static void
set_anchor (GArray *frames, guint64 anchor)
{
  for (guint i = frames->len; i > 0 && g_array_index (frames, CapsymScriptFrame, i - 1).anchor == 0;
       i--)
    g_array_index (frames, CapsymScriptFrame, i - 1).anchor = anchor;
}

static gboolean
add_frame (Python *self, const CapsymScriptReader *reader, guint64 frame, GArray *frames)
{
  CapsymScriptFrame added = { 0 };

  if (frames->len == CAPSYM_MAX_SCRIPT_FRAMES)
    return TRUE;
  if (!capsym_python_codes_find_line (
          self->codes, reader,
          read_field (self, reader, frame, CAPSYM_PY_FRAME_CODE) & ~(guint64)REFERENCE_TAGS,
          read_field (self, reader, frame, CAPSYM_PY_FRAME_INSTRUCTION), &added.address))
    return FALSE;
  if (added.address != 0)
    g_array_append_val (frames, added);
  return TRUE;
}

/* One run of the interpreter's loop executes all the frames up to an entry frame. 3.11 has a
 * _PyCFrame on the native stack for each run, and later versions have the entry frame itself there.
 */
static gboolean
walk_frames (Python *self, const CapsymScriptReader *reader, guint64 state, GArray *frames)
{
  const CapsymPythonLayout *layout = &self->layout;
  guint64 cframe = read_field (self, reader, state, CAPSYM_PY_THREAD_FRAME);
  guint64 frame
      = layout->minor >= 13
            ? cframe
            : capsym_remote_memory_read_u64 (reader->memory, cframe + CFRAME_FRAME_OFFSET (layout));

  for (guint i = 0; frame != 0 && i < MAX_WALKED_FRAMES; i++)
    {
      const guint64 previous = read_field (self, reader, frame, CAPSYM_PY_FRAME_PREVIOUS);
      guint8 owner;

      if (!capsym_remote_memory_read (reader->memory, frame + layout->of[CAPSYM_PY_FRAME_OWNER],
                                      &owner, 1))
        return FALSE;
      if (layout->minor > 11 && owner >= FIRST_NATIVE_OWNER)
        set_anchor (frames, frame);
      else if (!add_frame (self, reader, frame, frames))
        return FALSE;

      if (layout->minor == 11 && owner != 0)
        {
          set_anchor (frames, cframe);
          cframe = capsym_remote_memory_read_u64 (reader->memory,
                                                  cframe + CFRAME_FRAME_OFFSET (layout) + 8);
          if (capsym_remote_memory_read_u64 (reader->memory, cframe + CFRAME_FRAME_OFFSET (layout))
              != previous)
            return FALSE;
        }
      frame = previous;
    }
  return frames->len == 0 || g_array_index (frames, CapsymScriptFrame, frames->len - 1).anchor != 0;
}

static Thread *
ensure_thread (Python *self, gint32 tid)
{
  Thread *thread = g_hash_table_lookup (self->threads, GINT_TO_POINTER (tid));
  if (thread != NULL)
    return thread;

  g_autofree char *status = capsym_read_text ("/proc/%d/task/%d/status", self->pid, tid);

  if (g_hash_table_size (self->threads) >= MAX_THREADS)
    g_hash_table_remove_all (self->threads);
  thread = g_new0 (Thread, 1);
  thread->own_tid = (gint32)capsym_proc_find_number (status, "\nNSpid:\t", G_MAXUINT);
  g_hash_table_insert (self->threads, GINT_TO_POINTER (tid), thread);
  return thread;
}

/* Tries each PyThreadState with the thread's id, of which each subinterpreter may have one, until
 * one has frames. After a fork the main thread's may have the parent's id; it is the last of all.
 */
static gboolean
search_thread (Python *self, const CapsymScriptReader *reader, Thread *thread, gboolean is_main,
               GArray *frames)
{
  guint64 interpreter
      = read_field (self, reader, self->runtime_address, CAPSYM_PY_RUNTIME_INTERPRETERS);
  guint n_found = 0;

  for (guint n_seen = 0; interpreter != 0 && n_seen < MAX_THREADS; n_seen++)
    {
      guint64 state = read_field (self, reader, interpreter, CAPSYM_PY_INTERPRETER_THREADS), next;

      interpreter = read_field (self, reader, interpreter, CAPSYM_PY_INTERPRETER_NEXT);
      for (; state != 0 && n_seen < MAX_THREADS; state = next, n_seen++)
        {
          const guint64 id = read_field (self, reader, state, CAPSYM_PY_THREAD_ID);

          next = read_field (self, reader, state, CAPSYM_PY_THREAD_NEXT);
          if (id != (guint64)thread->own_tid
              && !(is_main && n_found == 0 && interpreter == 0 && next == 0))
            continue;

          thread->state = state;
          thread->state_id = id;
          if (!walk_frames (self, reader, state, frames))
            return FALSE;
          if (frames->len > 0 || ++n_found == MAX_STATES_OF_THREAD)
            return TRUE;
        }
    }
  return TRUE;
}

static gboolean
read_stack (CapsymInterpreter *interpreter, gint32 tid, const CapsymScriptReader *reader,
            GArray *frames)
{
  Python *self = (Python *)interpreter;

  Thread *thread = ensure_thread (self, tid);
  gboolean is_read = TRUE;

  if (thread->state != 0
      && read_field (self, reader, thread->state, CAPSYM_PY_THREAD_ID) == thread->state_id)
    is_read = walk_frames (self, reader, thread->state, frames);

  const gint64 start = capsym_now ();

  if ((is_read && frames->len > 0)
      || (thread->n_vain_searches >= N_FREE_SEARCHES && start < self->next_search))
    return is_read;
  is_read = search_thread (self, reader, thread, tid == self->pid, g_array_set_size (frames, 0));
  thread->n_vain_searches = frames->len == 0 ? thread->n_vain_searches + 1 : 0;
  if (thread->n_vain_searches >= N_FREE_SEARCHES)
    self->next_search = start + SEARCH_TIME_DIVISOR * MIN (capsym_now () - start, CAPSYM_NS_PER_MS);
  return is_read;
}

static CapsymInterpreter *
fork_python (const CapsymInterpreter *interpreter, gint32 child_pid)
{
  const Python *self = (const Python *)interpreter;
  return capsym_python_interpreter_new (&self->layout, child_pid, self->runtime_address);
}

static void
free_python (CapsymInterpreter *interpreter)
{
  Python *self = (Python *)interpreter;

  capsym_python_codes_free (self->codes);
  g_hash_table_unref (self->threads);
  g_free (self);
}

CapsymInterpreter *
capsym_python_interpreter_new (const CapsymPythonLayout *layout, gint32 pid,
                               guint64 runtime_address)
{
  Python *self = g_new (Python, 1);

  *self = (Python){ { read_stack, fork_python, free_python },
                    *layout,
                    pid,
                    runtime_address,
                    capsym_python_codes_new (&self->layout),
                    g_hash_table_new_full (NULL, NULL, NULL, g_free) };
  return &self->parent;
}
