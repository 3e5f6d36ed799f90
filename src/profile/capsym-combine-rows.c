/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Combines the counters' tasks, rows and samples, once their stacks have ids. */
#include "profile/capsym-combine-private.h"

#include "base/capsym-jobs-private.h"
#include "profile/capsym-wait-stack-private.h"

static gboolean
lacks_user_stack (const CapsymCounterResult *part, guint row)
{
  const CapsymCountedStack stack = capsym_stack_counter_get_stack (
      &part->counter, g_array_index (part->counter.rows, CapsymTaskStack, row).stack);

  return capsym_wait_stack_lacks_user_stack (&part->counter, &stack);
}

static void
add_to_totals (CapsymStacks *self, const CapsymCounterResult *part, guint index, guint metric)
{
  const CapsymTaskStack *row = &g_array_index (part->counter.rows, CapsymTaskStack, index);
  const CapsymCountedStack stack = capsym_stack_counter_get_stack (&part->counter, row->stack);
  const CapsymTimedSample sum = { .weight = row->weight,
                                  .end = stack.end,
                                  .spent = stack.spent,
                                  .lacks_user_stack = lacks_user_stack (part, index) };

  capsym_stacks_add_to_totals (self, &sum, metric);
}

/* Without tasks only sums are asked for, so the counters' stacks need no sorting or joining. */
static void
append_stacks (const CapsymStackCombiner *combiner)
{
  CapsymStacks *self = combiner->result;

  for (const CapsymCounterResult *part = combiner->parts;
       part < combiner->parts + combiner->n_parts; part++)
    for (guint i = 0; i < part->order->len; i++)
      {
        const guint id = g_array_index (part->order, CapsymSortItem, i).value;
        const CapsymStack *own = &g_array_index (part->stacks, CapsymStack, id);
        const CapsymTaskStack *row = &g_array_index (part->counter.rows, CapsymTaskStack, id);

        g_array_append_vals (self->stacks,
                             &(CapsymStack){ own->frames, own->depth, row->weight, row->count }, 1);
        add_to_totals (self, part, id, 0);
      }
}

typedef struct
{
  CapsymTask task;
  guint32 *id;
} OwnTask;

static int
compare_tasks (gconstpointer a, gconstpointer b)
{
  const CapsymTask *left = a, *right = b;
  const int order = strcmp (left->process_name, right->process_name);
  const int thread_order = strcmp (left->thread_name, right->thread_name);

  return order != 0                ? order
         : left->pid != right->pid ? CAPSYM_COMPARE (left->pid, right->pid)
         : left->tid != right->tid ? CAPSYM_COMPARE (left->tid, right->tid)
         : thread_order != 0       ? thread_order
                                   : CAPSYM_COMPARE (left->metric, right->metric);
}

static char *
keep_string (CapsymStacks *self, const char *string)
{
  g_ptr_array_add (self->strings, g_strdup (string));
  return self->strings->pdata[self->strings->len - 1];
}

/* Returns the array that will have the result's id for each of @tasks. */
static guint32 *
add_own_tasks (GArray *all, const CapsymTask *tasks, guint n_tasks)
{
  guint32 *ids = g_new (guint32, n_tasks);

  for (guint i = 0; i < n_tasks; i++)
    g_array_append_vals (all, &(OwnTask){ tasks[i], &ids[i] }, 1);
  return ids;
}

static void
number_tasks (CapsymStacks *self, GArray *all, GArray *distinct)
{
  g_array_sort (all, compare_tasks);
  for (guint i = 0; i < all->len; i++)
    {
      const OwnTask *own = &g_array_index (all, OwnTask, i);
      const CapsymTask *task = &own->task;

      if (i == 0 || compare_tasks (own - 1, own) != 0)
        g_array_append_vals (distinct,
                             &(CapsymTask){ keep_string (self, task->process_name),
                                            keep_string (self, task->thread_name), task->pid,
                                            task->tid, task->metric },
                             1);
      *own->id = distinct->len - 1;
    }
}

static void
combine_tasks (const CapsymStackCombiner *combiner)
{
  g_autoptr (GArray) tasks = g_array_new (FALSE, FALSE, sizeof (OwnTask));
  g_autoptr (GArray) threads = g_array_new (FALSE, FALSE, sizeof (OwnTask));

  for (CapsymCounterResult *part = combiner->parts; part < combiner->parts + combiner->n_parts;
       part++)
    {
      const CapsymStackCounter *counter = &part->counter;

      if (counter->tasks.n_keys > 0)
        part->task_ids = add_own_tasks (tasks, capsym_interner_get (&counter->tasks, 0),
                                        counter->tasks.n_keys);
      if (counter->samples->len > 0)
        part->thread_ids = add_own_tasks (threads, (const CapsymTask *)counter->shown_threads->data,
                                          counter->shown_threads->len);
    }
  number_tasks (combiner->result, tasks, combiner->result->tasks);
  number_tasks (combiner->result, threads, combiner->result->threads);
}

