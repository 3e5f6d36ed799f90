/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The table of threads in a capture with waits: how long each was running, ready and blocked. */
#include "cli/capsym-report-private.h"

static const char *const state_events[CAPSYM_N_STATES] = { "running", "ready", "wait" };

typedef struct
{
  guint64 ids;        /* its pid and tid */
  CapsymEntry *entry; /* of the name under which it spent the most time in one state */
  guint64 entry_ns;
  guint64 weight; /* of the report's own event */
  CapsymStateTimes times;
} Thread;

static void
free_thread (gpointer data)
{
  g_object_unref (((Thread *)data)->entry);
  g_free (data);
}

static Thread *
ensure_thread (GHashTable *threads, CapsymEntry *entry)
{
  const guint64 ids = (guint64)(guint32)capsym_entry_get_pid (entry) << 32
                      | (guint32)capsym_entry_get_tid (entry);
  Thread *thread = g_hash_table_lookup (threads, &ids);

  if (thread == NULL)
    {
      thread = g_memdup2 (&(Thread){ ids, g_object_ref (entry) }, sizeof *thread);
      g_hash_table_insert (threads, &thread->ids, thread);
    }
  return thread;
}

static gboolean
add_weights (GHashTable *threads, CapsymReportColumn *column, GError **error)
{
  g_autoptr (GPtrArray) totals
      = capsym_profile_list_totals (column->profile, CAPSYM_GROUPING_THREAD, NULL, error);

  for (guint i = 0; totals != NULL && i < totals->len; i++)
    {
      const guint64 weight = capsym_entry_get_self (totals->pdata[i]);

      capsym_weight_add (&ensure_thread (threads, totals->pdata[i])->weight, weight);
      capsym_weight_add (&column->total, weight);
    }
  return totals != NULL;
}

static gboolean
add_state (GHashTable *threads, guint state, CapsymProfile *shown, const CapsymFilter *filter,
           guint64 *total_ns, GError **error)
{
  g_autoptr (CapsymFilter) own_filter = capsym_filter_copy (filter);

  capsym_filter_set_event (own_filter, state_events[state]);
  capsym_filter_set_weight (own_filter, CAPSYM_WEIGHT_EVENTS);

  g_autoptr (CapsymProfile) profile = capsym_profile_refilter (shown, own_filter, error);
  g_autoptr (GPtrArray) totals
      = profile != NULL ? capsym_profile_list_totals (profile, CAPSYM_GROUPING_THREAD, NULL, error)
                        : NULL;

  for (guint i = 0; totals != NULL && i < totals->len; i++)
    {
      CapsymEntry *entry = totals->pdata[i];
      Thread *thread = ensure_thread (threads, entry);
      const guint64 ns = capsym_entry_get_self (entry);

      capsym_weight_add (&thread->times.ns[state], ns);
      capsym_weight_add (total_ns, ns);
      if (ns > thread->entry_ns)
        {
          g_set_object (&thread->entry, entry);
          thread->entry_ns = ns;
        }
    }
  return totals != NULL;
}

/* By the time in which they wanted to run, so idle threads come last. */
static int
compare_threads (gconstpointer a, gconstpointer b)
{
  const Thread *left = a, *right = b;
  const guint64 left_ns = left->times.ns[0] + left->times.ns[1],
                right_ns = right->times.ns[0] + right->times.ns[1];

  return left_ns != right_ns ? CAPSYM_COMPARE (right_ns, left_ns)
                             : CAPSYM_COMPARE (left->ids, right->ids);
}

static gboolean
reaches (guint64 part, guint64 total, double percent)
{
  return part > 0 && (double)part >= (double)total * percent / 100;
}

gboolean
capsym_report_fill_thread_states (CapsymReport *self, CapsymProfile *profile,
                                  const CapsymFilter *filter, double min_percent, GError **error)
{
  g_autoptr (GHashTable) threads
      = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_thread);
  CapsymReportColumn column = { profile };
  CapsymStateTimes totals = { 0 };

  capsym_report_init (self, CAPSYM_VIEW_THREAD);
  if (!add_weights (threads, &column, error))
    return FALSE;
  for (guint state = 0; state < CAPSYM_N_STATES; state++)
    if (!add_state (threads, state, profile, filter, &totals.ns[state], error))
      return FALSE;

  g_autoptr (GList) sorted = g_list_sort (g_hash_table_get_values (threads), compare_threads);

  g_array_append_val (self->columns, column);
  self->state_times = g_array_new (FALSE, FALSE, sizeof (CapsymStateTimes));
  for (const GList *link = sorted; link != NULL; link = link->next)
    {
      const Thread *thread = link->data;
      gboolean is_heavy = reaches (thread->weight, column.total, min_percent);

      for (guint state = 0; state < CAPSYM_N_STATES; state++)
        is_heavy |= reaches (thread->times.ns[state], totals.ns[state], min_percent);
      if (!is_heavy)
        continue;

      *capsym_report_get_cell (self, capsym_report_add_row (self, thread->entry, 0), 0)
          = (CapsymReportCell){ thread->weight, thread->weight };
      g_ptr_array_add (self->entries, g_object_ref (thread->entry));
      g_array_append_val (self->state_times, thread->times);
    }
  return TRUE;
}
