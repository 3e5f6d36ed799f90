/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The distinct stacks of a capture with their weights, from which every report and export is made.
 * Everything is sorted by content, so no output depends on how threads shared the work. The rows
 * are the paths of the call tree in depth-first order. It borrows from the symbolizer.
 *
 * Without CAPSYM_DETAIL_PROCESS there are no tasks or rows, and the stacks are in no order and may
 * repeat. */
#pragma once

#include "profile/capsym-metric-private.h"
#include "profile/capsym-stack-namer-private.h"

/* A function in a profile. Functions of one name are added up as one; with CAPSYM_DETAIL_MODULE,
 * only those of one module path are. */
typedef struct
{
  const char *name;
  const CapsymModule *module; /* one of them */
} CapsymProfileFunction;

/* A stack frame. If it is an inlined call, `location.line` is the line inside the inlined function.
 */
typedef struct
{
  CapsymLocation location;
  guint function;
} CapsymStackFrame;

/* A process or a thread under one name, as far as the detail tells them apart; the rest is empty
 * or 0. Names are printable. Where several events are counted, each has tasks of its own. */
typedef struct
{
  const char *process_name;
  const char *thread_name;
  gint32 pid;
  gint32 tid;
  gsize metric; /* index in `metrics`; as wide as a pointer, so that the key has no padding */
} CapsymTask;

typedef struct
{
  const guint32 *frames; /* outermost first; a cut stack starts with `(cut)` */
  guint depth;           /* with CAPSYM_DETAIL_MODULE, at least 1 */
  guint64 weight;        /* of its rows of the first metric */
  guint64 count;
} CapsymStack;

/* A row: the weight that one task had in one stack. */
typedef struct
{
  guint32 task;
  guint32 stack;
  guint64 weight;
  guint64 count;  /* samples or allocations */
  double squares; /* the sum of the squares of their weights, which gives the sampling error */
} CapsymTaskStack;

/* One sample, as far as the filter takes it. */
typedef struct
{
  gint64 time;
  guint64 weight;
  guint64 duration_ns : 56;
  CapsymStackEnd end : 3;
  CapsymTimeSpent spent : 3;
  guint lacks_user_stack : 1; /* of a wait */
  guint32 row;
  guint32 thread;
} CapsymTimedSample;

/* Weights of the event `wait`. */
typedef struct
{
  guint64 all;
  guint64 without_user_stack;
} CapsymWaitTotals;

typedef struct
{
  CapsymMetric metric;    /* the first of `metrics` */
  guint64 total;          /* of that metric */
  CapsymStackEnds ends;   /* that total, by how the stacks end */
  CapsymWaitTotals waits; /* in all metrics */
  GArray *metrics;
  GArray *functions; /* by name and module */
  GArray *frames;    /* by function; one for each unless the detail has lines, offsets or biases */
  GArray *tasks;     /* by process name, pid, tid, thread name and metric */
  GArray *stacks;    /* by their frames */
  GArray *rows;      /* by task and stack */

  /* These two are empty without CAPSYM_DETAIL_SAMPLES. */
  GArray *threads; /* CapsymTask with all that tells them apart, sorted as `tasks` */
  GArray *samples; /* CapsymTimedSample, in no order */

  GPtrArray *words; /* blocks with the frames of `stacks` */
  GPtrArray *strings;
} CapsymStacks;

CapsymStacks *capsym_stacks_new (CapsymSymbolizer *symbolizer, const CapsymFilter *filter,
                                 CapsymStackDetail detail, GCancellable *cancellable,
                                 GError **error);

/* Counts several events in one pass, whatever event and weight @filter names. @metrics has at least
 * one CapsymMetric, each of another event. More than one needs CAPSYM_DETAIL_PROCESS. */
CapsymStacks *capsym_stacks_new_for_metrics (CapsymSymbolizer *symbolizer,
                                             const CapsymFilter *filter, GArray *metrics,
                                             CapsymStackDetail detail, GCancellable *cancellable,
                                             GError **error);
void capsym_stacks_free (CapsymStacks *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymStacks, capsym_stacks_free)