static void
combine_rows (const CapsymStackCombiner *combiner)
{
  CapsymStacks *self = combiner->result;
  g_autoptr (GArray) order = g_array_new (FALSE, FALSE, sizeof (CapsymSortItem));

  for (guint index = 0; index < combiner->n_parts; index++)
    for (guint i = 0; i < combiner->parts[index].counter.rows->len; i++)
      {
        const CapsymCounterResult *part = &combiner->parts[index];
        const CapsymTaskStack *row = &g_array_index (part->counter.rows, CapsymTaskStack, i);
        const CapsymSortItem item
            = { (guint64)part->task_ids[row->task] << 32 | part->stack_ids[row->stack], i, index };

        if (part->row_ids != NULL)
          part->row_ids[i] = CAPSYM_STACK_LEFT_OUT;
        if (part->stack_ids[row->stack] == CAPSYM_STACK_LEFT_OUT)
          continue;
        g_array_append_val (order, item);
        add_to_totals (self, part, i,
                       capsym_stacks_get_task (self, part->task_ids[row->task])->metric);
      }
  capsym_sort_items ((CapsymSortItem *)order->data, order->len);
  for (guint i = 0; i < order->len; i++)
    {
      const CapsymSortItem *item = &g_array_index (order, CapsymSortItem, i);
      const CapsymTaskStack *own = &g_array_index (combiner->parts[item->extra].counter.rows,
                                                   CapsymTaskStack, item->value);

      const CapsymSortItem *later = item + MIN (2 * CAPSYM_PREFETCH_DISTANCE, order->len - 1 - i);

      __builtin_prefetch (&g_array_index (combiner->parts[later->extra].counter.rows,
                                          CapsymTaskStack, later->value));
      if (i == 0 || item[-1].key != item->key)
        g_array_append_vals (self->rows, &(CapsymTaskStack){ item->key >> 32, (guint32)item->key },
                             1);
      CapsymTaskStack *row = &g_array_index (self->rows, CapsymTaskStack, self->rows->len - 1);
      if (combiner->parts[item->extra].row_ids != NULL)
        combiner->parts[item->extra].row_ids[item->value] = self->rows->len - 1;
      row->count += own->count;
      row->squares += own->squares;
      capsym_weight_add (&row->weight, own->weight);

      if (capsym_stacks_get_row_metric (self, row) != 0)
        continue;
      g_array_index (self->stacks, CapsymStack, row->stack).count += own->count;
      capsym_weight_add (&g_array_index (self->stacks, CapsymStack, row->stack).weight,
                         own->weight);
    }
}

/* Gives a counter's samples the result's ids. */
static void
translate_samples (guint index, guint worker, gpointer parts)
{
  const CapsymCounterResult *part = (const CapsymCounterResult *)parts + index;
  CapsymTimedSample *samples = (CapsymTimedSample *)part->counter.samples->data;
  guint n_kept = 0;

  for (guint i = 0; i < part->counter.samples->len; i++)
    {
      CapsymTimedSample sample = samples[i];

      sample.lacks_user_stack
          = sample.spent == CAPSYM_SPENT_BLOCKED && lacks_user_stack (part, sample.row);
      sample.row = part->row_ids[sample.row];
      sample.thread = part->thread_ids[sample.thread];
      if (sample.row != CAPSYM_STACK_LEFT_OUT)
        samples[n_kept++] = sample;
    }
  g_array_set_size (part->counter.samples, n_kept);
}

static void
combine_samples (const CapsymStackCombiner *combiner)
{
  CapsymStacks *self = combiner->result;

  capsym_jobs_run (combiner->n_parts, combiner->n_parts, translate_samples, combiner->parts, NULL);
  g_array_unref (self->samples);
  self->samples = g_steal_pointer (&combiner->parts[0].counter.samples);
  for (guint i = 1; i < combiner->n_parts; i++)
    {
      g_autoptr (GArray) samples = g_steal_pointer (&combiner->parts[i].counter.samples);

      g_array_append_vals (self->samples, samples->data, samples->len);
    }
}

void
capsym_combine_rows (const CapsymStackCombiner *combiner)
{
  const gboolean has_samples = combiner->detail & CAPSYM_DETAIL_SAMPLES;

  if (!(combiner->detail & CAPSYM_DETAIL_PROCESS))
    {
      append_stacks (combiner);
      return;
    }
  for (guint i = 0; has_samples && i < combiner->n_parts; i++)
    combiner->parts[i].row_ids = g_new (guint32, combiner->parts[i].counter.rows->len);
  combine_tasks (combiner);
  combine_rows (combiner);
  if (has_samples)
    combine_samples (combiner);
}
