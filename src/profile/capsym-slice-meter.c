/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-slice-meter-private.h"

#include <math.h>

/* A function is unusual in a slice if it has this many times its share of the whole, */
#define UNUSUAL_FACTOR 3
/* if chance gives such a count, in any function and slice, to under this share of captures, */
#define FALSE_ALARM_RATE 0.01
/* and if it has this share of the slice, or keeps a thread busy for this share of it. */
#define MIN_UNUSUAL_SHARE 0.3

typedef struct
{
  CapsymGroupWeight weight;
  guint depth; /* its least in the slice */
  gboolean is_named;
  guint64 whole_total;
} Function;

typedef struct
{
  const CapsymStacks *stacks;
  Function *functions;
  GArray *met; /* guint: the functions of this slice */
  guint n_added;
  double min_surprise;
} Meter;

static void
add_stack (Meter *self, const CapsymStack *stack, guint64 weight)
{
  self->n_added++;
  for (guint depth = 0; depth < stack->depth; depth++)
    {
      const guint index = stack->frames[depth];
      Function *function = &self->functions[index];

      if (function->weight.total_weight == 0)
        {
          g_array_append_val (self->met, index);
          function->depth = depth;
        }
      if (function->weight.last_stack != self->n_added)
        capsym_weight_add (&function->weight.total_weight, weight);
      if (depth + 1 == stack->depth)
        capsym_weight_add (&function->weight.self_weight, weight);
      function->weight.group = index;
      function->weight.last_stack = self->n_added;
      function->depth = MIN (function->depth, depth);
    }
}

/* 0 if the metric is not one of time. */
static double
get_ns_per_weight (const CapsymMetric *metric)
{
  if (metric->event->unit != CAPSYM_UNIT_NANOSECONDS || !metric->event->has_weights)
    return 0;
  return metric->weight == CAPSYM_WEIGHT_SAMPLES ? (double)metric->event->period : 1;
}

/* Chernoff's bound: a Poisson count reaches @observed with a chance under exp (-surprise). */
static double
get_surprise (double observed, double expected)
{
  return observed * log (observed / expected) - (observed - expected);
}

static gboolean
is_unusual (const Meter *self, const Function *function, const CapsymSliceFacts *slice)
{
  const double total = (double)function->weight.total_weight, share = total / (double)slice->weight;
  const double observed = share * slice->count;
  const double expected
      = (double)function->whole_total / (double)self->stacks->total * slice->count;
  const double busy_share = total * get_ns_per_weight (&self->stacks->metric)
                            / (double)capsym_time_between (slice->from, slice->to);

  return MAX (share, busy_share) >= MIN_UNUSUAL_SHARE && observed >= UNUSUAL_FACTOR * expected
         && get_surprise (observed, expected) >= self->min_surprise;
}

/* A name tells more than a placeholder; then the greater total wins, and then the outer frame. */
static gboolean
tells_more (const Function *function, const Function *other)
{
  if (function->is_named != other->is_named)
    return function->is_named;
  if (function->weight.total_weight != other->weight.total_weight)
    return function->weight.total_weight > other->weight.total_weight;
  return function->depth < other->depth;
}

/* Also forgets the functions' weights, for the next slice. */
static void
choose_functions (Meter *self, CapsymSliceFacts *slice)
{
  Function unusual = { 0 };

  slice->heaviest = (CapsymGroupWeight){ 0 };
  for (guint i = 0; i < self->met->len; i++)
    {
      Function *function = &self->functions[g_array_index (self->met, guint, i)];

      if (function->weight.self_weight > slice->heaviest.self_weight)
        slice->heaviest = function->weight;
      if (tells_more (function, &unusual) && is_unusual (self, function, slice))
        unusual = *function;
      function->weight = (CapsymGroupWeight){ 0 };
    }
  slice->unusual = unusual.weight;
  g_array_set_size (self->met, 0);
}

/* Adds the samples of @open, and leaves in it those that go on after @slice. */
static void
measure (Meter *self, GPtrArray *open, CapsymSliceFacts *slice, gboolean is_last)
{
  const CapsymStacks *stacks = self->stacks;
  double squares = 0;
  guint n_kept = 0;

  slice->weight = 0;
  for (guint i = 0; i < open->len; i++)
    {
      const CapsymTimedSample *timed = open->pdata[i];
      const CapsymSample sample
          = { timed->time, .weight = timed->weight, .duration_ns = timed->duration_ns };
      const guint64 until_end
          = is_last ? sample.weight : capsym_sample_weigh_before (&sample, slice->to);
      const guint64 weight = until_end - capsym_sample_weigh_before (&sample, slice->from);

      if (until_end < sample.weight)
        open->pdata[n_kept++] = open->pdata[i];
      if (weight == 0)
        continue;
      add_stack (
          self, capsym_stacks_get_stack (stacks, capsym_stacks_get_row (stacks, timed->row)->stack),
          weight);
      capsym_weight_add (&slice->weight, weight);

      /* A thread's state is timed, not sampled. Each millisecond of it counts as a sample. */
      squares += (double)weight
                 * (double)(timed->spent != CAPSYM_SPENT_UNKNOWN ? MIN (weight, CAPSYM_NS_PER_MS)
                                                                 : weight);
    }
  g_ptr_array_set_size (open, (int)n_kept);
  slice->count = squares > 0 ? (double)slice->weight * (double)slice->weight / squares : 0;
  choose_functions (self, slice);
}

void
capsym_slices_measure (GArray *slices, const CapsymStacks *stacks)
{
  g_autofree Function *functions = g_new0 (Function, stacks->functions->len);
  g_autoptr (GArray) met = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GPtrArray) open = g_ptr_array_new ();
  const double n_chances = (double)stacks->functions->len * slices->len;
  Meter self = { stacks, functions, met, .min_surprise = log (n_chances / FALSE_ALARM_RATE) };
  guint next = 0;

  for (guint i = 0; i < stacks->stacks->len; i++)
    add_stack (&self, capsym_stacks_get_stack (stacks, i),
               capsym_stacks_get_stack (stacks, i)->weight);
  for (guint i = 0; i < stacks->functions->len; i++)
    functions[i]
        = (Function){ .is_named = capsym_stacks_get_frame (stacks, i)->location.function->is_named,
                      .whole_total = functions[i].weight.total_weight };
  g_array_set_size (met, 0);

  for (guint i = 0; i < slices->len; i++)
    {
      CapsymSliceFacts *slice = &g_array_index (slices, CapsymSliceFacts, i);
      const gboolean is_last = i + 1 == slices->len;

      for (; next < stacks->samples->len
             && (is_last || capsym_stacks_get_sample (stacks, next)->time < slice->to);
           next++)
        g_ptr_array_add (open, (gpointer)capsym_stacks_get_sample (stacks, next));
      measure (&self, open, slice, is_last);
    }
}
