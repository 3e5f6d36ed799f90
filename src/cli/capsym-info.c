/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-json-private.h"

#include "base/capsym-clause-private.h"
#include "base/capsym-text-private.h"
#include "capture/capsym-capture-warnings-private.h"
#include "profile/capsym-module-stats-private.h"
#include "profile/capsym-profile-private.h"
#include "symbols/capsym-excerpt-private.h"

#include <stdio.h>

/* Rounded down, so that 100% means all. */
static double
get_percent (guint64 part, guint64 whole)
{
  const guint64 per_mille = whole > 0 ? part * 1000 / whole : 0;
  return (double)per_mille / 10;
}

static void print_field (int indent, const char *label, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

static void
print_field (int indent, const char *label, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  g_autofree char *text = g_strdup_vprintf (format, args);
  va_end (args);

  g_autofree char *printable = capsym_text_dup_printable (text);
  printf ("%*s%-*s %s\n", indent, "", CAPSYM_PADDED (10, label), printable);
}

static void
print_stack_ends (const CapsymEvent *event)
{
  const guint64 *counts = event->stack_ends.by_end;
  const guint64 n_unknown = counts[CAPSYM_STACK_END_UNKNOWN];

  if (n_unknown == event->n_samples)
    return;

  g_autofree char *unknown
      = n_unknown > 0 ? g_strdup_printf (_ (", %lu unknown"), (gulong)n_unknown) : g_strdup ("");

  /* Translators: the last is empty, or such as “, 12 unknown” */
  print_field (0, _ ("Stacks"),
               _ ("%lu whole (%.1f%%), %lu joined (completed from earlier samples), %lu cut%s"),
               (gulong)counts[CAPSYM_STACK_END_WHOLE],
               get_percent (counts[CAPSYM_STACK_END_WHOLE], event->n_samples),
               (gulong)counts[CAPSYM_STACK_END_JOINED], (gulong)counts[CAPSYM_STACK_END_CUT],
               unknown);
}

static void
print_event (CapsymEvent *event)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *samples = capsym_metric_dup_amount (
      &(CapsymMetric){ event, CAPSYM_WEIGHT_SAMPLES }, event->n_samples);
  g_autofree char *weight
      = capsym_metric_dup_amount (&(CapsymMetric){ event, CAPSYM_WEIGHT_EVENTS }, event->weight);

  if (event->frequency != 0)
    g_string_printf (text, _ ("%s at %lu Hz"), event->name, (gulong)event->frequency);
  else if (event->has_weights && event->period != 0)
    g_string_printf (text, _ ("%s with period %lu"), event->name, (gulong)event->period);
  else
    g_string_assign (text, event->name);

  if (capsym_event_is_derived (event))
    {
      /* Translators: an event and a time; the three are names of events, and stay as they are */
      print_field (0, _ ("Event"), _ ("%s: %s, the sum of running, ready and wait"), event->name,
                   weight);
      return;
    }
  if (event->has_weights)
    /* Translators: an event, "12 samples", and their weight such as "1.250 s" */
    print_field (0, _ ("Event"), _ ("%s: %s, representing %s"), text->str, samples, weight);
  else if (!g_str_equal (event->name, CAPSYM_EVENT_UNNAMED) || event->index > 0)
    print_field (0, _ ("Event"), "%s: %s", text->str, samples);
  print_stack_ends (event);
}

