/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-diff-private.h"

#include "base/capsym-text-private.h"
#include "cli/capsym-json-private.h"
#include "cli/capsym-report-private.h"

#include <math.h>
#include <stdio.h>

/* By default a table has all significant rows, and others until it has this many. */
#define DEFAULT_N_ROWS 10

#define MAX_CONTEXT_WIDTH 28

typedef enum
{
  COLUMN_OLD,
  COLUMN_NEW,
  COLUMN_CHANGE,
  COLUMN_MARGIN,
  COLUMN_PERCENT,
  COLUMN_VERDICT, /* the first that holds text */
  COLUMN_CONTEXT,
  COLUMN_NAME,
  N_COLUMNS,
} Column;

double
capsym_diff_get_percent (const CapsymDiff *self, CapsymChange *change)
{
  return 100 * capsym_change_get_difference (change)
         / capsym_change_get_cost (capsym_comparison_get_total (self->comparison), CAPSYM_SIDE_OLD);
}

gboolean
capsym_diff_fails_gate (const CapsymDiff *self, CapsymChange *change)
{
  return self->fail_above_percent >= 0 && capsym_change_is_significant (change)
         && capsym_diff_get_percent (self, change) > self->fail_above_percent;
}

static const char *
get_verdict (CapsymChange *change)
{
  if (!capsym_change_is_significant (change))
    return "~";
  if (capsym_change_get_cost (change, CAPSYM_SIDE_OLD) == 0)
    return _ ("new");
  if (capsym_change_get_cost (change, CAPSYM_SIDE_NEW) == 0)
    return _ ("gone");
  return capsym_change_get_difference (change) > 0 ? _ ("more") : _ ("less");
}

static char *
dup_context (const CapsymDiff *self, CapsymEntry *entry)
{
  if (capsym_entry_get_file (entry) != NULL)
    return g_strdup_printf ("%s:%u", capsym_path_get_name (capsym_entry_get_file (entry)),
                            capsym_entry_get_line (entry));
  if (self->grouping == CAPSYM_GROUPING_THREAD && capsym_entry_get_process_name (entry) != NULL)
    return g_strdup (capsym_entry_get_process_name (entry));
  return g_strdup (self->grouping == CAPSYM_GROUPING_MODULE
                       ? ""
                       : capsym_path_get_name (capsym_entry_get_module (entry)));
}

static char **
dup_cells (const CapsymDiff *self, CapsymChange *change)
{
  CapsymEntry *entry = capsym_change_get_entry (change);
  const double difference = capsym_change_get_difference (change),
               percent = capsym_diff_get_percent (self, change);
  g_autofree char *size = capsym_comparison_format_cost (self->comparison, fabs (difference));
  g_autofree char *margin
      = capsym_comparison_format_cost (self->comparison, capsym_change_get_margin (change));
  char **cells = g_new0 (char *, N_COLUMNS + 1);

  cells[COLUMN_OLD] = capsym_comparison_format_cost (
      self->comparison, capsym_change_get_cost (change, CAPSYM_SIDE_OLD));
  cells[COLUMN_NEW] = capsym_comparison_format_cost (
      self->comparison, capsym_change_get_cost (change, CAPSYM_SIDE_NEW));
  cells[COLUMN_CHANGE] = g_strconcat (difference < 0 ? "-" : "+", size, NULL);
  cells[COLUMN_MARGIN] = g_strconcat ("±", margin, NULL);
  cells[COLUMN_PERCENT] = isfinite (percent) ? g_strdup_printf ("%+.1f%%", percent) : g_strdup ("");
  cells[COLUMN_VERDICT] = g_strdup (get_verdict (change));
  cells[COLUMN_CONTEXT] = dup_context (self, entry);
  cells[COLUMN_NAME] = g_strdup (capsym_entry_get_name (entry));
  return cells;
}

static char **
dup_headings (CapsymGrouping grouping)
{
  const char *const names[][2] = {
    [CAPSYM_GROUPING_FUNCTION] = { _ ("Module"), _ ("Function") },
    [CAPSYM_GROUPING_MODULE] = { "", _ ("Module") },
    [CAPSYM_GROUPING_PROCESS] = { "", _ ("Process") },
    [CAPSYM_GROUPING_THREAD] = { _ ("Process"), _ ("Thread") },
    [CAPSYM_GROUPING_LINE] = { _ ("Line"), _ ("Function") },
  };
  const char *headings[]
      = { _ ("Old"),     _ ("New"),          _ ("Change"),       _ ("Margin"), _ ("Of total"),
          _ ("Verdict"), names[grouping][0], names[grouping][1], NULL };

  return g_strdupv ((char **)headings);
}