/* Puts the frames of `stacks` side by side in their order, which makes each later pass faster. */
void capsym_stacks_compact (CapsymStacks *self);

/* Another handle on the same arrays. */
CapsymStacks *capsym_stacks_share (const CapsymStacks *self);

/* What reading the capture with @filter would give, but without samples. @self has all samples of
 * one metric, with their modules and with the frames that @filter shows. */
CapsymStacks *capsym_stacks_narrow (const CapsymStacks *self, const CapsymFilter *filter,
                                    gint64 begin_time);

/* For each stack, whether it has one of the frames for which @is_wanted is set. */
guint8 *capsym_stacks_find_holders (const CapsymStacks *self, const guint8 *is_wanted);

/* Puts `samples` in the order of time. */
void capsym_stacks_sort_samples (const CapsymStacks *self);

/* Adds @sample to the totals of @self, which has @metric. */
static inline void
capsym_stacks_add_to_totals (CapsymStacks *self, const CapsymTimedSample *sample, guint metric)
{
  if (sample->spent == CAPSYM_SPENT_BLOCKED)
    capsym_weight_add (&self->waits.all, sample->weight);
  if (sample->lacks_user_stack)
    capsym_weight_add (&self->waits.without_user_stack, sample->weight);
  if (metric != 0)
    return;
  capsym_weight_add (&self->total, sample->weight);
  capsym_weight_add (&self->ends.by_end[sample->end], sample->weight);
}

/* The order of `stacks`. */
int capsym_stack_compare (gconstpointer a, gconstpointer b);

/* Puts @order, CapsymSortItem whose values are indices in @stacks, in that order. */
void capsym_stacks_sort_order (const CapsymStack *stacks, guint n_frames, GArray *order);

static inline const CapsymProfileFunction *
capsym_stacks_get_function (const CapsymStacks *self, guint index)
{
  return &g_array_index (self->functions, CapsymProfileFunction, index);
}

static inline const CapsymStackFrame *
capsym_stacks_get_frame (const CapsymStacks *self, guint index)
{
  return &g_array_index (self->frames, CapsymStackFrame, index);
}

static inline const CapsymTask *
capsym_stacks_get_task (const CapsymStacks *self, guint index)
{
  return &g_array_index (self->tasks, CapsymTask, index);
}

static inline const CapsymStack *
capsym_stacks_get_stack (const CapsymStacks *self, guint index)
{
  return &g_array_index (self->stacks, CapsymStack, index);
}

static inline const CapsymTaskStack *
capsym_stacks_get_row (const CapsymStacks *self, guint index)
{
  return &g_array_index (self->rows, CapsymTaskStack, index);
}

static inline const CapsymTimedSample *
capsym_stacks_get_sample (const CapsymStacks *self, guint index)
{
  return &g_array_index (self->samples, CapsymTimedSample, index);
}

static inline const CapsymTask *
capsym_stacks_get_thread (const CapsymStacks *self, guint index)
{
  return &g_array_index (self->threads, CapsymTask, index);
}

static inline const CapsymMetric *
capsym_stacks_get_metric (const CapsymStacks *self, guint index)
{
  return &g_array_index (self->metrics, CapsymMetric, index);
}

static inline guint
capsym_stacks_get_row_metric (const CapsymStacks *self, const CapsymTaskStack *row)
{
  return capsym_stacks_get_task (self, row->task)->metric;
}

/* The frames of sorted stacks are scattered in memory, so loops prefetch them a few stacks ahead.
 */
static inline void
capsym_stack_prefetch (const CapsymStack *stack)
{
  __builtin_prefetch (stack->frames);
  __builtin_prefetch (stack->frames + stack->depth / 2);
  __builtin_prefetch (stack->frames + stack->depth);
}

/* The number of outer frames that two stacks share. */
static inline guint
capsym_stack_count_shared (const CapsymStack *left, const CapsymStack *right)
{
  const guint most = MIN (left->depth, right->depth);
  guint shared = 0;

  while (shared < most && left->frames[shared] == right->frames[shared])
    shared++;
  return shared;
}
