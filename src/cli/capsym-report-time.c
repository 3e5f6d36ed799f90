/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* `report --by time`. */
#include "cli/capsym-report-private.h"

#include "cli/capsym-filter-options-private.h"
#include "cli/capsym-json-private.h"
#include "cli/capsym-screen-private.h"

#define REMARK_STYLE "1;33"

static double
get_rate (CapsymSlice *slice)
{
  return (double)capsym_slice_get_weight (slice)
         / (double)MAX (
             capsym_time_between (capsym_slice_get_from (slice), capsym_slice_get_to (slice)), 1);
}

/* As --time takes it. The end is rounded up, so that the last sample is inside. */
static char *
dup_range (CapsymSlice *slice, int n_decimals)
{
  char format[8], from[G_ASCII_DTOSTR_BUF_SIZE], to[G_ASCII_DTOSTR_BUF_SIZE];
  const gint64 unit_ns = n_decimals == 3 ? CAPSYM_NS_PER_MS : n_decimals == 6 ? 1000 : 1;
  const gint64 to_ns
      = capsym_time_add (capsym_slice_get_to (slice), unit_ns - 1) / unit_ns * unit_ns;

  g_snprintf (format, sizeof format, "%%.%df", n_decimals);
  return g_strjoin (",",
                    g_ascii_formatd (from, sizeof from, format,
                                     (double)capsym_slice_get_from (slice) / CAPSYM_NS_PER_SECOND),
                    g_ascii_formatd (to, sizeof to, format, (double)to_ns / CAPSYM_NS_PER_SECOND),
                    NULL);
}

static double
get_percent (CapsymSlice *slice, guint64 weight)
{
  return 100 * (double)weight / (double)capsym_slice_get_weight (slice);
}

/* NULL if it is like the rest. */
static char *
dup_remark (CapsymSlice *slice)
{
  static const char *const remarks[] = { [CAPSYM_REMARK_BUSIER] = N_ ("busier than usual"),
                                         [CAPSYM_REMARK_QUIETER] = N_ ("quieter than usual"),
                                         [CAPSYM_REMARK_DIFFERENT] = N_ ("unlike the rest") };
  const CapsymRemark remark = capsym_slice_get_remark (slice);
  CapsymEntry *unusual = capsym_slice_get_unusual (slice);

  if (remark == CAPSYM_REMARK_NONE)
    return NULL;
  if (unusual == NULL)
    return g_strdup_printf ("▲ %s", _ (remarks[remark]));
  /* Translators: a remark such as “busier than usual”, a percentage, and a function */
  return g_strdup_printf (_ ("▲ %s: %.0f%% in %s"), _ (remarks[remark]),
                          get_percent (slice, capsym_entry_get_total (unusual)),
                          capsym_entry_get_name (unusual));
}

typedef struct
{
  CapsymProfile *profile;
  CapsymScreen screen;
  int n_decimals;
  guint range_width;
  guint amount_width;
  double peak_rate;
} Table;

static void
print_slice (Table *self, CapsymSlice *slice)
{
  CapsymScreen *screen = &self->screen;
  CapsymEntry *heaviest = capsym_slice_get_heaviest (slice);
  g_autofree char *range = dup_range (slice, self->n_decimals), *remark = dup_remark (slice);
  g_autofree char *amount
      = capsym_profile_format_weight (self->profile, capsym_slice_get_weight (slice));

  capsym_screen_put_right (screen, range, self->range_width, remark != NULL ? REMARK_STYLE : NULL);
  capsym_screen_put_right (screen, amount, self->amount_width,
                           heaviest == NULL ? CAPSYM_FAINT : NULL);
  if (heaviest != NULL)
    {
      g_autofree char *share
          = g_strdup_printf ("%.0f%%", get_percent (slice, capsym_entry_get_self (heaviest)));

      capsym_screen_move_to (screen, screen->used + 2);
      capsym_screen_put_bar (screen, get_rate (slice) / self->peak_rate);
      capsym_screen_put_right (screen, share, 6, NULL);
      capsym_screen_move_to (screen, screen->used + 2);
      capsym_screen_put (screen, capsym_entry_get_name (heaviest), NULL);
    }
  capsym_screen_end_row (screen);
  if (remark == NULL)
    return;
  capsym_screen_move_to (screen, self->range_width + self->amount_width + 2);
  capsym_screen_put (screen, remark, REMARK_STYLE);
  capsym_screen_end_row (screen);
}

