/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-stack-counter-private.h"

#include "process/capsym-name-history-private.h"

#define LEFT_OUT G_MAXUINT32
#define NO_METRIC G_MAXUINT

G_STATIC_ASSERT (CAPSYM_SAMPLE_BATCH_SIZE <= CAPSYM_INTERNER_BATCH_SIZE);

/* The names are raw, or NULL. The process table keeps them, so their addresses stand for them. */
typedef struct
{
  const char *process_name;
  const char *thread_name;
  gint32 pid;
  gint32 tid;
  gsize metric;
} Thread;

void
capsym_stack_counter_init (CapsymStackCounter *self, CapsymSymbolizer *symbolizer,
                           const CapsymFilter *filter, const GArray *metrics,
                           CapsymStackDetail detail)
{
  const CapsymEventTable *table = &symbolizer->capture->event_table;

  *self = (CapsymStackCounter){
    .filter = filter,
    .metrics = (const CapsymMetric *)metrics->data,
    .event_metrics = g_new (guint, table->events->len + 1),
    .thread_tasks = g_array_new (FALSE, FALSE, sizeof (guint32)),
    .shown_threads = g_array_new (FALSE, FALSE, sizeof (CapsymTask)),
    .samples = g_array_new (FALSE, FALSE, sizeof (CapsymTimedSample)),
    .names = g_string_chunk_new (1024),
    .rows = g_array_new (FALSE, FALSE, sizeof (CapsymTaskStack)),
    .words = g_array_new (FALSE, FALSE, sizeof (guint32)),
  };
  for (guint i = 0; i <= table->events->len; i++)
    self->event_metrics[i] = NO_METRIC;
  for (guint i = 0; i < metrics->len; i++)
    self->event_metrics[self->metrics[i].event->index] = i;
  self->wall_metric = table->wall != NULL ? self->event_metrics[table->wall->index] : NO_METRIC;
  capsym_stack_namer_init (&self->namer, symbolizer,
                           detail | (filter->inlines ? CAPSYM_DETAIL_LINE : 0));
}

void
capsym_stack_counter_finish (CapsymStackCounter *self)
{
  capsym_address_cache_clear (&self->namer.cache);
  capsym_interner_clear (&self->pairs);
}

void
capsym_stack_counter_clear (CapsymStackCounter *self)
{
  capsym_stack_namer_clear (&self->namer);
  capsym_interner_clear (&self->threads);
  capsym_interner_clear (&self->tasks);
  capsym_interner_clear (&self->stacks);
  capsym_interner_clear (&self->pairs);
  g_free (self->event_metrics);
  g_array_unref (self->thread_tasks);
  g_array_unref (self->shown_threads);
  g_clear_pointer (&self->samples, g_array_unref);
  g_array_unref (self->rows);
  g_array_unref (self->words);
  g_string_chunk_free (self->names);
}

static guint32
add_task (CapsymStackCounter *self, const Thread *thread)
{
  g_autofree char *process_name = capsym_dup_shown_name (thread->process_name, thread->pid);
  g_autofree char *thread_name = capsym_dup_shown_name (thread->thread_name, thread->pid);

  CapsymTask task = { g_string_chunk_insert_const (self->names, process_name),
                      g_string_chunk_insert_const (self->names, thread_name), thread->pid,
                      thread->tid, thread->metric };

  g_array_append_val (self->shown_threads, task);
  if (!capsym_filter_takes_thread (self->filter, thread->pid, thread->tid, process_name,
                                   thread_name))
    return LEFT_OUT;
  if ((self->namer.detail & CAPSYM_DETAIL_THREAD) != CAPSYM_DETAIL_THREAD)
    task = (CapsymTask){ self->namer.detail & CAPSYM_DETAIL_PROCESS ? task.process_name : "", "",
                         .metric = thread->metric };
  return capsym_interner_add (&self->tasks, &task, sizeof task);
}

static guint32
find_thread (CapsymStackCounter *self, const CapsymSample *sample, guint metric)
{
  const CapsymProcess *process
      = capsym_process_table_find (self->namer.symbolizer->processes, sample->pid, sample->time);
  const gboolean needs_thread_name
      = self->filter->comms->len > 0 || self->namer.detail & CAPSYM_DETAIL_SAMPLES
        || (self->namer.detail & CAPSYM_DETAIL_THREAD) == CAPSYM_DETAIL_THREAD;
  Thread thread = { .pid = sample->pid, .tid = sample->tid, .metric = metric };

  /* A pool's thread is often named by its creator when it is waiting already. */
  const gint64 name_time = capsym_sample_get_last_time (sample);

  if (process != NULL)
    thread.process_name = capsym_process_get_name (process, name_time);
  if (process != NULL && needs_thread_name)
    thread.thread_name = capsym_process_get_thread_name (process, sample->tid, name_time);

  const guint id = capsym_interner_add (&self->threads, &thread, sizeof thread);

  if (id == self->thread_tasks->len)
    g_array_append_vals (self->thread_tasks, &(guint32){ add_task (self, &thread) }, 1);
  return id;
}