/* The cells of the headings, the significant rows, the others, and the total. */
static GPtrArray *
list_table (const CapsymDiff *self, guint *n_left_out)
{
  GPtrArray *table = g_ptr_array_new_with_free_func ((GDestroyNotify)g_strfreev);

  g_ptr_array_add (table, dup_headings (self->grouping));
  for (int significant = TRUE; significant >= FALSE; significant--)
    {
      const guint limit = self->limit > 0                   ? (guint)self->limit
                          : self->limit == 0 || significant ? G_MAXUINT
                                                            : DEFAULT_N_ROWS;

      for (guint i = 0; i < self->changes->len && table->len <= limit; i++)
        if (capsym_change_is_significant (self->changes->pdata[i]) == significant)
          g_ptr_array_add (table, dup_cells (self, self->changes->pdata[i]));
    }
  *n_left_out = self->changes->len - (table->len - 1);
  if (!self->are_shares)
    g_ptr_array_add (table, dup_cells (self, capsym_comparison_get_total (self->comparison)));
  return table;
}

static void
print_key (guint n_left_out)
{
  printf ("\n%s", _ ("“~” marks a change within the margin of error."));
  if (n_left_out > 0)
    {
      putchar (' ');
      printf (g_dngettext (GETTEXT_PACKAGE, "%u more row is not shown.",
                           "%u more rows are not shown.", n_left_out),
              n_left_out);
    }
  putchar ('\n');
}

void
capsym_diff_print_text (const CapsymDiff *self)
{
  guint n_left_out;
  g_autoptr (GPtrArray) table = list_table (self, &n_left_out);
  g_autofree char *method = capsym_comparison_dup_method (self->comparison);
  int widths[N_COLUMNS] = { 0 };

  for (guint i = 0; i < table->len; i++)
    for (Column column = 0; column < COLUMN_NAME; column++)
      widths[column]
          = MAX (widths[column], (int)g_utf8_strlen (((char **)table->pdata[i])[column], -1));
  widths[COLUMN_CONTEXT] = MIN (widths[COLUMN_CONTEXT], MAX_CONTEXT_WIDTH);

  printf ("%s\n\n", method);
  for (guint i = 0; i < table->len; i++)
    {
      char **cells = table->pdata[i];

      for (Column column = 0; column < COLUMN_NAME; column++)
        if (widths[column] > 0)
          printf (column < COLUMN_VERDICT ? "%*s  " : "%-*s  ",
                  CAPSYM_PADDED (widths[column], cells[column]));
      puts (cells[COLUMN_NAME]);
    }
  print_key (n_left_out);
}

/* Names and paths go into code spans, where nothing is a link, a mention or HTML. */
static void
print_code_span (const char *text)
{
  g_autoptr (GString) escaped = g_string_new (text);
  g_autoptr (GString) fence = g_string_new ("`");

  while (strstr (text, fence->str) != NULL)
    g_string_append_c (fence, '`');

  /* A bar ends a cell even there, unless it has a backslash before it that is not itself escaped.
   */
  g_string_replace (escaped, "\\|", "\\x7c", 0);
  g_string_replace (escaped, "|", "\\|", 0);
  if (*text != '\0')
    printf (fence->len > 1 ? "%s %s %s" : "%s%s%s", fence->str, escaped->str, fence->str);
}

void
capsym_diff_print_markdown (const CapsymDiff *self)
{
  guint n_left_out;
  g_autoptr (GPtrArray) table = list_table (self, &n_left_out);
  g_autofree char *method = capsym_comparison_dup_method (self->comparison);
  g_auto (GStrv) warnings = capsym_comparison_dup_warnings (self->comparison);
  const gboolean has_context = *((char **)table->pdata[0])[COLUMN_CONTEXT] != '\0';

  for (guint i = 0; i < table->len; i++)
    {
      char **cells = table->pdata[i];

      for (Column column = COLUMN_NAME; column >= (has_context ? COLUMN_CONTEXT : COLUMN_NAME);
           column--)
        {
          fputs ("| ", stdout);
          if (i == 0)
            fputs (cells[column], stdout);
          else
            print_code_span (cells[column]);
          putchar (' ');
        }
      for (Column column = 0; column < COLUMN_VERDICT; column++)
        printf ("| %s ", cells[column]);
      printf (i > 0 && *cells[COLUMN_VERDICT] != '~' ? "| **%s** |\n" : "| %s |\n",
              cells[COLUMN_VERDICT]);
      if (i == 0)
        printf ("|---%s|--:|--:|--:|--:|--:|---|\n", has_context ? "|---" : "");
    }
  print_key (n_left_out);

  /* An indented block is shown as it is. These lines hold names from the captures. */
  printf ("\n    %s\n", method);
  for (guint i = 0; warnings[i] != NULL; i++)
    printf ("    %s\n", warnings[i]);
}

