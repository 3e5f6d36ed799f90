/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the subcommands share. Data goes to standard output, and all else to standard error. */
#pragma once

#include "base/capsym-private.h"
#include "capsym.h"

#if HAVE_JSON
#include <json-glib/json-glib.h>
#endif

#define CAPSYM_EXIT_USAGE 2

/* Each takes its own name and the arguments after it, and returns the exit status. */
int capsym_cli_annotate (int argc, char **argv);
int capsym_cli_bundle (int argc, char **argv);
int capsym_cli_diff (int argc, char **argv);
int capsym_cli_export (int argc, char **argv);
int capsym_cli_import (int argc, char **argv);
int capsym_cli_info (int argc, char **argv);
int capsym_cli_merge (int argc, char **argv);
int capsym_cli_record (int argc, char **argv);
int capsym_cli_report (int argc, char **argv);
int capsym_cli_symbols (int argc, char **argv);
int capsym_cli_sysprof (int argc, char **argv);
int capsym_cli_trim (int argc, char **argv);

/* What sysprof-cli's --merge does. Returns the exit status. */
int capsym_cli_merge_to_stdout (char **paths, gboolean user_only);

GOptionContext *capsym_cli_new_context (const char *parameters, const char *summary,
                                        const GOptionEntry *entries);

/* Leaves the operands in @argv from index 1 on. Prints the mistake if there is one, which includes
 * fewer than @min_operands or more than @max_operands. */
gboolean capsym_cli_parse (GOptionContext *context, int *argc, char ***argv, int min_operands,
                           int max_operands);

/* Prints one printable line, on any thread. */
void capsym_cli_say (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Shows a line that the next one replaces, on a terminal only. NULL takes it away. */
void capsym_cli_show_status (const char *text);

/* The field width that makes printf(), which counts bytes, pad UTF-8 @text to @n_characters. */
static inline int
capsym_cli_get_width (const char *text, int n_characters)
{
  return n_characters + (int)(strlen (text) - g_utf8_strlen (text, -1));
}

#define CAPSYM_PADDED(n_characters, text) capsym_cli_get_width (text, n_characters), text

/* These print and return the exit status. */
int capsym_cli_fail (const GError *error);
int capsym_cli_fail_usage (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* The exit status once all is printed, which is a failure if standard output took less. */
int capsym_cli_finish_output (void);

/* Opens a capture, and prints its warnings. @filter may be NULL. Returns NULL after a failure. */
CapsymProfile *capsym_cli_open_profile (const char *path, CapsymFilter *filter);

/* Runs @func, on a thread of its own, at each SIGINT, SIGTERM and SIGHUP until the process ends.
 * Returns that thread's context, which is borrowed. */
GMainContext *capsym_cli_on_signal (void (*func) (int number, gpointer user_data),
                                    gpointer user_data);

#if HAVE_JSON
void capsym_cli_print_json (JsonBuilder *builder);
#endif
