#include "perf/capsym-perf-decoder-private.h"

#include "capture/capsym-note-private.h"
#include "capture/capsym-stack-private.h"
#include "files/capsym-moved-text-private.h"
#include "perf/capsym-perf-tasks-private.h"
#include "process/capsym-map-kind-private.h"
#include "resolve/kernel/capsym-kernel-notes-private.h"

/* Sysprof 45 and later drop a deeper stack altogether. */
#define MAX_STACK_DEPTH 1024

#define HUGE_PAGE_SIZE (2 * CAPSYM_MIB)

/* perf gives this to the fork records that it makes up for what was already running. */
#define MISC_MADE_UP_FORK (1 << 13)

struct _CapsymPerfDecoder
{
  CapsymPerfDecoderOptions options;
  CapsymPerfTasks *tasks;
  guint64 stack[MAX_STACK_DEPTH];
  guint depth;
  CapsymPerfTotals totals;
};

CapsymPerfDecoder *
capsym_perf_decoder_new (const CapsymPerfDecoderOptions *options)
{
  CapsymPerfDecoder *self = g_new0 (CapsymPerfDecoder, 1);
  self->options = *options;
  self->tasks = capsym_perf_tasks_new (options->maps);
  return self;
}

void
capsym_perf_decoder_free (CapsymPerfDecoder *self)
{
  capsym_perf_tasks_free (self->tasks);
  g_free (self);
}

static void
push (CapsymPerfDecoder *self, guint64 address)
{
  if (self->depth < MAX_STACK_DEPTH)
    self->stack[self->depth++] = address;
}

static guint64
get_marker_of_mode (const CapsymPerfRecord *record)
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

/* Pushes the chain's addresses outside the host's user space, and leaves @chain at the rest. */
static void
push_kernel_frames (CapsymPerfDecoder *self, CapsymCursor *chain, guint64 marker)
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
get_unwinding_start (const CapsymPerfDecoder *self, const CapsymPerfRecord *record,
                     const CapsymUserState *state, guint64 *pc)
{
  const guint64 marker = get_marker_of_mode (record);

  return self->options.unwinder != NULL && record->sample.regs_abi != PERF_SAMPLE_REGS_ABI_NONE
         && state->stack.at != NULL
         && (marker == CAPSYM_MARKER_USER || marker == CAPSYM_MARKER_KERNEL)
         && capsym_unwinder_get_pc (self->options.unwinder, state, pc) && *pc != 0;
}

static void
push_callers (CapsymPerfDecoder *self, gint32 pid, const CapsymUserState *state, gboolean unwinds)
{
  const CapsymProcess *process = capsym_live_processes_get (self->options.maps, pid);
  guint64 *callers = self->stack + self->depth;
  const guint room = MAX_STACK_DEPTH - self->depth;
  const guint count
      = unwinds ? capsym_unwinder_unwind (self->options.unwinder, state, process, callers, room)
                : capsym_follow_chain (state->chain, process, callers, room);

  self->depth += count;
  self->totals.n_user_stacks++;
  self->totals.n_short_stacks += !unwinds && (count == 0 || (count == 1 && state->chain.left > 8));
}

static void
push_user_frames (CapsymPerfDecoder *self, const CapsymPerfRecord *record, CapsymCursor chain)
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
      self->tasks, record->pid, get_marker_of_mode (record) == CAPSYM_MARKER_KERNEL, address,
      MAX (n_chained, 1 + (sample->stack.left > 0)));
  if (program == CAPSYM_PROGRAM_BEFORE_RECORDING)
    return;

  push (self, CAPSYM_MARKER_USER);
  push (self, address);

  /* Inside execve() the old stack is gone, so its callers would be read from the new program. */
  if (program == CAPSYM_PROGRAM_BEFORE_EXEC)
    capsym_note_write (capsym_note_new (), self->options.writer, CAPSYM_NOTE_IN_EXEC, record->time,
                       record->pid);
  else
    push_callers (self, record->pid, &state, unwinds);
}

static void
add_sample (CapsymPerfDecoder *self, const CapsymPerfRecord *record)
{
  const CapsymPerfSample *sample = &record->sample;
  CapsymCursor chain = sample->addresses;

  self->depth = 0;
  push_kernel_frames (self, &chain, get_marker_of_mode (record));
  if (self->depth == 0 && chain.left == 0 && sample->has_ip)
    {
      chain = capsym_cursor (&sample->ip, sizeof sample->ip, FALSE);
      push_kernel_frames (self, &chain, get_marker_of_mode (record));
    }
  push_user_frames (self, record, chain);

  /* A task that has been reaped has pid -1, which Sysprof 45 and later cannot take. */
  if (sample->period == 0)
    capsym_writer_add_sample (self->options.writer, record->time, record->cpu, MAX (record->pid, 0),
                              MAX (record->tid, 0), self->stack, self->depth);
  else
    capsym_writer_add_event_sample (self->options.writer, sample->event_id, sample->period,
                                    record->time, record->cpu, MAX (record->pid, 0),
                                    MAX (record->tid, 0), self->stack, self->depth);
}

