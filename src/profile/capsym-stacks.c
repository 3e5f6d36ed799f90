/* Counts the samples on several threads, and combines their counters. */
#include "profile/capsym-combine-private.h"

#include "base/capsym-jobs-private.h"
#include "profile/capsym-wait-stack-private.h"

#define LEFT_OUT G_MAXUINT32
#define PREFETCH_DISTANCE 8

static gsize
count_words (const CapsymCounterResult *part)
{
  gsize count = 1; /* so that even an empty stack has an address */

  for (guint id = 0; id < part->counter.stacks.n_keys; id++)
    {
      const CapsymCountedStack stack = capsym_stack_counter_get_stack (&part->counter, id);

      count += (stack.depth == 0 || stack.spent != CAPSYM_SPENT_UNKNOWN)
               + (stack.end == CAPSYM_STACK_END_CUT);
      for (guint i = 0; i < stack.depth; i++)
        count
            += part->first_frames[stack.locations[i] + 1] - part->first_frames[stack.locations[i]];
    }
  return count;
}

/* A thread's time is kept even if it has no frames to show. */
static gboolean
needs_leaf (const CapsymStackCombiner *combiner, const CapsymCountedStack *stack,
            gboolean shows_frames)
{
  if (stack->spent == CAPSYM_SPENT_UNKNOWN)
    return stack->depth == 0 && combiner->detail & CAPSYM_DETAIL_MODULE;
  return stack->spent == CAPSYM_SPENT_READY || !shows_frames;
}

/* Turns a counter's stacks of locations into stacks of frames, outermost first. */
static void
translate_stacks (guint index, guint worker, gpointer data)
{
  const CapsymStackCombiner *combiner = data;
  CapsymCounterResult *part = &combiner->parts[index];
  const CapsymInterner *stacks = &part->counter.stacks;
  guint32 *next = part->words = g_new (guint32, count_words (part));

  part->stacks = g_array_sized_new (FALSE, FALSE, sizeof (CapsymStack), stacks->n_keys);
  part->order = g_array_sized_new (FALSE, FALSE, sizeof (CapsymSortItem), stacks->n_keys);
  part->stack_ids = g_new (guint32, stacks->n_keys);
  for (guint id = 0; id < stacks->n_keys; id++)
    {
      const CapsymCountedStack own = capsym_stack_counter_get_stack (&part->counter, id);
      const guint n_hidden = capsym_wait_stack_count_hidden (&part->counter, &own);
      const guint32 *start = next;

      if (own.end == CAPSYM_STACK_END_CUT)
        *next++ = combiner->frame_ids[combiner->cut_frame];

      const guint32 *outermost = next;

      for (guint i = own.depth; i-- > n_hidden;)
        for (guint frame = part->first_frames[own.locations[i] + 1];
             frame-- > part->first_frames[own.locations[i]];)
          *next++ = combiner->frame_ids[frame];
      if (needs_leaf (combiner, &own, next > outermost))
        *next++ = combiner->frame_ids[combiner->leaf_frames[own.spent]];
      part->stack_ids[id] = LEFT_OUT;
      g_array_append_vals (part->stacks, &(CapsymStack){ start, next - start }, 1);

      /* A stack is left out if the filter took all of its frames. */
      if (next > outermost || own.depth == 0)
        g_array_append_vals (part->order, &(CapsymSortItem){ .value = id }, 1);
    }
  if (combiner->detail & CAPSYM_DETAIL_PROCESS)
    capsym_stacks_sort_order ((const CapsymStack *)part->stacks->data,
                              combiner->result->frames->len, part->order);
}

static guint
peek_id (const CapsymCounterResult *part, guint ahead)
{
  return g_array_index (part->order, CapsymSortItem,
                        MIN (part->n_taken + ahead, part->order->len - 1))
      .value;
}

static const CapsymStack *
peek_stack (const CapsymCounterResult *part, guint ahead)
{
  return &g_array_index (part->stacks, CapsymStack, peek_id (part, ahead));
}