/* Puts the word with each sample's stack end before the locations in its key. */
static void
add_stack_ends (CapsymStackCounter *self, const CapsymSample *samples, guint n_samples,
                CapsymInternerKey *keys)
{
  guint n_words = n_samples;

  for (guint i = 0; i < n_samples; i++)
    n_words += keys[i].size / sizeof (guint32);

  guint32 *next = &g_array_index (g_array_set_size (self->words, n_words), guint32, 0);

  for (guint i = 0; i < n_samples; i++)
    {
      guint32 *key = next;

      key[0] = samples[i].stack_end + CAPSYM_N_STACK_ENDS * samples[i].event->spent;
      next = mempcpy (key + 1, keys[i].key, keys[i].size);
      keys[i] = (CapsymInternerKey){ key, keys[i].size + sizeof *key };
    }
}

/* Counts the samples for the metric of `wall`, or else each for that of its own event. */
static void
add_samples (CapsymStackCounter *self, const CapsymSample *samples, guint n_samples,
             gboolean for_wall)
{
  const gint64 begin_time = self->namer.symbolizer->capture->begin_time;
  CapsymTimedSample parts[CAPSYM_SAMPLE_BATCH_SIZE];
  CapsymSample taken[CAPSYM_SAMPLE_BATCH_SIZE];
  CapsymInternerKey keys[CAPSYM_SAMPLE_BATCH_SIZE];
  guint32 pairs[CAPSYM_SAMPLE_BATCH_SIZE][2];
  guint n_taken = 0;

  for (const CapsymSample *sample = samples; sample < samples + n_samples; sample++)
    {
      const guint metric = for_wall ? self->wall_metric : self->event_metrics[sample->event->index];
      CapsymSample part = *sample;

      if (metric == NO_METRIC)
        continue;
      part.weight = capsym_metric_weigh (&self->metrics[metric], sample);
      if (!capsym_metric_clip (&self->metrics[metric], self->filter, begin_time, &part))
        continue;

      const guint32 thread = find_thread (self, sample, metric);

      parts[n_taken]
          = (CapsymTimedSample){ part.time,         part.weight,          part.duration_ns,
                                 sample->stack_end, sample->event->spent, .thread = thread };
      if ((pairs[n_taken][0] = g_array_index (self->thread_tasks, guint32, thread)) != LEFT_OUT)
        taken[n_taken++] = *sample;
    }
  if (n_taken == 0)
    return;

  capsym_stack_namer_read (&self->namer, taken, n_taken, keys);
  add_stack_ends (self, taken, n_taken, keys);
  capsym_interner_add_batch (&self->stacks, keys, n_taken);
  for (guint i = 0; i < n_taken; i++)
    {
      pairs[i][1] = keys[i].id;
      keys[i] = (CapsymInternerKey){ pairs[i], sizeof pairs[i], keys[i].id };
    }
  if (self->namer.detail & CAPSYM_DETAIL_PROCESS)
    capsym_interner_add_batch (&self->pairs, keys, n_taken);

  for (guint i = 0; i < n_taken; i++)
    if (keys[i].id == self->rows->len)
      g_array_append_vals (self->rows, &(CapsymTaskStack){ pairs[i][0], pairs[i][1] }, 1);
    else
      __builtin_prefetch (&g_array_index (self->rows, CapsymTaskStack, keys[i].id));
  for (guint i = 0; i < n_taken; i++)
    {
      CapsymTaskStack *row = &g_array_index (self->rows, CapsymTaskStack, keys[i].id);
      capsym_weight_add (&row->weight, parts[i].weight);
      row->count++;
      row->squares += (double)parts[i].weight * (double)parts[i].weight;
      parts[i].row = keys[i].id;
    }
  if (self->namer.detail & CAPSYM_DETAIL_SAMPLES)
    g_array_append_vals (self->samples, parts, n_taken);
}

void
capsym_stack_counter_add (CapsymStackCounter *self, const CapsymSample *samples, guint n_samples)
{
  add_samples (self, samples, n_samples, FALSE);
  if (self->wall_metric != NO_METRIC)
    add_samples (self, samples, n_samples, TRUE);
}
