/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-filter-options-private.h"

#include "base/capsym-text-private.h"
#include "cli/capsym-json-private.h"

#include <stdio.h>

#define SHARE_WIDTH 6
#define NUMBER_WIDTH 6
#define DEFAULT_MIN_PERCENT 1

static double
get_percent (guint64 part, guint64 whole)
{
  return 100 * (double)part / (double)MAX (whole, 1);
}

static void
print_share (guint64 weight, guint64 whole)
{
  if (weight > 0)
    printf ("%*.1f%% ", SHARE_WIDTH - 1, get_percent (weight, whole));
  else
    printf ("%*s ", SHARE_WIDTH, "");
}

/* The length of `operator()`, `operator<` or `operator new` at @name. */
static gssize
measure_operator (const char *name)
{
  const char *end = name + strlen ("operator");

  end += g_str_has_prefix (end, "()") ? strlen ("()") : strcspn (end, *end == ' ' ? "(<" : "( ");
  return end - name;
}

/* A C++ name without its return type, template arguments and parameters, which can fill a screen.
 */
static char *
dup_brief_name (const char *name)
{
  GString *brief = g_string_new (NULL);
  guint depth = 0;

  for (const char *at = name; *at != '\0'; at++)
    if (depth == 0 && g_str_has_prefix (at, "operator"))
      return g_string_free (g_string_append_len (brief, at, measure_operator (at)), FALSE);
    else if (*at == '<' || *at == '(')
      depth++;
    else if (depth > 0)
      depth -= *at == '>' || *at == ')';
    else if (*at == ' ' && strchr (at, '(') == NULL)
      break;
    else if (*at == ' ')
      g_string_truncate (brief, 0);
    else
      g_string_append_c (brief, *at);
  return g_string_free (brief, FALSE);
}

/* Such as "helper at util.h:12". */
static void
print_position (CapsymEntry *entry, gboolean with_name)
{
  const char *file = capsym_entry_get_file (entry);
  const char *name = capsym_entry_get_name (entry);
  g_autofree char *brief = strstr (name, "::") != NULL && strchr (name, '(') != NULL
                               ? dup_brief_name (name)
                               : g_strdup (name);

  if (with_name)
    printf (_ ("%s at "), brief);
  printf ("%s:%u", file != NULL ? capsym_path_get_name (file) : "?", capsym_entry_get_line (entry));
}

/* A line that stands apart from its neighbours in the file, so that it says where it is. */
static void
print_lone_line (CapsymAnnotationRow *row, gboolean with_name)
{
  const char *text = capsym_annotation_row_get_text (row);

  print_position (capsym_annotation_row_get_entry (row), with_name);
  if (text != NULL)
    printf (":  %s", text + strspn (text, " "));
  putchar ('\n');
}

static void
print_row (CapsymAnnotationRow *row, CapsymEntry *function, CapsymAnnotationView view)
{
  CapsymEntry *entry = capsym_annotation_row_get_entry (row);
  const char *text = capsym_annotation_row_get_text (row);
  const int depth = (int)capsym_annotation_row_get_depth (row);

  print_share (capsym_entry_get_self (entry), capsym_entry_get_total (function));
  print_share (capsym_entry_get_total (entry), capsym_entry_get_total (function));
  if (capsym_annotation_row_is_instruction (row))
    printf ("  %*" G_GINT64_MODIFIER "x%s%s\n", NUMBER_WIDTH,
            capsym_annotation_row_get_address (row), text != NULL ? "  " : "",
            text != NULL ? text : "");
  else if (view == CAPSYM_ANNOTATION_INSTRUCTIONS)
    print_lone_line (
        row, !g_str_equal (capsym_entry_get_name (entry), capsym_entry_get_name (function)));
  else if (depth > 0)
    {
      printf ("%*s↳ ", NUMBER_WIDTH + 2 * depth, "");
      print_lone_line (row, TRUE);
    }
  else if (capsym_entry_get_line (entry) == 0)
    printf ("%*s  %s\n", NUMBER_WIDTH, "", _ ("(no line)"));
  else
    printf ("%*u%s%s\n", NUMBER_WIDTH, capsym_entry_get_line (entry),
            text != NULL && *text != '\0' ? "  " : "", text != NULL ? text : "");
}

