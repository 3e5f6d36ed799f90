/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edit/capsym-sample-trimmer-private.h"

#include "process/capsym-name-history-private.h"

struct _CapsymSampleTrimmer
{
  CapsymSymbolizer *symbolizer;
  const CapsymFilter *filter;
  GArray *addresses; /* has room from the start, since a sample's addresses are never NULL */
};

static const guint64 markers[CAPSYM_N_CONTEXTS] = {
  [CAPSYM_CONTEXT_USER] = CAPSYM_MARKER_USER,
  [CAPSYM_CONTEXT_KERNEL] = CAPSYM_MARKER_KERNEL,
  [CAPSYM_CONTEXT_GUEST_KERNEL] = CAPSYM_MARKER_GUEST_KERNEL,
  [CAPSYM_CONTEXT_GUEST_USER] = CAPSYM_MARKER_GUEST_USER,
  [CAPSYM_CONTEXT_HYPERVISOR] = CAPSYM_MARKER_HYPERVISOR,
};

CapsymSampleTrimmer *
capsym_sample_trimmer_new (CapsymSymbolizer *symbolizer, const CapsymFilter *filter)
{
  CapsymSampleTrimmer *self = g_new (CapsymSampleTrimmer, 1);

  *self = (CapsymSampleTrimmer){ symbolizer, filter,
                                 g_array_sized_new (FALSE, FALSE, sizeof (guint64), 1) };
  return self;
}

void
capsym_sample_trimmer_free (CapsymSampleTrimmer *self)
{
  g_array_unref (self->addresses);
  g_free (self);
}

static gboolean
takes_thread (const CapsymFilter *filter, const CapsymKeptSample *kept)
{
  const gint32 pid = kept->sample.pid;

  if (filter->comms->len == 0)
    return capsym_filter_takes_thread (filter, pid, kept->sample.tid, NULL, NULL);

  g_autofree char *process_name = capsym_dup_shown_name (kept->process_name, pid);
  g_autofree char *thread_name = capsym_dup_shown_name (kept->thread_name, pid);
  return capsym_filter_takes_thread (filter, pid, kept->sample.tid, process_name, thread_name);
}

static CapsymStackWalk
start_walk (const CapsymSampleTrimmer *self, const CapsymSample *sample)
{
  return capsym_stack_walk (sample->addresses, sample->n_addresses,
                            capsym_symbolizer_get_kernel_range (self->symbolizer));
}

static gboolean
has_focus (const CapsymSampleTrimmer *self, const CapsymSample *sample)
{
  g_autoptr (GArray) stack = capsym_symbolizer_name_stack (self->symbolizer, sample);

  for (guint i = 0; i < stack->len; i++)
    {
      const CapsymSymbolized found = g_array_index (stack, CapsymSymbolized, i);
      const CapsymModule *module = found.function->module;

      if (capsym_filter_is_focus (self->filter, found.function->name, module))
        return TRUE;
      for (const CapsymLine *line = self->filter->inlines ? found.line : NULL;
           line != NULL && line->caller != NULL; line = line->caller)
        if (capsym_filter_is_focus (self->filter, line->inlined, module))
          return TRUE;
    }
  return FALSE;
}

/* A stack is named as of its sample's start. If code was replaced during a wait, the wait's start
 * must not move past that. */
static void
hold_back_start (const CapsymSampleTrimmer *self, const CapsymSample *original,
                 CapsymKeptSample *kept)
{
  CapsymStackWalk walk = start_walk (self, original);
  gint64 time = MIN (kept->sample.time, kept->process->until);
  CapsymAddress address;
  CapsymSymbolized found;

  while (capsym_stack_walk_next (&walk, &address))
    {
      capsym_symbolizer_lookup (self->symbolizer, original->pid, original->time, address, &found);
      time = MIN (time, found.span.until);
    }
  time = MAX (time, original->time);
  kept->sample.duration_ns += capsym_time_between (time, kept->sample.time);
  kept->sample.time = time;
}

/* A thread is named as of its sample's end. If it was renamed during a wait, the wait's end must
 * not move back past that. */
static void
hold_back_end (const CapsymSample *original, CapsymKeptSample *kept)
{
  const gint64 time = capsym_sample_get_last_time (&kept->sample);

  if (capsym_process_get_name (kept->process, time) != kept->process_name
      || capsym_process_get_thread_name (kept->process, original->tid, time) != kept->thread_name)
    kept->sample.duration_ns
        = original->duration_ns - capsym_time_between (original->time, kept->sample.time);
}

/* Returns FALSE if the stack had frames and has none left. */
static gboolean
remove_hidden_frames (CapsymSampleTrimmer *self, CapsymSample *sample)
{
  CapsymStackWalk walk = start_walk (self, sample);
  CapsymContext context = CAPSYM_N_CONTEXTS;
  gboolean had_frames = FALSE;
  CapsymAddress address;
  CapsymSymbolized found;

  g_array_set_size (self->addresses, 0);
  while (capsym_stack_walk_next (&walk, &address))
    {
      had_frames = TRUE;
      capsym_symbolizer_lookup (self->symbolizer, sample->pid, sample->time, address, &found);
      if (capsym_filter_hides (self->filter, found.function->name, found.function->module))
        continue;

      /* The address after a marker is taken as exact, so a return address there steps back. */
      if (address.context != context
          || (!address.is_return && !capsym_address_is_jitmap (address.address)))
        {
          g_array_append_val (self->addresses, markers[address.context]);
          address.address = capsym_address_get_target (address);
        }
      context = address.context;
      g_array_append_val (self->addresses, address.address);
    }
  sample->addresses = (const guint64 *)self->addresses->data;
  sample->n_addresses = self->addresses->len;
  return sample->n_addresses > 0 || !had_frames;
}

gboolean
capsym_sample_trimmer_take (CapsymSampleTrimmer *self, const CapsymSample *original,
                            CapsymKeptSample *kept)
{
  const gint64 name_time = capsym_sample_get_last_time (original);

  kept->sample = *original;
  kept->process
      = capsym_process_table_find (self->symbolizer->processes, original->pid, original->time);
  if (kept->process == NULL
      || !capsym_filter_clip (self->filter, self->symbolizer->capture->begin_time, &kept->sample)
      || (kept->sample.weight == 0 && original->weight > 0))
    return FALSE;

  kept->process_name = capsym_process_get_name (kept->process, name_time);
  kept->thread_name = capsym_process_get_thread_name (kept->process, original->tid, name_time);
  if (!takes_thread (self->filter, kept)
      || (self->filter->focus != NULL && !has_focus (self, original)))
    return FALSE;
  if (kept->sample.time != original->time)
    hold_back_start (self, original, kept);
  if (capsym_sample_get_last_time (&kept->sample) != name_time)
    hold_back_end (original, kept);

  /* A thread's time counts even if it has no frames to show. */
  return !capsym_filter_hides_frames (self->filter) || remove_hidden_frames (self, &kept->sample)
         || original->event->spent != CAPSYM_SPENT_UNKNOWN;
}
