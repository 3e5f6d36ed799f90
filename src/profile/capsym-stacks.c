/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts the samples on several threads, and combines their counters. */
#include "profile/capsym-combine-private.h"

#include "base/capsym-jobs-private.h"
#include "profile/capsym-wait-stack-private.h"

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
      guint32 *start = next;

      /* These are indices in `frame_ids` at first. */
      if (own.end == CAPSYM_STACK_END_CUT)
        *next++ = combiner->cut_frame;

      const guint32 *outermost = next;
      gboolean is_taken = combiner->filter->focus == NULL;

      for (guint i = own.depth; i-- > n_hidden;)
        for (guint frame = part->first_frames[own.locations[i] + 1];
             frame-- > part->first_frames[own.locations[i]];)
          *next++ = frame;
      if (needs_leaf (combiner, &own, next > outermost))
        *next++ = combiner->leaf_frames[own.spent];
      for (guint32 *frame = start; frame < next; frame++)
        {
          is_taken = is_taken || combiner->is_focus[*frame];
          *frame = combiner->frame_ids[*frame];
        }
      part->stack_ids[id] = CAPSYM_STACK_LEFT_OUT;
      g_array_append_vals (part->stacks, &(CapsymStack){ start, next - start }, 1);

      /* A stack is left out if the filter took all of its frames. */
      if (is_taken && (next > outermost || own.depth == 0))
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
      __builtin_prefetch (peek_stack (least, 2 * CAPSYM_PREFETCH_DISTANCE));
      capsym_stack_prefetch (peek_stack (least, CAPSYM_PREFETCH_DISTANCE));
      if (stacks->len == 0
          || capsym_stack_compare (own, capsym_stacks_get_stack (combiner->result, stacks->len - 1))
                 != 0)
        g_array_append_vals (stacks, own, 1);
      least->stack_ids[peek_id (least, 0)] = stacks->len - 1;
      least->n_taken++;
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
      g_ptr_array_add (combiner->result->words, part->words);
      g_clear_pointer (&part->stacks, g_array_unref);
      g_clear_pointer (&part->order, g_array_unref);
      g_free (part->first_frames);
      g_free (part->stack_ids);
      g_free (part->task_ids);
      g_free (part->thread_ids);
      g_free (part->row_ids);
    }
  g_free (combiner->parts);
  g_free (combiner->frame_ids);
  g_free (combiner->is_focus);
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
  self->threads = g_array_new (FALSE, FALSE, sizeof (CapsymTask));
  self->samples = g_array_new (FALSE, FALSE, sizeof (CapsymTimedSample));
  self->words = g_ptr_array_new_with_free_func (g_free);
  self->strings = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < n_parts; i++)
    capsym_stack_counter_init (&combiner.parts[i].counter, symbolizer, filter, metrics, detail);

  const gboolean is_read
      = capsym_capture_foreach_samples (symbolizer->capture, n_parts, count_samples, combiner.parts,
                                        &(CapsymProgress){ .cancellable = cancellable }, error);
  for (guint i = 0; i < n_parts; i++)
    capsym_stack_counter_finish (&combiner.parts[i].counter);
  if (is_read)
    {
      capsym_combine_frames (&combiner);
      capsym_jobs_run (n_parts, n_parts, translate_stacks, &combiner, NULL);
      if (detail & CAPSYM_DETAIL_PROCESS)
        combine_stacks (&combiner);
      capsym_combine_rows (&combiner);
    }
  clear_combining (&combiner);
  return is_read ? g_steal_pointer (&self) : NULL;
}

void
capsym_stacks_compact (CapsymStacks *self)
{
  CapsymStack *stacks = (CapsymStack *)self->stacks->data;
  gsize n_words = 1;

  for (guint i = 0; i < self->stacks->len; i++)
    n_words += stacks[i].depth;

  guint32 *words = g_new (guint32, n_words), *next = words;

  for (guint i = 0; i < self->stacks->len; i++)
    {
      capsym_stack_prefetch (&stacks[MIN (i + CAPSYM_PREFETCH_DISTANCE, self->stacks->len - 1)]);
      stacks[i].frames = memcpy (next, stacks[i].frames, stacks[i].depth * sizeof *next);
      next += stacks[i].depth;
    }
  g_ptr_array_set_size (self->words, 0);
  g_ptr_array_add (self->words, words);
}

guint8 *
capsym_stacks_find_holders (const CapsymStacks *self, const guint8 *is_wanted)
{
  guint8 *holds_one = g_new0 (guint8, self->stacks->len);

  for (guint i = 0; i < self->stacks->len; i++)
    {
      const CapsymStack *stack = capsym_stacks_get_stack (self, i);

      capsym_stack_prefetch (stack + MIN (CAPSYM_PREFETCH_DISTANCE, self->stacks->len - 1 - i));
      for (guint depth = 0; depth < stack->depth; depth++)
        holds_one[i] |= is_wanted[stack->frames[depth]];
    }
  return holds_one;
}

CapsymStacks *
capsym_stacks_share (const CapsymStacks *self)
{
  g_array_ref (self->metrics);
  g_array_ref (self->functions);
  g_array_ref (self->frames);
  g_array_ref (self->tasks);
  g_array_ref (self->stacks);
  g_array_ref (self->rows);
  g_array_ref (self->threads);
  g_array_ref (self->samples);
  g_ptr_array_ref (self->words);
  g_ptr_array_ref (self->strings);
  return g_memdup2 (self, sizeof *self);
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
  g_array_unref (self->threads);
  g_array_unref (self->samples);
  g_ptr_array_unref (self->words);
  g_ptr_array_unref (self->strings);
  g_free (self);
}
