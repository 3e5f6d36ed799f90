/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Adds a run to a comparison: finds the row of each of its stacks, by keys that all builds share.
 */
#include "profile/capsym-comparison-private.h"

#include "base/capsym-text-private.h"
#include "profile/capsym-stable-name-private.h"
#include "profile/capsym-totals-private.h"

#define NO_ROW G_MAXUINT

/* How exact the time of a thread's state is taken to be, if the capture has no period of time. */
#define DEFAULT_RESOLUTION_NS CAPSYM_NS_PER_MS

typedef struct
{
  CapsymComparison *comparison;
  const CapsymStacks *stacks;
  guint *frame_rows; /* NO_ROW until it is needed */
  guint *task_rows;
} Reader;

/* Takes @key and @entry. */
static guint
find_row (CapsymComparison *self, char *key, CapsymEntry *entry)
{
  gpointer row;

  if (!g_hash_table_lookup_extended (self->rows, key, NULL, &row))
    {
      g_hash_table_insert (self->rows, key, GUINT_TO_POINTER (self->entries->len));
      g_ptr_array_add (self->entries, entry);
      return self->entries->len - 1;
    }
  g_free (key);
  g_object_unref (self->entries->pdata[GPOINTER_TO_UINT (row)]);
  self->entries->pdata[GPOINTER_TO_UINT (row)] = entry;
  return GPOINTER_TO_UINT (row);
}

/* A line is counted from its function's start, so that edits above the function do not move it. */
static char *
dup_line_key (const CapsymLine *line)
{
  return g_strdup_printf ("%s\n%s\n%" G_GINT64_FORMAT, line->inlined != NULL ? line->inlined : "",
                          capsym_path_get_name (line->file), (gint64)line->line - line->start_line);
}

static guint
find_frame_row (Reader *self, guint index)
{
  if (self->frame_rows[index] != NO_ROW)
    return self->frame_rows[index];

  const CapsymGrouping grouping = self->comparison->grouping;
  const CapsymStackFrame *frame = capsym_stacks_get_frame (self->stacks, index);
  const CapsymProfileFunction *function
      = capsym_stacks_get_function (self->stacks, frame->function);
  const CapsymLine *line = frame->location.line;
  const gboolean has_line = grouping == CAPSYM_GROUPING_LINE && line != NULL && line->file != NULL;
  g_autofree char *module = capsym_module_dup_stable_name (function->module);
  g_autofree char *name = grouping == CAPSYM_GROUPING_MODULE
                              ? g_strdup (module)
                              : capsym_function_dup_stable_name (function->name, function->module);
  g_autofree char *line_key = has_line ? dup_line_key (line) : NULL;
  CapsymEntry *entry = capsym_entry_new (name, function->module, 0, 0);

  capsym_entry_set_source (entry, has_line ? line : NULL);
  return self->frame_rows[index] = find_row (
             self->comparison, g_strjoin ("\n", "code", name, module, line_key, NULL), entry);
}

static guint
find_task_row (Reader *self, guint index)
{
  if (self->task_rows[index] != NO_ROW)
    return self->task_rows[index];

  const CapsymTask *task = capsym_stacks_get_task (self->stacks, index);
  const char *name = self->comparison->grouping == CAPSYM_GROUPING_THREAD ? task->thread_name
                                                                          : task->process_name;
  CapsymEntry *entry = capsym_entry_new (name, NULL, 0, 0);

  entry->process_name = g_strdup (task->process_name);
  return self->task_rows[index] = find_row (
             self->comparison, g_strjoin ("\n", "task", name, task->process_name, NULL), entry);
}

static guint
find_node (CapsymComparison *self, guint parent, guint row)
{
  const guint32 key[] = { parent, row };
  const guint node = capsym_interner_add (&self->node_keys, key, sizeof key) + 1;

  if (node == self->nodes->len)
    g_array_append_vals (self->nodes, &(CapsymComparedNode){ parent, row }, 1);
  return node;
}

static void
add_to_tree (Reader *self, CapsymSide side, const CapsymTaskStack *row, double cost)
{
  const CapsymStack *stack = capsym_stacks_get_stack (self->stacks, row->stack);
  guint node = find_node (self->comparison, 0, find_task_row (self, row->task));

  for (guint i = 0; i < stack->depth; i++)
    node = find_node (self->comparison, node, find_frame_row (self, stack->frames[i]));
  g_array_index (self->comparison->nodes, CapsymComparedNode, node).sums[side] += cost;
}

/* The most that the weight of one sample can be off. Only threads' states are timed. */
static double
get_resolution (const CapsymCapture *capture, const CapsymMetric *metric)
{
  const CapsymEvent *first
      = capsym_event_table_get (&capture->event_table, CAPSYM_EVENT_KEY_FIRST_ID);

  if (metric->event->spent == CAPSYM_SPENT_UNKNOWN || metric->weight == CAPSYM_WEIGHT_SAMPLES)
    return (double)G_MAXINT64;
  if (first->frequency != 0)
    return (double)CAPSYM_NS_PER_SECOND / (double)first->frequency;
  return first->unit == CAPSYM_UNIT_NANOSECONDS && first->period != 0 ? (double)first->period
                                                                      : DEFAULT_RESOLUTION_NS;
}

