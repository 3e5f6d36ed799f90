/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Recognises a command that was given to `record` without `--` before it. */
#pragma once

#include "cli/capsym-cli-private.h"

/* Whether @word is the path of a program, or the name of one in PATH. */
gboolean capsym_record_is_program (const char *word);

/* @arguments are those after `record`. Returns the whole command line with `--` put before
 * @program, which is one of those pointers. */
char *capsym_record_dup_corrected_line (char *const *arguments, const char *program);
