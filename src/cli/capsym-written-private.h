/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What is said about a capture that a command has written. */
#pragma once

#include "cli/capsym-cli-private.h"

/* Prints "@path: @summary", and for a compressed capture what stock Sysprof needs. */
void capsym_cli_say_written (const char *path, const char *summary);

/* Makes a write to a closed pipe an error, where it would end the process. Commands that are
 * started later do not inherit that. */
void capsym_cli_survive_closed_pipe (void);