static void
combine_stacks (const CapsymStackCombiner *combiner)
{
  GArray *stacks = combiner->result->stacks;

  for (;;)
    {
      CapsymCounterResult *least = NULL;
      for (CapsymCounterResult *part = combiner->parts; part < combiner->parts + combiner->n_parts;
           part++)
        if (part->n_taken < part->order->len
            && (least == NULL
                || capsym_stack_compare (peek_stack (part, 0), peek_stack (least, 0)) < 0))
          least = part;
      if (least == NULL)
        return;

      const CapsymStack *own = peek_stack (least, 0);
      __builtin_prefetch (peek_stack (least, 2 * PREFETCH_DISTANCE));
      capsym_stack_prefetch (peek_stack (least, PREFETCH_DISTANCE));
      if (stacks->len == 0
          || capsym_stack_compare (own, capsym_stacks_get_stack (combiner->result, stacks->len - 1))
                 != 0)
        g_array_append_vals (stacks, own, 1);
      least->stack_ids[peek_id (least, 0)] = stacks->len - 1;
      least->n_taken++;
    }
}

static void
add_to_totals (CapsymStacks *self, const CapsymCounterResult *part, const CapsymTaskStack *row,
               guint metric)
{
  const CapsymCountedStack stack = capsym_stack_counter_get_stack (&part->counter, row->stack);

  capsym_wait_totals_add (&self->waits, &part->counter, &stack, row->weight);
  if (metric != 0)
    return;
  capsym_weight_add (&self->total, row->weight);
  capsym_weight_add (&self->ends.by_end[stack.end], row->weight);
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
        const CapsymStack *own = peek_stack (part, i);
        const CapsymTaskStack *row
            = &g_array_index (part->counter.rows, CapsymTaskStack, peek_id (part, i));

        g_array_append_vals (self->stacks,
                             &(CapsymStack){ own->frames, own->depth, row->weight, row->count }, 1);
        add_to_totals (self, part, row, 0);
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
  g_ptr_array_add (self->storage, g_strdup (string));
  return self->storage->pdata[self->storage->len - 1];
}

static void
combine_tasks (const CapsymStackCombiner *combiner)
{
  CapsymStacks *self = combiner->result;
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (OwnTask));

  for (CapsymCounterResult *part = combiner->parts; part < combiner->parts + combiner->n_parts;
       part++)
    {
      const CapsymInterner *tasks = &part->counter.tasks;

      part->task_ids = g_new (guint32, tasks->n_keys);
      for (guint i = 0; i < tasks->n_keys; i++)
        g_array_append_vals (
            all,
            &(OwnTask){ *(const CapsymTask *)capsym_interner_get (tasks, i), &part->task_ids[i] },
            1);
    }
  g_array_sort (all, compare_tasks);
  for (guint i = 0; i < all->len; i++)
    {
      const OwnTask *own = &g_array_index (all, OwnTask, i);
      const CapsymTask *task = &own->task;

      if (i == 0 || compare_tasks (own - 1, own) != 0)
        g_array_append_vals (self->tasks,
                             &(CapsymTask){ keep_string (self, task->process_name),
                                            keep_string (self, task->thread_name), task->pid,
                                            task->tid, task->metric },
                             1);
      *own->id = self->tasks->len - 1;
    }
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

        if (part->stack_ids[row->stack] != LEFT_OUT)
          g_array_append_val (order, item);
      }
  capsym_sort_items ((CapsymSortItem *)order->data, order->len);
  for (guint i = 0; i < order->len; i++)
    {
      const CapsymSortItem *item = &g_array_index (order, CapsymSortItem, i);
      const CapsymTaskStack *own = &g_array_index (combiner->parts[item->extra].counter.rows,
                                                   CapsymTaskStack, item->value);

      const CapsymSortItem *later = item + MIN (2 * PREFETCH_DISTANCE, order->len - 1 - i);

      __builtin_prefetch (&g_array_index (combiner->parts[later->extra].counter.rows,
                                          CapsymTaskStack, later->value));
      if (i == 0 || item[-1].key != item->key)
        g_array_append_vals (self->rows, &(CapsymTaskStack){ item->key >> 32, (guint32)item->key },
                             1);
      CapsymTaskStack *row = &g_array_index (self->rows, CapsymTaskStack, self->rows->len - 1);
      row->count += own->count;
      row->squares += own->squares;
      capsym_weight_add (&row->weight, own->weight);

      const guint metric = capsym_stacks_get_row_metric (self, row);

      add_to_totals (self, &combiner->parts[item->extra], own, metric);
      if (metric != 0)
        continue;
      g_array_index (self->stacks, CapsymStack, row->stack).count += own->count;
      capsym_weight_add (&g_array_index (self->stacks, CapsymStack, row->stack).weight,
                         own->weight);
    }
}