static void
print_overview (CapsymSymbolizer *symbolizer, const CapsymModuleStats *stats, guint n_counters)
{
  CapsymCapture *capture = symbolizer->capture;
  const CapsymOrigin *origin = &capture->origin;
  g_autofree char *size = g_format_size (capture->size);
  g_autoptr (GString) kinds = g_string_new (NULL);

  print_field (0, _ ("Capture"), "%s, %s", capture->path, size);
  print_field (0, _ ("Recorded"), _ ("%.*s for %.2f s, by %s"),
               (int)sizeof capture->header.wall_time, capture->header.wall_time,
               (double)capsym_capture_get_duration (capture) / CAPSYM_NS_PER_SECOND,
               origin->recorder != NULL ? origin->recorder : "Sysprof");
  if (origin->kernel_release != NULL)
    print_field (0, _ ("System"), "Linux %s %s", origin->kernel_release,
                 origin->architecture != NULL ? origin->architecture : "");
  if (origin->command != NULL)
    print_field (0, _ ("Command"), "%s", origin->command);
  for (guint i = 0; i < capture->event_table.events->len; i++)
    print_event (capture->event_table.events->pdata[i]);
  print_field (0, _ ("Samples"), _ ("%lu recorded, %lu lost"),
               (gulong)capsym_capture_get_n_samples (capture), (gulong)capture->n_lost);
  if (capture->n_frames[CAPSYM_FRAME_ALLOCATION] > 0)
    print_field (0, _ ("Memory"), _ ("%lu allocations and frees"),
                 (gulong)capture->n_frames[CAPSYM_FRAME_ALLOCATION]);
  if (capture->n_frames[CAPSYM_FRAME_MARK] + capture->n_frames[CAPSYM_FRAME_LOG] + n_counters > 0)
    print_field (0, _ ("Also"), _ ("marks: %lu, log messages: %lu, counters: %u"),
                 (gulong)capture->n_frames[CAPSYM_FRAME_MARK],
                 (gulong)capture->n_frames[CAPSYM_FRAME_LOG], n_counters);
  print_field (0, _ ("Frames"), _ ("%lu stack frames, %.1f%% named"), (gulong)stats->n_frames,
               get_percent (stats->n_named_frames, stats->n_frames));

  for (guint i = 1; i <= CAPSYM_N_MODULE_KINDS; i++)
    {
      const CapsymModuleKind kind = i % CAPSYM_N_MODULE_KINDS;
      if (stats->n_frames_by_kind[kind] > 0)
        g_string_append_printf (kinds, "%s%s %lu", kinds->len > 0 ? ", " : "",
                                capsym_keyword_describe (capsym_module_kind_get_keyword (kind)),
                                (gulong)stats->n_frames_by_kind[kind]);
    }
  if (kinds->len > 0)
    print_field (0, "", "%s", kinds->str);

  const guint n_sources = capsym_excerpt_count (capture, CAPSYM_EXCERPT_SOURCE);
  const guint n_codes = capsym_excerpt_count (capture, CAPSYM_EXCERPT_CODE);

  if (n_sources + n_codes > 0)
    print_field (0, _ ("Embedded"), _ ("functions with source text: %u, with machine code: %u"),
                 n_sources, n_codes);
}

static void
print_module (const CapsymModuleCount *count, guint64 n_frames)
{
  const CapsymModule *module = count->module;
  g_autofree char *path = capsym_text_dup_printable (module->path);
  g_autofree char *reason = capsym_module_count_dup_reason (count);
  const int indent = 18;

  printf ("%6.1f%% %6.1f%%  %s\n", 100.0 * (double)count->n_frames / (double)n_frames,
          get_percent (count->n_named_frames, count->n_frames), path);
  if (module->verified != NULL)
    print_field (indent, _ ("file"), "%s", capsym_keyword_describe (module->verified));
  if (module->names_from != NULL)
    print_field (indent, _ ("names from"), "%s%s", module->names_from,
                 count->n_frames_with_lines > 0 ? _ (", with source lines") : "");
  if (module->debug_file != NULL)
    print_field (indent, _ ("debug file"), "%s", module->debug_file);
  if (module->lines_problem != NULL)
    {
      g_autofree char *translated = capsym_clause_dup_translated (module->lines_problem);
      print_field (indent, _ ("no lines"), "%s", translated);
    }
  if (reason != NULL)
    print_field (indent, _ ("problem"), "%s", reason);
  if (reason != NULL && module->build_id != NULL)
    print_field (indent, _ ("build ID"), "%s", module->build_id);
  if (capsym_module_count_get_remedy (count) != NULL)
    print_field (indent, _ ("remedy"), "%s", capsym_module_count_get_remedy (count));
}

static void
print_text (CapsymSymbolizer *symbolizer, const CapsymModuleStats *stats, guint n_counters)
{
  print_overview (symbolizer, stats, n_counters);
  if (stats->modules->len > 0)
    printf ("\n%*s %*s  %s\n", CAPSYM_PADDED (7, _ ("Frames")), CAPSYM_PADDED (7, _ ("Named")),
            _ ("Module"));
  for (guint i = 0; i < stats->modules->len; i++)
    print_module (&g_array_index (stats->modules, CapsymModuleCount, i), stats->n_frames);
}

