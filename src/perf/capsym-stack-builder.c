#include "perf/capsym-stack-builder-private.h"

#include "capture/capsym-note-private.h"
#include "capture/capsym-stack-private.h"

/* Sysprof 45 and later drop a deeper stack altogether. */
#define MAX_STACK_DEPTH 1024

struct _CapsymStackBuilder
{
  CapsymPerfDecoderOptions options;
  CapsymPerfTasks *tasks;
  guint64 stack[MAX_STACK_DEPTH];
  guint depth;
};

CapsymStackBuilder *
capsym_stack_builder_new (const CapsymPerfDecoderOptions *options, CapsymPerfTasks *tasks)
{
  CapsymStackBuilder *self = g_new0 (CapsymStackBuilder, 1);
  self->options = *options;
  self->tasks = tasks;
  return self;
}

void
capsym_stack_builder_free (CapsymStackBuilder *self)
{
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
  if (self->depth < MAX_STACK_DEPTH)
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
          if (marker == CAPSYM_MARKER_KERNEL && self->options.kernel_watch != NULL)
            capsym_kernel_watch_notice (self->options.kernel_watch, address);
        }
      *chain = rest;
    }
}

/* Finds where the thread was, if its registers came with the sample and can be unwound. */
static gboolean
get_unwinding_start (const CapsymStackBuilder *self, const CapsymPerfRecord *record,
                     const CapsymUserState *state, guint64 *pc)
{
  const guint64 marker = capsym_perf_record_get_marker (record);

  return self->options.unwinder != NULL && record->sample.regs_abi != PERF_SAMPLE_REGS_ABI_NONE
         && state->stack.at != NULL
         && (marker == CAPSYM_MARKER_USER || marker == CAPSYM_MARKER_KERNEL)
         && capsym_unwinder_get_pc (self->options.unwinder, state, pc) && *pc != 0;
}

static void
push_callers (CapsymStackBuilder *self, gint32 pid, const CapsymUserState *state, gboolean unwinds,
              CapsymPerfTotals *totals)
{
  const CapsymProcess *process = capsym_live_processes_get (self->options.maps, pid);
  guint64 *callers = self->stack + self->depth;
  const guint room = MAX_STACK_DEPTH - self->depth;
  const guint count
      = unwinds ? capsym_unwinder_unwind (self->options.unwinder, state, process, callers, room)
                : capsym_follow_chain (state->chain, process, callers, room);

  self->depth += count;
  totals->n_user_stacks++;
  totals->n_short_stacks += !unwinds && (count == 0 || (count == 1 && state->chain.left > 8));
}

static void
push_user_frames (CapsymStackBuilder *self, const CapsymPerfRecord *record, CapsymCursor chain,
                  CapsymPerfTotals *totals)
{
  const CapsymPerfSample *sample = &record->sample;
  const guint n_chained = chain.left / 8;
  const guint64 first_chained = capsym_cursor_u64 (&chain);
  const CapsymUserState state = { sample->regs_abi == PERF_SAMPLE_REGS_ABI_32, sample->regs_mask,
                                  sample->regs, sample->stack, chain };
  guint64 pc = 0;
  const gboolean unwinds = get_unwinding_start (self, record, &state, &pc);
  if (n_chained == 0 && !unwinds)
    return;

  /* perf asks for no chain where it copies stacks; a copy shows as well that there are callers. */
  const guint64 address = unwinds ? pc : first_chained;
  const CapsymSampledProgram program = capsym_perf_tasks_judge_sample (
      self->tasks, record->pid, capsym_perf_record_get_marker (record) == CAPSYM_MARKER_KERNEL,
      address, MAX (n_chained, 1 + (sample->stack.left > 0)));
  if (program == CAPSYM_PROGRAM_BEFORE_RECORDING)
    return;

  push (self, CAPSYM_MARKER_USER);
  push (self, address);

  /* Inside execve() the old stack is gone, so its callers would be read from the new program. */
  if (program == CAPSYM_PROGRAM_BEFORE_EXEC)
    capsym_note_write (capsym_note_new (), self->options.writer, CAPSYM_NOTE_IN_EXEC, record->time,
                       record->pid);
  else
    push_callers (self, record->pid, &state, unwinds, totals);
}

CapsymPerfStack
capsym_stack_builder_build (CapsymStackBuilder *self, const CapsymPerfRecord *record,
                            CapsymPerfTotals *totals)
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
  push_user_frames (self, record, chain, totals);
  return (CapsymPerfStack){ self->stack, self->depth };
}
