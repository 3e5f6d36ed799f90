/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-report-private.h"

#include "cli/capsym-filter-options-private.h"
#include "cli/capsym-json-private.h"

#define TREE_MIN_PERCENT 0.5

typedef struct
{
  char *by;
  char *slice;
  gboolean tree;
  char *callers;
  int limit;
  char *min_percent;
  gboolean json;
} Options;

static void
clear_options (Options *options)
{
  g_free (options->by);
  g_free (options->slice);
  g_free (options->callers);
  g_free (options->min_percent);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Options, clear_options)

/* Returns the exit status. */
static int
check_options (const Options *options, guint n_events, CapsymView *view, double *min_percent,
               gint64 *slice_ns)
{
  char *end = NULL;

  *view = options->tree              ? CAPSYM_VIEW_TREE
          : options->callers != NULL ? CAPSYM_VIEW_CALLERS
                                     : CAPSYM_VIEW_FUNCTION;
  if ((options->by != NULL) + options->tree + (options->callers != NULL) > 1)
    return capsym_cli_fail_usage (_ ("Give only one of --by, --tree and --callers"));
  if (*view >= CAPSYM_VIEW_TREE && n_events > 1)
    return capsym_cli_fail_usage (
        _ ("A call tree shows one event at a time; give --event one name"));
  while (options->by != NULL && !g_str_equal (options->by, capsym_view_get_name (*view)))
    if (++*view > CAPSYM_VIEW_MARK)
      return capsym_cli_fail_usage (_ ("--by takes function, module, process, thread, line, "
                                       "variable, time or mark, not “%s”"),
                                    options->by);
  if ((*view == CAPSYM_VIEW_TIME || *view == CAPSYM_VIEW_MARK) && n_events > 1)
    return capsym_cli_fail_usage (_ ("--by %s shows one event at a time; give --event one name"),
                                  options->by);
  if (options->slice != NULL && *view != CAPSYM_VIEW_TIME)
    return capsym_cli_fail_usage (_ ("--slice needs --by time"));
  if (options->slice != NULL
      && (!capsym_parse_seconds (options->slice, slice_ns) || *slice_ns == 0))
    return capsym_cli_fail_usage (_ ("--slice takes seconds above 0, such as 0.1, not “%s”"),
                                  options->slice);

  *min_percent = options->min_percent != NULL ? g_ascii_strtod (options->min_percent, &end)
                 : *view == CAPSYM_VIEW_TREE && !options->json ? TREE_MIN_PERCENT
                                                               : 0;
  if (end != NULL
      && (end == options->min_percent || *end != '\0'
          || !(*min_percent >= 0 && *min_percent <= 100)))
    return capsym_cli_fail_usage (_ ("--min-percent takes a number from 0 to 100, not “%s”"),
                                  options->min_percent);
  if (options->limit < -1)
    return capsym_cli_fail_usage (_ ("--limit cannot be negative"));
  return capsym_json_check_option (options->json);
}

static gboolean
has_waits (CapsymProfile *profile)
{
  g_autoptr (GPtrArray) events = capsym_capture_list_events (capsym_profile_get_capture (profile));

  return events->len > 0 && capsym_event_is_derived (events->pdata[events->len - 1]);
}

int
capsym_cli_report (int argc, char **argv)
{
  g_auto (Options) options = { .limit = -1 };
  const GOptionEntry entries[] = {
    { "by", 0, 0, G_OPTION_ARG_STRING, &options.by,
      N_ ("Group by function (the default), module, process, thread, line, variable, time or mark"),
      N_ ("WHAT") },
    { "slice", 0, 0, G_OPTION_ARG_STRING, &options.slice,
      N_ ("With --by time, set the length of each time slice"), N_ ("SECONDS") },
    { "tree", 0, 0, G_OPTION_ARG_NONE, &options.tree, N_ ("Show the call tree") },
    { "callers", 0, 0, G_OPTION_ARG_FILENAME, &options.callers,
      N_ ("Show the callers of this function, and their callers, as a tree"), N_ ("NAME") },
    { "limit", 'n', 0, G_OPTION_ARG_INT, &options.limit,
      N_ ("Print at most N lines; 0 prints all (default: a table fills the terminal)"), N_ ("N") },
    { "min-percent", 0, 0, G_OPTION_ARG_STRING, &options.min_percent,
      N_ ("Hide rows whose total is below PERCENT (default: 0.5 in a printed tree, else 0)"),
      N_ ("PERCENT") },
    { "json", 0, 0, G_OPTION_ARG_NONE, &options.json, N_ ("Print JSON") },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (CapsymFilterOptions) filters = { 0 };
  g_autoptr (GOptionContext) context = capsym_filter_options_new_context (
      &filters, _ ("CAPTURE"),
      _ ("Lists the functions that took the most time. Self counts the samples in a function\n"
         "itself, and Total also counts those in the functions that it called."),
      entries);
  g_autoptr (GError) error = NULL;
  CapsymView view;
  double min_percent = 0;
  gint64 slice_ns = 0;

  if (!capsym_cli_parse (context, &argc, &argv, 1, 1)
      || check_options (&options, filters.events->len, &view, &min_percent, &slice_ns)
             != EXIT_SUCCESS)
    return CAPSYM_EXIT_USAGE;

  g_autoptr (GPtrArray) profiles
      = capsym_filter_options_open (&filters, argv[1], view == CAPSYM_VIEW_MARK);
  g_auto (CapsymReport) report = { 0 };
  gboolean has_weight = FALSE;

  if (profiles == NULL)
    return EXIT_FAILURE;
  if (view == CAPSYM_VIEW_TIME)
    return capsym_report_print_slices (profiles->pdata[0], filters.filter, slice_ns, options.limit,
                                       options.json, argv[1]);
  if (view == CAPSYM_VIEW_MARK)
    return capsym_report_print_marks (profiles->pdata[0], filters.filter, options.limit,
                                      options.json, argv[1]);

  const gboolean shows_states
      = view == CAPSYM_VIEW_THREAD && filters.events->len == 0 && has_waits (profiles->pdata[0]);

  if (!(shows_states
            ? capsym_report_fill_thread_states (&report, profiles->pdata[0], filters.filter,
                                                min_percent, &error)
            : capsym_report_fill (&report, view, profiles, options.callers, min_percent, &error)))
    return capsym_cli_fail (error);
  if (view == CAPSYM_VIEW_VARIABLE && report.rows->len == 0 && min_percent == 0)
    {
      capsym_cli_say (_ ("None of the selected samples has a data address; use “capsym record "
                         "--data” to record the addresses of page faults"));
      return EXIT_FAILURE;
    }
  if (shows_states && report.rows->len > 0)
    capsym_cli_say (_ ("Use “--event wall --tid TID --tree” to see where one thread’s time went"));

  for (guint i = 0; i < profiles->len; i++)
    if (capsym_report_get_column (&report, i)->total > 0 || (shows_states && report.rows->len > 0))
      has_weight = TRUE;
    else
      capsym_cli_explain_empty (profiles->pdata[i], argv[1]);
  for (guint i = 0; i < report.stack_warnings->len; i++)
    capsym_cli_say ("%s", (const char *)report.stack_warnings->pdata[i]);

#if HAVE_JSON
  if (options.json)
    capsym_report_print_json (&report, filters.filter, options.limit);
#endif
  if (!options.json && has_weight)
    capsym_report_print_text (&report, options.limit);
  return capsym_cli_finish_output ();
}
