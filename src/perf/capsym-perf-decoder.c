/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/capsym-perf-decoder-private.h"

#include "capture/capsym-note-private.h"
#include "capture/capsym-stack-private.h"
#include "capture/capsym-writer-private.h"
#include "files/capsym-moved-text-private.h"
#include "perf/capsym-stack-builder-private.h"
#include "perf/capsym-thread-stacks-private.h"
#include "process/capsym-map-kind-private.h"
#include "resolve/kernel/capsym-kernel-notes-private.h"

#define HUGE_PAGE_SIZE (2 * CAPSYM_MIB)

/* perf gives this to the fork records that it makes up for what was already running. */
#define MISC_MADE_UP_FORK (1 << 13)

struct _CapsymPerfDecoder
{
  CapsymPerfDecoderOptions options;
  CapsymPerfTasks *tasks;
  CapsymStackBuilder *stacks;
  CapsymThreadStacks *thread_stacks;
  CapsymPerfTotals totals;
};

CapsymPerfDecoder *
capsym_perf_decoder_new (const CapsymPerfDecoderOptions *options)
{
  CapsymPerfDecoder *self = g_new0 (CapsymPerfDecoder, 1);
  self->options = *options;
  self->tasks = capsym_perf_tasks_new (options->maps);
  self->stacks = capsym_stack_builder_new (options, self->tasks);
  self->thread_stacks = capsym_thread_stacks_new ();
  return self;
}

void
capsym_perf_decoder_free (CapsymPerfDecoder *self)
{
  capsym_stack_builder_free (self->stacks);
  capsym_perf_tasks_free (self->tasks);
  capsym_thread_stacks_free (self->thread_stacks);
  g_free (self);
}

static void
add_sample (CapsymPerfDecoder *self, const CapsymPerfRecord *record)
{
  const CapsymPerfSample *sample = &record->sample;
  const CapsymPerfStack stack = capsym_stack_builder_build (self->stacks, record);

  if (self->options.thread_states != NULL)
    capsym_thread_states_add (self->options.thread_states, record, &stack);
  if (sample->event_id >= CAPSYM_MAX_EVENTS)
    return;

  self->totals.n_whole += stack.end == CAPSYM_STACK_END_WHOLE;
  self->totals.n_joined += stack.end == CAPSYM_STACK_END_JOINED;
  self->totals.n_cut += stack.end == CAPSYM_STACK_END_CUT;

  /* A task that has been reaped has pid -1, which Sysprof 45 and later cannot take. */
  capsym_writer_write_sample (
      self->options.writer,
      &(CapsymNewSample){ .time = record->time,
                          .cpu = record->cpu,
                          .pid = MAX (record->pid, 0),
                          .tid = MAX (record->tid, 0),
                          .addresses = stack.addresses,
                          .n_addresses = stack.depth,
                          .stack_end = stack.end,
                          .event_id = sample->event_id,
                          .has_weight = sample->period != 0,
                          .weight = sample->period,
                          .duration_ns = sample->duration_ns,
                          .data_address = self->options.keeps_data ? sample->data_address : 0 });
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

  if (!(record->mmap.is_executable || self->options.keeps_data)
      || capsym_perf_record_get_marker (record) != CAPSYM_MARKER_USER || is_moved_text (self, &map))
    return;
  if (record->mmap.is_executable && self->options.store != NULL)
    capsym_file_store_complete_map (self->options.store, &map);
  if (record->mmap.is_executable)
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
  if (self->options.kernel_watch != NULL && record->ksymbol.is_bpf)
    capsym_kernel_watch_note_bpf (self->options.kernel_watch, record->time, symbol.start,
                                  symbol.end, record->ksymbol.is_gone);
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
  capsym_stack_builder_notice (self->stacks, record);
  if (self->options.keeps_data && record->pid > 0)
    capsym_thread_stacks_notice (self->thread_stacks, record, self->options.writer);
  if (self->options.thread_states != NULL && record->type != PERF_RECORD_SAMPLE)
    capsym_thread_states_add (self->options.thread_states, record, NULL);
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
