#include "cli/capsym-symbols-options-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-output-private.h"
#include "edit/capsym-merger-private.h"

#include <stdio.h>

static void
on_warning (const char *message, gpointer user_data)
{
  capsym_cli_say ("%s", message);
}

static void
on_progress (const char *activity, double fraction, gpointer user_data)
{
  capsym_cli_show_progress (activity, fraction);
}

static gboolean
merge (char **paths, gboolean user_only, CapsymOutput *output, int fd, const char *name,
       CapsymBundleSummary *summary, GError **error)
{
  CapsymProgress progress = { on_progress, on_warning, NULL, capsym_cli_cancel_on_signal (FALSE) };
  return capsym_merge (
      &(CapsymMergeRequest){ (const char *const *)paths, user_only, &progress, output }, fd, name,
      summary, error);
}

static void
say_summary (CapsymBundleSummary *summary, const char *name)
{
  g_autofree char *text = capsym_bundle_summary_dup_text (summary);
  capsym_cli_say ("%s: %s", name, text);
  capsym_bundle_summary_clear (summary);
}

int
capsym_cli_merge_to_stdout (char **paths, gboolean user_only)
{
  g_autoptr (GError) error = NULL;
  const char *spool_path = g_get_tmp_dir ();
  CapsymBundleSummary summary = { 0 };
  char buffer[BUFSIZ];
  gssize size;

  if (isatty (STDOUT_FILENO))
    return capsym_cli_fail_usage (_ ("A capture is not for a terminal; redirect the output"));

  /* The symbols come of reading the merged frames again, which a pipe does not allow. */
  capsym_autofd int fd = capsym_open_temporary (&error);
  if (fd < 0 || !merge (paths, user_only, NULL, fd, spool_path, &summary, &error))
    return capsym_cli_fail (error);

  for (guint64 offset = 0; (size = capsym_read_at (fd, buffer, sizeof buffer, offset)) > 0;
       offset += size)
    if (fwrite (buffer, size, 1, stdout) != 1)
      break;
  if (size < 0 && !capsym_set_errno_error (&error, errno, _ ("Cannot read"), spool_path))
    return capsym_cli_fail (error);

  const int status = capsym_cli_finish_output ();
  if (status == EXIT_SUCCESS)
    say_summary (&summary, _ ("standard output"));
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
  CapsymBundleSummary summary = { 0 };

  if (!capsym_cli_parse (context, &argc, &argv, 1, G_MAXINT))
    return CAPSYM_EXIT_USAGE;
  argv[argc] = NULL;
  if (path == NULL)
    return capsym_cli_fail_usage (_ ("No output is given with -o"));
  if (g_str_equal (path, "-"))
    return capsym_cli_merge_to_stdout (argv + 1, user_only);

  g_autoptr (CapsymOutput) output = capsym_output_new (path, force, &error);
  if (output == NULL
      || !merge (argv + 1, user_only, output, capsym_output_get_fd (output), path, &summary,
                 &error))
    return capsym_cli_fail (error);
  say_summary (&summary, path);
  return EXIT_SUCCESS;
}