#if HAVE_JSON
static void
add_event (JsonBuilder *builder, const CapsymEvent *event)
{
  capsym_json_add_string (json_builder_begin_object (builder), "name", event->name);
  capsym_json_add_enum (builder, "unit", CAPSYM_TYPE_UNIT, event->unit);
  capsym_json_add_number (builder, "samples", event->n_samples);
  capsym_json_add_number (builder, "weight", event->weight);
  capsym_json_add_stack_ends (builder, &event->stack_ends);
  json_builder_add_boolean_value (json_builder_set_member_name (builder, "weighted"),
                                  event->has_weights);
  if (event->spent == CAPSYM_SPENT_ANYHOW)
    json_builder_add_boolean_value (json_builder_set_member_name (builder, "derived"), TRUE);
  capsym_json_add_number (builder, "not_sampled", event->unsampled_weight);
  if (event->frequency != 0)
    capsym_json_add_number (builder, "frequency", event->frequency);
  if (event->has_weights && event->period != 0)
    capsym_json_add_number (builder, "period", event->period);
  json_builder_end_object (builder);
}

static void
add_module (JsonBuilder *builder, const CapsymModuleCount *count)
{
  const CapsymModule *module = count->module;
  g_autofree char *reason = capsym_module_count_dup_reason (count);

  json_builder_begin_object (builder);
  capsym_json_add_string (builder, "path", module->path);
  capsym_json_add_string (builder, "kind", capsym_module_kind_get_keyword (module->kind));
  capsym_json_add_number (builder, "frames", count->n_frames);
  capsym_json_add_number (builder, "named_frames", count->n_named_frames);
  capsym_json_add_number (builder, "frames_with_lines", count->n_frames_with_lines);
  capsym_json_add_string (builder, "build_id", module->build_id);
  capsym_json_add_string (builder, "architecture", module->architecture);
  capsym_json_add_string (builder, "verified", module->verified);
  capsym_json_add_string (builder, "names_from", module->names_from);
  capsym_json_add_string (builder, "debug_file", module->debug_file);
  capsym_json_add_string (builder, "lines_problem", module->lines_problem);
  capsym_json_add_string (builder, "problem",
                          reason != NULL ? capsym_problem_get_keyword (module->problem) : NULL);
  capsym_json_add_string (builder, "reason", reason);
  capsym_json_add_string (builder, "remedy", capsym_module_count_get_remedy (count));
  json_builder_end_object (builder);
}

