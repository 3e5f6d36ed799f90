/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/capsym-stack-builder-private.h"

#include "capture/capsym-note-private.h"
#include "capture/capsym-stack-private.h"
#include "perf/capsym-script-frames-private.h"

/* The default of kernel.perf_event_max_stack. */
#define DEFAULT_MAX_CHAIN_DEPTH 127

struct _CapsymStackBuilder
{
  CapsymPerfDecoderOptions options;
  CapsymPerfTasks *tasks;
  guint64 stack[CAPSYM_MAX_STACK_DEPTH];
  guint depth;

  /* The interpreters' frames that wait for their samples, by tid, and the time of those. */
  GHashTable *script_frames;
  gint64 script_time;
};

CapsymStackBuilder *
capsym_stack_builder_new (const CapsymPerfDecoderOptions *options, CapsymPerfTasks *tasks)
{
  CapsymStackBuilder *self = g_new0 (CapsymStackBuilder, 1);
  self->options = *options;
  self->tasks = tasks;
  self->script_frames = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  return self;
}

void
capsym_stack_builder_free (CapsymStackBuilder *self)
{
  g_hash_table_unref (self->script_frames);
  g_free (self);
}

guint64
capsym_perf_record_get_marker (const CapsymPerfRecord *record)
{
  switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK)
    {
    case PERF_RECORD_MISC_KERNEL:
      return CAPSYM_MARKER_KERNEL;
    case PERF_RECORD_MISC_HYPERVISOR:
      return CAPSYM_MARKER_HYPERVISOR;
    case PERF_RECORD_MISC_GUEST_KERNEL:
      return CAPSYM_MARKER_GUEST_KERNEL;
    case PERF_RECORD_MISC_GUEST_USER:
      return CAPSYM_MARKER_GUEST_USER;
    default:
      return CAPSYM_MARKER_USER;
    }
}

static void
push (CapsymStackBuilder *self, guint64 address)
{
  if (self->depth < CAPSYM_MAX_STACK_DEPTH)
    self->stack[self->depth++] = address;
}

/* Pushes the chain's addresses outside the host's user space, and leaves @chain at the rest. */
static void
push_kernel_frames (CapsymStackBuilder *self, CapsymCursor *chain, guint64 marker)
{
  gboolean is_marked = FALSE;

  while (chain->left > 0)
    {
      CapsymCursor rest = *chain;
      const guint64 address = capsym_cursor_u64 (&rest);
      CapsymContext context;

      /* Other markers are followed by something that is no address, such as a cookie. */
      if (address >= PERF_CONTEXT_MAX && !capsym_marker_get_context (address, &context))
        rest.left = 0;
      else if (address >= PERF_CONTEXT_MAX)
        {
          marker = address;
          is_marked = FALSE;
        }
      else if (marker == CAPSYM_MARKER_USER)
        return;

      /* Nothing tells a guest program's callers from its data. */
      else if (!is_marked || marker != CAPSYM_MARKER_GUEST_USER)
        {
          if (!is_marked)
            push (self, marker);
          is_marked = TRUE;
          push (self, address);
          if (marker == CAPSYM_MARKER_KERNEL && self->options.kernel_watch != NULL
              && !capsym_address_is_jitmap (address))
            capsym_kernel_watch_notice (self->options.kernel_watch, address);
        }
      *chain = rest;
    }
}

/* Whether the kernel stopped following the stack because its chain was full. Markers do not count.
 */
static gboolean
is_chain_full (const CapsymStackBuilder *self, const CapsymPerfSample *sample)
{
  guint limit
      = sample->max_chain_depth != 0 ? sample->max_chain_depth : self->options.max_chain_depth;
  guint depth = 0;

  if (limit == 0)
    limit = DEFAULT_MAX_CHAIN_DEPTH;
  for (CapsymCursor chain = sample->addresses; sample->n_addresses >= limit && chain.left > 0;)
    depth += capsym_cursor_u64 (&chain) < PERF_CONTEXT_MAX;
  return depth == limit;
}

/* Sets `state->pc` from the registers, if they came with a stack and can be unwound. */
static gboolean
take_pc_from_registers (const CapsymStackBuilder *self, CapsymUserState *state)
{
  guint64 pc;

  if (state->stack.at == NULL || !capsym_unwinder_get_pc (self->options.unwinder, state, &pc)
      || pc == 0)
    return FALSE;
  state->pc = pc;
  return TRUE;
}

static gboolean
is_of_host (const CapsymPerfRecord *record)
{
  const guint64 marker = capsym_perf_record_get_marker (record);
  return marker == CAPSYM_MARKER_USER || marker == CAPSYM_MARKER_KERNEL;
}

/* A kernel thread has no user stack, and neither has a thread whose exit has freed its memory. */
static CapsymStackEnd
judge_kernel_stack (const CapsymStackBuilder *self, const CapsymPerfRecord *record)
{
  const CapsymPerfSample *sample = &record->sample;

  if (is_chain_full (self, sample) || self->depth == CAPSYM_MAX_STACK_DEPTH)
    return CAPSYM_STACK_END_CUT;
  return capsym_perf_record_get_marker (record) == CAPSYM_MARKER_KERNEL && sample->n_addresses > 0
                 && !sample->omits_user_frames && sample->regs_abi == PERF_SAMPLE_REGS_ABI_NONE
             ? CAPSYM_STACK_END_WHOLE
             : CAPSYM_STACK_END_UNKNOWN;
}