static void
count_samples (const CapsymSample *samples, guint n_samples, guint worker, gpointer parts)
{
  capsym_stack_counter_add (&((CapsymCounterResult *)parts)[worker].counter, samples, n_samples);
}

static void
clear_combining (CapsymStackCombiner *combiner)
{
  for (CapsymCounterResult *part = combiner->parts; part < combiner->parts + combiner->n_parts;
       part++)
    {
      capsym_stack_counter_clear (&part->counter);
      g_ptr_array_add (combiner->result->storage, part->words);
      g_clear_pointer (&part->stacks, g_array_unref);
      g_clear_pointer (&part->order, g_array_unref);
      g_free (part->first_frames);
      g_free (part->stack_ids);
      g_free (part->task_ids);
    }
  g_free (combiner->parts);
  g_free (combiner->frame_ids);
}

CapsymStacks *
capsym_stacks_new (CapsymSymbolizer *symbolizer, const CapsymFilter *filter,
                   CapsymStackDetail detail, GCancellable *cancellable, GError **error)
{
  CapsymMetric metric;

  if (!capsym_metric_init (&metric, filter, symbolizer->capture, error))
    return NULL;

  g_autoptr (GArray) metrics = g_array_new (FALSE, FALSE, sizeof metric);

  g_array_append_val (metrics, metric);
  return capsym_stacks_new_for_metrics (symbolizer, filter, metrics, detail, cancellable, error);
}

CapsymStacks *
capsym_stacks_new_for_metrics (CapsymSymbolizer *symbolizer, const CapsymFilter *filter,
                               GArray *metrics, CapsymStackDetail detail, GCancellable *cancellable,
                               GError **error)
{
  g_return_val_if_fail (metrics->len == 1 || detail & CAPSYM_DETAIL_PROCESS, NULL);

  g_autoptr (CapsymStacks) self = g_new0 (CapsymStacks, 1);
  const guint n_parts = capsym_jobs_count (0);
  CapsymStackCombiner combiner
      = { self, symbolizer, filter, detail, g_new0 (CapsymCounterResult, n_parts), n_parts };

  self->metric = g_array_index (metrics, CapsymMetric, 0);
  self->metrics = g_array_ref (metrics);
  self->functions = g_array_new (FALSE, FALSE, sizeof (CapsymProfileFunction));
  self->frames = g_array_new (FALSE, FALSE, sizeof (CapsymStackFrame));
  self->tasks = g_array_new (FALSE, FALSE, sizeof (CapsymTask));
  self->stacks = g_array_new (FALSE, FALSE, sizeof (CapsymStack));
  self->rows = g_array_new (FALSE, FALSE, sizeof (CapsymTaskStack));
  self->storage = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < n_parts; i++)
    capsym_stack_counter_init (&combiner.parts[i].counter, symbolizer, filter, metrics, detail);

  const gboolean is_read
      = capsym_capture_foreach_samples (symbolizer->capture, n_parts, count_samples, combiner.parts,
                                        &(CapsymProgress){ .cancellable = cancellable }, error);
  if (is_read)
    {
      capsym_combine_frames (&combiner);
      capsym_jobs_run (n_parts, n_parts, translate_stacks, &combiner, NULL);
      if (detail & CAPSYM_DETAIL_PROCESS)
        {
          combine_stacks (&combiner);
          combine_tasks (&combiner);
          combine_rows (&combiner);
        }
      else
        append_stacks (&combiner);
    }
  clear_combining (&combiner);
  return is_read ? g_steal_pointer (&self) : NULL;
}

void
capsym_stacks_free (CapsymStacks *self)
{
  g_array_unref (self->metrics);
  g_array_unref (self->functions);
  g_array_unref (self->frames);
  g_array_unref (self->tasks);
  g_array_unref (self->stacks);
  g_array_unref (self->rows);
  g_ptr_array_unref (self->storage);
  g_free (self);
}
