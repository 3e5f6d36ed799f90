/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-comparison-private.h"

#include "profile/capsym-change-private.h"

#include <math.h>

G_DEFINE_FINAL_TYPE (CapsymComparison, capsym_comparison, G_TYPE_OBJECT)

static void
clear_run (gpointer run)
{
  g_array_unref (((CapsymRun *)run)->costs);
}

static void
capsym_comparison_init (CapsymComparison *self)
{
  self->rows = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->entries = g_ptr_array_new_with_free_func (g_object_unref);
  self->warnings = g_ptr_array_new_with_free_func (g_free);
  self->nodes = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (CapsymComparedNode)), 1);
  for (guint side = 0; side < CAPSYM_N_SIDES; side++)
    {
      self->runs[side] = g_array_new (FALSE, FALSE, sizeof (CapsymRun));
      g_array_set_clear_func (self->runs[side], clear_run);
      self->traits[side].module_weights
          = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
    }
}

static void
capsym_comparison_finalize (GObject *object)
{
  CapsymComparison *self = CAPSYM_COMPARISON (object);

  g_clear_object (&self->first_capture);
  g_free (self->filters);
  g_hash_table_unref (self->rows);
  g_ptr_array_unref (self->entries);
  g_ptr_array_unref (self->warnings);
  g_array_unref (self->nodes);
  capsym_interner_clear (&self->node_keys);
  g_clear_pointer (&self->changes, g_ptr_array_unref);
  for (guint side = 0; side < CAPSYM_N_SIDES; side++)
    {
      g_array_unref (self->runs[side]);
      g_hash_table_unref (self->traits[side].module_weights);
    }
  G_OBJECT_CLASS (capsym_comparison_parent_class)->finalize (object);
}

static void
capsym_comparison_class_init (CapsymComparisonClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_comparison_finalize;
}

CapsymComparison *
capsym_comparison_new (CapsymGrouping grouping, CapsymComparisonFlags flags)
{
  g_return_val_if_fail (grouping <= CAPSYM_GROUPING_LINE, NULL);
  g_return_val_if_fail (grouping == CAPSYM_GROUPING_FUNCTION || !(flags & CAPSYM_COMPARISON_STACKS),
                        NULL);

  CapsymComparison *self = g_object_new (CAPSYM_TYPE_COMPARISON, NULL);

  self->grouping = grouping;
  self->flags = flags;
  return self;
}

guint
capsym_comparison_get_n_runs (CapsymComparison *self, CapsymSide side)
{
  g_return_val_if_fail (CAPSYM_IS_COMPARISON (self) && side < CAPSYM_N_SIDES, 0);
  return self->runs[side]->len;
}

CapsymEvent *
capsym_comparison_get_event (CapsymComparison *self)
{
  g_return_val_if_fail (capsym_comparison_has_both_sides (self), NULL);
  return self->metric.event;
}

CapsymWeight
capsym_comparison_get_weight (CapsymComparison *self)
{
  g_return_val_if_fail (capsym_comparison_has_both_sides (self), CAPSYM_WEIGHT_SAMPLES);
  return self->metric.weight;
}

static GPtrArray *
get_changes (CapsymComparison *self)
{
  if (self->changes != NULL)
    return self->changes;

  const guint n_rows = self->entries->len;
  g_autofree CapsymEstimate *estimates
      = capsym_margins_estimate (self->runs, n_rows, self->flags & CAPSYM_COMPARISON_SHARES);
  g_autoptr (CapsymEntry) all = capsym_entry_new (_ ("all"), NULL, 0, 0);

  /* Shares add up to 100%, but for rounding. */
  if (self->flags & CAPSYM_COMPARISON_SHARES)
    estimates[n_rows] = (CapsymEstimate){ { 100, 100 } };
  self->changes = g_ptr_array_new_full (n_rows + 1, g_object_unref);
  for (guint row = 0; row <= n_rows; row++)
    g_ptr_array_add (
        self->changes,
        capsym_change_new (row < n_rows ? self->entries->pdata[row] : all, &estimates[row]));
  return self->changes;
}

GPtrArray *
capsym_comparison_list_by_row (CapsymComparison *self)
{
  return g_ptr_array_ref (get_changes (self));
}

static int
compare_differences (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (fabs (capsym_change_get_difference (*(CapsymChange *const *)b)),
                         fabs (capsym_change_get_difference (*(CapsymChange *const *)a)));
}

GPtrArray *
capsym_comparison_list_changes (CapsymComparison *self)
{
  g_return_val_if_fail (capsym_comparison_has_both_sides (self), NULL);

  const GPtrArray *by_row = get_changes (self);
  GPtrArray *changes = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint row = 0; row < self->entries->len; row++)
    if (capsym_change_get_cost (by_row->pdata[row], CAPSYM_SIDE_OLD) > 0
        || capsym_change_get_cost (by_row->pdata[row], CAPSYM_SIDE_NEW) > 0)
      g_ptr_array_add (changes, g_object_ref (by_row->pdata[row]));
  g_ptr_array_sort (changes, compare_differences);
  return changes;
}

CapsymChange *
capsym_comparison_get_total (CapsymComparison *self)
{
  g_return_val_if_fail (capsym_comparison_has_both_sides (self), NULL);
  return get_changes (self)->pdata[self->entries->len];
}

char *
capsym_comparison_format_cost (CapsymComparison *self, double cost)
{
  g_return_val_if_fail (capsym_comparison_has_both_sides (self), NULL);

  const double total = capsym_change_get_cost (capsym_comparison_get_total (self), CAPSYM_SIDE_OLD);

  if (self->flags & CAPSYM_COMPARISON_SHARES)
    return g_strdup_printf ("%.2f%%", cost);
  if (self->metric.weight == CAPSYM_WEIGHT_SAMPLES
      || self->metric.event->unit != CAPSYM_UNIT_NANOSECONDS)
    return g_strdup_printf ("%.*f", total < 1e4, cost);
  return total >= 10 * CAPSYM_NS_PER_SECOND
             ? g_strdup_printf (_ ("%.3f s"), cost / CAPSYM_NS_PER_SECOND)
             : g_strdup_printf (_ ("%.1f ms"), cost / CAPSYM_NS_PER_MS);
}

static char *
dup_what_is_compared (const CapsymComparison *self)
{
  const char *event = self->metric.event->name;

  if (self->flags & CAPSYM_COMPARISON_SHARES)
    return g_strdup_printf (_ ("Shares of %s"), event);
  if (self->metric.weight == CAPSYM_WEIGHT_BYTES)
    return g_strdup_printf (_ ("Bytes of %s"), event);
  if (self->metric.weight == CAPSYM_WEIGHT_SAMPLES && !g_str_equal (event, CAPSYM_EVENT_UNNAMED))
    return g_strdup_printf (_ ("Samples of %s"), event);
  return g_strdup (event);
}

char *
capsym_comparison_dup_method (CapsymComparison *self)
{
  g_return_val_if_fail (capsym_comparison_has_both_sides (self), NULL);

  g_autofree char *what = dup_what_is_compared (self);

  if (self->runs[0]->len + self->runs[1]->len == 2)
    return g_strdup_printf (
        _ ("%s, one run on each side. The margins cover sampling error only, not variation between "
           "runs; to cover both, compare folders of repeated runs."),
        what);
  return g_strdup_printf (
      _ ("%s, the mean of %u old and %u new runs. The margins cover the variation between runs."),
      what, self->runs[0]->len, self->runs[1]->len);
}
