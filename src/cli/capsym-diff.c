/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-diff-private.h"

#include "base/capsym-text-private.h"
#include "cli/capsym-filter-options-private.h"
#include "cli/capsym-json-private.h"
#include "cli/capsym-report-private.h"

#include <math.h>

#define EXIT_GATE_FAILED 3

typedef struct
{
  char *by;
  gboolean shares;
  char *fail_above;
  int limit;
  gboolean json;
  gboolean markdown;
  char *output;
} Options;

static void
clear_options (Options *options)
{
  g_free (options->by);
  g_free (options->fail_above);
  g_free (options->output);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Options, clear_options)

static gboolean
parse_percent (const char *text, double *percent)
{
  char *end;

  *percent = g_ascii_strtod (text, &end);
  return end != text && (*end == '\0' || g_str_equal (end, "%")) && *percent >= 0
         && isfinite (*percent);
}

/* Returns the exit status. */
static int
check_options (const Options *options, guint n_events, CapsymDiff *diff)
{
  while (options->by != NULL
         && !g_str_equal (options->by, capsym_view_get_name ((CapsymView)diff->grouping)))
    if (++diff->grouping > CAPSYM_GROUPING_LINE)
      return capsym_cli_fail_usage (
          _ ("--by takes function, module, process, thread or line, not “%s”"), options->by);
  if (options->fail_above != NULL
      && !parse_percent (options->fail_above, &diff->fail_above_percent))
    return capsym_cli_fail_usage (_ ("--fail-above takes a percentage such as 5, not “%s”"),
                                  options->fail_above);
  if (n_events > 1)
    return capsym_cli_fail_usage (_ ("diff compares one event at a time; give --event one name"));
  if (options->json && options->markdown)
    return capsym_cli_fail_usage (_ ("Give only one of --json and --markdown"));
  if (options->output != NULL && !g_str_has_suffix (options->output, ".svg"))
    return capsym_cli_fail_usage (
        _ ("--output writes a flame graph, so its name must end in .svg"));
  if (options->output != NULL && diff->grouping != CAPSYM_GROUPING_FUNCTION)
    return capsym_cli_fail_usage (
        _ ("--output writes a flame graph of functions, so it cannot be used with --by=%s"),
        options->by);
  if (options->limit < -1)
    return capsym_cli_fail_usage (_ ("--limit cannot be negative"));
  return capsym_json_check_option (options->json);
}

static gboolean
add_capture (const CapsymDiff *diff, CapsymSide side, CapsymCapture *capture, const char *path,
             GError **error)
{
  g_autoptr (CapsymFilter) filter = capsym_filter_copy (diff->filter);
  g_autoptr (CapsymProfile) profile = capsym_profile_open (capture, filter, error);

  if (profile == NULL)
    g_prefix_error (error, "%s: ", path);
  return profile != NULL
         && capsym_comparison_add_run (diff->comparison, side, profile, NULL, error);
}

static int
compare_paths (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const char *const *)a, *(const char *const *)b);
}

/* Hidden files are left out, since unfinished outputs are among them. */
static GPtrArray *
list_folder (const char *folder, GError **error)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, error);

  if (dir == NULL)
    return NULL;

  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);

  for (const char *name; (name = g_dir_read_name (dir)) != NULL;)
    if (*name != '.')
      g_ptr_array_add (paths, g_build_filename (folder, name, NULL));
  g_ptr_array_sort (paths, compare_paths);
  return paths;
}

static gboolean
add_folder (const CapsymDiff *diff, CapsymSide side, const char *folder, GError **error)
{
  g_autoptr (GPtrArray) paths = list_folder (folder, error);

  if (paths == NULL)
    return FALSE;
  for (guint i = 0; i < paths->len; i++)
    {
      const char *path = paths->pdata[i];
      g_autoptr (GError) problem = NULL;
      g_autoptr (CapsymCapture) capture = capsym_capture_open (path, NULL, &problem);

      /* A run that cannot be read is an error, but a log beside the runs is not. */
      if (capture == NULL && strstr (capsym_path_get_name (path), ".syscap") != NULL
          && !g_error_matches (problem, G_IO_ERROR, G_IO_ERROR_INVALID_DATA))
        {
          g_propagate_error (error, g_steal_pointer (&problem));
          return FALSE;
        }
      if (capture == NULL)
        capsym_cli_say (_ ("%s; that file is skipped"), problem->message);
      else if (!add_capture (diff, side, capture, path, error))
        return FALSE;
    }
  if (capsym_comparison_get_n_runs (diff->comparison, side) > 0)
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _ ("The folder “%s” has no captures"),
               folder);
  return FALSE;
}

static gboolean
add_side (const CapsymDiff *diff, CapsymSide side, const char *path, GError **error)
{
  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return add_folder (diff, side, path, error);

  g_autoptr (CapsymCapture) capture = capsym_capture_open (path, NULL, error);

  return capture != NULL && add_capture (diff, side, capture, path, error);
}

