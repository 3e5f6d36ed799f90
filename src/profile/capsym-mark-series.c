/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-mark-series.h"

#include "profile/capsym-profile-private.h"

struct _CapsymMarkSeries
{
  GObject parent_instance;
  GPtrArray *marks;
  CapsymMark *longest;
  gint64 total_ns;
};

G_DEFINE_FINAL_TYPE (CapsymMarkSeries, capsym_mark_series, G_TYPE_OBJECT)

static void
capsym_mark_series_init (CapsymMarkSeries *self)
{
  self->marks = g_ptr_array_new_with_free_func (g_object_unref);
}

static void
capsym_mark_series_finalize (GObject *object)
{
  CapsymMarkSeries *self = CAPSYM_MARK_SERIES (object);

  g_ptr_array_unref (self->marks);
  G_OBJECT_CLASS (capsym_mark_series_parent_class)->finalize (object);
}

static void
capsym_mark_series_class_init (CapsymMarkSeriesClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_mark_series_finalize;
}

guint
capsym_mark_series_get_n_marks (CapsymMarkSeries *self)
{
  g_return_val_if_fail (CAPSYM_IS_MARK_SERIES (self), 0);
  return self->marks->len;
}

gint64
capsym_mark_series_get_total (CapsymMarkSeries *self)
{
  g_return_val_if_fail (CAPSYM_IS_MARK_SERIES (self), 0);
  return self->total_ns;
}

CapsymMark *
capsym_mark_series_get_longest (CapsymMarkSeries *self)
{
  g_return_val_if_fail (CAPSYM_IS_MARK_SERIES (self), NULL);
  return self->longest;
}

CapsymMark *
capsym_mark_series_get_mark (CapsymMarkSeries *self, guint index)
{
  g_return_val_if_fail (CAPSYM_IS_MARK_SERIES (self) && index < self->marks->len, NULL);
  return self->marks->pdata[index];
}

static void
add_mark (CapsymMarkSeries *self, CapsymMark *mark)
{
  const gint64 duration_ns = capsym_mark_get_duration (mark);

  g_ptr_array_add (self->marks, g_object_ref (mark));
  self->total_ns = capsym_time_add (self->total_ns, MAX (duration_ns, 0));
  if (self->longest == NULL || duration_ns > capsym_mark_get_duration (self->longest))
    self->longest = mark;
}

static int
compare_totals (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE ((*(CapsymMarkSeries *const *)b)->total_ns,
                         (*(CapsymMarkSeries *const *)a)->total_ns);
}

GPtrArray *
capsym_profile_list_mark_series (CapsymProfile *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);

  g_autoptr (GPtrArray) marks
      = capsym_filter_list_marks (self->filter, self->symbolizer->capture, cancellable, error);

  if (marks == NULL)
    return NULL;

  g_autoptr (GHashTable) by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GPtrArray *all = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < marks->len; i++)
    {
      CapsymMark *mark = marks->pdata[i];
      g_autofree char *name
          = g_strjoin ("\n", capsym_mark_get_group (mark), capsym_mark_get_name (mark), NULL);
      CapsymMarkSeries *series = g_hash_table_lookup (by_name, name);

      if (series == NULL)
        {
          g_ptr_array_add (all, series = g_object_new (CAPSYM_TYPE_MARK_SERIES, NULL));
          g_hash_table_insert (by_name, g_steal_pointer (&name), series);
        }
      add_mark (series, mark);
    }
  g_ptr_array_sort (all, compare_totals);
  return all;
}
