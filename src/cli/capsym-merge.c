#include "cli/capsym-symbols-options-private.h"

#include "base/capsym-io-private.h"
#include "edit/capsym-merger-private.h"

#include <stdio.h>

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

static void
say_summary (CapsymMerger *merger, const char *name)
{
  g_autofree char *summary = capsym_merger_dup_summary (merger);

  capsym_cli_say ("%s: %s", name, summary);
}

int
capsym_cli_merge_to_stdout (char **paths, gboolean user_only)
{
  g_autoptr (GError) error = NULL;
  const char *spool_path = g_get_tmp_dir ();
  g_autoptr (CapsymMerger) merger = new_merger (user_only);
  char buffer[BUFSIZ];
  gssize size;

  if (isatty (STDOUT_FILENO))
    return capsym_cli_fail_usage (_ ("A capture is not for a terminal; redirect the output"));

  /* Writing the symbols needs the merged frames to be read again, so they cannot go to a pipe. */
  capsym_autofd int fd = capsym_open_temporary (&error);
  if (fd < 0
      || !capsym_merger_merge_to_fd (merger, (const char *const *)paths, fd, spool_path,
                                     capsym_cli_cancel_on_signal (FALSE), &error))
    return capsym_cli_fail (error);

  for (guint64 offset = 0; (size = capsym_read_at (fd, buffer, sizeof buffer, offset)) > 0;
       offset += size)
    if (fwrite (buffer, size, 1, stdout) != 1)
      break;
  if (size < 0 && !capsym_set_errno_error (&error, errno, _ ("Cannot read"), spool_path))
    return capsym_cli_fail (error);

  const int status = capsym_cli_finish_output ();
  if (status == EXIT_SUCCESS)
    say_summary (merger, _ ("standard output"));
  return status;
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
    { "user-only", 0, 0, G_OPTION_ARG_NONE, &user_only, N_ ("Leave kernel names out") },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = capsym_cli_new_context (
      _ ("CAPTURE… -o FILE"), _ ("Joins captures into one, with the names that each has."),
      entries);
  g_autoptr (GError) error = NULL;

  if (!capsym_cli_parse (context, &argc, &argv, 1, G_MAXINT))
    return CAPSYM_EXIT_USAGE;
  argv[argc] = NULL;
  if (path == NULL)
    return capsym_cli_fail_usage (_ ("No output is given with -o"));
  if (g_str_equal (path, "-"))
    return capsym_cli_merge_to_stdout (argv + 1, user_only);

  g_autoptr (CapsymMerger) merger = new_merger (user_only);

  if (!capsym_merger_merge (merger, (const char *const *)argv + 1, path,
                            force ? CAPSYM_OUTPUT_REPLACE : CAPSYM_OUTPUT_NONE,
                            capsym_cli_cancel_on_signal (FALSE), &error))
    return capsym_cli_fail (error);
  say_summary (merger, path);
  return EXIT_SUCCESS;
}
