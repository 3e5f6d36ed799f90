/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-unwinder-private.h"

#include "capture/capsym-stack-private.h"
#include "unwind/capsym-live-stack-private.h"
#include "unwind/capsym-stack-history-private.h"

/* A smaller copy serves only to find a leaf's caller: its sample relies on frame pointers. */
#define MIN_UNWINDING_COPY 1024

/* Bounds the time spent on reading stacks: about 1% of a processor. */
#define MIN_READ_INTERVAL_NS (5 * CAPSYM_NS_PER_MS)

/* How often the callers of a stack frame that is larger than the copy are read again. */
#define CHECK_INTERVAL_NS (40 * CAPSYM_NS_PER_MS)

typedef struct
{
  gint32 pid;
  CapsymStackHistory *own;       /* or NULL */
  CapsymStackHistory *inherited; /* of the thread that forked it, or NULL */

  /* A cut stack that was completed from the process's memory, or NULL, and when that was tried. */
  CapsymStackHistory *read;
  gint64 read_time;

  /* `own` has callers of a stack frame that is larger than the copy. No sample can show others, so
   * they hold only while the thread stays below it and further reads agree. */
  gboolean has_unseen_callers;
  gint64 pause_ns; /* between reads, which doubles whenever they disagree */
} Thread;

struct _CapsymUnwinder
{
  const CapsymMachine *machines[2]; /* for 64-bit and for 32-bit programs; either may be NULL */
  CapsymRuleCache *rules;
  GHashTable *threads;    /* Thread by tid */
  guint n_history_frames; /* in the threads' own histories */
  gint64 last_read_time;
  CapsymWalk walk;
  CapsymWalk extended_walk;
};

static void
free_thread (gpointer data)
{
  Thread *thread = data;

  g_clear_pointer (&thread->own, capsym_stack_history_unref);
  g_clear_pointer (&thread->inherited, capsym_stack_history_unref);
  g_clear_pointer (&thread->read, capsym_stack_history_unref);
  g_free (thread);
}

CapsymUnwinder *
capsym_unwinder_new (const char *architecture, const CapsymUnwindFiles *files)
{
  CapsymUnwinder *self = g_new0 (CapsymUnwinder, 1);

  self->machines[FALSE] = capsym_machine_find (architecture, FALSE);
  self->machines[TRUE] = capsym_machine_find (architecture, TRUE);
  self->rules = capsym_rule_cache_new (architecture, files);
  self->threads = g_hash_table_new_full (NULL, NULL, NULL, free_thread);
  return self;
}

void
capsym_unwinder_free (CapsymUnwinder *self)
{
  capsym_rule_cache_free (self->rules);
  g_hash_table_unref (self->threads);
  g_free (self);
}

gboolean
capsym_unwinder_get_pc (const CapsymUnwinder *self, const CapsymUserState *state, guint64 *pc)
{
  const CapsymMachine *machine = self->machines[state->is_32_bit];
  if (machine == NULL)
    return FALSE;

  const CapsymRegisters registers
      = capsym_machine_read_registers (machine, state->perf_mask, state->registers);
  return capsym_registers_get (&registers, machine->sp, pc)
         && capsym_registers_get (&registers, machine->pc, pc);
}

void
capsym_unwinder_close_files (CapsymUnwinder *self, CapsymIsReleasedFunc is_released)
{
  capsym_rule_cache_close_files (self->rules, is_released);
}

static Thread *
find_thread (const CapsymUnwinder *self, gint32 tid)
{
  return g_hash_table_lookup (self->threads, GINT_TO_POINTER (tid));
}

void
capsym_unwinder_forget_thread (CapsymUnwinder *self, gint32 pid, gint32 tid)
{
  const Thread *thread = find_thread (self, tid);

  if (tid == pid)
    capsym_rule_cache_forget (self->rules, pid);

  /* A forked child may keep the history alive, where it would no longer be counted. */
  if (thread != NULL && thread->own != NULL)
    {
      self->n_history_frames -= capsym_stack_history_get_size (thread->own);
      capsym_stack_history_shrink (thread->own);
    }
  g_hash_table_remove (self->threads, GINT_TO_POINTER (tid));
}

static Thread *
add_thread (CapsymUnwinder *self, gint32 pid, gint32 tid)
{
  Thread *thread = g_new0 (Thread, 1);

  capsym_unwinder_forget_thread (self, pid, tid);
  thread->pid = pid;
  g_hash_table_insert (self->threads, GINT_TO_POINTER (tid), thread);
  return thread;
}

