/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-report-private.h"

const char *
capsym_view_get_name (CapsymView view)
{
  static const char *const names[] = { "function", "module", "process", "thread", "line",
                                       "variable", "time",   "mark",    "tree",   "callers" };

  return names[view];
}

CapsymReportRow *
capsym_report_add_row (CapsymReport *self, CapsymEntry *entry, guint depth)
{
  g_array_append_vals (self->rows, &(CapsymReportRow){ entry, depth, self->cells->len }, 1);
  g_array_set_size (self->cells, self->cells->len + self->columns->len);
  return &g_array_index (self->rows, CapsymReportRow, self->rows->len - 1);
}

/* Entries of different events share a row if this is equal. Their strings have no line breaks. */
static char *
dup_key (CapsymEntry *entry)
{
  const char *file = capsym_entry_get_file (entry),
             *process = capsym_entry_get_process_name (entry);

  return g_strdup_printf ("%s\n%s\n%s\n%s\n%u %d %d", capsym_entry_get_name (entry),
                          capsym_entry_get_module (entry), file != NULL ? file : "",
                          process != NULL ? process : "", capsym_entry_get_line (entry),
                          capsym_entry_get_pid (entry), capsym_entry_get_tid (entry));
}

/* @row_numbers is NULL where there is only one column. */
static CapsymReportRow *
ensure_row (CapsymReport *self, GHashTable *row_numbers, CapsymEntry *entry)
{
  g_autofree char *key = row_numbers != NULL ? dup_key (entry) : NULL;
  const guint number = key != NULL ? GPOINTER_TO_UINT (g_hash_table_lookup (row_numbers, key)) : 0;

  if (number != 0)
    return &g_array_index (self->rows, CapsymReportRow, number - 1);
  if (key != NULL)
    g_hash_table_insert (row_numbers, g_steal_pointer (&key),
                         GUINT_TO_POINTER (self->rows->len + 1));
  g_ptr_array_add (self->entries, g_object_ref (entry));
  return capsym_report_add_row (self, entry, 0);
}

/* A row's greatest share of self weight in any column. */
static double
get_greatest_share (const CapsymReport *self, const CapsymReportRow *row)
{
  double greatest = 0;

  for (guint i = 0; i < self->columns->len; i++)
    greatest = MAX (greatest, (double)capsym_report_get_cell (self, row, i)->self_weight
                                  / (double)MAX (capsym_report_get_column (self, i)->total, 1));
  return greatest;
}

static int
compare_shares (gconstpointer a, gconstpointer b, gpointer self)
{
  const double left = get_greatest_share (self, a), right = get_greatest_share (self, b);

  return CAPSYM_COMPARE (right, left);
}

static void
drop_light_rows (CapsymReport *self, double min_percent)
{
  CapsymReportRow *rows = (CapsymReportRow *)self->rows->data;
  guint n_kept = 0;

  for (guint i = 0; i < self->rows->len; i++)
    {
      gboolean is_heavy = FALSE;

      for (guint n = 0; n < self->columns->len; n++)
        {
          const guint64 weight = capsym_report_get_cell (self, &rows[i], n)->total_weight;

          is_heavy |= weight > 0
                      && (double)weight >= (double)capsym_report_get_column (self, n)->total
                                               * min_percent / 100;
        }
      if (is_heavy)
        rows[n_kept++] = rows[i];
    }
  g_array_set_size (self->rows, n_kept);
}

static gboolean
add_totals (CapsymReport *self, double min_percent, GError **error)
{
  g_autoptr (GHashTable) row_numbers
      = self->columns->len > 1 ? g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL)
                               : NULL;

  for (guint i = 0; i < self->columns->len; i++)
    {
      CapsymReportColumn *column = capsym_report_get_column (self, i);
      g_autoptr (GPtrArray) totals
          = capsym_profile_list_totals (column->profile, (CapsymGrouping)self->view, NULL, error);

      if (totals == NULL)
        return FALSE;
      for (guint n = 0; n < totals->len; n++)
        {
          CapsymEntry *entry = totals->pdata[n];
          const CapsymReportRow *row = ensure_row (self, row_numbers, entry);

          *capsym_report_get_cell (self, row, i)
              = (CapsymReportCell){ capsym_entry_get_self (entry), capsym_entry_get_total (entry) };
          capsym_weight_add (&column->total, capsym_entry_get_self (entry));
        }
    }

  /* What matters for any of the events comes first. */
  if (self->columns->len > 1)
    g_array_sort_with_data (self->rows, compare_shares, self);
  drop_light_rows (self, min_percent);
  return TRUE;
}

