/* The distinct stacks of a capture with their weights, which every report and export is made from.
 * All of it is sorted by content, so no output depends on how threads shared the work, and the rows
 * are the call tree's paths in depth-first order. It borrows from the reader.
 *
 * Without CAPSYM_KEEP_PROCESS there are no tasks or rows, and stacks are in no order and may
 * repeat. */
#pragma once

#include "profile/capsym-filter-private.h"
#include "profile/capsym-stack-reader-private.h"

/* Functions of one name and, with CAPSYM_KEEP_MODULE, of one path. */
typedef struct
{
  const char *name;
  const CapsymModule *module; /* one of them */
} CapsymProfileFunction;

/* A frame. An inlined call that has its own has the `location.line` inside it. */
typedef struct
{
  CapsymLocation location;
  guint function;
} CapsymStackFrame;

/* What is not kept is empty or 0. Names are printable. */
typedef struct
{
  const char *process_name;
  const char *thread_name;
  gint32 pid;
  gint32 tid;
} CapsymTask;

typedef struct
{
  const guint32 *frames; /* outermost first */
  guint depth;           /* with CAPSYM_KEEP_MODULE, at least 1 */
  guint64 weight;        /* of all its rows */
  guint64 count;
} CapsymStack;

typedef struct
{
  guint32 task;
  guint32 stack;
  guint64 weight;
  guint64 count; /* samples or allocations */
} CapsymTaskStack;

typedef struct
{
  CapsymWeight weight;
  guint64 total;
  GArray *functions; /* by name and module */
  GArray *frames;    /* by routine; one for each unless lines, offsets or biases are kept */
  GArray *tasks;     /* by process name, pid and tid */
  GArray *stacks;    /* by their sites */
  GArray *rows;      /* by task and stack */
  GPtrArray *storage;
} CapsymStacks;

CapsymStacks *capsym_stacks_new (const CapsymStackReader *reader, const CapsymFilter *filter,
                                 CapsymStackDetail keep, GCancellable *cancellable, GError **error);
void capsym_stacks_free (CapsymStacks *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymStacks, capsym_stacks_free)

/* The order of `stacks`. */
int capsym_stack_compare (gconstpointer a, gconstpointer b);

/* Puts @order, CapsymSortItem whose values are indices in @stacks, in that order. */
void capsym_stacks_sort_order (const CapsymStack *stacks, guint n_frames, GArray *order);

/* Sizes come from the file, so sums of weights stop at what every format can hold. */
static inline void
capsym_weight_add (guint64 *sum, guint64 weight)
{
  *sum = MIN (*sum + weight, G_MAXINT64);
}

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

/* Sorted stacks lie all over memory, so a loop starts loading one some turns early. */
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