static void
print_text (CapsymProfile *profile, CapsymAnnotation *annotation, CapsymAnnotationView view,
            double min_percent)
{
  CapsymEntry *function = capsym_annotation_get_entry (annotation);
  const guint64 whole = capsym_annotation_get_profile_total (annotation);
  g_autofree char *amount
      = capsym_profile_format_weight (profile, capsym_entry_get_total (function));
  g_autoptr (GPtrArray) rows = capsym_annotation_list_rows (annotation);
  const char *shown_file = NULL;

  /* Translators: a function, its module, and an amount such as “12 samples” */
  printf (_ ("%s in %s: %.1f%% self, %.1f%% total. The percentages below are of the function’s "
             "total, %s.\n"),
          capsym_entry_get_name (function),
          capsym_path_get_name (capsym_entry_get_module (function)),
          get_percent (capsym_entry_get_self (function), whole),
          get_percent (capsym_entry_get_total (function), whole), amount);
  printf ("\n%*s %*s\n", CAPSYM_PADDED (SHARE_WIDTH, _ ("Self")),
          CAPSYM_PADDED (SHARE_WIDTH, _ ("Total")));
  for (guint i = 0; i < rows->len; i++)
    {
      CapsymEntry *entry = capsym_annotation_row_get_entry (rows->pdata[i]);
      const char *file = capsym_entry_get_file (entry);

      if (view == CAPSYM_ANNOTATION_SOURCE && capsym_annotation_row_get_depth (rows->pdata[i]) > 0
          && get_percent (capsym_entry_get_total (entry), capsym_entry_get_total (function))
                 < min_percent)
        continue;
      if (view == CAPSYM_ANNOTATION_SOURCE && capsym_annotation_row_get_depth (rows->pdata[i]) == 0
          && file != NULL && g_strcmp0 (file, shown_file) != 0)
        printf ("%*s%s\n", 2 * (SHARE_WIDTH + 1), "", shown_file = file);
      print_row (rows->pdata[i], function, view);
    }
  putchar ('\n');
}

#if HAVE_JSON
static void
add_entry (JsonBuilder *builder, CapsymEntry *entry)
{
  capsym_json_add_string (builder, "name", capsym_entry_get_name (entry));
  capsym_json_add_number (builder, "self", capsym_entry_get_self (entry));
  capsym_json_add_number (builder, "total", capsym_entry_get_total (entry));
  capsym_json_add_string (builder, "file", capsym_entry_get_file (entry));
  if (capsym_entry_get_line (entry) != 0)
    capsym_json_add_number (builder, "line", capsym_entry_get_line (entry));
}

static void
add_annotation (JsonBuilder *builder, CapsymAnnotation *annotation)
{
  g_autoptr (GPtrArray) rows = capsym_annotation_list_rows (annotation);
  g_auto (GStrv) warnings = capsym_annotation_dup_warnings (annotation);

  add_entry (builder, capsym_annotation_get_entry (annotation));
  capsym_json_add_string (builder, "module",
                          capsym_entry_get_module (capsym_annotation_get_entry (annotation)));
  json_builder_begin_array (json_builder_set_member_name (builder, "warnings"));
  for (guint i = 0; warnings[i] != NULL; i++)
    json_builder_add_string_value (builder, warnings[i]);
  json_builder_end_array (builder);
  json_builder_begin_array (json_builder_set_member_name (builder, "rows"));
  for (guint i = 0; i < rows->len; i++)
    {
      CapsymAnnotationRow *row = rows->pdata[i];

      add_entry (json_builder_begin_object (builder), capsym_annotation_row_get_entry (row));
      capsym_json_add_number (builder, "depth", capsym_annotation_row_get_depth (row));
      if (capsym_annotation_row_is_instruction (row))
        capsym_json_add_address (builder, "address", capsym_annotation_row_get_address (row));
      capsym_json_add_string (builder, "text", capsym_annotation_row_get_text (row));
      json_builder_end_object (builder);
    }
  json_builder_end_array (builder);
}