/* Replaces the user addresses from @first on, if the sample came with an interpreter's frames. */
static CapsymStackEnd
add_script_frames (CapsymStackBuilder *self, const CapsymPerfRecord *record,
                   const CapsymProcess *process, guint first, CapsymStackEnd end)
{
  const GArray *frames
      = record->time == self->script_time
            ? g_hash_table_lookup (self->script_frames, GINT_TO_POINTER (record->tid))
            : NULL;
  g_autoptr (GArray) addresses = frames != NULL ? capsym_script_frames_insert (
                                     frames, capsym_unwinder_get_walk (self->options.unwinder),
                                     process, end == CAPSYM_STACK_END_CUT)
                                                : NULL;

  if (addresses == NULL)
    return end;

  self->depth = first;
  for (guint i = 0; i < addresses->len; i++)
    push (self, g_array_index (addresses, guint64, i));

  /* Where frames were left out, so are their callers. */
  if (frames->len < CAPSYM_MAX_SCRIPT_FRAMES)
    return first + addresses->len > CAPSYM_MAX_STACK_DEPTH ? CAPSYM_STACK_END_CUT : end;
  while (self->depth > first + 1 && !capsym_address_is_jitmap (self->stack[self->depth - 1]))
    self->depth--;
  return CAPSYM_STACK_END_CUT;
}

static CapsymStackEnd
push_callers (CapsymStackBuilder *self, const CapsymPerfRecord *record,
              const CapsymUserState *state)
{
  const CapsymUnwindRequest request = { capsym_live_processes_get (self->options.maps, record->pid),
                                        record->tid,
                                        self->options.store != NULL ? record->time : 0,
                                        self->options.joins,
                                        *state,
                                        record->time };
  CapsymStackEnd end;
  const guint count
      = capsym_unwinder_unwind (self->options.unwinder, &request, self->stack + self->depth,
                                CAPSYM_MAX_STACK_DEPTH - self->depth, &end);

  const guint first = self->depth - 1;

  self->depth += count;

  /* Nobody asked for the callers of such a sample, so they do not count as lost. */
  if (state->stack.at == NULL
      && (record->sample.n_addresses == 0 || record->sample.omits_user_frames))
    return CAPSYM_STACK_END_UNKNOWN;
  return add_script_frames (self, record, request.process, first, end);
}

static CapsymStackEnd
push_user_frames (CapsymStackBuilder *self, const CapsymPerfRecord *record, CapsymCursor chain)
{
  const CapsymPerfSample *sample = &record->sample;
  const guint n_chained = chain.left / 8;
  const guint64 first_chained = capsym_cursor_u64 (&chain);
  CapsymUserState state = { .pc = first_chained,
                            .is_32_bit = sample->regs_abi == PERF_SAMPLE_REGS_ABI_32,
                            .perf_mask = is_of_host (record) ? sample->regs_mask : 0,
                            .registers = sample->regs,
                            .stack = sample->stack,
                            .chain = chain,
                            .is_chain_full = is_chain_full (self, sample) };

  if (!take_pc_from_registers (self, &state) && n_chained == 0)
    return judge_kernel_stack (self, record);

  /* perf asks for no chain where it copies stacks; a copy shows as well that there are callers. */
  const CapsymSampledProgram program = capsym_perf_tasks_judge_sample (
      self->tasks, record->pid, capsym_perf_record_get_marker (record) == CAPSYM_MARKER_KERNEL,
      state.pc, MAX (n_chained, 1 + (sample->stack.left > 0)));
  if (program != CAPSYM_PROGRAM_BEFORE_RECORDING)
    {
      push (self, CAPSYM_MARKER_USER);
      push (self, state.pc);
    }
  if (program == CAPSYM_PROGRAM_CURRENT)
    return push_callers (self, record, &state);

  /* Inside execve() the old stack is gone, so the thread has no callers left to find. */
  if (program == CAPSYM_PROGRAM_BEFORE_EXEC)
    capsym_note_write (capsym_note_new (), self->options.writer, CAPSYM_NOTE_IN_EXEC, record->time,
                       record->pid);
  return CAPSYM_STACK_END_WHOLE;
}

CapsymPerfStack
capsym_stack_builder_build (CapsymStackBuilder *self, const CapsymPerfRecord *record)
{
  const CapsymPerfSample *sample = &record->sample;
  CapsymCursor chain = sample->addresses;

  self->depth = 0;
  push_kernel_frames (self, &chain, capsym_perf_record_get_marker (record));
  if (self->depth == 0 && chain.left == 0 && sample->has_ip)
    {
      chain = capsym_cursor (&sample->ip, sizeof sample->ip, FALSE);
      push_kernel_frames (self, &chain, capsym_perf_record_get_marker (record));
    }

  const CapsymStackEnd end = push_user_frames (self, record, chain);
  return (CapsymPerfStack){ self->stack, self->depth, end };
}

static void
keep_script_frames (CapsymStackBuilder *self, const CapsymPerfRecord *record)
{
  GArray *frames = g_array_new (FALSE, FALSE, sizeof (CapsymScriptFrame));

  if (record->time > self->script_time)
    g_hash_table_remove_all (self->script_frames);
  self->script_time = record->time + 1;
  g_array_append_vals (frames, record->data.at, record->data.left / sizeof (CapsymScriptFrame));
  g_hash_table_insert (self->script_frames, GINT_TO_POINTER (record->tid), frames);
}

void
capsym_stack_builder_notice (CapsymStackBuilder *self, const CapsymPerfRecord *record)
{
  if (record->type == CAPSYM_RECORD_SCRIPT_FRAMES)
    keep_script_frames (self, record);
  else if (record->type == PERF_RECORD_FORK)
    capsym_unwinder_add_thread (self->options.unwinder, record->pid, record->tid,
                                record->parent.tid);
  else if (record->type == PERF_RECORD_EXIT
           || (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC)))
    capsym_unwinder_forget_thread (self->options.unwinder, record->pid, record->tid);
}
