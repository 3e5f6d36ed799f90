/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-filter-options-private.h"
#include "cli/capsym-symbols-options-private.h"
#include "cli/capsym-written-private.h"

static void
on_warning (CapsymTrimmer *trimmer, const char *message)
{
  capsym_cli_say ("%s", message);
}

static void
on_progress (CapsymTrimmer *trimmer, const char *activity, double fraction)
{
  capsym_cli_show_progress (activity, fraction);
}

static int
trim (CapsymTrimmer *trimmer, const CapsymFilterOptions *filters, const char *input,
      const char *output, CapsymOutputFlags flags)
{
  GCancellable *cancellable = capsym_cli_cancel_on_signal (FALSE);
  g_autoptr (GError) error = NULL;
  g_autoptr (CapsymCapture) capture = capsym_capture_open (input, cancellable, &error);

  g_signal_connect (trimmer, "warning", G_CALLBACK (on_warning), NULL);
  g_signal_connect (trimmer, "progress", G_CALLBACK (on_progress), NULL);
  for (guint i = 0; i < filters->events->len; i++)
    capsym_trimmer_add_event (trimmer, filters->events->pdata[i]);
  if (capture == NULL
      || !capsym_trimmer_trim (trimmer, capture, filters->filter, output, flags, cancellable,
                               &error))
    return capsym_cli_fail (error);

  g_autofree char *summary = capsym_trimmer_dup_summary (trimmer);

  capsym_cli_say_written (output, summary);
  return EXIT_SUCCESS;
}

int
capsym_cli_trim (int argc, char **argv)
{
  g_autofree char *output = NULL;
  gboolean force = FALSE, keeps_arguments = TRUE, keeps_embedded = FALSE;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
      N_ ("Write FILE, or standard output for “-”"), N_ ("FILE") },
    { "force", 'f', 0, G_OPTION_ARG_NONE, &force, N_ ("Replace FILE if it exists") },
    { "no-arguments", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &keeps_arguments,
      N_ ("Keep only the names of processes, not their command lines") },
    { "keep-embedded", 0, 0, G_OPTION_ARG_NONE, &keeps_embedded,
      N_ ("Keep the embedded source and machine code, including those of removed processes") },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (CapsymFilterOptions) filters = { 0 };
  g_autoptr (GOptionContext) context = capsym_filter_options_new_context (
      &filters, _ ("CAPTURE"),
      _ ("Writes a smaller capture with only the samples and stack frames that match the filters,\n"
         "and only the processes, names and paths that they refer to. All events are kept\n"
         "unless --event selects some."),
      entries);

  if (!capsym_cli_parse (context, &argc, &argv, 1, 1))
    return CAPSYM_EXIT_USAGE;
  if (output == NULL)
    return capsym_cli_fail_usage (_ ("No output file was given; name one with -o"));

  g_autoptr (CapsymTrimmer) trimmer = capsym_trimmer_new ();

  capsym_trimmer_set_keep_arguments (trimmer, keeps_arguments);
  capsym_trimmer_set_keep_embedded (trimmer, keeps_embedded);
  return trim (trimmer, &filters, argv[1], output,
               force ? CAPSYM_OUTPUT_REPLACE : CAPSYM_OUTPUT_NONE);
}
