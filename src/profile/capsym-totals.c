/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-totals-private.h"

#include "profile/capsym-entry-private.h"
#include "profile/capsym-shares-private.h"

static gboolean
is_by_task (CapsymGrouping grouping)
{
  return grouping == CAPSYM_GROUPING_PROCESS || grouping == CAPSYM_GROUPING_THREAD;
}

CapsymStackDetail
capsym_grouping_get_detail (CapsymGrouping grouping)
{
  if (is_by_task (grouping))
    return CAPSYM_DETAIL_THREAD;
  if (grouping == CAPSYM_GROUPING_VARIABLE)
    return CAPSYM_DETAIL_MODULE | CAPSYM_DETAIL_DATA;
  return CAPSYM_DETAIL_MODULE | (grouping == CAPSYM_GROUPING_LINE ? CAPSYM_DETAIL_LINE : 0);
}

/* NULL unless the grouping is by line and the frame's file is known. */
static const CapsymLine *
get_source (const CapsymStackFrame *frame, CapsymGrouping grouping)
{
  const CapsymLine *line = frame->location.line;

  return grouping == CAPSYM_GROUPING_LINE && line != NULL && line->file != NULL ? line : NULL;
}

/* Sets each frame's group, and returns the first frame of each group. */
static GPtrArray *
group_frames (const CapsymStacks *stacks, CapsymGrouping grouping, guint *frame_groups)
{
  GPtrArray *first_frames = g_ptr_array_new ();
  g_autoptr (GStringChunk) texts = g_string_chunk_new (4096);
  g_auto (CapsymInterner) keys = { 0 };

  for (guint i = 0; i < stacks->frames->len; i++)
    {
      const CapsymStackFrame *frame = capsym_stacks_get_frame (stacks, i);
      const CapsymLine *source = get_source (frame, grouping);
      guint64 key[3] = { frame->function };

      if (grouping == CAPSYM_GROUPING_MODULE)
        key[0] = GPOINTER_TO_SIZE (g_string_chunk_insert_const (
            texts, capsym_stacks_get_function (stacks, frame->function)->module->path));
      if (source != NULL)
        {
          key[1] = GPOINTER_TO_SIZE (g_string_chunk_insert_const (texts, source->file));
          key[2] = source->line;
        }

      frame_groups[i] = capsym_interner_add (&keys, key, sizeof key);
      if (frame_groups[i] == first_frames->len)
        g_ptr_array_add (first_frames, (gpointer)frame);
    }
  return first_frames;
}

static GPtrArray *
list_by_code (const CapsymStacks *stacks, CapsymGrouping grouping, CapsymEntry **frame_entries)
{
  g_autofree guint *frame_groups = g_new (guint, stacks->frames->len);
  g_autoptr (GPtrArray) first_frames = group_frames (stacks, grouping, frame_groups);
  g_autoptr (GArray) weights = capsym_shares_new (stacks, frame_groups, first_frames->len);
  g_autofree CapsymEntry **by_group = g_new0 (CapsymEntry *, first_frames->len);
  GPtrArray *entries = g_ptr_array_new_full (weights->len, g_object_unref);

  for (guint i = 0; i < weights->len; i++)
    {
      const CapsymGroupWeight *group = &g_array_index (weights, CapsymGroupWeight, i);
      const CapsymStackFrame *frame = first_frames->pdata[group->group];
      const CapsymProfileFunction *function = capsym_stacks_get_function (stacks, frame->function);
      CapsymEntry *entry = capsym_entry_new (
          grouping == CAPSYM_GROUPING_MODULE ? function->module->path : function->name,
          function->module, group->self_weight, group->total_weight);

      capsym_entry_set_source (entry, get_source (frame, grouping));
      g_ptr_array_add (entries, by_group[group->group] = entry);
    }

  for (guint i = 0; frame_entries != NULL && i < stacks->frames->len; i++)
    frame_entries[i] = by_group[frame_groups[i]];
  return entries;
}

static int
compare_weights (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE ((*(CapsymEntry *const *)b)->self_weight,
                         (*(CapsymEntry *const *)a)->self_weight);
}

/* Rows are sorted by task, so those of one process or thread are together. */
static GPtrArray *
list_by_task (const CapsymStacks *stacks, gboolean by_thread)
{
  GPtrArray *entries = g_ptr_array_new_with_free_func (g_object_unref);
  const CapsymTask *previous = NULL;
  CapsymEntry *entry = NULL;

  for (guint i = 0; i < stacks->rows->len; i++)
    {
      const CapsymTaskStack *row = capsym_stacks_get_row (stacks, i);
      const CapsymTask *task = capsym_stacks_get_task (stacks, row->task);

      if (entry == NULL
          || (task != previous
              && (by_thread || task->pid != entry->pid
                  || !g_str_equal (task->process_name, entry->process_name))))
        {
          entry = capsym_entry_new (by_thread ? task->thread_name : task->process_name, NULL, 0, 0);
          entry->pid = task->pid;
          entry->tid = by_thread ? task->tid : 0;
          entry->process_name = g_strdup (task->process_name);
          g_ptr_array_add (entries, entry);
        }
      capsym_weight_add (&entry->self_weight, row->weight);
      entry->total_weight = entry->self_weight;
      previous = task;
    }
  g_ptr_array_sort (entries, compare_weights);
  return entries;
}

/* Anonymous memory that follows a library is stored with it, but is no part of it. */
static GPtrArray *
list_by_variable (const CapsymStacks *stacks)
{
  GPtrArray *entries = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GHashTable) by_key = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree guint64 *weights = g_new0 (guint64, stacks->frames->len);

  for (guint i = 0; i < stacks->stacks->len; i++)
    {
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, i);
      if (stack->depth > 0)
        capsym_weight_add (&weights[stack->frames[stack->depth - 1]], stack->weight);
    }
  for (guint i = 0; i < stacks->frames->len; i++)
    {
      const CapsymFunction *variable = capsym_stacks_get_frame (stacks, i)->location.function;
      CapsymModule module = *variable->module;

      if (module.kind != CAPSYM_MODULE_DATA || weights[i] == 0)
        continue;
      if (g_str_equal (variable->name, CAPSYM_HEAP_PLACEHOLDER)
          || g_str_equal (variable->name, CAPSYM_ANONYMOUS_PLACEHOLDER))
        module.path = CAPSYM_MEMORY_PATH;

      g_autofree char *key = g_strconcat (variable->name, "\n", module.path, NULL);
      CapsymEntry *entry = g_hash_table_lookup (by_key, key);

      if (entry == NULL)
        {
          g_ptr_array_add (entries, entry = capsym_entry_new (variable->name, &module, 0, 0));
          g_hash_table_insert (by_key, g_steal_pointer (&key), entry);
        }
      capsym_weight_add (&entry->self_weight, weights[i]);
      entry->total_weight = entry->self_weight;
    }
  g_ptr_array_sort (entries, compare_weights);
  return entries;
}

GPtrArray *
capsym_totals_list (const CapsymStacks *stacks, CapsymGrouping grouping,
                    CapsymEntry **frame_entries)
{
  if (grouping == CAPSYM_GROUPING_VARIABLE)
    return list_by_variable (stacks);
  return is_by_task (grouping) ? list_by_task (stacks, grouping == CAPSYM_GROUPING_THREAD)
                               : list_by_code (stacks, grouping, frame_entries);
}