#if HAVE_JSON
static void
add_double (JsonBuilder *builder, const char *name, double value)
{
  json_builder_add_double_value (json_builder_set_member_name (builder, name), value);
}

static void
add_figures (JsonBuilder *builder, CapsymChange *change)
{
  const double difference = capsym_change_get_difference (change);

  add_double (builder, "old", capsym_change_get_cost (change, CAPSYM_SIDE_OLD));
  add_double (builder, "new", capsym_change_get_cost (change, CAPSYM_SIDE_NEW));
  add_double (builder, "change", difference);
  add_double (builder, "low", difference - capsym_change_get_margin (change));
  add_double (builder, "high", difference + capsym_change_get_margin (change));
  json_builder_add_boolean_value (json_builder_set_member_name (builder, "significant"),
                                  capsym_change_is_significant (change));
}

static void
add_row (JsonBuilder *builder, const CapsymDiff *self, CapsymChange *change)
{
  CapsymEntry *entry = capsym_change_get_entry (change);

  capsym_json_add_string (builder, "name", capsym_entry_get_name (entry));
  capsym_json_add_string (builder, "module", capsym_entry_get_module (entry));
  if (capsym_entry_get_file (entry) != NULL)
    {
      capsym_json_add_string (builder, "file", capsym_entry_get_file (entry));
      capsym_json_add_number (builder, "line", capsym_entry_get_line (entry));
    }
  if (self->grouping == CAPSYM_GROUPING_THREAD)
    capsym_json_add_string (builder, "process", capsym_entry_get_process_name (entry));
  add_figures (builder, change);
  if (self->fail_above_percent >= 0)
    json_builder_add_boolean_value (json_builder_set_member_name (builder, "fails"),
                                    capsym_diff_fails_gate (self, change));
}

static void
add_head (JsonBuilder *builder, const CapsymDiff *self)
{
  CapsymEvent *event = capsym_comparison_get_event (self->comparison);
  const guint n_old = capsym_comparison_get_n_runs (self->comparison, CAPSYM_SIDE_OLD);
  const guint n_new = capsym_comparison_get_n_runs (self->comparison, CAPSYM_SIDE_NEW);
  g_autofree char *filters = capsym_filter_dup_text (self->filter);
  g_auto (GStrv) warnings = capsym_comparison_dup_warnings (self->comparison);

  capsym_json_add_string (builder, "by", capsym_view_get_name ((CapsymView)self->grouping));
  capsym_json_add_string (builder, "event", capsym_event_get_name (event));
  if (self->are_shares || capsym_comparison_get_weight (self->comparison) == CAPSYM_WEIGHT_SAMPLES)
    capsym_json_add_string (builder, "unit", self->are_shares ? "percent" : "samples");
  else
    capsym_json_add_enum (builder, "unit", CAPSYM_TYPE_UNIT, capsym_event_get_unit (event));
  capsym_json_add_string (builder, "filters", filters);
  capsym_json_add_number (builder, "old_runs", n_old);
  capsym_json_add_number (builder, "new_runs", n_new);
  capsym_json_add_string (builder, "noise", n_old + n_new > 2 ? "runs" : "sampling");
  json_builder_begin_array (json_builder_set_member_name (builder, "warnings"));
  for (guint i = 0; warnings[i] != NULL; i++)
    json_builder_add_string_value (builder, warnings[i]);
  json_builder_end_array (builder);
  add_figures (json_builder_begin_object (json_builder_set_member_name (builder, "total")),
               capsym_comparison_get_total (self->comparison));
  json_builder_end_object (builder);
}

void
capsym_diff_print_json (const CapsymDiff *self)
{
  g_autoptr (JsonBuilder) builder = json_builder_begin_object (json_builder_new ());

  add_head (builder, self);

  CapsymJsonList list = capsym_json_list_begin (builder, "rows");

  for (guint i = 0; i < self->changes->len && (self->limit <= 0 || i < (guint)self->limit); i++)
    {
      add_row (builder, self, self->changes->pdata[i]);
      capsym_json_list_print_item (&list);
    }
  capsym_json_list_end (&list);
}
#endif
