/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-symbols-options-private.h"

/* `perf.data` gives `perf.syscap`, and any other name gets `.syscap` added. A folder may be given
 * as `perf.data/` or `.`, and is named in the same way. */
static char *
dup_default_output (const char *input)
{
  if (g_str_equal (input, "-") || g_str_has_prefix (input, "/dev/"))
    return g_strdup ("perf.syscap");

  g_autofree char *absolute = g_canonicalize_filename (input, NULL);
  g_autofree char *name = g_path_get_basename (absolute);
  const gsize length = strlen (name) - (g_str_has_suffix (name, ".data") ? strlen (".data") : 0);
  return g_strdup_printf ("%.*s.syscap", (int)length, name);
}

int
capsym_cli_import (int argc, char **argv)
{
  g_autofree char *output = NULL;
  g_autofree char *event = NULL;
  gboolean force = FALSE;
  gboolean joins = TRUE;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
      N_ ("Write FILE (default: perf.syscap in the current folder, for perf.data)"), N_ ("FILE") },
    { "force", 'f', 0, G_OPTION_ARG_NONE, &force, N_ ("Replace FILE if it exists") },
    { "event", 0, 0, G_OPTION_ARG_STRING, &event,
      N_ ("Make this the event that reports show by default, instead of the one with the most "
          "samples"),
      N_ ("NAME") },
    { "no-join", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &joins,
      N_ ("Do not complete cut (truncated) call stacks from the thread’s earlier samples") },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (CapsymSymbolsSource) source = capsym_symbols_source_new ();
  g_autoptr (GOptionContext) context = capsym_cli_new_symbols_context (
      _ ("PERF_DATA"),
      _ ("Converts a perf.data file or folder into a capture with embedded symbols.\n"
         "If PERF_DATA is “-”, it is read from standard input."),
      entries, source);
  g_autoptr (GError) error = NULL;

  if (!capsym_cli_parse (context, &argc, &argv, 1, 1))
    return CAPSYM_EXIT_USAGE;
  if (output == NULL)
    output = dup_default_output (argv[1]);

  g_object_set (source, "join-stacks", joins, NULL);

  GCancellable *cancellable = capsym_cli_cancel_on_signal (
      g_str_equal (argv[1], "-") && lseek (STDIN_FILENO, 0, SEEK_CUR) < 0);
  if (!capsym_symbols_source_import (source, argv[1], output, event,
                                     force ? CAPSYM_OUTPUT_REPLACE : CAPSYM_OUTPUT_NONE,
                                     cancellable, &error))
    return capsym_cli_fail (error);
  capsym_cli_say_summary (source, output);
  return EXIT_SUCCESS;
}
