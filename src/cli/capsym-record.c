/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-replace-guard-private.h"
#include "cli/capsym-record-children-private.h"
#include "cli/capsym-record-clock-private.h"
#include "cli/capsym-record-options-private.h"
#include "cli/capsym-record-signals-private.h"
#include "cli/capsym-symbols-options-private.h"
#include "cli/capsym-written-private.h"

#include <stdio.h>

#define DEFAULT_CAPTURE "capture.syscap"

#define MIN_DURATION_FOR_HINT_NS (200 * CAPSYM_NS_PER_MS)
#define MAX_RUNNING_PERCENT_FOR_HINT 35

/* What `record` is asked for, and the objects that do it. */
typedef struct
{
  const CapsymRecordOptions *options;
  CapsymSymbolsSource *symbols;
  CapsymRecorder *recorder;
  CapsymChildrenHint *children_hint; /* or NULL; the recorder owns it */
} Recording;

static void
on_warning (GObject *emitter, const char *message)
{
  capsym_cli_say ("%s", message);
}

/* Takes @source. */
static void
add_source (CapsymRecorder *recorder, gpointer source)
{
  g_signal_connect (source, "warning", G_CALLBACK (on_warning), NULL);
  capsym_recorder_add_source (recorder, source);
  g_object_unref (source);
}

static CapsymTraceSource *
new_trace_source (const CapsymRecordOptions *options)
{
  CapsymTraceSource *source = capsym_trace_source_new ();

  if (options->use_trace_fd)
    capsym_trace_source_add_file (source, "SYSPROF_TRACE_FD");
  if (options->gtk)
    capsym_trace_source_add_file (source, "GTK_TRACE_FD");
  if (options->gjs)
    {
      capsym_trace_source_add_file (source, "GJS_TRACE_FD");
      capsym_spawn_setenv (options->command, "GJS_ENABLE_PROFILER", "1");
    }
  return source;
}

static gboolean
is_flight (const CapsymRecordOptions *options)
{
  return options->keep_ms > 0 || options->rotate_ms > 0;
}

/* For a flight recorder's file, whose own number of samples only its symbols' summary has. */
static char *
dup_flight_summary (CapsymSymbolsSource *symbols)
{
  char *summary = capsym_symbols_source_dup_summary (symbols);
  return summary != NULL ? summary
                         : g_strdup (_ ("without symbols; run “capsym bundle” to add them"));
}

static void
on_saved (CapsymRecorder *recorder, const char *path, CapsymSymbolsSource *symbols)
{
  g_autofree char *summary = dup_flight_summary (symbols);
  capsym_cli_say ("%s: %s", path, summary);
}

static void
set_up_recorder (Recording *self, const char *path)
{
  const CapsymRecordOptions *options = self->options;
  CapsymRecorder *recorder = self->recorder
      = capsym_recorder_new (path, options->force ? CAPSYM_OUTPUT_REPLACE : CAPSYM_OUTPUT_NONE);

  for (guint i = 0; i < options->pids->len; i++)
    capsym_recorder_add_pid (recorder, g_array_index (options->pids, gint32, i));
  if (options->command != NULL)
    capsym_recorder_set_command (recorder, options->command);
  capsym_recorder_set_children (recorder, options->children);
  capsym_recorder_set_cgroup (recorder, options->cgroup);
  capsym_recorder_set_whole_system (recorder, options->all);
  if (options->rotate_ms > 0)
    capsym_recorder_set_rotate (recorder, options->rotate_ms * CAPSYM_NS_PER_MS,
                                options->max_files);
  else
    capsym_recorder_set_keep (recorder, options->keep_ms * CAPSYM_NS_PER_MS, options->max_files);
  g_signal_connect (recorder, "saved", G_CALLBACK (on_saved), self->symbols);
  g_signal_connect (recorder, "warning", G_CALLBACK (on_warning), NULL);

  add_source (recorder,
              capsym_record_clock_new (recorder, options->duration_ms, options->command != NULL));
  if (options->pids->len > 0 && !options->children && !options->all)
    add_source (recorder, self->children_hint = capsym_children_hint_new ());
  add_source (recorder, capsym_process_source_new ());
  if (options->sampler != NULL)
    add_source (recorder, g_object_ref (options->sampler));
  for (guint kind = 0; kind < G_N_ELEMENTS (options->skips_counter); kind++)
    if (!options->skips_counter[kind])
      add_source (recorder, capsym_counter_source_new (kind));
  if (options->use_trace_fd || options->gtk || options->gjs
      || (options->command != NULL && !options->no_marks))
    add_source (recorder, new_trace_source (options));

  CapsymRuntimesSource *runtimes = capsym_runtimes_source_new ();
  capsym_runtimes_source_set_passive (runtimes, options->no_runtimes || options->sampler == NULL);
  add_source (recorder, runtimes);
  capsym_recorder_add_source (recorder, CAPSYM_SOURCE (self->symbols));
}

