/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "base/capsym-private.h"
#include "record/capsym-spawn.h"

#include <signal.h>

struct _CapsymSpawn
{
  GObject parent_instance;

  char **argv;
  char **environment;
  char *folder;
  GArray *fds;
  int output_fd; /* or -1 */
  sigset_t ignored_signals;
  gboolean prints_to_stderr; /* since the capture goes to standard output */
};

/* The command will ignore the signals that this process ignores now, even if this process handles
 * them by the time the command starts. */
void capsym_spawn_keep_ignored_signals (CapsymSpawn *self);

/* As capsym_spawn_pass_fd(), with a number of at least @least. */
int capsym_spawn_pass_fd_from (CapsymSpawn *self, int fd, int least);