/* A filter that takes nothing must not pass a gate. */
static gboolean
check_cost (const CapsymDiff *diff, GError **error)
{
  if (diff->changes->len == 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 _ ("None of the captures has a call stack to compare"));
  return diff->changes->len > 0;
}

/* Every module may have a row such as `(no name)`. */
static char *
dup_row_name (CapsymEntry *entry)
{
  const char *name = capsym_entry_get_name (entry);
  const char *module = capsym_path_get_name (capsym_entry_get_module (entry));

  return *name == '(' && *module != '\0' ? g_strconcat (module, " ", name, NULL) : g_strdup (name);
}

/* Returns the exit status. */
static int
apply_gate (const CapsymDiff *diff)
{
  int status = EXIT_SUCCESS;

  for (guint i = 0; i < diff->changes->len; i++)
    if (capsym_diff_fails_gate (diff, diff->changes->pdata[i]))
      {
        g_autofree char *name = dup_row_name (capsym_change_get_entry (diff->changes->pdata[i]));

        capsym_cli_say (
            _ ("%s grew by %.1f%% of the old total, which is above the --fail-above limit of %g%%"),
            name, capsym_diff_get_percent (diff, diff->changes->pdata[i]),
            diff->fail_above_percent);
        status = EXIT_GATE_FAILED;
      }
  return status;
}

/* Returns the exit status. */
static int
compare (CapsymDiff diff, const Options *options, const char *old_path, const char *new_path)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CapsymComparison) comparison = diff.comparison = capsym_comparison_new (
      diff.grouping, (options->shares ? CAPSYM_COMPARISON_SHARES : 0)
                         | (options->output != NULL ? CAPSYM_COMPARISON_STACKS : 0));

  if (!add_side (&diff, CAPSYM_SIDE_OLD, old_path, &error)
      || !add_side (&diff, CAPSYM_SIDE_NEW, new_path, &error))
    return capsym_cli_fail (error);

  g_autoptr (GPtrArray) changes = capsym_comparison_list_changes (comparison);
  g_auto (GStrv) warnings = capsym_comparison_dup_warnings (comparison);

  diff.changes = changes;
  for (guint i = 0; warnings[i] != NULL; i++)
    capsym_cli_say ("%s", warnings[i]);
  if (!check_cost (&diff, &error)
      || (options->output != NULL
          && !capsym_comparison_write_svg (comparison, options->output, NULL, &error)))
    return capsym_cli_fail (error);

#if HAVE_JSON
  if (options->json)
    capsym_diff_print_json (&diff);
#endif
  if (options->markdown)
    capsym_diff_print_markdown (&diff);
  else if (!options->json)
    capsym_diff_print_text (&diff);
  return capsym_cli_finish_output () == EXIT_SUCCESS ? apply_gate (&diff) : EXIT_FAILURE;
}

int
capsym_cli_diff (int argc, char **argv)
{
  g_auto (Options) options = { .limit = -1 };
  const GOptionEntry entries[] = {
    { "by", 0, 0, G_OPTION_ARG_STRING, &options.by,
      N_ ("Group by function (the default), module, process, thread or line"), N_ ("WHAT") },
    { "shares", 0, 0, G_OPTION_ARG_NONE, &options.shares,
      N_ ("Compare percentages of each run’s total instead of absolute costs") },
    { "fail-above", 0, 0, G_OPTION_ARG_STRING, &options.fail_above,
      N_ ("Exit with status 3 if a row grew significantly, and by more than PERCENT of the old "
          "total"),
      N_ ("PERCENT") },
    { "limit", 'n', 0, G_OPTION_ARG_INT, &options.limit, N_ ("Print at most N rows; 0 prints all"),
      N_ ("N") },
    { "json", 0, 0, G_OPTION_ARG_NONE, &options.json, N_ ("Print JSON") },
    { "markdown", 0, 0, G_OPTION_ARG_NONE, &options.markdown, N_ ("Print a Markdown table") },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
      N_ ("Also write a differential flame graph to this .svg file"), N_ ("FILE") },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (CapsymFilterOptions) filters = { 0 };
  g_autoptr (GOptionContext) context = capsym_filter_options_new_context (
      &filters, _ ("OLD NEW"),
      _ ("Shows what got slower or faster. OLD and NEW are each a capture,\n"
         "or a folder with captures of repeated runs."),
      entries);
  CapsymDiff diff = { .filter = filters.filter, .fail_above_percent = -1 };

  if (!capsym_cli_parse (context, &argc, &argv, 2, 2)
      || check_options (&options, filters.events->len, &diff) != EXIT_SUCCESS)
    return CAPSYM_EXIT_USAGE;

  diff.are_shares = options.shares;
  diff.limit = options.limit;
  capsym_filter_set_event (filters.filter,
                           filters.events->len > 0 ? filters.events->pdata[0] : NULL);
  return compare (diff, &options, argv[1], argv[2]);
}
