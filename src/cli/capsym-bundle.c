/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-symbols-options-private.h"

int
capsym_cli_bundle (int argc, char **argv)
{
  g_autofree char *output = NULL;
  gboolean force = FALSE;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
      N_ ("Write FILE, or standard output for “-”, instead of replacing CAPTURE"), N_ ("FILE") },
    { "force", 'f', 0, G_OPTION_ARG_NONE, &force, N_ ("Replace FILE if it exists") },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (CapsymSymbolsSource) source = capsym_symbols_source_new ();
  g_autoptr (GOptionContext) context = capsym_cli_new_symbols_context (
      _ ("CAPTURE"),
      _ ("Resolves a capture’s addresses to function names, and embeds the names in the capture.\n"
         "Names that are already embedded are kept unless better ones are found."),
      entries, source);
  g_autoptr (GError) error = NULL;

  if (!capsym_cli_parse (context, &argc, &argv, 1, 1))
    return CAPSYM_EXIT_USAGE;
  if (!capsym_symbols_source_bundle (source, argv[1], output,
                                     force ? CAPSYM_OUTPUT_REPLACE : CAPSYM_OUTPUT_NONE,
                                     capsym_cli_cancel_on_signal (FALSE), &error))
    return capsym_cli_fail (error);
  capsym_cli_say_summary (source, output != NULL ? output : argv[1]);
  return EXIT_SUCCESS;
}