static void
print_json (CapsymProfile *profile, const CapsymModuleStats *stats, guint n_counters,
            const GPtrArray *cut_warnings)
{
  CapsymCapture *capture = profile->symbolizer->capture;
  g_autoptr (JsonBuilder) builder = json_builder_new ();

  json_builder_begin_object (builder);
  capsym_json_add_number (builder, "samples", capsym_capture_get_n_samples (capture));
  capsym_json_add_stack_ends (
      builder,
      &capsym_event_table_get (&capture->event_table, CAPSYM_EVENT_KEY_FIRST_ID)->stack_ends);
  capsym_json_add_recording (builder, profile, cut_warnings);
  capsym_json_add_number (builder, "allocations", capture->n_frames[CAPSYM_FRAME_ALLOCATION]);
  capsym_json_add_number (builder, "marks", capture->n_frames[CAPSYM_FRAME_MARK]);
  capsym_json_add_number (builder, "logs", capture->n_frames[CAPSYM_FRAME_LOG]);
  capsym_json_add_number (builder, "counters", n_counters);
  capsym_json_add_number (builder, "frames", stats->n_frames);
  capsym_json_add_number (builder, "named_frames", stats->n_named_frames);
  capsym_json_add_number (builder, "duration_ns", MAX (capsym_capture_get_duration (capture), 0));
  capsym_json_add_number (builder, "damaged_bytes", capsym_capture_get_n_damaged_bytes (capture));
  json_builder_add_boolean_value (json_builder_set_member_name (builder, "bundled"),
                                  capsym_profile_has_symbols (profile));
  capsym_json_add_string (builder, "recorder", capture->origin.recorder);
  capsym_json_add_string (builder, "architecture", capture->origin.architecture);
  capsym_json_add_string (builder, "kernel_release", capture->origin.kernel_release);
  capsym_json_add_string (builder, "event", capture->origin.event);
  if (capture->origin.frequency != 0)
    capsym_json_add_number (builder, "frequency", capture->origin.frequency);
  capsym_json_add_string (builder, "unwind", capture->origin.unwind);
  json_builder_begin_object (json_builder_set_member_name (builder, "embedded"));
  capsym_json_add_number (builder, "source", capsym_excerpt_count (capture, CAPSYM_EXCERPT_SOURCE));
  capsym_json_add_number (builder, "code", capsym_excerpt_count (capture, CAPSYM_EXCERPT_CODE));
  json_builder_end_object (builder);

  json_builder_begin_array (json_builder_set_member_name (builder, "events"));
  for (guint i = 0; i < capture->event_table.events->len; i++)
    add_event (builder, capture->event_table.events->pdata[i]);
  json_builder_end_array (builder);

  json_builder_begin_object (json_builder_set_member_name (builder, "frames_by_kind"));
  for (guint kind = 0; kind < CAPSYM_MODULE_DATA; kind++)
    capsym_json_add_number (builder, capsym_module_kind_get_keyword (kind),
                            stats->n_frames_by_kind[kind]);
  json_builder_end_object (builder);

  json_builder_begin_array (json_builder_set_member_name (builder, "modules"));
  for (guint i = 0; i < stats->modules->len; i++)
    add_module (builder, &g_array_index (stats->modules, CapsymModuleCount, i));
  json_builder_end_array (builder);
  capsym_cli_print_json (json_builder_end_object (builder));
}
#endif

static GPtrArray *
list_cut_warnings (const CapsymCapture *capture)
{
  GPtrArray *warnings = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < capture->event_table.events->len; i++)
    {
      const CapsymEvent *event = capture->event_table.events->pdata[i];

      /* Samples of threads' states differ too much in weight for their number to give a share. */
      if (event->spent != CAPSYM_SPENT_UNKNOWN)
        continue;

      char *warning = capsym_capture_dup_cut_warning (capture, event, &event->stack_ends);

      if (warning != NULL)
        g_ptr_array_add (warnings, warning);
    }
  return warnings;
}

int
capsym_cli_info (int argc, char **argv)
{
  gboolean json = FALSE;
  const GOptionEntry entries[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, N_ ("Print JSON") },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = capsym_cli_new_context (
      _ ("CAPTURE"),
      _ ("Shows what a capture contains, where each module’s function names came from,\n"
         "and why any names are missing."),
      entries);
  g_autoptr (GError) error = NULL;

  if (!capsym_cli_parse (context, &argc, &argv, 1, 1))
    return CAPSYM_EXIT_USAGE;
  if (capsym_json_check_option (json) != EXIT_SUCCESS)
    return CAPSYM_EXIT_USAGE;

  g_autoptr (CapsymProfile) profile = capsym_cli_open_profile (argv[1], NULL);
  CapsymSymbolizer *symbolizer = profile != NULL ? profile->symbolizer : NULL;
  g_auto (CapsymModuleStats) stats = { 0 };
  if (symbolizer == NULL)
    return EXIT_FAILURE;

  g_autoptr (GPtrArray) counters = capsym_capture_list_counters (symbolizer->capture, NULL, &error);

  if (counters == NULL || !capsym_module_stats_count (&stats, symbolizer, NULL, &error))
    return capsym_cli_fail (error);

  g_autoptr (GPtrArray) cut_warnings = list_cut_warnings (symbolizer->capture);

  for (guint i = 0; i < cut_warnings->len; i++)
    capsym_cli_say ("%s", (const char *)cut_warnings->pdata[i]);

#if HAVE_JSON
  if (json)
    print_json (profile, &stats, counters->len, cut_warnings);
#endif
  if (!json)
    print_text (symbolizer, &stats, counters->len);
  return capsym_cli_finish_output ();
}