/* Keeps each thread's last stack if that frees enough, since a thread that stays deeper than the
 * copy can only be joined to it. */
static void
limit_histories (CapsymUnwinder *self)
{
  GHashTableIter iter;
  Thread *thread;

  if (self->n_history_frames <= CAPSYM_MAX_HISTORY_FRAMES
      && g_hash_table_size (self->threads) <= CAPSYM_MAX_HISTORY_THREADS)
    return;

  self->n_history_frames = 0;
  g_hash_table_iter_init (&iter, self->threads);
  for (guint n_kept = 0; g_hash_table_iter_next (&iter, NULL, (gpointer *)&thread); n_kept++)
    {
      if (thread->own != NULL)
        capsym_stack_history_shrink (thread->own);
      if (self->n_history_frames > CAPSYM_MAX_HISTORY_FRAMES / 2
          || n_kept > CAPSYM_MAX_HISTORY_THREADS / 2)
        g_hash_table_iter_remove (&iter);
      else if (thread->own != NULL)
        self->n_history_frames += capsym_stack_history_get_size (thread->own);
    }
}

void
capsym_unwinder_add_thread (CapsymUnwinder *self, gint32 pid, gint32 tid, gint32 parent_tid)
{
  capsym_unwinder_forget_thread (self, pid, tid);
  limit_histories (self);

  /* A forked child has its parent's stack, at the same addresses. */
  const Thread *parent = tid == pid ? find_thread (self, parent_tid) : NULL;
  if (parent != NULL)
    add_thread (self, pid, tid)->inherited
        = capsym_stack_history_ref (parent->own != NULL ? parent->own : parent->inherited);
}

static gboolean
is_rooted (const CapsymWalk *walk)
{
  return walk->n_gapless == walk->n_frames && walk->end != CAPSYM_WALK_CUT
         && walk->end != CAPSYM_WALK_IN_MISSING_FILE;
}

static void
forget_unseen_callers (CapsymUnwinder *self, Thread *thread)
{
  g_clear_pointer (&thread->read, capsym_stack_history_unref);
  if (!thread->has_unseen_callers)
    return;

  thread->has_unseen_callers = FALSE;
  self->n_history_frames -= capsym_stack_history_get_size (thread->own);
  capsym_stack_history_unref (thread->own);
  thread->own = capsym_stack_history_new ();
}

static gboolean
may_read (const CapsymUnwinder *self, const CapsymUnwindRequest *request)
{
  return request->state.stack.left >= MIN_UNWINDING_COPY && self->walk.missed_slot != 0
         && capsym_now () - self->last_read_time >= MIN_READ_INTERVAL_NS;
}

/* Unwinds the sample into `extended_walk`, with the rest of the stack as the process has it now.
 * Returns whether that reaches the entry. */
static gboolean
read_stack (CapsymUnwinder *self, Thread *thread, const CapsymUnwindRequest *request)
{
  CapsymUserState state = request->state;
  g_autoptr (GBytes) stack = capsym_live_stack_extend (request->tid, self->walk.stack_address,
                                                       state.stack, self->walk.missed_slot);

  thread->read_time = self->last_read_time = capsym_now ();
  if (stack == NULL)
    return FALSE;

  state.stack = capsym_cursor_for_bytes (stack, FALSE);
  state.chain.left = 0;
  capsym_walk_run (&self->extended_walk, self->rules, self->machines[state.is_32_bit], &state);
  return is_rooted (&self->extended_walk);
}

static gboolean
have_same_frames (const CapsymWalk *a, const CapsymWalk *b)
{
  for (guint i = 0; i < MIN (a->n_frames, b->n_frames); i++)
    if (a->frames[i].address != b->frames[i].address)
      return FALSE;
  return TRUE;
}

/* After a join across a large stack frame. */
static void
check_unseen_callers (CapsymUnwinder *self, Thread *thread, const CapsymUnwindRequest *request,
                      guint n_seen)
{
  CapsymWalk *walk = &self->walk;

  if (!thread->has_unseen_callers || capsym_now () - thread->read_time < CHECK_INTERVAL_NS
      || !may_read (self, request) || !read_stack (self, thread, request)
      || have_same_frames (walk, &self->extended_walk))
    return;

  forget_unseen_callers (self, thread);
  thread->pause_ns = MAX (2 * thread->pause_ns, CHECK_INTERVAL_NS);
  walk->n_frames = walk->n_gapless = n_seen;
  walk->end = CAPSYM_WALK_CUT;
}

