/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What can be done with stacks that have their samples, without reading the capture again. */
#include "profile/capsym-stacks-private.h"

/* How many items ahead of a loop scattered memory is fetched. */
#define AHEAD 24

typedef struct
{
  guint64 weight;
  guint64 count;
  double squares;
} Sums;

static int
compare_samples (gconstpointer a, gconstpointer b)
{
  const CapsymTimedSample *left = a, *right = b;

  return left->time != right->time       ? CAPSYM_COMPARE (left->time, right->time)
         : left->thread != right->thread ? CAPSYM_COMPARE (left->thread, right->thread)
         : left->row != right->row       ? CAPSYM_COMPARE (left->row, right->row)
                                         : CAPSYM_COMPARE (left->weight, right->weight);
}

void
capsym_stacks_sort_samples (const CapsymStacks *self)
{
  g_array_sort (self->samples, compare_samples);
}

static gboolean *
find_taken_threads (const CapsymStacks *self, const CapsymFilter *filter)
{
  gboolean *is_taken = g_new (gboolean, self->threads->len);

  for (guint i = 0; i < self->threads->len; i++)
    {
      const CapsymTask *thread = capsym_stacks_get_thread (self, i);

      is_taken[i] = capsym_filter_takes_thread (filter, thread->pid, thread->tid,
                                                thread->process_name, thread->thread_name);
    }
  return is_taken;
}

/* NULL without a focus. Each function has one frame, of the same index. */
static guint8 *
find_focused_stacks (const CapsymStacks *self, const CapsymFilter *filter)
{
  if (filter->focus == NULL)
    return NULL;

  g_autofree guint8 *is_focus = g_new (guint8, self->functions->len);

  for (guint i = 0; i < self->functions->len; i++)
    {
      const CapsymProfileFunction *function = capsym_stacks_get_function (self, i);

      is_focus[i] = capsym_filter_is_focus (filter, function->name, function->module);
    }
  return capsym_stacks_find_holders (self, is_focus);
}

/* Returns the sums by row of @self, and adds to the totals of @narrow. */
static Sums *
sum_samples (const CapsymStacks *self, const CapsymFilter *filter, gint64 begin_time,
             CapsymStacks *narrow)
{
  g_autofree gboolean *is_taken = find_taken_threads (self, filter);
  g_autofree guint8 *has_focus = find_focused_stacks (self, filter);
  Sums *sums = g_new0 (Sums, self->rows->len);

  for (guint i = 0; i < self->samples->len; i++)
    {
      CapsymTimedSample sample = *capsym_stacks_get_sample (self, i);
      CapsymSample part = { sample.time, capsym_stacks_get_thread (self, sample.thread)->pid,
                            .weight = sample.weight, .duration_ns = sample.duration_ns };

      __builtin_prefetch (
          &sums[capsym_stacks_get_sample (self, MIN (i + AHEAD, self->samples->len - 1))->row]);
      if (!is_taken[sample.thread] || !capsym_metric_clip (&self->metric, filter, begin_time, &part)
          || (has_focus != NULL && !has_focus[capsym_stacks_get_row (self, sample.row)->stack]))
        continue;
      sample.weight = part.weight;
      capsym_stacks_add_to_totals (narrow, &sample, 0);
      capsym_weight_add (&sums[sample.row].weight, part.weight);
      sums[sample.row].count++;
      sums[sample.row].squares += (double)part.weight * (double)part.weight;
    }
  return sums;
}

/* Room that is never used costs no memory, and the array is never moved. */
static void
empty (GArray **array, guint room)
{
  const guint element_size = g_array_get_element_size (*array);

  g_array_unref (*array);
  *array = g_array_sized_new (FALSE, FALSE, element_size, room);
}

CapsymStacks *
capsym_stacks_narrow (const CapsymStacks *self, const CapsymFilter *filter, gint64 begin_time)
{
  CapsymStacks *narrow = capsym_stacks_share (self);

  empty (&narrow->samples, 0);
  if (!capsym_filter_chooses_samples (filter))
    return narrow;

  narrow->total = 0;
  narrow->ends = (CapsymStackEnds){ 0 };
  narrow->waits = (CapsymWaitTotals){ 0 };
  empty (&narrow->stacks, self->stacks->len);
  empty (&narrow->rows, self->rows->len);

  g_autofree Sums *sums = sum_samples (self, filter, begin_time, narrow);
  g_autofree guint32 *new_ids = g_new0 (guint32, self->stacks->len);

  /* At first, `new_ids` says whether a stack is left. */
  for (guint i = 0; i < self->rows->len; i++)
    if (sums[i].count > 0)
      new_ids[capsym_stacks_get_row (self, i)->stack] = TRUE;
  for (guint i = 0; i < self->stacks->len; i++)
    if (new_ids[i])
      {
        const CapsymStack *stack = capsym_stacks_get_stack (self, i);

        new_ids[i] = narrow->stacks->len;
        g_array_append_vals (narrow->stacks, &(CapsymStack){ stack->frames, stack->depth }, 1);
      }
  for (guint i = 0; i < self->rows->len; i++)
    if (sums[i].count > 0)
      {
        const CapsymTaskStack *old = capsym_stacks_get_row (self, i);
        const CapsymTaskStack row
            = { old->task, new_ids[old->stack], sums[i].weight, sums[i].count, sums[i].squares };

        g_array_append_val (narrow->rows, row);
      }
  for (guint i = 0; i < narrow->rows->len; i++)
    {
      const CapsymTaskStack *row = capsym_stacks_get_row (narrow, i);
      CapsymStack *stack = &g_array_index (narrow->stacks, CapsymStack, row->stack);

      __builtin_prefetch (
          capsym_stacks_get_stack (narrow, row[MIN (AHEAD, narrow->rows->len - 1 - i)].stack));
      capsym_weight_add (&stack->weight, row->weight);
      stack->count += row->count;
    }
  return narrow;
}
