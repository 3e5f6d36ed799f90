/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* `report --by mark`. */
#include "cli/capsym-report-private.h"

#include "cli/capsym-json-private.h"
#include "cli/capsym-screen-private.h"

#define N_FIGURES 5

static gint64
get_worst_time (CapsymProfile *profile, CapsymMarkSeries *series)
{
  return capsym_time_between (capsym_capture_get_begin_time (capsym_profile_get_capture (profile)),
                              capsym_mark_get_time (capsym_mark_series_get_longest (series)));
}

static char *
dup_milliseconds (double ns)
{
  return g_strdup_printf (_ ("%.3f ms"), ns / CAPSYM_NS_PER_MS);
}

/* The figures, and then the name. */
static char **
dup_cells (CapsymProfile *profile, CapsymMarkSeries *series)
{
  CapsymMark *longest = capsym_mark_series_get_longest (series);
  const char *group = capsym_mark_get_group (longest);
  const guint count = capsym_mark_series_get_n_marks (series);
  const double total_ns = (double)capsym_mark_series_get_total (series);
  char *const cells[] = {
    g_strdup_printf ("%u", count),
    dup_milliseconds (total_ns),
    dup_milliseconds (total_ns / count),
    dup_milliseconds ((double)capsym_mark_get_duration (longest)),
    g_strdup_printf (_ ("%.3f s"), (double)get_worst_time (profile, series) / CAPSYM_NS_PER_SECOND),
    g_strconcat (group, *group != '\0' ? "/" : "", capsym_mark_get_name (longest), NULL),
    NULL,
  };

  return g_memdup2 (cells, sizeof cells);
}

static void
print_text (CapsymProfile *profile, const GPtrArray *all, int limit)
{
  const char *const titles[]
      = { _ ("Count"), _ ("Total"), _ ("Mean"), _ ("Worst"), _ ("Worst at"), _ ("Mark"), NULL };
  CapsymScreen screen = capsym_screen_open ();
  const guint n_lines = MIN (all->len, limit > 0   ? (guint)limit
                                       : limit < 0 ? screen.table_rows
                                                   : G_MAXUINT);
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func ((GDestroyNotify)g_strfreev);
  guint widths[N_FIGURES] = { 0 };

  g_ptr_array_add (rows, g_strdupv ((char **)titles));
  for (guint i = 0; i < n_lines; i++)
    g_ptr_array_add (rows, dup_cells (profile, all->pdata[i]));
  for (guint i = 0; i < rows->len; i++)
    for (guint n = 0; n < N_FIGURES; n++)
      widths[n] = MAX (widths[n], 2 + capsym_screen_measure (((char **)rows->pdata[i])[n]));
  for (guint i = 0; i < rows->len; i++)
    {
      char *const *cells = rows->pdata[i];
      const char *style = i == 0 ? CAPSYM_BOLD : NULL;

      for (guint n = 0; n < N_FIGURES; n++)
        capsym_screen_put_right (&screen, cells[n], widths[n], style);
      capsym_screen_move_to (&screen, screen.used + 2);
      capsym_screen_put (&screen, cells[N_FIGURES], style);
      capsym_screen_end_row (&screen);
    }
  if (n_lines < all->len && limit < 0)
    capsym_screen_say_more (&screen, all->len - n_lines);
}

#if HAVE_JSON
static void
print_json (CapsymProfile *profile, const CapsymFilter *filter, const GPtrArray *all, int limit)
{
  g_autoptr (JsonBuilder) builder
      = capsym_report_begin_json (CAPSYM_VIEW_MARK, &(CapsymReportColumn){ profile }, filter, NULL);
  CapsymJsonList list = capsym_json_list_begin (builder, "rows");

  for (guint i = 0; i < all->len && (limit <= 0 || i < (guint)limit); i++)
    {
      CapsymMark *longest = capsym_mark_series_get_longest (all->pdata[i]);

      capsym_json_add_string (builder, "group", capsym_mark_get_group (longest));
      capsym_json_add_string (builder, "name", capsym_mark_get_name (longest));
      capsym_json_add_number (builder, "count", capsym_mark_series_get_n_marks (all->pdata[i]));
      capsym_json_add_id (builder, "total_ns", capsym_mark_series_get_total (all->pdata[i]));
      capsym_json_add_id (builder, "worst_ns", capsym_mark_get_duration (longest));
      capsym_json_add_id (builder, "worst_at_ns", get_worst_time (profile, all->pdata[i]));
      capsym_json_add_string (builder, "worst_message", capsym_mark_get_message (longest));
      capsym_json_list_print_item (&list);
    }
  capsym_json_list_end (&list);
}
#endif

int
capsym_report_print_marks (CapsymProfile *profile, const CapsymFilter *filter, int limit,
                           gboolean json, const char *path)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) all = capsym_profile_list_mark_series (profile, NULL, &error);
  g_autofree char *filters = capsym_filter_dup_text (filter);

  if (all == NULL)
    return capsym_cli_fail (error);
  if (all->len > 0)
    capsym_cli_say (_ ("Use “--mark NAME --slowest 10” to see what ran during the 10 longest marks "
                       "with that name"));
  else if (*filters != '\0')
    capsym_cli_say (_ ("No mark in “%s” matches the filters"), path);
  else
    capsym_cli_say (_ ("“%s” has no marks; marks are recorded only if capsym starts the program "
                       "and the program emits them, as GTK 4 does"),
                    path);

#if HAVE_JSON
  if (json)
    print_json (profile, filter, all, limit);
#endif
  if (!json && all->len > 0)
    print_text (profile, all, limit);
  return capsym_cli_finish_output ();
}