static void
print_json (CapsymProfile *profile, const GPtrArray *annotations)
{
  g_autoptr (JsonBuilder) builder = json_builder_begin_object (json_builder_new ());
  CapsymEvent *event = capsym_profile_get_event (profile);

  capsym_json_add_string (builder, "event", capsym_event_get_name (event));
  if (capsym_profile_get_weight (profile) == CAPSYM_WEIGHT_SAMPLES)
    capsym_json_add_string (builder, "unit", "samples");
  else
    capsym_json_add_enum (builder, "unit", CAPSYM_TYPE_UNIT, capsym_event_get_unit (event));
  capsym_json_add_number (builder, "total",
                          capsym_annotation_get_profile_total (annotations->pdata[0]));

  CapsymJsonList list = capsym_json_list_begin (builder, "functions");

  for (guint i = 0; i < annotations->len; i++)
    {
      add_annotation (builder, annotations->pdata[i]);
      capsym_json_list_print_item (&list);
    }
  capsym_json_list_end (&list);
}
#endif

/* Returns the exit status. */
static int
check_options (const CapsymFilterOptions *filters, char **source_dirs, gboolean json)
{
  if (filters->events->len > 1)
    return capsym_cli_fail_usage (_ ("annotate shows one event at a time; give --event one name"));
  for (guint i = 0; source_dirs != NULL && source_dirs[i] != NULL; i++)
    if (!g_file_test (source_dirs[i], G_FILE_TEST_IS_DIR))
      return capsym_cli_fail_usage (_ ("--source-dir takes a folder, but “%s” is not a folder"),
                                    source_dirs[i]);
  return capsym_json_check_option (json);
}

int
capsym_cli_annotate (int argc, char **argv)
{
  g_auto (GStrv) source_dirs = NULL;
  double min_percent = DEFAULT_MIN_PERCENT;
  gboolean instructions = FALSE, json = FALSE;
  const GOptionEntry entries[] = {
    { "asm", 0, 0, G_OPTION_ARG_NONE, &instructions, N_ ("Show machine instructions") },
    { "source-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_dirs,
      N_ ("Look in DIR for source files that are not embedded; may be repeated"), N_ ("DIR") },
    { "min-percent", 0, 0, G_OPTION_ARG_DOUBLE, &min_percent,
      N_ ("Hide inlined lines whose total is below PERCENT (default: 1)"), N_ ("PERCENT") },
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, N_ ("Print JSON") },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (CapsymFilterOptions) filters = { 0 };
  g_autoptr (GOptionContext) context = capsym_filter_options_new_context (
      &filters, _ ("CAPTURE FUNCTION"),
      _ ("Shows how a function’s samples are spread over its source lines or instructions."),
      entries);
  g_autoptr (GError) error = NULL;

  if (!capsym_cli_parse (context, &argc, &argv, 2, 2)
      || check_options (&filters, source_dirs, json) != EXIT_SUCCESS)
    return CAPSYM_EXIT_USAGE;

  const CapsymAnnotationView view
      = instructions ? CAPSYM_ANNOTATION_INSTRUCTIONS : CAPSYM_ANNOTATION_SOURCE;
  g_autoptr (GPtrArray) profiles = capsym_filter_options_open (&filters, argv[1], FALSE);

  if (profiles == NULL)
    return EXIT_FAILURE;

  g_autoptr (GPtrArray) annotations = capsym_profile_annotate (
      profiles->pdata[0], argv[2], view, (const char *const *)source_dirs, NULL, &error);

  if (annotations == NULL)
    return capsym_cli_fail (error);
  for (guint i = 0; i < annotations->len; i++)
    {
      g_auto (GStrv) warnings = capsym_annotation_dup_warnings (annotations->pdata[i]);

      for (guint n = 0; warnings[n] != NULL; n++)
        capsym_cli_say ("%s", warnings[n]);
      if (!json)
        print_text (profiles->pdata[0], annotations->pdata[i], view, min_percent);
    }
#if HAVE_JSON
  if (json)
    print_json (profiles->pdata[0], annotations);
#endif
  if (!json
      && capsym_entry_get_module_kind (capsym_annotation_get_entry (annotations->pdata[0]))
             != CAPSYM_MODULE_JIT)
    puts (_ ("Because of skid, a sample often lands just after the instruction that was costly."));
  return capsym_cli_finish_output ();
}