/* A library's place may be taken by a JIT once it is closed; a program's cannot be. */
static gboolean
is_moved_text (CapsymPerfDecoder *self, const CapsymMap *map)
{
  const CapsymMap *old = capsym_map_may_be_moved_text (map) ? capsym_process_find_current_map (
                             capsym_live_processes_get (self->options.maps, map->pid), map->start)
                                                            : NULL;
  if (old == NULL || capsym_map_get_kind (old) != CAPSYM_MAP_FILE
      || map->end > capsym_address_add (old->end, HUGE_PAGE_SIZE))
    return FALSE;

  CapsymHeldFile *held
      = self->options.store != NULL ? capsym_file_store_find (self->options.store, old) : NULL;
  g_autoptr (CapsymFile) file = held != NULL ? capsym_held_file_open (held) : NULL;
  CapsymMap overlap = *map;
  overlap.end = MIN (map->end, old->end);
  const CapsymTextComparison verdict
      = file != NULL
            ? capsym_moved_text_compare (&overlap, file, map->start - old->start + old->file_offset)
            : CAPSYM_TEXT_UNKNOWN;
  return verdict == CAPSYM_TEXT_SAME
         || (verdict == CAPSYM_TEXT_UNKNOWN
             && capsym_perf_tasks_is_main_program (self->tasks, map->pid, old));
}

static void
add_map (CapsymPerfDecoder *self, const CapsymPerfRecord *record)
{
  CapsymMap map = record->mmap.map;

  if (!record->mmap.is_executable || get_marker_of_mode (record) != CAPSYM_MARKER_USER
      || is_moved_text (self, &map))
    return;
  if (self->options.store != NULL)
    capsym_file_store_complete_map (self->options.store, &map);
  capsym_perf_tasks_add_map (self->tasks, &map);
  capsym_writer_add_map (self->options.writer, &map);
}

static void
add_comm (CapsymPerfDecoder *self, const CapsymPerfRecord *record)
{
  CapsymWriter *writer = self->options.writer;
  const char *command_line = record->comm;

  if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
    {
      capsym_perf_tasks_exec (self->tasks, record->pid);
      capsym_note_write (capsym_note_new (), writer, CAPSYM_NOTE_EXEC, record->time, record->pid);
      if (record->pid == self->options.command_pid && self->options.command_line != NULL)
        command_line = g_steal_pointer (&self->options.command_line);
    }
  if (record->tid == record->pid)
    capsym_writer_add_process (writer, record->time, record->pid, command_line);
  capsym_note_write_thread (writer, record->time, record->pid, record->tid, record->comm);
}

static void
add_fork (CapsymPerfDecoder *self, const CapsymPerfRecord *record)
{
  if ((record->misc & MISC_MADE_UP_FORK) && record->pid != record->parent.pid)
    return;

  capsym_perf_tasks_fork (self->tasks, record->time, record->parent.pid, record->pid);
  if (record->pid != record->parent.pid)
    capsym_writer_add_fork (self->options.writer, record->time, MAX (record->parent.pid, 0),
                            record->pid);

  /* A new thread inherits its creator's name. For a fork by a main thread, the fork frame says so.
   */
  if (record->parent.tid > 0
      && (record->pid == record->parent.pid || record->parent.tid != record->parent.pid))
    capsym_note_write_new_thread (self->options.writer, record->time, record->pid, record->tid,
                                  record->parent.tid);
}

static void
add_ksymbol (CapsymPerfDecoder *self, const CapsymPerfRecord *record)
{
  const CapsymKernelSymbol symbol
      = { record->ksymbol.address,
          capsym_address_add (record->ksymbol.address, record->ksymbol.size), record->ksymbol.name,
          record->ksymbol.is_bpf ? CAPSYM_BPF_MODULE : "trampolines" };

  capsym_kernel_write_symbol_note (self->options.writer, record->time, &symbol,
                                   record->ksymbol.is_gone);
  if (self->options.kernel_watch != NULL)
    capsym_kernel_watch_add_known (self->options.kernel_watch, record->ksymbol.address,
                                   record->ksymbol.size);
}

static void
add_lost (CapsymPerfDecoder *self, const CapsymPerfRecord *record)
{
  GString *note = capsym_note_new ();
  capsym_note_add_number (note, "count", record->n_lost);
  capsym_note_write (note, self->options.writer, CAPSYM_NOTE_LOST, record->time, -1);
}

void
capsym_perf_decoder_add (CapsymPerfDecoder *self, const CapsymPerfRecord *record)
{
  if (record->type == PERF_RECORD_SAMPLE)
    add_sample (self, record);
  else if (record->type == PERF_RECORD_KSYMBOL)
    add_ksymbol (self, record);
  else if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
    add_lost (self, record);

  /* Pid 0 is every process outside our pid namespace, so nothing can be kept about it. */
  else if (record->pid <= 0)
    return;
  else if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
    add_map (self, record);
  else if (record->type == PERF_RECORD_COMM)
    add_comm (self, record);
  else if (record->type == PERF_RECORD_FORK)
    add_fork (self, record);
  else if (record->type == PERF_RECORD_EXIT)
    {
      capsym_perf_tasks_exit (self->tasks, record->time, record->pid, record->tid);
      if (record->tid == record->pid)
        capsym_writer_add_exit (self->options.writer, record->time, record->pid);
    }
}

CapsymPerfTotals
capsym_perf_decoder_get_totals (const CapsymPerfDecoder *self)
{
  return self->totals;
}