static void
add_cost (CapsymCost *sum, const CapsymCost *cost)
{
  sum->weight += cost->weight;
  sum->squares += cost->squares;
  sum->untimed_squares += cost->untimed_squares;
}

static guint *
new_rows (guint count)
{
  guint *rows = g_new (guint, count);

  for (guint i = 0; i < count; i++)
    rows[i] = NO_ROW;
  return rows;
}

static void
add_stacks (CapsymComparison *self, CapsymSide side, const CapsymStacks *stacks, double resolution)
{
  g_autofree guint *frame_rows = new_rows (stacks->frames->len);
  g_autofree guint *task_rows = new_rows (stacks->tasks->len);
  Reader reader = { self, stacks, frame_rows, task_rows };
  CapsymRun run = { g_array_new (FALSE, TRUE, sizeof (CapsymCost)) };
  const double scale
      = self->flags & CAPSYM_COMPARISON_SHARES ? 100 / (double)MAX (stacks->total, 1) : 1;
  const gboolean is_by_task
      = self->grouping == CAPSYM_GROUPING_PROCESS || self->grouping == CAPSYM_GROUPING_THREAD;

  for (guint i = 0; i < stacks->rows->len; i++)
    {
      const CapsymTaskStack *own = capsym_stacks_get_row (stacks, i);
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, own->stack);
      const guint row = is_by_task ? find_task_row (&reader, own->task)
                                   : find_frame_row (&reader, stack->frames[stack->depth - 1]);
      const double weight = (double)own->weight;
      const CapsymCost cost = { weight * scale, own->squares * scale * scale,
                                MIN (own->squares, weight * resolution) * scale * scale };

      if (row >= run.costs->len)
        g_array_set_size (run.costs, row + 1);
      add_cost (&g_array_index (run.costs, CapsymCost, row), &cost);
      add_cost (&run.total, &cost);
      if (self->flags & CAPSYM_COMPARISON_STACKS)
        add_to_tree (&reader, side, own, cost.weight);
    }
  g_array_append_val (self->runs[side], run);
}

/* A run that recorded nothing would make everything look faster. */
static gboolean
check_samples (const CapsymComparison *self, CapsymProfile *profile, const CapsymStacks *stacks,
               GError **error)
{
  const CapsymCapture *capture = profile->symbolizer->capture;
  const CapsymEvent *first
      = capsym_event_table_get (&capture->event_table, CAPSYM_EVENT_KEY_FIRST_ID);
  const gboolean has_samples = first->n_samples > 0 || stacks->metric.event->n_samples > 0;
  g_autofree char *shown = g_filename_display_name (capture->path);

  if (stacks->total > 0 || (has_samples && !(self->flags & CAPSYM_COMPARISON_SHARES)))
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
               has_samples ? _ ("No call stack in “%s” matches the filters")
                           : _ ("“%s” has no samples"),
               shown);
  return FALSE;
}

gboolean
capsym_comparison_add_run (CapsymComparison *self, CapsymSide side, CapsymProfile *profile,
                           GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (
      CAPSYM_IS_COMPARISON (self) && side < CAPSYM_N_SIDES && CAPSYM_IS_PROFILE (profile), FALSE);

  CapsymCapture *capture = profile->symbolizer->capture;
  g_autoptr (GArray) metrics = g_array_new (FALSE, FALSE, sizeof (CapsymMetric));
  CapsymMetric metric = profile->metric;

  if (profile->filter->weight == CAPSYM_WEIGHT_AUTO && metric.weight == CAPSYM_WEIGHT_SAMPLES
      && metric.event->has_weights)
    metric.weight = CAPSYM_WEIGHT_EVENTS;
  if (self->first_capture != NULL
      && !capsym_comparison_check_metric (self, capture, &metric, error))
    return FALSE;

  g_autoptr (CapsymStacks) stacks = capsym_stacks_new_for_metrics (
      profile->symbolizer, profile->filter, g_array_append_val (metrics, metric),
      capsym_grouping_get_detail (self->grouping) | CAPSYM_DETAIL_MODULE | CAPSYM_DETAIL_PROCESS,
      cancellable, error);

  if (stacks == NULL || !check_samples (self, profile, stacks, error))
    return FALSE;
  if (self->first_capture == NULL)
    {
      self->first_capture = g_object_ref (capture);
      self->metric = metric;
      self->filters = capsym_filter_dup_text (profile->filter);
    }
  g_clear_pointer (&self->changes, g_ptr_array_unref);
  capsym_comparison_note_run (self, side, profile, stacks);
  add_stacks (self, side, stacks, get_resolution (capture, &metric));
  return TRUE;
}
