/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-symbols-options-private.h"

#include "base/capsym-stream-private.h"
#include "cli/capsym-written-private.h"

static void
on_warning (CapsymMerger *merger, const char *message)
{
  capsym_cli_say ("%s", message);
}

static void
on_progress (CapsymMerger *merger, const char *activity, double fraction)
{
  capsym_cli_show_progress (activity, fraction);
}

static CapsymMerger *
new_merger (gboolean user_only)
{
  CapsymMerger *merger = capsym_merger_new ();

  capsym_merger_set_user_only (merger, user_only);
  g_signal_connect (merger, "warning", G_CALLBACK (on_warning), NULL);
  g_signal_connect (merger, "progress", G_CALLBACK (on_progress), NULL);
  return merger;
}

static int
merge (char **paths, const char *output_path, CapsymOutputFlags flags, gboolean user_only)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CapsymMerger) merger = new_merger (user_only);

  if (capsym_path_is_standard_stream (output_path) && isatty (STDOUT_FILENO))
    return capsym_cli_fail_usage (
        _ ("Cannot write a capture to a terminal; redirect the output to a file or a pipe"));
  if (!capsym_merger_merge (merger, (const char *const *)paths, output_path, flags,
                            capsym_cli_cancel_on_signal (FALSE), &error))
    return capsym_cli_fail (error);

  g_autofree char *summary = capsym_merger_dup_summary (merger);

  capsym_cli_say_written (output_path, summary);
  return EXIT_SUCCESS;
}

int
capsym_cli_merge_to_stdout (char **paths, gboolean user_only)
{
  return merge (paths, "-", CAPSYM_OUTPUT_NONE, user_only);
}

int
capsym_cli_merge (int argc, char **argv)
{
  g_autofree char *path = NULL;
  gboolean force = FALSE, user_only = FALSE;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, N_ ("Write FILE, or standard output for “-”"),
      N_ ("FILE") },
    { "force", 'f', 0, G_OPTION_ARG_NONE, &force, N_ ("Replace FILE if it exists") },
    { "user-only", 0, 0, G_OPTION_ARG_NONE, &user_only, N_ ("Do not embed kernel symbols") },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = capsym_cli_new_context (
      _ ("CAPTURE… -o FILE"), _ ("Merges several captures into one, keeping the symbols of each."),
      entries);

  if (!capsym_cli_parse (context, &argc, &argv, 1, G_MAXINT))
    return CAPSYM_EXIT_USAGE;
  argv[argc] = NULL;
  if (path == NULL)
    return capsym_cli_fail_usage (_ ("No output file was given; name one with -o"));
  return merge (argv + 1, path, force ? CAPSYM_OUTPUT_REPLACE : CAPSYM_OUTPUT_NONE, user_only);
}
