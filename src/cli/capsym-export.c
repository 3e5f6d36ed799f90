/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-filter-options-private.h"

#include "base/capsym-text-private.h"
#include "capture/capsym-capture-warnings-private.h"
#include "export/capsym-export-private.h"
#include "profile/capsym-profile-private.h"
#include "profile/capsym-wait-stack-private.h"

#include <stdio.h>

/* Such as "a, b and c". Bash completion reads that form from the help. */
static char *
dup_format_names (gboolean only_folders)
{
  g_autoptr (GString) others = g_string_new (NULL);
  const CapsymFormatInfo *info;
  const char *last = NULL;

  for (CapsymFormat format = 0; (info = capsym_format_get_info (format)) != NULL; format++)
    if (info->is_folder || !only_folders)
      {
        if (last != NULL)
          g_string_append_printf (others, "%s%s", others->len > 0 ? ", " : "", last);
        last = info->name;
      }
  /* Translators: the end of a list, as in “folded, svg and pprof” */
  return g_strdup_printf (_ ("%s and %s"), others->str, last);
}

static gboolean
is_implied_by (const CapsymFormatInfo *info, const char *path)
{
  g_auto (GStrv) patterns = g_strsplit (info->patterns, " ", -1);
  g_autofree char *name = g_ascii_strdown (capsym_path_get_name (path), -1);

  for (guint i = 0; patterns[i] != NULL; i++)
    if (g_pattern_match_simple (patterns[i], name))
      return TRUE;
  return FALSE;
}

/* Returns one past the last format if none matches. */
static CapsymFormat
find_format (const char *name, const char *path)
{
  CapsymFormat format = 0;

  for (const CapsymFormatInfo *info; (info = capsym_format_get_info (format)) != NULL; format++)
    if (name != NULL ? g_str_equal (name, info->name) : path != NULL && is_implied_by (info, path))
      break;
  return format;
}

static int
check_usage (CapsymFormat format, const char *name, const char *path, gboolean has_kallsyms,
             guint n_events)
{
  const CapsymFormatInfo *info = capsym_format_get_info (format);
  g_autofree char *names = dup_format_names (FALSE);

  if (info == NULL && name != NULL)
    return capsym_cli_fail_usage (_ ("There is no format “%s”; the formats are %s"), name, names);
  if (info == NULL)
    return capsym_cli_fail_usage (_ ("Choose a format with --format (%s), or give -o a file name "
                                     "whose extension implies the format"),
                                  names);
  if (info->is_folder && path == NULL)
    return capsym_cli_fail_usage (
        _ ("The %s format writes several files; name a folder for them with -o"), name);
  if (info->is_gzipped && path == NULL && isatty (STDOUT_FILENO))
    return capsym_cli_fail_usage (
        _ ("The %s format is binary and cannot be written to a terminal; name a file with -o"),
        name);
  if (n_events > 1 && info->events == CAPSYM_EVENTS_ONE)
    return capsym_cli_fail_usage (
        _ ("The %s format shows one event; give --event one name, or use pprof or callgrind"),
        info->name);
  if (has_kallsyms && format != CAPSYM_FORMAT_PERF_MAP)
    return capsym_cli_fail_usage (_ ("export takes --kallsyms only with --format=perf-map"));
  return EXIT_SUCCESS;
}

static void
print_file (const char *path, const char *module_path)
{
  g_autofree char *line = g_strjoin ("  ", path, module_path, NULL);
  g_autofree char *printable = capsym_text_dup_printable (line);
  puts (printable);
}

int
capsym_cli_export (int argc, char **argv)
{
  g_autofree char *name = NULL, *output = NULL, *kallsyms_path = NULL;
  g_autofree char *names = dup_format_names (FALSE), *folder_names = dup_format_names (TRUE);
  g_autofree char *format_help
      = g_strdup_printf (_ ("One of %s (default: from the extension of the output file)"), names);
  g_autofree char *output_help = g_strdup_printf (
      _ ("Write to PATH instead of standard output; PATH is a folder for %s"), folder_names);
  const GOptionEntry entries[] = {
    { "format", 0, 0, G_OPTION_ARG_STRING, &name, format_help, N_ ("FORMAT") },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, output_help, N_ ("PATH") },
    { "kallsyms", 0, 0, G_OPTION_ARG_FILENAME, &kallsyms_path,
      N_ ("Append all kernel functions of this kallsyms file to each perf map"), N_ ("FILE") },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (CapsymFilterOptions) filters = { 0 };
  g_autoptr (GOptionContext) context = capsym_filter_options_new_context (
      &filters, _ ("CAPTURE"),
      _ ("Writes a capture’s call stacks as a flame graph, or in another tool’s format."), entries);
  g_autoptr (CapsymKallsyms) kallsyms = NULL;
  g_autoptr (GError) error = NULL;

  if (!capsym_cli_parse (context, &argc, &argv, 1, 1))
    return CAPSYM_EXIT_USAGE;

  const char *path = g_strcmp0 (output, "-") != 0 ? output : NULL;
  const CapsymFormat format = find_format (name, path);
  if (check_usage (format, name, path, kallsyms_path != NULL, filters.events->len) != EXIT_SUCCESS)
    return CAPSYM_EXIT_USAGE;
  if (kallsyms_path != NULL
      && (kallsyms = capsym_kallsyms_new_from_path (kallsyms_path, &error)) == NULL)
    return capsym_cli_fail (error);
  if (kallsyms != NULL && kallsyms->is_hidden)
    {
      capsym_cli_say (_ ("Every address in “%s” is zero; copy /proc/kallsyms as root, with "
                         "kernel.kptr_restrict below 2"),
                      kallsyms_path);
      return EXIT_FAILURE;
    }

  g_autoptr (GPtrArray) profiles = capsym_filter_options_open (
      &filters, argv[1], capsym_format_get_info (format)->events != CAPSYM_EVENTS_ONE);
  if (profiles == NULL)
    return EXIT_FAILURE;

  CapsymProfile *profile = profiles->pdata[0];
  CapsymExport export = { profile, profiles, path, kallsyms, .on_file = print_file };
  if (!capsym_export_run (&export, format, &error))
    return capsym_cli_fail (error);

  g_autofree char *cut = capsym_capture_dup_cut_warning (profile->symbolizer->capture,
                                                         profile->metric.event, &export.ends);
  g_autofree char *waits = capsym_wait_totals_dup_warning (&export.waits);

  if (cut != NULL && !capsym_format_get_info (format)->ignores_callers)
    capsym_cli_say ("%s", cut);
  if (waits != NULL)
    capsym_cli_say ("%s", waits);
  if (export.is_empty)
    capsym_cli_explain_empty (profile, argv[1]);
  if (format == CAPSYM_FORMAT_GMON && profile->symbolizer->index == NULL)
    capsym_cli_say (_ ("The capture lacks each file’s address layout, so the exported addresses "
                       "assume that GNU ld linked it; run “capsym bundle” to add the real layout"));
  return capsym_cli_finish_output ();
}