/* The process's memory is newer than the sample, and the thread may have returned in between. So
 * what is read is kept for later samples: if the stacks before and after the read are all cut, and
 * end in the same stack frames, then those were on the stack during the read. */
static void
join (CapsymUnwinder *self, Thread *thread, const CapsymUnwindRequest *request)
{
  CapsymWalk *walk = &self->walk;
  const guint n_seen = walk->n_gapless;
  const guint64 last_sp = MAX (walk->frames[n_seen - 1].sp, walk->stack_address);
  const gboolean is_at_large_frame = walk->missed_slot > last_sp + request->state.stack.left / 2;

  if (capsym_stack_history_join (thread->own, walk)
      || (thread->inherited != NULL && capsym_stack_history_join (thread->inherited, walk)))
    {
      if (is_at_large_frame)
        check_unseen_callers (self, thread, request, n_seen);
      return;
    }
  if (request->live_time <= thread->read_time + (thread->read == NULL ? thread->pause_ns : 0))
    return;

  if (thread->read != NULL && capsym_stack_history_join (thread->read, walk))
    thread->has_unseen_callers |= is_at_large_frame;
  else if (may_read (self, request))
    {
      g_clear_pointer (&thread->read, capsym_stack_history_unref);
      if (read_stack (self, thread, request))
        capsym_stack_history_add (thread->read = capsym_stack_history_new (), &self->extended_walk);
    }
}

/* Completes the walk from the thread's earlier stacks, and adds it to them. */
static void
use_history (CapsymUnwinder *self, const CapsymUnwindRequest *request)
{
  const gint32 pid = request->process->pid, tid = request->tid;
  CapsymWalk *walk = &self->walk;

  limit_histories (self);
  Thread *thread = find_thread (self, tid);
  if (thread == NULL || thread->pid != pid)
    thread = add_thread (self, pid, tid);
  if (thread->own == NULL)
    thread->own = capsym_stack_history_new ();

  if (is_rooted (walk))
    forget_unseen_callers (self, thread);
  else if (!walk->is_in_doubt)
    join (self, thread, request);
  if (!is_rooted (walk))
    return;
  if (walk->end == CAPSYM_WALK_AT_START_CODE)
    capsym_stack_history_add_entry (thread->own, walk);

  self->n_history_frames -= capsym_stack_history_get_size (thread->own);
  capsym_stack_history_add (thread->own, walk);
  self->n_history_frames += capsym_stack_history_get_size (thread->own);
}

static CapsymStackEnd
judge (const CapsymWalk *walk)
{
  if (is_rooted (walk))
    return walk->end == CAPSYM_WALK_JOINED || walk->is_inferred ? CAPSYM_STACK_END_JOINED
                                                                : CAPSYM_STACK_END_WHOLE;
  return walk->end == CAPSYM_WALK_IN_MISSING_FILE && walk->n_gapless == walk->n_frames
             ? CAPSYM_STACK_END_UNKNOWN
             : CAPSYM_STACK_END_CUT;
}

guint
capsym_unwinder_unwind (CapsymUnwinder *self, const CapsymUnwindRequest *request, guint64 *callers,
                        guint max_callers, CapsymStackEnd *end)
{
  const CapsymMachine *machine = self->machines[request->state.is_32_bit];
  CapsymWalk *walk = &self->walk;
  guint count = 0;

  capsym_rule_cache_select (self->rules, request->state.perf_mask != 0 ? machine : NULL,
                            request->process, request->time);
  capsym_walk_run (walk, self->rules, machine, &request->state);
  if (request->joins && request->process != NULL && request->state.perf_mask != 0)
    use_history (self, request);

  /* Callers beyond a gap are all that frame pointers can give, but unwinding promises more. */
  *end = judge (walk);
  if (request->state.stack.left >= MIN_UNWINDING_COPY)
    walk->n_frames = walk->n_gapless;

  for (const CapsymStackFrame *frame = walk->frames + 1; frame < walk->frames + walk->n_frames;
       frame++)
    {
      if (count + 1 + frame->is_exact > max_callers)
        {
          *end = CAPSYM_STACK_END_CUT;
          break;
        }
      if (frame->is_exact)
        callers[count++] = CAPSYM_MARKER_USER;
      callers[count++] = frame->address;
    }
  return count;
}

const CapsymWalk *
capsym_unwinder_get_walk (const CapsymUnwinder *self)
{
  return &self->walk;
}