static void
print_text (CapsymProfile *profile, const GPtrArray *slices, gint64 slice_ns)
{
  Table table = { profile, capsym_screen_open (),
                  slice_ns % CAPSYM_NS_PER_MS == 0 ? 3
                  : slice_ns % 1000 == 0           ? 6
                                                   : 9,
                  capsym_screen_measure (_ ("Seconds")), 2 + capsym_screen_measure (_ ("Amount")) };

  for (guint i = 0; i < slices->len; i++)
    {
      g_autofree char *range = dup_range (slices->pdata[i], table.n_decimals);
      g_autofree char *amount
          = capsym_profile_format_weight (profile, capsym_slice_get_weight (slices->pdata[i]));

      table.range_width = MAX (table.range_width, capsym_screen_measure (range));
      table.amount_width = MAX (table.amount_width, 2 + capsym_screen_measure (amount));

      /* The last slice may be too short for its rate to mean much. */
      if (i + 1 < slices->len || table.peak_rate == 0)
        table.peak_rate = MAX (table.peak_rate, get_rate (slices->pdata[i]));
    }
  capsym_screen_put_right (&table.screen, _ ("Seconds"), table.range_width, CAPSYM_BOLD);
  capsym_screen_put_right (&table.screen, _ ("Amount"), table.amount_width, CAPSYM_BOLD);
  capsym_screen_move_to (&table.screen, table.screen.used + 2);
  capsym_screen_put_left (&table.screen, _ ("Rate"), CAPSYM_BAR_WIDTH, CAPSYM_BOLD);
  capsym_screen_put_right (&table.screen, _ ("Self"), 6, CAPSYM_BOLD);
  capsym_screen_move_to (&table.screen, table.screen.used + 2);
  capsym_screen_put (&table.screen, _ ("Heaviest function"), CAPSYM_BOLD);
  capsym_screen_end_row (&table.screen);
  for (guint i = 0; i < slices->len; i++)
    print_slice (&table, slices->pdata[i]);
}

#if HAVE_JSON
static void
add_function (JsonBuilder *builder, const char *name, CapsymEntry *entry)
{
  if (entry == NULL)
    return;
  json_builder_begin_object (json_builder_set_member_name (builder, name));
  capsym_json_add_string (builder, "name", capsym_entry_get_name (entry));
  capsym_json_add_string (builder, "module", capsym_entry_get_module (entry));
  capsym_json_add_number (builder, "self", capsym_entry_get_self (entry));
  capsym_json_add_number (builder, "total", capsym_entry_get_total (entry));
  json_builder_end_object (builder);
}

static void
print_json (const CapsymReportColumn *column, const CapsymFilter *filter, const GPtrArray *slices)
{
  g_autoptr (JsonBuilder) builder
      = capsym_report_begin_json (CAPSYM_VIEW_TIME, column, filter, NULL);
  CapsymJsonList list = capsym_json_list_begin (builder, "rows");

  for (guint i = 0; i < slices->len; i++)
    {
      CapsymSlice *slice = slices->pdata[i];

      capsym_json_add_id (builder, "from_ns", capsym_slice_get_from (slice));
      capsym_json_add_id (builder, "to_ns", capsym_slice_get_to (slice));
      capsym_json_add_number (builder, "total", capsym_slice_get_weight (slice));
      add_function (builder, "heaviest", capsym_slice_get_heaviest (slice));
      if (capsym_slice_get_remark (slice) != CAPSYM_REMARK_NONE)
        capsym_json_add_enum (builder, "remark", CAPSYM_TYPE_REMARK,
                              capsym_slice_get_remark (slice));
      add_function (builder, "unusual", capsym_slice_get_unusual (slice));
      capsym_json_list_print_item (&list);
    }
  capsym_json_list_end (&list);
}
#endif

int
capsym_report_print_slices (CapsymProfile *profile, const CapsymFilter *filter, gint64 slice_ns,
                            int limit, gboolean json, const char *path)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) slices = capsym_profile_list_slices (profile, slice_ns, NULL, &error);
  CapsymReportColumn column = { profile };

  if (slices == NULL)
    return capsym_cli_fail (error);
  for (guint i = 0; i < slices->len; i++)
    capsym_weight_add (&column.total, capsym_slice_get_weight (slices->pdata[i]));
  if (limit > 0 && slices->len > (guint)limit)
    g_ptr_array_set_size (slices, limit);
  if (column.total == 0)
    capsym_cli_explain_empty (profile, path);

#if HAVE_JSON
  if (json)
    print_json (&column, filter, slices);
#endif
  if (!json && column.total > 0)
    print_text (profile, slices, slice_ns);
  return capsym_cli_finish_output ();
}
