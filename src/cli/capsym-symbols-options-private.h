/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The options about symbols that record, bundle and import share. */
#pragma once

#include "cli/capsym-cli-private.h"

/* Like capsym_cli_new_context(), with options that set up @source too. Its warnings and progress
 * are shown from now on. */
GOptionContext *capsym_cli_new_symbols_context (const char *parameters, const char *summary,
                                                const GOptionEntry *own_entries,
                                                CapsymSymbolsSource *source);

/* @fraction is negative if it is not known. */
void capsym_cli_show_progress (const char *activity, double fraction);

/* Prints the closing line for the capture that @source has just given symbols to. */
void capsym_cli_say_summary (CapsymSymbolsSource *source, const char *path);

/* For Ctrl-C: if debug files are being downloaded, ends only that, says so and returns TRUE. */
gboolean capsym_cli_end_downloads (void);

/* Returns a cancellable, kept until the process ends, that a signal cancels. With
 * @is_fed_by_pipe, the first Ctrl-C is taken to be for the program at the other end. */
GCancellable *capsym_cli_cancel_on_signal (gboolean is_fed_by_pipe);
