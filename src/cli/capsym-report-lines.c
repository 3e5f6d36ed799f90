#include "cli/capsym-report-private.h"

#include "profile/capsym-lookup-private.h"
#include "profile/capsym-shares-private.h"
#include "profile/capsym-tree-private.h"

static void
add_shares (CapsymReport *self, const GArray *shares, const GArray *groups, guint64 min_weight)
{
  for (guint i = 0; i < shares->len; i++)
    {
      const CapsymGroupWeight *share = &g_array_index (shares, CapsymGroupWeight, i);
      CapsymReportLine line = g_array_index (groups, CapsymReportLine, share->group);

      line.self_weight = share->self_weight;
      line.total_weight = share->total_weight;
      if (line.total_weight >= min_weight)
        g_array_append_val (self->lines, line);
    }
}

static void
add_code (CapsymReport *self, guint64 min_weight)
{
  const CapsymStacks *stacks = self->stacks;
  g_autoptr (GArray) groups = g_array_new (FALSE, FALSE, sizeof (CapsymReportLine));
  g_autoptr (GStringChunk) texts = g_string_chunk_new (4096);
  g_autofree guint *frame_groups = g_new (guint, stacks->frames->len);
  g_auto (CapsymInterner) keys = { 0 };

  for (guint i = 0; i < stacks->frames->len; i++)
    {
      const CapsymStackFrame *site = capsym_stacks_get_frame (stacks, i);
      const CapsymProfileFunction *function = capsym_stacks_get_function (stacks, site->function);
      const CapsymLine *source = site->location.line;
      CapsymReportLine line = { .name = function->name, .module = function->module };
      guint64 key[3] = { site->function };

      if (self->view == CAPSYM_VIEW_MODULE)
        {
          line.name = function->module->path;
          key[0] = GPOINTER_TO_SIZE (g_string_chunk_insert_const (texts, line.name));
        }
      else if (self->view == CAPSYM_VIEW_LINE && source != NULL && source->file != NULL)
        {
          line.source = source;
          key[1] = GPOINTER_TO_SIZE (g_string_chunk_insert_const (texts, source->file));
          key[2] = source->line;
        }
      frame_groups[i] = capsym_interner_add (&keys, key, sizeof key);
      if (frame_groups[i] == groups->len)
        g_array_append_val (groups, line);
    }

  g_autoptr (GArray) shares = capsym_shares_new (stacks, frame_groups, groups->len);
  add_shares (self, shares, groups, min_weight);
}

static void
add_tasks (CapsymReport *self, guint64 min_weight)
{
  const gboolean by_thread = self->view == CAPSYM_VIEW_THREAD;
  g_autoptr (GArray) groups = g_array_new (FALSE, FALSE, sizeof (CapsymReportLine));
  g_autoptr (GArray) shares = g_array_new (FALSE, FALSE, sizeof (CapsymGroupWeight));
  const CapsymTask *previous = NULL;

  for (guint i = 0; i < self->stacks->rows->len; i++)
    {
      const CapsymTaskStack *row = capsym_stacks_get_row (self->stacks, i);
      const CapsymTask *task = capsym_stacks_get_task (self->stacks, row->task);

      if (previous == NULL
          || (task != previous
              && (by_thread || task->pid != previous->pid
                  || !g_str_equal (task->process_name, previous->process_name))))
        {
          g_array_append_vals (shares, &(CapsymGroupWeight){ .group = groups->len }, 1);
          g_array_append_vals (
              groups,
              &(CapsymReportLine){ .name = by_thread ? task->thread_name : task->process_name,
                                   .task = task },
              1);
        }

      CapsymGroupWeight *share = &g_array_index (shares, CapsymGroupWeight, shares->len - 1);
      capsym_weight_add (&share->self_weight, row->weight);
      share->total_weight = share->self_weight;
      previous = task;
    }
  capsym_shares_sort_by_self (shares);
  add_shares (self, shares, groups, min_weight);
}

static int
compare_lightest_first (gconstpointer a, gconstpointer b, gpointer tree)
{
  const guint left = *(const guint *)a, right = *(const guint *)b;
  const int order = CAPSYM_COMPARE (capsym_tree_get (tree, left)->total_weight,
                                    capsym_tree_get (tree, right)->total_weight);
  return order != 0 ? order : CAPSYM_COMPARE (right, left);
}

static void
add_node (CapsymReport *self, const CapsymNode *node)
{
  CapsymReportLine line = { node->self_weight, node->total_weight, .depth = node->depth - 1 };

  if (self->view == CAPSYM_VIEW_TREE && node->depth == 1)
    line.name = capsym_stacks_get_task (self->stacks, node->item)->process_name;
  else
    {
      line.name = capsym_stacks_get_function (self->stacks, node->item)->name;
      line.module = capsym_stacks_get_function (self->stacks, node->item)->module;
    }
  g_array_append_val (self->lines, line);
}

/* Depth first, and the heaviest child first. */
static void
add_tree (CapsymReport *self, GArray *tree)
{
  g_autoptr (GArray) pending = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (guint)), 1);

  while (pending->len > 0)
    {
      const guint n_others = pending->len - 1, node = g_array_index (pending, guint, n_others);

      g_array_set_size (pending, n_others);
      if (node != 0)
        add_node (self, capsym_tree_get (tree, node));
      for (guint child = capsym_tree_get_first_child (tree, node); child != 0;
           child = capsym_tree_get (tree, child)->next_sibling)
        g_array_append_val (pending, child);
      g_qsort_with_data (&g_array_index (pending, guint, n_others), (int)(pending->len - n_others),
                         sizeof (guint), compare_lightest_first, tree);
    }
}

static gboolean
add_callers (CapsymReport *self, const char *function, guint64 min_weight)
{
  const CapsymStacks *stacks = self->stacks;
  g_autofree gboolean *is_wanted = g_new (gboolean, stacks->functions->len);
  gboolean exists = FALSE;

  for (guint i = 0; i < stacks->functions->len; i++)
    exists |= is_wanted[i]
        = capsym_name_matches (capsym_stacks_get_function (stacks, i)->name, function);

  g_autoptr (GArray) tree = capsym_tree_new_of_callers (stacks, is_wanted, min_weight);
  add_tree (self, tree);
  return exists;
}

gboolean
capsym_report_fill (CapsymReport *self, const char *function, guint64 min_weight)
{
  g_autoptr (GArray) tree = NULL;

  switch (self->view)
    {
    case CAPSYM_VIEW_CALLERS:
      return add_callers (self, function, min_weight);
    case CAPSYM_VIEW_TREE:
      tree = capsym_tree_new (self->stacks, min_weight);
      add_tree (self, tree);
      return TRUE;
    case CAPSYM_VIEW_PROCESS:
    case CAPSYM_VIEW_THREAD:
      add_tasks (self, min_weight);
      return TRUE;
    default:
      add_code (self, min_weight);
      return TRUE;
    }
}