typedef struct
{
  guint node;
  guint depth;
  guint64 total_weight;
} PendingNode;

static int
compare_lightest_first (const void *a, const void *b)
{
  const PendingNode *left = a, *right = b;

  return left->total_weight != right->total_weight
             ? CAPSYM_COMPARE (left->total_weight, right->total_weight)
             : CAPSYM_COMPARE (right->node, left->node);
}

static void
push_children (GArray *pending, CapsymProfile *profile, guint parent, guint depth)
{
  const guint first = pending->len;

  for (guint node = capsym_profile_get_node_first_child (profile, parent); node != 0;
       node = capsym_profile_get_node_next_sibling (profile, node))
    g_array_append_vals (
        pending, &(PendingNode){ node, depth, capsym_profile_get_node_total (profile, node) }, 1);
  if (pending->len - first > 1)
    qsort (&g_array_index (pending, PendingNode, first), pending->len - first, sizeof (PendingNode),
           compare_lightest_first);
}

/* Depth first, and the heaviest child first. */
static gboolean
add_tree (CapsymReport *self, const char *callee, double min_percent, GError **error)
{
  CapsymReportColumn *column = capsym_report_get_column (self, 0);
  CapsymProfile *profile = column->profile;
  g_autoptr (GArray) pending = g_array_new (FALSE, FALSE, sizeof (PendingNode));

  if (!capsym_profile_read_tree (profile, callee, min_percent, NULL, error))
    return FALSE;
  column->total = capsym_profile_get_total (profile);

  for (push_children (pending, profile, 0, 0); pending->len > 0;)
    {
      const PendingNode next = g_array_index (pending, PendingNode, pending->len - 1);
      const CapsymReportRow *row = capsym_report_add_row (
          self, capsym_profile_get_node_entry (profile, next.node), next.depth);

      *capsym_report_get_cell (self, row, 0)
          = (CapsymReportCell){ capsym_profile_get_node_self (profile, next.node),
                                next.total_weight };
      push_children (g_array_set_size (pending, pending->len - 1), profile, next.node,
                     next.depth + 1);
    }
  return TRUE;
}

/* Takes @warning, which may be NULL, or the same as another column's. */
static void
add_warning (CapsymReport *self, char *warning)
{
  if (warning == NULL
      || g_ptr_array_find_with_equal_func (self->stack_warnings, warning, g_str_equal, NULL))
    g_free (warning);
  else
    g_ptr_array_add (self->stack_warnings, warning);
}

void
capsym_report_init (CapsymReport *self, CapsymView view)
{
  *self = (CapsymReport){ view,
                          g_array_new (FALSE, FALSE, sizeof (CapsymReportColumn)),
                          g_array_new (FALSE, FALSE, sizeof (CapsymReportRow)),
                          g_array_new (FALSE, TRUE, sizeof (CapsymReportCell)),
                          g_ptr_array_new_with_free_func (g_object_unref),
                          g_ptr_array_new_with_free_func (g_free) };
}

gboolean
capsym_report_fill (CapsymReport *self, CapsymView view, const GPtrArray *profiles,
                    const char *callee, double min_percent, GError **error)
{
  capsym_report_init (self, view);
  for (guint i = 0; i < profiles->len; i++)
    g_array_append_vals (self->columns, &(CapsymReportColumn){ profiles->pdata[i] }, 1);

  if (!(view >= CAPSYM_VIEW_TREE ? add_tree (self, callee, min_percent, error)
                                 : add_totals (self, min_percent, error)))
    return FALSE;

  /* The figures of a process or thread do not depend on its callers. */
  for (guint i = 0; i < profiles->len && view != CAPSYM_VIEW_PROCESS && view != CAPSYM_VIEW_THREAD
                    && view != CAPSYM_VIEW_VARIABLE;
       i++)
    {
      add_warning (self, capsym_profile_dup_cut_warning (profiles->pdata[i]));
      add_warning (self, capsym_profile_dup_wait_warning (profiles->pdata[i]));
    }
  return TRUE;
}

void
capsym_report_clear (CapsymReport *self)
{
  g_clear_pointer (&self->columns, g_array_unref);
  g_clear_pointer (&self->rows, g_array_unref);
  g_clear_pointer (&self->state_times, g_array_unref);
  g_clear_pointer (&self->cells, g_array_unref);
  g_clear_pointer (&self->entries, g_ptr_array_unref);
  g_clear_pointer (&self->stack_warnings, g_ptr_array_unref);
}
