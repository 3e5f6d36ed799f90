/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A command that is about to start, as a runtime may change it. */
#pragma once

#include "base/capsym-private.h"

/* Tells the command's descendants from other processes. Its value is unique to a recording. */
#define CAPSYM_RECORDING_VARIABLE "CAPSYM_RECORDING"

typedef struct
{
  char **argv;
  char **environment;
  const char *folder;
  GPtrArray *temporary_paths; /* removed after the recording, last first */
} CapsymLaunch;

/* Puts @value in front of what @variable holds. Among options the later ones win, so the user's. */
void capsym_launch_prepend (CapsymLaunch *self, const char *variable, const char *value,
                            const char *separator);

/* The file that the command would run as @name, with links resolved, or NULL. */
char *capsym_launch_find_program (const CapsymLaunch *self, const char *name);

/* Reads the text file at @relative_path from the folder of @program, which may be NULL. Returns
 * what follows the first @label in it, or NULL. */
char *capsym_launch_read_beside (const char *program, const char *relative_path, const char *label);
