/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-cli-private.h"

#include "base/capsym-huge-pages-private.h"
#include "base/capsym-out-of-memory-private.h"
#include "base/worker/capsym-worker-spawn-private.h"
#include "cli/capsym-worker-tasks-private.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>

typedef struct
{
  const char *name;
  int (*run) (int argc, char **argv);
  const char *summary;
} Command;

static const Command commands[] = {
  { "record", capsym_cli_record,
    N_ ("Sample a command, a process or the system, and embed the names") },
  { "bundle", capsym_cli_bundle, N_ ("Embed symbols in an existing capture") },
  { "import", capsym_cli_import, N_ ("Turn a perf.data file into a capture with symbols") },
  { "merge", capsym_cli_merge, N_ ("Join captures into one, with all their names") },
  { "trim", capsym_cli_trim, N_ ("Cut a capture down to the part that is to be sent") },
  { "info", capsym_cli_info, N_ ("Show what a capture holds, what is named, and why not") },
  { "report", capsym_cli_report, N_ ("List the functions that took the time") },
  { "annotate", capsym_cli_annotate,
    N_ ("Show a function’s lines or instructions with their shares") },
  { "diff", capsym_cli_diff, N_ ("Compare two captures, or two folders of runs") },
  { "symbols", capsym_cli_symbols, N_ ("List the embedded symbols, or look some up") },
  { "export", capsym_cli_export, N_ ("Write a capture in another tool’s format") },
  { "sysprof", capsym_cli_sysprof, N_ ("Start Sysprof’s window with capsym’s symbols source") },
};

static void
print_help (FILE *stream)
{
  fprintf (stream, "%s\n\n",
           _ ("Usage: capsym COMMAND [OPTION…]\n\nRecords profiles whose function names can be "
              "read on any machine."));
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    fprintf (stream, "  %-9s%s\n", commands[i].name, _ (commands[i].summary));
  fprintf (stream, "\n%s\n", _ ("“capsym COMMAND --help” lists a command’s options."));
}

static void
on_file_too_large (int number)
{
}

int
main (int argc, char **argv)
{
  if (capsym_worker_is_asked_for (argc, argv))
    capsym_worker_serve (argc, argv, capsym_worker_tasks);
  capsym_worker_use_own_program ();
  setlocale (LC_ALL, "");

  /* Names in captures are UTF-8, and under the C locale GLib would print question marks. */
  if (!g_get_charset (NULL))
    setlocale (LC_CTYPE, "C.UTF-8");
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  g_set_prgname ("capsym");
  capsym_exit_when_out_of_memory (
      _ ("capsym: Out of memory; free some, or raise this process’s memory limit\n"),
      _ ("capsym: Out of memory or of processes, so a thread cannot be created; raise this "
         "process’s limits, such as “ulimit -u”\n"),
      EXIT_FAILURE);

  /* With a handler, a write past the file size limit fails and is reported. SIG_IGN would do that
   * too, but a recorded command would inherit it, so it stays only if the caller set it. */
  if (signal (SIGXFSZ, on_file_too_large) == SIG_IGN)
    signal (SIGXFSZ, SIG_IGN);

  if (argc < 2)
    {
      print_help (stderr);
      return CAPSYM_EXIT_USAGE;
    }
  if (g_str_equal (argv[1], "--help") || g_str_equal (argv[1], "-h")
      || g_str_equal (argv[1], "help"))
    {
      print_help (stdout);
      return capsym_cli_finish_output ();
    }
  if (g_str_equal (argv[1], "--version"))
    {
      puts ("capsym " PACKAGE_VERSION);
      return capsym_cli_finish_output ();
    }

  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (argv[1], commands[i].name))
      {
        g_autofree char *name = g_strconcat ("capsym ", argv[1], NULL);
        g_set_prgname (name);

        /* The others would take a fifth more memory, or may run for weeks. */
        if (commands[i].run == capsym_cli_bundle || commands[i].run == capsym_cli_import)
          capsym_keep_freed_pages ();
        return commands[i].run (argc - 1, argv + 1);
      }
  return capsym_cli_fail_usage (_ ("There is no command “%s”"), argv[1]);
}