/* NULL unless the processor samples tell only a part of where the time went. */
static char *
dup_waits_hint (const Recording *self)
{
  const CapsymRecordOptions *options = self->options;
  const gint64 duration_ns = capsym_recorder_get_duration (self->recorder);
  gboolean has_waits;

  if (options->sampler == NULL)
    return NULL;
  g_object_get (options->sampler, "waits", &has_waits, NULL);
  if (has_waits)
    return g_strdup (_ ("“capsym report --by thread” shows how long each thread waited"));
  if (options->all || options->cgroup != NULL
      || (options->command == NULL && options->pids->len == 0)
      || (self->children_hint != NULL && capsym_children_hint_was_given (self->children_hint))
      || duration_ns < MIN_DURATION_FOR_HINT_NS)
    return NULL;

  const double percent = 100 * (double)capsym_sampler_source_get_running_time (options->sampler)
                         / (double)duration_ns;

  if (percent >= MAX_RUNNING_PERCENT_FOR_HINT)
    return NULL;
  return g_strdup_printf (_ ("the program was on a CPU for only %.0f%% of the %.1f s; record with "
                             "--waits to see where it waited"),
                          percent, (double)duration_ns / CAPSYM_NS_PER_SECOND);
}

static void
say_closing_line (const Recording *self, const char *path, gboolean is_complete)
{
  const CapsymRecordOptions *options = self->options;
  const gulong n_samples = capsym_recorder_get_n_samples (self->recorder);
  g_autofree char *cut
      = options->sampler != NULL ? capsym_sampler_source_dup_cut_summary (options->sampler) : NULL;
  g_autofree char *summary
      = is_flight (options) ? dup_flight_summary (self->symbols)
        : is_complete && !options->no_decode
            ? capsym_symbols_source_dup_summary (self->symbols)
            : g_strdup_printf (
                g_dngettext (
                    GETTEXT_PACKAGE, "%lu sample, without symbols; run “capsym bundle” to add them",
                    "%lu samples, without symbols; run “capsym bundle” to add them", n_samples),
                n_samples);

  g_autofree char *hint = dup_waits_hint (self);
  g_autoptr (GString) line = g_string_new (summary);

  if (cut != NULL)
    g_string_append_printf (line, "; %s", cut);
  if (hint != NULL)
    g_string_append_printf (line, "; %s", hint);
  capsym_cli_say_written (path, line->str);
}

/* For `capsym record ./app`, which names the program as the capture. Returns whether to go on. A
 * name that is only in PATH harms nothing and may be meant, as in `capsym record test`. */
static gboolean
check_operand (const char *path, const CapsymRecordOptions *options)
{
  if (options->corrected_line == NULL || options->pids->len > 0 || options->cgroup != NULL)
    return TRUE;
  if (capsym_path_is_program (path, TRUE))
    {
      capsym_cli_say (_ ("“%s” is a program, not a capture; to record it, run “%s”"), path,
                      options->corrected_line);
      return FALSE;
    }
  if (!options->all)
    capsym_cli_say (_ ("Recording the whole system into the file “%s”; to record the program of "
                       "that name instead, run “%s”"),
                    path, options->corrected_line);
  return TRUE;
}

static int
record (const CapsymRecordOptions *options, CapsymSymbolsSource *symbols)
{
  const char *path = options->operands[0] != NULL ? options->operands[0] : DEFAULT_CAPTURE;
  g_autoptr (GError) error = NULL;

  if (!check_operand (path, options))
    return EXIT_FAILURE;

  Recording recording = { options, symbols };
  set_up_recorder (&recording, path);

  CapsymRecorder *recorder = recording.recorder;
  GCancellable *cancellable = capsym_record_signals_set_up (recorder, options->command);
  if (is_flight (options))
    capsym_record_signals_add_snapshots ();

  const gboolean is_complete = capsym_recorder_run (recorder, cancellable, &error);
  const char *saved_path = capsym_recorder_get_saved_path (recorder);
  if (saved_path == NULL || g_error_matches (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA))
    return capsym_cli_fail (error);
  if (!is_flight (options) && !g_str_equal (saved_path, path))
    capsym_cli_say (_ ("“%s” was deleted, moved or replaced during the recording, so the capture "
                       "is saved as “%s”"),
                    path, saved_path);
  if (!is_complete && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    {
      capsym_cli_say (_ ("%s; run “capsym bundle” on the capture to finish it"), error->message);
      return EXIT_FAILURE;
    }
  say_closing_line (&recording, saved_path, is_complete);
  return capsym_record_signals_get_exit_status ();
}

int
capsym_cli_record (int argc, char **argv)
{
  g_autoptr (CapsymSymbolsSource) symbols = capsym_symbols_source_new ();
  g_auto (CapsymRecordOptions) options = { 0 };
  gboolean user_only;

  if (!capsym_record_options_parse (&options, symbols, argc, argv))
    return CAPSYM_EXIT_USAGE;
  if (options.version)
    {
      puts ("capsym " PACKAGE_VERSION);
      return capsym_cli_finish_output ();
    }
  g_object_get (symbols, "user-only", &user_only, NULL);
  return options.merge ? capsym_cli_merge_to_stdout (options.operands, user_only)
                       : record (&options, symbols);
}
