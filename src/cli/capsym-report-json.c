/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-report-private.h"

#include "cli/capsym-json-private.h"

#if HAVE_JSON

static void
add_weights (JsonBuilder *builder, const CapsymReport *report, const CapsymReportRow *row,
             guint column)
{
  const CapsymReportCell *cell = capsym_report_get_cell (report, row, column);

  if (report->view != CAPSYM_VIEW_CALLERS)
    capsym_json_add_number (builder, "self", cell->self_weight);
  capsym_json_add_number (builder, "total", cell->total_weight);
}

static void
add_row (JsonBuilder *builder, const CapsymReport *report, const CapsymReportRow *row)
{
  static const char *const state_fields[CAPSYM_N_STATES]
      = { "running_ns", "ready_ns", "blocked_ns" };
  const CapsymStateTimes *times = capsym_report_get_state_times (report, row);
  CapsymEntry *entry = row->entry;

  capsym_json_add_string (builder, "name", capsym_entry_get_name (entry));
  add_weights (builder, report, row, 0);
  if (report->view >= CAPSYM_VIEW_TREE)
    capsym_json_add_number (builder, "depth", row->depth);
  if (capsym_entry_get_kind (entry) != CAPSYM_KIND_PROCESS)
    {
      capsym_json_add_string (builder, "module", capsym_entry_get_module (entry));
      capsym_json_add_enum (builder, "kind", CAPSYM_TYPE_MODULE_KIND,
                            capsym_entry_get_module_kind (entry));
    }
  if (capsym_entry_get_file (entry) != NULL)
    {
      capsym_json_add_string (builder, "file", capsym_entry_get_file (entry));
      capsym_json_add_number (builder, "line", capsym_entry_get_line (entry));
    }
  if (report->view == CAPSYM_VIEW_PROCESS || report->view == CAPSYM_VIEW_THREAD)
    capsym_json_add_id (builder, "pid", capsym_entry_get_pid (entry));
  if (report->view == CAPSYM_VIEW_THREAD)
    {
      capsym_json_add_id (builder, "tid", capsym_entry_get_tid (entry));
      capsym_json_add_string (builder, "process", capsym_entry_get_process_name (entry));
    }
  for (guint state = 0; times != NULL && state < CAPSYM_N_STATES; state++)
    capsym_json_add_number (builder, state_fields[state], times->ns[state]);

  if (report->columns->len == 1)
    return;
  json_builder_begin_array (json_builder_set_member_name (builder, "columns"));
  for (guint i = 0; i < report->columns->len; i++)
    {
      add_weights (json_builder_begin_object (builder), report, row, i);
      json_builder_end_object (builder);
    }
  json_builder_end_array (builder);
}

static void
add_column (JsonBuilder *builder, const CapsymReportColumn *column)
{
  CapsymEvent *event = capsym_profile_get_event (column->profile);
  const CapsymWeight weight = capsym_profile_get_weight (column->profile);
  CapsymStackEnds ends;

  capsym_json_add_string (builder, "event", capsym_event_get_name (event));
  capsym_json_add_enum (builder, "weight", CAPSYM_TYPE_WEIGHT, weight);
  if (weight == CAPSYM_WEIGHT_SAMPLES)
    capsym_json_add_string (builder, "unit", "samples");
  else
    capsym_json_add_enum (builder, "unit", CAPSYM_TYPE_UNIT, capsym_event_get_unit (event));
  capsym_json_add_number (builder, "total", column->total);
  for (guint end = 0; end < CAPSYM_N_STACK_ENDS; end++)
    ends.by_end[end] = capsym_profile_get_stack_end_total (column->profile, end);
  capsym_json_add_stack_ends (builder, &ends);
}

JsonBuilder *
capsym_report_begin_json (CapsymView view, const CapsymReportColumn *column,
                          const CapsymFilter *filter, const GPtrArray *stack_warnings)
{
  JsonBuilder *builder = json_builder_begin_object (json_builder_new ());
  g_autofree char *filters = capsym_filter_dup_text (filter);

  capsym_json_add_string (builder, "by", capsym_view_get_name (view));
  if (view != CAPSYM_VIEW_MARK)
    add_column (builder, column);
  capsym_json_add_string (builder, "filters", filters);
  capsym_json_add_recording (builder, column->profile, stack_warnings);
  return builder;
}

void
capsym_report_print_json (const CapsymReport *self, const CapsymFilter *filter, int limit)
{
  g_autoptr (JsonBuilder) builder = capsym_report_begin_json (
      self->view, capsym_report_get_column (self, 0), filter, self->stack_warnings);

  if (self->columns->len > 1)
    {
      json_builder_begin_array (json_builder_set_member_name (builder, "columns"));
      for (guint i = 0; i < self->columns->len; i++)
        {
          add_column (json_builder_begin_object (builder), capsym_report_get_column (self, i));
          json_builder_end_object (builder);
        }
      json_builder_end_array (builder);
    }

  CapsymJsonList list = capsym_json_list_begin (builder, "rows");

  for (guint i = 0; i < self->rows->len && (limit <= 0 || i < (guint)limit); i++)
    {
      add_row (builder, self, &g_array_index (self->rows, CapsymReportRow, i));
      capsym_json_list_print_item (&list);
    }
  capsym_json_list_end (&list);
}

#endif
