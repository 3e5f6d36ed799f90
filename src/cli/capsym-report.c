#include "cli/capsym-report-private.h"

#include "cli/capsym-filter-options-private.h"
#include "cli/capsym-json-private.h"

#define TREE_MIN_PERCENT 0.5

static const char *const view_names[]
    = { "function", "module", "process", "thread", "line", "tree", "callers" };

typedef struct
{
  char *by;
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
  g_free (options->callers);
  g_free (options->min_percent);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Options, clear_options)

#if HAVE_JSON
static void
add_line (JsonBuilder *builder, const CapsymReport *report, const CapsymReportLine *line)
{
  capsym_json_add_string (builder, "name", line->name);
  if (report->view != CAPSYM_VIEW_CALLERS)
    capsym_json_add_number (builder, "self", line->self_weight);
  capsym_json_add_number (builder, "total", line->total_weight);
  if (report->view >= CAPSYM_VIEW_TREE)
    capsym_json_add_number (builder, "depth", line->depth);
  if (line->module != NULL)
    {
      capsym_json_add_string (builder, "module", line->module->path);
      capsym_json_add_string (builder, "kind", capsym_module_kind_get_keyword (line->module->kind));
    }
  if (line->source != NULL)
    {
      capsym_json_add_string (builder, "file", line->source->file);
      capsym_json_add_number (builder, "line", line->source->line);
    }
  if (line->task != NULL)
    capsym_json_add_id (builder, "pid", line->task->pid);
  if (line->task != NULL && report->view == CAPSYM_VIEW_THREAD)
    {
      capsym_json_add_id (builder, "tid", line->task->tid);
      capsym_json_add_string (builder, "process", line->task->process_name);
    }
}

static void
print_json (const CapsymReport *report, int limit)
{
  g_autoptr (JsonBuilder) builder = json_builder_begin_object (json_builder_new ());

  capsym_json_add_string (builder, "by", view_names[report->view]);
  capsym_json_add_string (builder, "weight",
                          report->stacks->weight == CAPSYM_WEIGHT_BYTES ? "bytes" : "samples");
  capsym_json_add_number (builder, "total", report->stacks->total);

  CapsymJsonList list = capsym_json_list_begin (builder, "rows");
  for (guint i = 0; i < report->lines->len && (limit <= 0 || i < (guint)limit); i++)
    {
      add_line (builder, report, &g_array_index (report->lines, CapsymReportLine, i));
      capsym_json_list_print_item (&list);
    }
  capsym_json_list_end (&list);
}
#endif

/* Returns the exit status. */
static int
check_options (const Options *options, CapsymView *view, double *min_percent)
{
  char *end = NULL;

  *view = options->tree              ? CAPSYM_VIEW_TREE
          : options->callers != NULL ? CAPSYM_VIEW_CALLERS
                                     : CAPSYM_VIEW_FUNCTION;
  if ((options->by != NULL) + options->tree + (options->callers != NULL) > 1)
    return capsym_cli_fail_usage (_ ("Give only one of --by, --tree and --callers"));
  while (options->by != NULL && !g_str_equal (options->by, view_names[*view]))
    if (++*view > CAPSYM_VIEW_LINE)
      return capsym_cli_fail_usage (
          _ ("--by takes function, module, process, thread or line, not “%s”"), options->by);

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

static int
print_report (const CapsymStacks *stacks, const Options *options, CapsymView view,
              double min_percent)
{
  g_autoptr (GArray) lines = g_array_new (FALSE, FALSE, sizeof (CapsymReportLine));
  CapsymReport report = { stacks, view, lines };
  const double least = (double)stacks->total * min_percent / 100;
  const guint64 min_weight = (guint64)least + ((double)(guint64)least < least);

  if (!capsym_report_fill (&report, options->callers, min_weight))
    {
      capsym_cli_say (
          _ ("No stack has a function “%s”; a pattern such as “*%s*” matches parts of names"),
          options->callers, options->callers);
      return EXIT_FAILURE;
    }
#if HAVE_JSON
  if (options->json)
    print_json (&report, options->limit);
#endif
  if (!options->json && stacks->total > 0)
    capsym_report_print_text (&report, options->limit);
  return capsym_cli_finish_output ();
}

static CapsymStackDetail
get_keep (CapsymView view)
{
  if (view == CAPSYM_VIEW_PROCESS || view == CAPSYM_VIEW_THREAD)
    return CAPSYM_KEEP_THREAD;
  return CAPSYM_KEEP_MODULE
         | (view == CAPSYM_VIEW_LINE   ? CAPSYM_KEEP_LINE
            : view == CAPSYM_VIEW_TREE ? CAPSYM_KEEP_PROCESS
                                       : 0);
}

int
capsym_cli_report (int argc, char **argv)
{
  g_auto (Options) options = { .limit = -1 };
  const GOptionEntry entries[] = {
    { "by", 0, 0, G_OPTION_ARG_STRING, &options.by,
      N_ ("Group by function (the default), module, process, thread or line"), N_ ("WHAT") },
    { "tree", 0, 0, G_OPTION_ARG_NONE, &options.tree, N_ ("Show the call tree") },
    { "callers", 0, 0, G_OPTION_ARG_FILENAME, &options.callers,
      N_ ("Show who calls a function, and who calls those"), N_ ("NAME") },
    { "limit", 'n', 0, G_OPTION_ARG_INT, &options.limit,
      N_ ("Print at most N lines, or all for 0; by default a table fills the terminal"), N_ ("N") },
    { "min-percent", 0, 0, G_OPTION_ARG_STRING, &options.min_percent,
      N_ ("Leave out smaller totals; by default 0.5 in the printed tree, and else 0"),
      N_ ("PERCENT") },
    { "json", 0, 0, G_OPTION_ARG_NONE, &options.json, N_ ("Print JSON") },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (CapsymFilter) filter = capsym_filter_new ();
  g_autoptr (GOptionContext) context = capsym_cli_new_filter_context (
      _ ("Lists functions by their own and their total share of the samples."), entries, filter);
  g_autoptr (GError) error = NULL;
  CapsymView view;
  double min_percent = 0;

  if (!capsym_cli_parse (context, &argc, &argv, 1, 1)
      || check_options (&options, &view, &min_percent) != EXIT_SUCCESS)
    return CAPSYM_EXIT_USAGE;

  g_autoptr (CapsymStackReader) reader = capsym_cli_open_for_reading (argv[1]);
  if (reader == NULL)
    return EXIT_FAILURE;

  g_autoptr (CapsymStacks) stacks
      = capsym_stacks_new (reader, filter, get_keep (view), NULL, &error);
  if (stacks == NULL)
    return capsym_cli_fail (error);
  capsym_cli_explain_total (filter, reader->capture, stacks->total);
  return print_report (stacks, &options, view, min_percent);
}
