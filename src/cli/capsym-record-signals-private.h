/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What signals do to a recording. docs/recording.md has the table. */
#pragma once

#include "cli/capsym-cli-private.h"

/* Keeps @recorder until the process ends. @command may be NULL. Returns what a late Ctrl-C cancels,
 * which is borrowed. */
GCancellable *capsym_record_signals_set_up (CapsymRecorder *recorder, CapsymSpawn *command);

/* After that: makes SIGUSR2 ask for a snapshot. */
void capsym_record_signals_add_snapshots (void);

/* The exit status of `record` after a run that left its capture. */
int capsym_record_signals_get_exit_status (void);
